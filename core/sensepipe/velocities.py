"""Velocities, for a device that gives only poses."""

from collections import deque

import numpy as np

from sensepipe.geometry import ZERO, Floats, axis_times_angle, compose, inverse

_WINDOW = 0.04  # a reading's age varies by a millisecond or two, which less would take for a shake
_FEWEST_READINGS = 4
_LONGEST_GAP = 0.2


class VelocityEstimator:
    """The slope at the end of a parabola through the last 40 ms of readings. A line's would lag."""

    def __init__(self) -> None:
        self._orientation, self._total_rotation = ZERO, ZERO
        self._history: deque[list[float]] = deque()

    def update(self, time: float, position: Floats, orientation: Floats) -> tuple[Floats, Floats]:
        """The velocity and the angular velocity, along the axes of the frame that the pose is in.

        Both are zero for the first few readings, and after a gap.
        """
        history = self._history
        if history and 0 < time - history[-1][0] < _LONGEST_GAP:
            turn = axis_times_angle(compose(orientation, inverse(self._orientation)))
            self._total_rotation = self._total_rotation + turn
        else:
            history.clear()
        self._orientation = orientation
        history.append([time, *position.tolist(), *self._total_rotation.tolist()])
        while len(history) > _FEWEST_READINGS and history[0][0] < time - _WINDOW:
            history.popleft()
        if len(history) < _FEWEST_READINGS or history[0][0] > time - _WINDOW / 2:
            return ZERO, ZERO
        rows = np.array(history) - history[-1]
        slopes = np.linalg.lstsq(np.vander(rows[:, 0] / _WINDOW, 3), rows[:, 1:])[0][1] / _WINDOW
        return slopes[:3], slopes[3:]
