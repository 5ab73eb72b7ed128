"""Rate control: the stylus's offset and tilt speed the model up."""

import math

import numpy as np

from sensepipe import Pose, vec
from sensepipe.geometry import ZERO, Floats, compose, rotation, rotation_matrix, unit
from sensepipe_plugins.paint.twist import roll_between

DEAD_OFFSET, DEAD_ANGLE = 0.008, math.radians(6)
PUSH_GAIN = 8.0
TURN_GAINS = 3 * vec(2, 3, 0.6)
"""About x, y and z, which the second, first and third gimbals turn about."""
DRAG = 4.0
FADE = 0.4
"""Seconds, for the pull to the middle and for the motion."""


class RateControl:
    """It moves the model and not the eye, so that what is seen is always what is in reach.

    All is in the workspace's frame. The model's middle stays within `limits` of the origin.
    """

    def __init__(self, model: Pose, limits: Floats) -> None:
        self.model = model
        self._limits = limits
        self.reset()

    def reset(self) -> None:
        self._neutral: Floats | None = None
        self._velocity = self._spin = ZERO
        self._level = 1.0

    @property
    def armed(self) -> bool:
        """Nothing moves until the stylus has come to the middle. Its tilt there is neutral."""
        return self._neutral is not None

    def steer(self, tip: Pose, seconds: float, paused: bool) -> None:
        if self._neutral is None:
            if math.hypot(*tip.position) < 1.5 * DEAD_OFFSET:
                self._neutral = tip.orientation
            return
        self._level = min(max(self._level + (-seconds if paused else seconds) / FADE, 0), 1)
        tilt = _tilt(self._neutral, tip.orientation)
        decay = math.exp(-DRAG * seconds)
        self._velocity = (
            decay * self._velocity + PUSH_GAIN * _dead_zone(tip.position, DEAD_OFFSET) * seconds
        )
        self._spin = decay * self._spin + TURN_GAINS * _dead_zone(tilt, DEAD_ANGLE) * seconds
        position = self.model.position + self._velocity * self._level * seconds
        turn = rotation(self._spin * self._level * seconds)
        self.model = Pose(
            position=np.clip(position, -self._limits, self._limits),
            orientation=unit(compose(turn, self.model.orientation)),
        )


def _tilt(neutral: Floats, orientation: Floats) -> Floats:
    """Pitch, yaw and roll, from neutral, in radians."""
    (_, _, before), (_, _, after) = rotation_matrix(neutral).T, rotation_matrix(orientation).T
    swing = np.cross(before, after)
    level = unit(vec(before[2], 0, -before[0]) + vec(1e-9, 0, 0))
    roll = roll_between(neutral, orientation)
    return np.array([swing @ level, swing @ np.cross(before, level), roll])


def _dead_zone(values: Floats, dead: float) -> Floats:
    return values - np.clip(values, -dead, dead)
