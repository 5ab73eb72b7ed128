"""`sim.camera`."""

import math
from typing import Annotated

import numpy as np

from sensepipe import (
    DepthFrame,
    In,
    Key,
    Out,
    Placed,
    Pointer,
    Pose,
    Queue,
    Source,
    Vec3,
    between,
    external,
    optional,
    vec,
)
from sensepipe.geometry import rotation, unit
from sensepipe_plugins.sim import person
from sensepipe_plugins.sim.sensor import SCALE, DepthSensor

Side = Annotated[int, between(16, 2048, "pixels")]

SMOOTHING_SECONDS = 0.12
"""The time constant, in seconds, with which the person follows the mouse."""
WALL_BEHIND = 1.5
JUMPS = {"space": 0.2, "up": 0.45}


class SimulatedCamera(Source, Placed):
    """Depth pictures of a simulated person, who wanders about or follows the mouse."""

    pointer: In[Pointer] = optional()
    """A window, whose mouse then moves the person's head across and up."""
    keys: Queue[Key] = optional()
    """A window, whose space bar then makes the person jump, and whose up arrow makes them leap."""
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
        self._sensor = DepthSensor(
            self.resolution, camera, [floor, (wall, unit(wall - home))], self.rng
        )
        self._offset, self._moved_at = np.zeros(3), self.now
        self._jump, self._next_jump = (1.0, -math.inf), 0.0

    def step(self) -> None:
        now, pointer = self.now, self.pointer.latest()
        goal = vec(pointer.x, pointer.y, 0).clip(-1, 1) if pointer else person.wander(now)
        self._offset += (goal - self._offset) * -math.expm1(
            (self._moved_at - now) / SMOOTHING_SECONDS
        )
        self._moved_at = now
        rise = self._rise(now)
        place = self._offset * self.travel + vec(0, rise, 0)
        head = self._home.replace(position=self._home.to_room(place))
        depth, lens = self.frame.empty(self.resolution[::-1], np.uint16), self._sensor.intrinsics
        self._sensor.measure(person.idling(head, now, max(-rise, 0)).solids, depth)
        self.frame.send(
            DepthFrame(time=now, depth=depth, scale=SCALE, intrinsics=lens, pose=self.placement)
        )

    def _rise(self, now: float) -> float:
        """A key that is pressed during a jump starts the next, once that is over."""
        for key in self.keys:
            if key.pressed and key.name in JUMPS:
                self._next_jump = JUMPS[key.name]
        height, began = self._jump
        rise = person.jump_rise(height, min(now - began, 60))
        if rise is None and self._next_jump:
            self._jump, self._next_jump = (self._next_jump, now), 0
        return rise or 0
