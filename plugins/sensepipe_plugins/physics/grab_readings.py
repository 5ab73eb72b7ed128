"""Controllers, tracked hands and the mouse, each as a hand that is open or closed."""

import math
from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from sensepipe import Controller, Hands, Pointer, Pose, View, Views, vec
from sensepipe.geometry import Floats, unit

_FIRM_PINCH, _FIRM_GRIP = 0.7, 0.62
"""Where `track.hands` begins to count a hand as open, which it says 60 ms later."""
_FARTHEST = 1e4
_LEFT_BUTTON = 1
_CLICK_SHARE = 0.05
_MOUSE_RESTS_AFTER = 0.04


class Reading(NamedTuple):
    """One hand, at the time of its pose."""

    hand: str
    pose: Pose
    """Not `tracked` if the hand is lost."""
    is_closed: bool
    point: Floats
    """Where it takes hold."""
    is_firm: bool = True
    play_area: tuple[float, float, float, float] = (0, 0, 0, 0)
    side: Literal["left", "right"] | None = None
    """Of a controller, which can vibrate."""
    eye: Floats | None = None
    """For the mouse, where its ray to `point` begins."""


def of_controller(source: str, controller: Controller, buttons: int) -> Reading:
    pose = Pose(
        time=controller.time,
        position=controller.position,
        orientation=controller.orientation,
        velocity=controller.velocity,
        angular_velocity=controller.angular_velocity,
        tracked=controller.tracked,
    )
    is_closed, area = bool(controller.buttons & buttons), controller.play_area
    return Reading(source, _checked(pose), is_closed, pose.position, True, area, controller.side)


def of_hands(source: str, hands: Hands) -> Iterator[Reading]:
    """The palm carries the thing, as the fingertips move when they open."""
    for hand in hands.hands:
        pose = Pose(time=hands.time, position=hand.position, orientation=hand.orientation)
        yield Reading(
            f"{source} {hand.id}",
            _checked(pose),
            hand.pinching or hand.gripping,
            hand.pinch_point if hand.pinching else hand.position,
            hand.pinch > _FIRM_PINCH or hand.grip > _FIRM_GRIP,
            hands.play_area,
        )


def _checked(pose: Pose) -> Pose:
    if pose.is_finite() and math.isfinite(pose.time) and math.hypot(*pose.position) < _FARTHEST:
        return pose.replace(orientation=unit(pose.orientation))
    return pose.replace(tracked=False)


class MouseRay:
    """The point under the mouse, at a depth in the view. The wheel changes that."""

    def __init__(self, source: str) -> None:
        self._source, self._depth = source, 1.0
        self._pointer: Pointer | None = None
        self._view_index, self._wheel, self._time = 0, 0.0, -math.inf

    def reading(self, pointer: Pointer, views: Views) -> Reading | None:
        was_down = bool(self._pointer and self._pointer.buttons & _LEFT_BUTTON)
        if not (was_down and self._view_index < len(views.views)):
            self._view_index = _view_under(pointer, views)
        if not (views.views and math.isfinite(pointer.x + pointer.y + pointer.wheel)):
            return None
        if was_down:
            self._depth *= (1 + _CLICK_SHARE) ** min(max(pointer.wheel - self._wheel, -20), 20)
        time = max(pointer.time, self._time)
        if was_down and self._is_unmoved(pointer) and time < self._time + _MOUSE_RESTS_AFTER:
            time = self._time  # as a button's event only repeats the place of the last move
        self._pointer, self._wheel, self._time = pointer, pointer.wheel, time
        self._view = view = views.views[self._view_index]
        eye, point = _ray(view, pointer, self._depth)
        pose, is_down = Pose(time=time, position=point), bool(pointer.buttons & _LEFT_BUTTON)
        return Reading(self._source, _checked(pose), is_down, point, eye=eye)

    def resting(self, now: float) -> Pointer | None:
        """A mouse that is still sends nothing, so this says that it is, while it is pressed."""
        pointer = self._pointer
        if pointer and pointer.buttons & _LEFT_BUTTON and now > self._time + _MOUSE_RESTS_AFTER:
            return pointer.replace(time=now)
        return None

    def take_depth_of(self, point: Floats) -> None:
        self._depth = -float(self._view.view[2] @ (*point, 1))

    def _is_unmoved(self, pointer: Pointer) -> bool:
        last = self._pointer
        return last is not None and (last.x, last.y) == (pointer.x, pointer.y)


def _in_viewport(pointer: Pointer, view: View) -> Floats:
    """From -1 to 1."""
    corner, size = np.reshape(view.viewport, (2, 2))
    return np.asarray((vec(pointer.x, pointer.y) + 1 - 2 * corner) / size - 1)


def _view_under(pointer: Pointer, views: Views) -> int:
    spans = [abs(_in_viewport(pointer, view)).max() for view in views.views]
    return int(np.argmin(spans)) if spans else 0


def _ray(view: View, pointer: Pointer, depth: float) -> tuple[Floats, Floats]:
    """Its points on the near plane, and at a depth. Outside the view, the mouse is at its edge."""
    x, y = _in_viewport(pointer, view).clip(-1, 1)
    ends = np.linalg.pinv(view.projection) @ [[x, x], [y, y], [-1, 0], [1, 1]]
    near, farther = (ends / ends[3]).T
    point = near + (farther - near) * max((depth + near[2]) / (near[2] - farther[2]), 1e-3)
    to_room = np.linalg.pinv(view.view)[:3]
    return to_room @ near, to_room @ point
