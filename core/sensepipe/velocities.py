"""Velocities, for a device that gives only poses."""

import math
from collections import deque

import numpy as np

from sensepipe.geometry import UNROTATED, ZERO, Floats, rotation_between

_WINDOW = 0.04  # in a shorter one, a millisecond of jitter in the timestamps would look like motion
_FEWEST_READINGS = 4
_LONGEST_GAP = 0.2


class VelocityEstimator:
    """The slope at the end of a parabola through the last 40 ms of readings. A line's would lag."""

    def __init__(self) -> None:
        self._orientation = UNROTATED
        self._history: deque[list[float]] = deque()
        """For each reading: its time, its position, and the sum of the rotations up to it."""

    def update(self, time: float, position: Floats, orientation: Floats) -> tuple[Floats, Floats]:
        """The velocity and the angular velocity, along the axes of the frame that the pose is in.

        Both are zero for the first few readings, and after a gap or a reading that is not finite.
        """
        history, total_rotation = self._history, ZERO
        if not math.isfinite(time + sum(position.tolist()) + sum(orientation.tolist())):
            history.clear()
            return ZERO, ZERO
        if history and 0 < time - history[-1][0] < _LONGEST_GAP:
            total_rotation = rotation_between(self._orientation, orientation) + history[-1][4:]
        else:
            history.clear()
        self._orientation = orientation
        history.append([time, *position.tolist(), *total_rotation.tolist()])
        while len(history) > _FEWEST_READINGS and history[0][0] < time - _WINDOW:
            history.popleft()
        if len(history) < _FEWEST_READINGS or history[0][0] > time - _WINDOW / 2:
            return ZERO, ZERO
        rows = np.array(history) - history[-1]
        slopes = np.linalg.lstsq(np.vander(rows[:, 0] / _WINDOW, 3), rows[:, 1:])[0][1] / _WINDOW
        return slopes[:3], slopes[3:]
