"""The 1€ filter (Casiez, Roussel and Vogel): steady when slow, and quick when fast."""

import math

import numpy as np

from sensepipe.geometry import Floats

LONGEST_GAP = 0.3
"""Seconds between samples, after which it starts afresh."""


class OneEuroFilter:
    """Steadies rows of points, each by its own speed."""

    def __init__(self, cutoff: float, beta: float, speed_cutoff: float = 2.0) -> None:
        """The cutoff is `cutoff` Hz at rest, and `beta` Hz more for each unit a second."""
        self._cutoff, self._beta, self._speed_cutoff = cutoff, beta, speed_cutoff
        self._time = -math.inf
        self._points = self._raw = self.velocities = np.zeros(0)

    def update(self, points: Floats, time: float, unit: float = 1.0) -> Floats:
        """`unit` is the length, among the points, that speeds are measured in."""
        seconds, self._time = time - self._time, time
        if 0 < seconds < LONGEST_GAP:
            change = (points - self._raw) / seconds - self.velocities
            self.velocities = self.velocities + _weight(self._speed_cutoff, seconds) * change
            speeds = np.linalg.norm(self.velocities, axis=-1, keepdims=True) / unit
            weights = _weight(self._cutoff + self._beta * speeds, seconds)
            self._points = self._points + weights * (points - self._points)
        else:
            self._points, self.velocities = points, np.zeros_like(points)
        self._raw = points
        return self._points


def _weight(cutoff: float | Floats, seconds: float) -> Floats:
    return np.asarray(-np.expm1(-2 * math.pi * cutoff * seconds))
