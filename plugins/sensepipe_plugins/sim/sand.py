"""Simulated sand: a grid of heights, which a hand digs and heaps, and which slumps."""

import math

import numpy as np

from sensepipe.geometry import Floats

COLUMNS = 160
DEPTH, TALLEST = 0.11, 0.16
"""How far the box's bottom is below the sand's mean level, and how high a heap can be."""
REPOSE = math.tan(math.radians(38))
"""The steepest slope at which damp sand stands."""
SCOOP_RADIUS, SCOOP_SPEED = 0.04, 0.12

# u, v, their radii and a height: two mountains, a ridge, a lake with an island, and a valley.
_HILLS = [
    *[(0.24, 0.24, 0.17, 0.2, 0.115), (0.78, 0.22, 0.14, 0.19, 0.085)],
    *[(0.06, 0.58, 0.13, 0.2, 0.04), (0.95, 0.88, 0.16, 0.2, 0.06)],
    *[(0.56, 0.62, 0.27, 0.2, -0.065), (0.52, 0.3, 0.08, 0.24, -0.025)],
    *[(0.62, 0.6, 0.065, 0.08, 0.058), (0.27, 0.86, 0.14, 0.13, -0.03)],
]


class Sand:
    """Its frame has x to the right, y up and z toward the person, from the box's middle."""

    def __init__(self, width: float, length: float) -> None:
        self._cell = max(width, length) / (COLUMNS - 1)
        u, v = np.meshgrid(
            *(np.linspace(0, 1, max(round(side / self._cell), 2) + 1) for side in (width, length))
        )
        self._x, self._z = (u - 0.5) * width, (v - 0.5) * length
        self.heights = _landscape(u, v) * min(width, length / 0.75, 1)

    def points(self) -> Floats:
        return np.dstack([self._x, self.heights, self._z])

    def top_near(self, x: float, z: float, radius: float) -> float:
        """The highest that it is, within about `radius` of a place."""
        return float(self.heights[self._around(x, z, radius)].max())

    def scoop(self, x: float, z: float, seconds: float, is_heaping: bool) -> None:
        """Moves sand between a place and the ring about it. None is made or lost."""
        near = self._around(x, z, 6 * SCOOP_RADIUS)
        heights = self.heights[near]
        squared = ((self._x[near] - x) ** 2 + (self._z[near] - z) ** 2) / SCOOP_RADIUS**2
        middle, ring = np.exp(-squared / 2), squared * np.exp(-squared / 3.5)
        source, sink = (ring, middle) if is_heaping else (middle, ring)
        source = source * np.clip((heights + DEPTH) / 0.02, 0, 1)
        sink = sink * np.clip((TALLEST - heights) / 0.02, 0, 1)
        volume = min(SCOOP_SPEED * seconds, 0.02) * min(source.sum(), sink.sum(), middle.sum())
        if volume > 0:
            heights += volume * (sink / sink.sum() - source / source.sum())
        for _ in range(4):
            slump(heights, REPOSE * self._cell)

    def _around(self, x: float, z: float, radius: float) -> tuple[slice, slice]:
        def span(places: Floats, middle: float) -> slice:
            nearest, reach = int(abs(places - middle).argmin()), math.ceil(radius / self._cell)
            return slice(max(nearest - reach, 0), nearest + reach + 1)

        return span(self._z[:, 0], z), span(self._x[0], x)


def slump(heights: Floats, steepest: float) -> None:
    """Lets some sand slide, where it rises by more than `steepest` in a cell."""
    for rows in (heights, heights.T):
        steps = np.diff(rows, axis=0)
        # The whole slope counts, or heaps would be pyramids.
        slopes = np.hypot(steps, np.gradient(rows[:-1] + rows[1:], axis=1) / 2)
        slide = steps * (1 - steepest / np.maximum(slopes, steepest)) / 3
        rows[:-1] += slide
        rows[1:] -= slide


def _landscape(u: Floats, v: Floats) -> Floats:
    """It is always the same, and its mean is 0."""
    u, v = (
        u + 0.03 * np.sin(9 * v + 1) + 0.012 * np.sin(21 * v + 13 * u),
        v + 0.035 * np.sin(8 * u + 3) + 0.015 * np.sin(25 * u - 9 * v),
    )
    heights = 0.004 * np.sin(23 * u + 2) * np.sin(17 * v)
    for at_u, at_v, wide, long, height in _HILLS:
        heights += height * np.exp(-(((u - at_u) / wide) ** 2) - ((v - at_v) / long) ** 2)
    return np.asarray(heights - heights.mean())
