"""Works a stylus with the mouse and the keys."""

import math
from collections.abc import Iterable

import numpy as np

from sensepipe import Key, Pointer, Pose, Stylus, vec
from sensepipe.geometry import Floats
from sensepipe_plugins.sim.buttons import LEFT, RIGHT

CLICK_DEPTH = 0.003
REACH_SPEED, REACH_FORCE = 0.15, 0.6
TURN, TWIST, TWIST_SECONDS = math.radians(30), math.radians(70), 0.4
HINT = "Mouse: move. Wheel, or right button: in and out. Arrows, Q, E: turn. T: twist."
_HELD_AT = np.radians([30, -20, 0])  # as by a right hand, so that the pen does not hide its tip
_TURNS = {
    "left": (1, 0, 0),
    "right": (-1, 0, 0),
    "up": (0, 1, 0),
    "down": (0, -1, 0),
    "q": (0, 0, 1),
    "e": (0, 0, -1),
}


class MouseStylus:
    """Turns the mouse and keys into the hand's goal. The window spans the workspace."""

    def __init__(self, workspace: Floats, placement: Pose) -> None:
        self._workspace = workspace
        self._toward_user = placement.to_room(vec(0, 0, 1)) - placement.position
        self._held: set[str] = set()
        self._twisted_at = -math.inf
        self._depth = self._reach = self._wheel = self._time = 0.0

    def aim(
        self, pointer: Pointer | None, keys: Iterable[Key], stylus: Stylus
    ) -> tuple[Floats, Floats, int]:
        """Where the hand means to be, its yaw, pitch and roll, and its buttons."""
        pointer = pointer or Pointer(x=0, y=0)
        across = np.clip([pointer.x, pointer.y], -1, 1) * self._workspace[:2] / 2
        position = vec(*across, self._move_in_depth(pointer, stylus))
        return position, self._angles(keys, stylus.time), pointer.buttons & LEFT

    def _move_in_depth(self, pointer: Pointer, stylus: Stylus) -> float:
        deepest = self._workspace[2]
        rolled, self._wheel = pointer.wheel - self._wheel, pointer.wheel
        self._depth = min(max(self._depth + rolled * CLICK_DEPTH, -deepest), deepest)
        direction = -1.0
        if pointer.buttons & RIGHT:
            resistance = float(stylus.force @ self._toward_user) if stylus.touching else 0
            direction = max(1 - resistance / REACH_FORCE, -1)
        self._reach += direction * REACH_SPEED * min(stylus.time - self._time, 0.05)
        self._reach, self._time = min(max(self._reach, 0), deepest - self._depth), stylus.time
        return float(-self._depth - self._reach)

    def _angles(self, keys: Iterable[Key], time: float) -> Floats:
        for key in keys:
            (self._held.add if key.pressed else self._held.discard)(key.name)
            if key.name == "t" and key.pressed:
                self._twisted_at = time
        angles = sum((TURN * vec(*_TURNS[name]) for name in self._held & _TURNS.keys()), _HELD_AT)
        phase = min((time - self._twisted_at) / TWIST_SECONDS, 1)
        return angles + vec(0, 0, TWIST * math.sin(math.pi * phase) ** 2)
