"""`sim.headset`."""

import math
from collections import deque
from collections.abc import Iterator
from operator import attrgetter
from pathlib import Path
from typing import Any

from sensepipe import (
    Controller,
    In,
    Model,
    Out,
    Pose,
    Problem,
    Rumble,
    Thing,
    optional,
    simulates,
    vec,
)
from sensepipe.geometry import compose, rotation
from sensepipe_plugins.render import EYE_HEIGHT, Eye, EyeDistance, Headset, Runtime, Sighting
from sensepipe_plugins.sim.controller_path import ControllerPath
from sensepipe_plugins.sim.head import HeadMotion
from sensepipe_plugins.sim.mouse_controllers import HINT, MouseControllers
from sensepipe_plugins.sim.pose_path import PosePath
from sensepipe_plugins.sim.pose_table import file_problems

SHOWN_FOR = 0.15
"""The least time for which a vibration is shown, so that it is noticed."""
_KEPT_IN_REPLAY = (
    "in.scene",
    "rate",
    "size",
    "background",
    "title",
    "position",
    "rotation_deg",
    "near",
    "far",
    "shader",
    "uniforms",
    "in.uniform_values",
)


@simulates(Headset, follows={"worn": "head"}, keeps=_KEPT_IN_REPLAY)
class SimulatedHeadset(HeadMotion, Headset):
    """A headset in a window. The mouse turns the head, and its buttons are the triggers.

    W, A, S and D walk, and Q and E sink and rise. With Shift or Ctrl down, the mouse moves the
    right or the left hand. It tells the other keys as it starts.
    """

    worn: In[Pose] = optional()
    """A head in the room to follow, in place of the mouse and keys."""
    eye_distance: EyeDistance = 0.063
    """In metres."""
    left_path: Path | None = None
    """A CSV file of the left controller's poses and buttons, to play in place of the mouse's."""
    right_path: Path | None = None
    """The same, for the right. The node finishes when all its paths have ended."""

    def check_settings(self) -> Iterator[Problem]:
        yield from super().check_settings()
        yield from file_problems("path", self.path, PosePath)
        yield from file_problems("left_path", self.left_path, ControllerPath)
        yield from file_problems("right_path", self.right_path, ControllerPath)

    def is_finite(self) -> bool:
        return any((self.path, self.left_path, self.right_path))

    def is_live(self) -> bool:
        return False

    def open_runtime(self) -> Runtime:
        self.start_motion(self.now)
        if not (self.run.headless or self.run.replayed or self.is_finite()):
            self.say(HINT)
        self._runtime = _SimulatedRuntime(self)
        return self._runtime

    def _own_things(self) -> dict[str, Thing]:
        """A halo about each hand that vibrates."""
        return {
            f"{side} rumble": _halo(self._tracking.pose_of(f"{side}_hand"), rumble.amplitude)
            for side, rumble in self._runtime.rumbles.items()
            if rumble.amplitude and self.now < rumble.time + max(rumble.seconds, SHOWN_FOR)
        }


def _halo(hand: Pose, amplitude: float) -> Model:
    return Model(
        mesh="torus",
        size=0.08 + 0.12 * amplitude,
        position=hand.position,
        orientation=compose(hand.orientation, rotation(vec(math.pi / 2, 0, 0))),
        color="magenta",
        lit=False,
        shadow=False,
    )


class _OutputTap:
    """Stands in for an output, and keeps what is sent on it."""

    def __init__(self, port: Out[Any]) -> None:
        self._port, self.empty, self.wanted = port, port.empty, port.wanted
        self.relay = port.relay
        self._sent: deque[Any] = deque()

    def send(self, message: Any) -> None:
        self._sent.append(message)
        self._port.send(message)

    def take(self) -> list[Any]:
        """What has been sent since last time. The window's thread may be sending more."""
        return [self._sent.popleft() for _ in range(len(self._sent))]


class _SimulatedRuntime:
    def __init__(self, headset: SimulatedHeadset) -> None:
        self._headset = headset
        self._pointers = headset.pointer = _OutputTap(headset.pointer)
        self._keys = headset.keys = _OutputTap(headset.keys)
        self._began, self._hands = headset.now, MouseControllers(headset.now)
        files = (headset.left_path, headset.right_path)
        self._paths = [ControllerPath(file) if file else None for file in files]
        for note in (note for path in self._paths if path for note in path.table.notes()):
            headset.say(note)
        self.rumbles: dict[str, Rumble] = {}
        self.size = width, height = max(headset.size[0] // 2, 1), headset.size[1]
        wide = width / height  # 90 degrees high, with square pixels
        left, right = (
            Eye(Pose(position=vec(side * headset.eye_distance, 0, 0)), (-wide, wide, -1, 1))
            for side in (-0.5, 0.5)
        )
        self._eyes = (left, right)
        is_raised = not (headset.seated or headset.path_has_places())
        self._eye_height = vec(0, EYE_HEIGHT * is_raised, 0)

    def attach(self, ctx: object, size: tuple[int, int]) -> None:
        pass

    def wait(self, timeout: float) -> bool:
        return True

    def look(self) -> Sighting:
        headset, now = self._headset, self._headset.now
        keys = self._keys.take()
        self._hands.take(sorted([*keys, *self._pointers.take()], key=attrgetter("time")))
        seen_at = now + 1 / (headset.rate or headset.display.rate)
        if headset.is_finite() and self._have_paths_ended(now):
            headset.finish()
        head: Pose | None
        if worn := headset.worn.latest():
            head = headset.placement.undone().carrying(worn) if worn.tracked else None
            return Sighting(seen_at, head, self._eyes, self._controllers(None, now))
        if head := headset.head_pose(self._hands.head_pointer(), keys, now):
            head = head.replace(position=head.position + self._eye_height)
        return Sighting(seen_at, head, self._eyes, self._controllers(head, now))

    def vibrate(self, rumble: Rumble) -> None:
        self.rumbles[rumble.side] = rumble

    def submit(self, pictures: object) -> None:
        pass

    def close(self) -> None:
        pass

    def _controllers(
        self, head: Pose | None, now: float
    ) -> tuple[Controller | None, Controller | None]:
        by_mouse = [head.carrying(held) if head else None for held in self._hands.controllers(now)]
        left, right = (
            path.controller(now - self._began, now) if path else held
            for path, held in zip(self._paths, by_mouse, strict=True)
        )
        return left, right

    def _have_paths_ended(self, now: float) -> bool:
        is_head_done = self._headset.path is None or self._headset.has_path_ended(now)
        return is_head_done and all(now - self._began >= p.length for p in self._paths if p)
