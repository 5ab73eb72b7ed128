"""Smooths a tracker's jitter, and fills the frames in which it misses a joint."""

import math
from collections.abc import Mapping

import numpy as np

from sensepipe import JOINTS
from sensepipe.geometry import ZERO, Floats, rotation_between, slerp

LONGEST_GAP = 0.3
_STILL_HZ, _VELOCITY_HZ = 0.8, 1.0
_HZ_A_METRE, _HZ_A_RADIAN = 6.0, 1.0
"""How much the cut-off rises with each metre, or radian, a second."""


def eased(seconds: float, time_constant: float) -> float:
    """The share of the way that an exponential approach goes in so long."""
    return -math.expm1(-seconds / time_constant) if time_constant else 1.0


class OneEuroFilter:
    """A low-pass filter that opens as its value speeds up. `smoothing` scales its lag."""

    def __init__(self, value: Floats, smoothing: float) -> None:
        self.value, self._smoothing = value, smoothing
        self._velocity = np.zeros(3)

    def move(self, point: Floats, seconds: float) -> Floats:
        step = point - self.value
        self.value = self.value + step * self._gain(step, seconds, _HZ_A_METRE)
        return self.value

    def turn(self, quaternion: Floats, seconds: float) -> Floats:
        step = rotation_between(self.value, quaternion)
        self.value = slerp(self.value, quaternion, self._gain(step, seconds, _HZ_A_RADIAN))
        return self.value

    def _gain(self, step: Floats, seconds: float, hz_a_unit: float) -> float:
        share = eased(seconds, 1 / (math.tau * _VELOCITY_HZ))
        self._velocity += (step / seconds - self._velocity) * share
        hz = _STILL_HZ + hz_a_unit * math.hypot(*self._velocity.tolist())
        return eased(seconds, self._smoothing / (math.tau * hz))


class GapFiller:
    """Carries a joint that is not seen along with its parent, for `LONGEST_GAP` seconds."""

    def __init__(self) -> None:
        self._last: dict[str, Floats] = {}
        self._unseen_for: dict[str, float] = {}

    def filled(self, joints: Mapping[str, Floats], seconds: float) -> dict[str, Floats]:
        last = self._last
        moves = {name: joints[name] - last[name] for name in last if name in joints}
        self._unseen_for = {
            name: self._unseen_for.get(name, 0) + seconds for name in last if name not in joints
        }
        self._last = dict(joints)
        for name, unseen_for in self._unseen_for.items():
            if unseen_for < LONGEST_GAP:
                self._last[name] = last[name] + _move_of(name, moves)
        return self._last


def _move_of(joint: str | None, moves: Mapping[str, Floats]) -> Floats:
    """That of its nearest ancestor that is seen, or else of the whole body."""
    while joint is not None and joint not in moves:
        joint = JOINTS[joint]
    return moves[joint] if joint else np.median([*moves.values()] or [ZERO], axis=0)
