"""Finds one quick twist of the stylus, and back."""

import math
from collections import deque

import numpy as np

from sensepipe import Pose, vec
from sensepipe.geometry import Floats, compose, inverse, rotation_matrix

HISTORY_SECONDS = 1.0
LEAST_ANGLE = math.radians(35)
LONGEST_HALF = 0.35
"""Seconds, for the way out and again for the way back."""
SHORTEST_QUIET = 0.1
MOST_SWING, MOST_TRAVEL = 0.5, 0.025
"""Meanwhile: of the stylus's axis, as a share of the twist; and of its tip, in metres."""


class TwistDetector:
    """A twist is a pulse in the roll angle alone, after a quiet spell."""

    def __init__(self) -> None:
        self._history: deque[Floats] = deque()
        self._orientation: Floats | None = None
        self._roll = 0.0

    def reset(self) -> None:
        self._history.clear()

    def detect(self, tip: Pose) -> bool:
        if self._orientation is not None:
            # Summing turns about the stylus's own axis works even when that points straight down.
            self._roll += roll_between(self._orientation, tip.orientation)
        self._orientation = tip.orientation
        axis = rotation_matrix(tip.orientation)[:, 2]
        self._history.append(now := vec(tip.time, self._roll, *axis, *tip.position))
        while self._history[0][0] < tip.time - HISTORY_SECONDS:
            self._history.popleft()
        past = np.array(self._history) - now
        found = _ends_a_pulse(past[:, 0], past[:, 1], past[:, 2:5], past[:, 5:])
        if found:
            self.reset()
        return found


def roll_between(start: Floats, end: Floats) -> float:
    """The angle by which the stylus has turned about its own axis, from -pi to pi."""
    _, _, z, w = compose(inverse(start), end)
    return 2 * math.atan2(z * math.copysign(1, w), abs(w))


def _ends_a_pulse(times: Floats, rolls: Floats, swings: Floats, travels: Floats) -> bool:
    """All are measured from the newest."""
    peak = int(np.argmax(abs(rolls) * (times >= -LONGEST_HALF)))
    rolls, began = rolls * np.sign(rolls[peak]), times[peak] - LONGEST_HALF
    if rolls[peak] < 0.75 * LEAST_ANGLE or times[0] > began - SHORTEST_QUIET:
        return False
    before = rolls[times <= began]
    height = rolls[peak] - before[-1]
    is_back = abs(before[-1]) < height / 4
    is_pulse = height > LEAST_ANGLE and is_back and np.ptp(before) < height / 3
    during = times >= times[(times < times[peak]) & (rolls < before[-1] + height / 4)].max(
        initial=-1
    )
    swing, travel = (np.linalg.norm(moves[during], axis=1).max() for moves in (swings, travels))
    return bool(is_pulse and swing < MOST_SWING * height and travel < MOST_TRAVEL)
