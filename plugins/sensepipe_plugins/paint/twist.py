"""Finds one quick twist of the stylus, and back."""

import math
from collections import deque

import numpy as np

from sensepipe import vec
from sensepipe.geometry import Floats, compose

MEMORY = 1.0
LEAST_ANGLE = math.radians(35)
LONGEST_HALF = 0.35
"""Seconds, for the way out and again for the way back."""
SHORTEST_QUIET = 0.1


class TwistFinder:
    """A twist is a pulse in the roll angle, after a quiet spell. Turning to and fro has none."""

    def __init__(self) -> None:
        self._history: deque[tuple[float, float]] = deque()
        self._orientation: Floats | None = None
        self._roll = 0.0

    def forget(self) -> None:
        self._history.clear()

    def sees_twist(self, time: float, orientation: Floats) -> bool:
        if self._orientation is not None:
            # Summing turns about the stylus's own axis works even when that points straight down.
            _, _, z, w = compose(self._orientation * vec(-1, -1, -1, 1), orientation)
            self._roll += 2 * math.atan2(z * math.copysign(1, w), abs(w))
        self._orientation = orientation
        self._history.append((time, self._roll))
        while self._history[0][0] < time - MEMORY:
            self._history.popleft()
        times, rolls = np.transpose(self._history)
        found = _ends_a_pulse(times, rolls - self._roll)
        if found:
            self.forget()
        return found


def _ends_a_pulse(times: Floats, rolls: Floats) -> bool:
    """`rolls` are from the newest."""
    peak = int(np.argmax(abs(rolls) * (times >= times[-1] - LONGEST_HALF)))
    rolls = rolls * np.sign(rolls[peak])
    before = rolls[times <= times[peak] - LONGEST_HALF]
    if rolls[peak] < 0.75 * LEAST_ANGLE or times[0] > times[peak] - LONGEST_HALF - SHORTEST_QUIET:
        return False
    height = rolls[peak] - before[-1]
    is_back = abs(before[-1]) < height / 4
    return bool(height > LEAST_ANGLE and is_back and np.ptp(before) < height / 3)
