"""`sim.head`."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from sensepipe import (
    In,
    Key,
    Out,
    Placed,
    Pointer,
    Pose,
    Problem,
    Queue,
    Source,
    between,
    external,
    optional,
)
from sensepipe.geometry import ZERO
from sensepipe_plugins.sim.mouse_head import MouseHead
from sensepipe_plugins.sim.pose_path import PosePath
from sensepipe_plugins.sim.pose_table import file_problems


class HeadMotion:
    """What `sim.head` and `sim.headset` share."""

    path: Path | None = None
    """A CSV file of poses, to play in place of the mouse and keys. The node finishes at its end."""
    speed: Annotated[float, between(0, 100, "m/s")] = 1.4
    """Of walking, in m/s."""

    if TYPE_CHECKING:

        def say(self, text: str) -> None: ...

    def is_finite(self) -> bool:
        return self.path is not None

    def start_motion(self, now: float) -> None:
        self._path = PosePath(self.path) if self.path else None
        for note in self._path.table.notes() if self._path else ():
            self.say(note)
        self._mouse, self._began = MouseHead(self.speed, now), now

    def head_pose(self, pointer: Pointer | None, keys: Iterable[Key], now: float) -> Pose | None:
        keys = list(keys)
        if self._path is None:
            return self._mouse.pose(pointer, keys, now)
        pose = self._path.pose(now - self._began)
        return pose and pose.replace(time=now)

    def path_has_places(self) -> bool:
        return self._path is not None and self._path.has_places

    def has_path_ended(self, now: float) -> bool:
        return self._path is not None and now - self._began >= self._path.length


class SimulatedHead(HeadMotion, Source, Placed):
    """A head that the mouse turns. W, A, S and D walk, and Q and E sink and rise."""

    pointer: In[Pointer] = optional()
    keys: Queue[Key] = optional()
    pose: Out[Pose] = external()
    rate = 250

    def check_settings(self) -> Iterator[Problem]:
        return file_problems("path", self.path, PosePath)

    def start(self) -> None:
        self.start_motion(self.now)
        self._origin = self.placement
        self._last = self._origin

    def step(self) -> None:
        now = self.now
        if pose := self.head_pose(self.pointer.latest(), self.keys, now):
            self._last = self._origin.carrying(pose)
        else:
            still = {"velocity": ZERO, "angular_velocity": ZERO}
            self._last = self._last.replace(time=now, tracked=False, **still)
        self.pose.send(self._last)
        if self.has_path_ended(now):
            self.finish()
