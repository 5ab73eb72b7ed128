"""`sim.camera`."""

import math
from typing import Annotated

import numpy as np

from sensepipe import (
    DepthFrame,
    In,
    Out,
    Placed,
    Pointer,
    Pose,
    Source,
    Vec3,
    between,
    external,
    optional,
    vec,
)
from sensepipe.geometry import rotation, unit
from sensepipe_plugins.sim import person
from sensepipe_plugins.sim.sensor import SCALE, Sensor

Side = Annotated[int, between(16, 2048, "pixels")]

GLIDE = 0.12
"""The time constant, in seconds, with which the person follows the mouse."""
WALL_BEHIND = 1.5


class Camera(Source, Placed):
    """Depth pictures of a simulated person, who wanders about or follows the mouse."""

    pointer: In[Pointer] = optional()
    """A window, whose mouse then moves the person's head across and up."""
    frame: Out[DepthFrame] = external()
    rate = 30
    resolution: tuple[Side, Side] = (640, 480)
    head: Vec3 | None = None
    """The middle of the head's travel, in the room. By default, [0, 0.22, 1.05] from the camera."""
    travel: Vec3 = vec(0.35, 0.08, 0.06)
    """How far the head moves each way: to the person's right, up, and back."""

    def start(self) -> None:
        camera = self.placement
        home = camera.to_room(vec(0, 0.22, 1.05)) if self.head is None else self.head
        x, _, z = home - camera.position
        self._home = Pose(position=home, orientation=rotation(vec(0, math.atan2(x, z), 0)))
        floor = home - vec(0, person.HEAD_HEIGHT, 0), vec(0, 1, 0)
        wall = self._home.to_room(vec(0, 0, WALL_BEHIND))
        self._sensor = Sensor(self.resolution, camera, [floor, (wall, unit(wall - home))], self.rng)
        self._offset, self._moved_at = np.zeros(3), self.now

    def step(self) -> None:
        now, pointer = self.now, self.pointer.latest()
        goal = vec(pointer.x, pointer.y, 0).clip(-1, 1) if pointer else person.wander(now)
        self._offset += (goal - self._offset) * -math.expm1((self._moved_at - now) / GLIDE)
        self._moved_at = now
        head = self._home.replace(position=self._home.to_room(self._offset * self.travel))
        depth, lens = self.frame.empty(self.resolution[::-1], np.uint16), self._sensor.intrinsics
        self._sensor.measure(person.idling(head, now).solids, depth)
        self.frame.send(
            DepthFrame(time=now, depth=depth, scale=SCALE, intrinsics=lens, pose=self.placement)
        )
