"""Angular velocity, from orientations alone."""

from collections import deque

import numpy as np

from sensepipe.geometry import ZERO, Floats, axis_times_angle, compose, inverse

WINDOW = 0.04
"""Seconds. A reading's age varies by a millisecond or two, which less would take for a shake."""


class AngularVelocityEstimator:
    """The slope at the end of a parabola through the recent turns. A line's would lag."""

    def __init__(self) -> None:
        self._orientation: Floats | None = None
        self._total_rotation = ZERO
        self._history: deque[list[float]] = deque()

    def update(self, orientation: Floats, time: float) -> Floats:
        """In radians a second, about the axes of the frame that `orientation` is in."""
        if self._orientation is not None:
            step = axis_times_angle(compose(orientation, inverse(self._orientation)))
            self._total_rotation = self._total_rotation + step
        self._orientation = orientation
        self._history.append([time, *self._total_rotation.tolist()])
        while self._history[0][0] < time - WINDOW:
            self._history.popleft()
        if len(self._history) < 4 or self._history[0][0] > time - WINDOW / 2:
            return ZERO
        rows = np.array(self._history)
        powers = np.vander((rows[:, 0] - time) / WINDOW, 3)
        return np.asarray(
            np.linalg.lstsq(powers, rows[:, 1:] - self._total_rotation)[0][1] / WINDOW
        )
