"""The table or the box of sand that `sim.camera` sees, with the hands on it."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from sensepipe import Key, Pointer, Pose, Problem, vec
from sensepipe.geometry import Floats, unit
from sensepipe_plugins.sim import sand
from sensepipe_plugins.sim.hand_script import HandScript, Intent, Waypoint, demonstration
from sensepipe_plugins.sim.mouse_surface import MouseIntent
from sensepipe_plugins.sim.reaching_hand import FINGER_RADIUS, ReachingHand
from sensepipe_plugins.sim.solids import BOX, Solids

WIDTH, LENGTH = 1.0, 0.75
SHORTEST_SIDE, LONGEST_SIDE = 0.1, 10.0
TABLE_HEIGHT, TABLE_MARGIN, BOARD = 0.75, 0.1, 0.03
FIST_REACH = 0.07
RIM = 0.03
"""How far the box's sides rise above the sand's mean level."""


def corners_in_view(camera: Pose) -> Floats | None:
    """About where a camera looks at the plane y = 0. None if it does not."""
    ahead = camera.to_room(vec(0, 0, 1)) - camera.position
    if camera.position[1] <= 0 or ahead[1] > -0.1:
        return None
    middle = camera.position - ahead * camera.position[1] / ahead[1]
    return np.asarray(
        middle + np.array([(-1, 0, 1), (1, 0, 1), (-1, 0, -1)]) * (WIDTH, 0, LENGTH) / 2
    )


def rectangle_problems(corners: Floats, camera: Floats) -> Iterator[Problem]:
    right, up = corners[1:] - corners[0]
    if not all(SHORTEST_SIDE <= math.hypot(*side) <= LONGEST_SIDE for side in (right, up)):
        limits = f"from {SHORTEST_SIDE:g} to {LONGEST_SIDE:g} m"
        yield Problem("lower_left", f"each side of the surface must be {limits} long.")
    elif abs(unit(right) @ unit(up)) > math.sin(math.radians(2)):
        yield Problem("lower_left", "the corners make no rectangle: its sides are not square.")
    elif np.cross(right, up) @ (camera - corners[0]) <= 0:
        text = "the surface faces away from the camera. Left and right may be swapped."
        yield Problem("lower_left", text)


class Tabletop:
    """In its own frame, x is to the right, y is up from it, and z is toward the person."""

    def __init__(
        self, kind: str, corners: Floats, script: Sequence[Waypoint] | None, now: float
    ) -> None:
        right, away = corners[1:] - corners[0]
        normal = unit(np.cross(right, away))
        self._axes = np.column_stack([unit(right), normal, np.cross(unit(right), normal)])
        self._middle = corners[1:].mean(axis=0)
        self._size = vec(math.hypot(*right), math.hypot(*away))
        self.floor = self._middle - TABLE_HEIGHT * normal, normal
        """A point on it, and its normal."""
        self._sand = sand.Sand(*self._size) if kind == "sand" else None
        self._has_sand_moved = True
        self._script = demonstration(kind) if script is None else HandScript(script)
        self._mouse = MouseIntent(kind)
        self._hands = defaultdict[int, ReachingHand](lambda: ReachingHand(self._size[1] / 2))
        self._started = self._time = now

    def furniture(self) -> Solids:
        x, z = self._size / 2
        if self._sand:
            y, tall, half = (RIM - sand.DEPTH) / 2, (RIM + sand.DEPTH) / 2, BOARD / 2
            boxes = [((side * (x + half), y, 0), (half, tall, z + BOARD)) for side in (-1, 1)]
            boxes += [((0, y, side * (z + half)), (x + BOARD, tall, half)) for side in (-1, 1)]
        else:
            boxes = [((0, -BOARD / 2, 0), (x + TABLE_MARGIN, BOARD / 2, z + TABLE_MARGIN))]
        centres, halves = np.array(boxes).swapaxes(0, 1)
        solids = Solids(centres, halves[:, None] * np.eye(3), np.full(len(boxes), BOX))
        return solids.moved(self._axes, self._middle)

    def advance(self, now: float, pointer: Pointer | None, keys: Iterable[Key]) -> list[Solids]:
        """Moves the hands, and the sand under them. Gives those in sight, in the room."""
        seconds, self._time = now - self._time, now
        intents = self._script.intents(now - self._started)
        if by_mouse := self._mouse.intent(now, pointer, keys):
            intents = {0: by_mouse}
        hands = [self._act(self._hands[hand], intent, seconds) for hand, intent in intents.items()]
        return [hand.moved(self._axes, self._middle) for hand in hands if hand]

    def take_moved_sand(self) -> Floats | None:
        """Its grid of points in the room, if that has changed since it was last taken."""
        if not (self._sand and self._has_sand_moved):
            return None
        self._has_sand_moved = False
        return np.asarray(self._sand.points() @ self._axes.T + self._middle)

    def _act(self, hand: ReachingHand, intent: Intent, seconds: float) -> Solids | None:
        x, z = ((intent.uv - 0.5) * self._size).tolist()
        hand.advance(intent.action, seconds)
        if self._sand and hand.is_down and intent.action in ("dig", "heap"):
            self._sand.scoop(x, z, seconds, is_heaping=intent.action == "heap")
            self._has_sand_moved = True
        # Unless it is to touch, the whole fist keeps above the sand.
        reach = FINGER_RADIUS if intent.action == "touch" else FIST_REACH
        ground = self._sand.top_near(x, z + reach - FINGER_RADIUS, reach) if self._sand else 0
        return hand.solids(vec(x, ground, z))
