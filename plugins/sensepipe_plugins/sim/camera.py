"""`sim.camera`."""

import math
from collections.abc import Iterator
from typing import Annotated, Literal

import numpy as np

from sensepipe import (
    DepthFrame,
    In,
    Key,
    Out,
    Placed,
    Pointer,
    Pose,
    Problem,
    Queue,
    Source,
    Vec3,
    between,
    external,
    optional,
    vec,
)
from sensepipe.geometry import Floats, rotation, unit
from sensepipe_plugins.sim import person
from sensepipe_plugins.sim.hand_script import Waypoint, script_problems
from sensepipe_plugins.sim.mouse_surface import HINTS
from sensepipe_plugins.sim.sensor import SCALE, DepthSensor
from sensepipe_plugins.sim.solids import Solids
from sensepipe_plugins.sim.tabletop import Tabletop, corners_in_view, rectangle_problems

Side = Annotated[int, between(16, 2048, "pixels")]

SMOOTHING_SECONDS = 0.12
"""The time constant, in seconds, with which the person follows the mouse."""
WALL_BEHIND = 1.5
CORNERS = ("lower_left", "lower_right", "upper_left")
JUMPS = {"space": 0.2, "up": 0.45}


class SimulatedCamera(Source, Placed):
    """Depth pictures of a simulated person, who wanders about or follows the mouse.

    With a `surface` it sees a table or a box of sand, and the mouse works a hand there.
    """

    pointer: In[Pointer] = optional()
    """A window, whose mouse then moves the person's head across and up.

    With a `surface` it moves the hand. The left button touches a table or digs sand, the right
    heaps sand, and the middle one or the space bar holds the hand up.
    """
    keys: Queue[Key] = optional()
    """A window, whose space bar then makes the person jump, and whose up arrow makes them leap."""
    frame: Out[DepthFrame] = external()
    rate = 30
    resolution: tuple[Side, Side] = (640, 480)
    head: Vec3 | None = None
    """The middle of the head's travel, in the room. By default, [0, 0.22, 1.05] from the camera."""
    travel: Vec3 = vec(0.35, 0.08, 0.06)
    """How far the head moves each way: to the person's right, up, and back."""

    surface: Literal["table", "sand"] | None = None
    """What it sees in place of the person. It sees the person too, if `head` is given."""
    lower_left: Vec3 | None = None
    """The surface's corners in the room, as someone at it sees them. The window stands for them.

    By default it is 1 by 0.75 m, and lies where the camera looks at the plane y = 0.
    """
    lower_right: Vec3 | None = None
    upper_left: Vec3 | None = None
    script: list[Waypoint] | None = None
    """What hands do on the surface until the mouse moves. By default, one plays by itself.

    Each waypoint is like `{ time = 2, uv = [0.5, 0.5], action = "touch" }`. With `[]`, none comes.
    """

    def check_settings(self) -> Iterator[Problem]:
        given = [key for key in (*CORNERS, "script") if getattr(self, key) is not None]
        missing = [key for key in CORNERS if key not in given]
        if not self.surface:
            yield from (Problem(key, 'needs a surface: "table" or "sand".') for key in given)
            return
        yield from script_problems(self.script or [], self.surface)
        if 0 < len(missing) < len(CORNERS):
            yield from (Problem(key, "is needed, with the other corners.") for key in missing)
        elif (corners := self._corners()) is None:
            advice = "Place it, as with position = [0, 1, 0] and rotation_deg = [180, 90, 0]"
            text = f"the camera does not look down at y = 0. {advice}, or give the corners."
            yield Problem("surface", text)
        else:
            yield from rectangle_problems(corners, self.position)

    def start(self) -> None:
        camera = self.placement
        home = camera.to_room(vec(0, 0.22, 1.05)) if self.head is None else self.head
        x, _, z = home - camera.position
        self._home = Pose(position=home, orientation=rotation(vec(0, math.atan2(x, z), 0)))
        floor = home - vec(0, person.HEAD_HEIGHT, 0), vec(0, 1, 0)
        wall = self._home.to_room(vec(0, 0, WALL_BEHIND))
        self._has_person = not self.surface or self.head is not None
        planes = [floor, (wall, unit(wall - home))] if self._has_person else []
        self._tabletop = None
        if self.surface and (corners := self._corners()) is not None:
            self._tabletop = Tabletop(self.surface, corners, self.script, self.now)
            if hasattr(self.pointer, "source") and not self.run.headless:  # only if it is wired
                self.say(HINTS[self.surface])
            planes = planes or [self._tabletop.floor]
        self._sensor = DepthSensor(self.resolution, camera, planes, self.rng, bool(self.surface))
        if self._tabletop:
            self._sensor.add_furniture(self._tabletop.furniture())
        self._offset, self._moved_at = np.zeros(3), self.now
        self._jump, self._next_jump = (1.0, -math.inf), 0.0

    def step(self) -> None:
        now, pointer, parts = self.now, self.pointer.latest(), []
        if self._tabletop:
            parts += self._tabletop.advance(now, pointer, self.keys)
            if (sand := self._tabletop.take_moved_sand()) is not None:
                self._sensor.set_sheet(sand)
        if self._has_person:
            parts.append(self._person(now, None if self._tabletop else pointer))
        depth, lens = self.frame.empty(self.resolution[::-1], np.uint16), self._sensor.intrinsics
        self._sensor.measure(Solids.joined(parts) if parts else None, depth)
        self.frame.send(
            DepthFrame(time=now, depth=depth, scale=SCALE, intrinsics=lens, pose=self.placement)
        )

    def _corners(self) -> Floats | None:
        if self.lower_left is None:
            return corners_in_view(self.placement)
        return np.array([getattr(self, key) for key in CORNERS])

    def _person(self, now: float, pointer: Pointer | None) -> Solids:
        goal = vec(pointer.x, pointer.y, 0).clip(-1, 1) if pointer else person.wander(now)
        weight = -math.expm1((self._moved_at - now) / SMOOTHING_SECONDS)
        self._offset += (goal - self._offset) * weight
        self._moved_at = now
        rise = self._rise(now)
        place = self._offset * self.travel + vec(0, rise, 0)
        head = self._home.replace(position=self._home.to_room(place))
        return person.idling(head, now, max(-rise, 0)).solids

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
