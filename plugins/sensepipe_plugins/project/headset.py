"""`project.headset`."""

import math
from collections.abc import Iterator, Mapping
from typing import Annotated

from sensepipe import (
    Controller,
    In,
    Key,
    Out,
    Pose,
    Problem,
    Queue,
    Scene,
    Views,
    between,
    optional,
    vec,
)
from sensepipe.geometry import ZERO, rotation
from sensepipe_plugins.project.clipping import ClippingProjector
from sensepipe_plugins.project.perspective import predicted_if_valid
from sensepipe_plugins.render import Eye, EyeDistance, Locomotion, Movable, Steering, eye_views

Angle = Annotated[float, between(-80, 80, "degrees")]
Edges = tuple[Angle, Angle, Angle, Angle]
Tangents = tuple[float, float, float, float]

DEFAULT_FOV_DEG = (48.0, 48.0, 54.0, 54.0)
"""About the DK2's, for a display that has no lenses to ask."""
_STICK = {"left": (-1, 0), "right": (1, 0), "up": (0, 1), "down": (0, -1)}
_AIMING_HAND = Pose(position=vec(0.15, -0.3, -0.1), orientation=rotation(vec(0.2, 0, 0)))
"""From the head: where the keys' arc starts. One from the eyes would be seen end on."""


class _Worn(ClippingProjector):
    """A base, so that `pose` is the first input, whose time the views take."""

    pose: In[Pose]
    """Of the point midway between the eyes."""


class HeadsetProjector(Movable, _Worn):
    """A view for each eye of a headset, side by side.

    The pose is predicted to when the frame will be seen. While it is lost, the view holds.
    """

    keys: Queue[Key] = optional()
    """The arrows act as a stick: up aims a teleport where the head faces, and the sides turn."""
    left_controller: In[Controller] = optional()
    """From a tracker in the wearer's real surroundings."""
    right_controller: In[Controller] = optional()
    """Likewise."""
    head: Out[Pose]
    """`in.pose`, moved with the play area."""
    left_hand: Out[Controller]
    """`in.left_controller`, moved with it."""
    right_hand: Out[Controller]
    """Likewise."""
    arc: Out[Scene]
    """A teleport's arc and mark, for the display."""
    eye_distance: EyeDistance = 0.0635
    """In metres."""
    left_fov_deg: Edges | None = None
    """How far the left eye sees: left, right, down and up. By default, what the display shows."""
    right_fov_deg: Edges | None = None
    """The same, for the right eye. Without it, the left's mirror image."""

    def check_settings(self) -> Iterator[Problem]:
        yield from super().check_settings()
        for key in ("left_fov_deg", "right_fov_deg"):
            left, right, down, up = getattr(self, key) or DEFAULT_FOV_DEG
            if min(left + right, down + up) < 5:
                text = "is under 5 degrees across. Give each edge's angle from straight ahead, such"
                yield Problem(key, f"{text} as [50, 45, 55, 55]: left, right, down and up.")

    def start(self) -> None:
        self._head = Pose(position=ZERO, tracked=False)
        self._locomotion = Locomotion(self, floor=0)
        self._arrows: set[str] = set()
        self._is_arc_shown = False
        self._sent: dict[str, tuple[Pose, int]] = {}
        self.head.relay(self.pose)
        self.left_hand.relay(self.left_controller)
        self.right_hand.relay(self.right_controller)

    def step(self) -> None:
        measured = self.pose.latest()
        pose = predicted_if_valid(measured, self.next_frame.time)
        if pose and (pose.tracked or not self._head.tracked):
            self._head = pose
        hands = {
            "left_hand": self.left_controller.latest(),
            "right_hand": self.right_controller.latest(),
        }
        self._locomotion.update(self._head.position, self._steering(hands))
        self._pass_on({"head": measured, **hands})
        if (things := self._locomotion.things()) or self._is_arc_shown:
            self.arc.send(Scene(objects=things))
            self._is_arc_shown = bool(things)
        head = self._locomotion.carried(self._head)
        places = head.to_room(vec(-0.5, 0.5)[:, None] * vec(self.eye_distance, 0, 0))
        left, right = (
            Eye(head.replace(position=place), tangents)
            for place, tangents in zip(places, self._frusta(), strict=True)
        )
        self.views.send(Views(views=eye_views(head, left, right, self.near, self.far)))

    def _steering(self, hands: Mapping[str, Controller | None]) -> dict[str, Steering]:
        steering = {
            name: Steering(hand.stick, hand)
            for name, hand in hands.items()
            if hand and hand.tracked and hand.is_finite()
        }
        keys = [key for key in self.keys if key.name in _STICK]
        for key in keys:
            (self._arrows.add if key.pressed else self._arrows.discard)(key.name)
        pushed = self._arrows | {key.name for key in keys if key.pressed}  # a tap within a frame
        stick = _STICK[max(pushed)] if pushed else (0, 0)
        hand = self._head.carrying(_AIMING_HAND) if pushed else self._head
        return steering | {"keys": Steering(stick, hand)}

    def _pass_on(self, poses: Mapping[str, Pose | None]) -> None:
        """Each that is new, or has been moved."""
        moves = self._locomotion.moves
        for name, pose in poses.items():
            last, moves_then = self._sent.get(name, (None, 0))
            if pose and pose.is_finite() and (pose is not last or moves != moves_then):
                self._sent[name] = (pose, moves)
                getattr(self, name).send(self._locomotion.carried(pose))

    def _frusta(self) -> tuple[Tangents, Tangents]:
        shown = self.next_frame.tangents or _tangents(DEFAULT_FOV_DEG)
        left = _tangents(self.left_fov_deg) if self.left_fov_deg else shown
        mirrored = (-left[1], -left[0], left[2], left[3])
        return left, _tangents(self.right_fov_deg) if self.right_fov_deg else mirrored


def _tangents(degrees: Edges) -> Tangents:
    left, right, down, up = (math.tan(math.radians(angle)) for angle in degrees)
    return -left, right, -down, up
