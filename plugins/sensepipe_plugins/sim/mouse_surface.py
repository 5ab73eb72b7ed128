"""Works the hand on a simulated table or sandbox with the mouse."""

import math
from collections.abc import Iterable

import numpy as np

from sensepipe import Key, Pointer
from sensepipe_plugins.sim.buttons import LEFT, MIDDLE, RIGHT
from sensepipe_plugins.sim.hand_script import Action, Intent

HINTS = {
    "table": "The mouse is a finger. Left button: touch. Space: hold the hand up.",
    "sand": "The mouse is a hand. Left button: dig. Right button: heap. Space: hold it up.",
}
IDLE_SECONDS = 0.7
"""After this long at rest, the mouse's hand is taken away, to uncover what it has done."""


class MouseIntent:
    """Turns the mouse into a hand's intent. The window spans the whole surface."""

    def __init__(self, surface: str) -> None:
        self._is_sand = surface == "sand"
        self._is_space_down = False
        self._pointer: Pointer | None = None
        self._used_at = -math.inf

    def intent(self, now: float, pointer: Pointer | None, keys: Iterable[Key]) -> Intent | None:
        """None until the mouse has been used."""
        for key in keys:
            if key.name == "space":
                self._is_space_down = key.pressed
        if pointer is None:
            return None
        if pointer != self._pointer or pointer.buttons or self._is_space_down:
            self._pointer, self._used_at = pointer, now
        uv = np.clip([(1 + pointer.x) / 2, (1 - pointer.y) / 2], 0, 1)
        return Intent(uv, self._action(pointer.buttons, now))

    def _action(self, buttons: int, now: float) -> Action:
        if self._is_space_down or buttons & MIDDLE:
            return "rain"
        if buttons & (LEFT | RIGHT):
            return "touch" if not self._is_sand else "dig" if buttons & LEFT else "heap"
        return "hover" if now - self._used_at < IDLE_SECONDS else "away"
