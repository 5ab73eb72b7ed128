"""Arithmetic on grids of heights."""

import math

import numpy as np

from sensepipe import BadMessage, Heights
from sensepipe.geometry import Floats

MOST_POINTS = 24_000
"""A finer grid is thinned to about this, so that a frame's cost is bounded."""


def thinned(ground: Heights) -> Heights:
    """The same rectangle, corner to corner, with no more than about `MOST_POINTS`."""
    shape = np.array(ground.heights.shape)
    area = math.hypot(*np.cross(ground.across, ground.down))
    if len(shape) != 2 or min(shape) < 2 or not 0 < area < math.inf:
        raise BadMessage("Heights must be a grid of at least 2 by 2, with some area")
    if shape.prod() <= MOST_POINTS:
        return ground
    fewer = np.maximum(shape * math.sqrt(MOST_POINTS / shape.prod()), 2).astype(int)
    down, across = (shape - 1) / (fewer - 1)
    return Heights(
        time=ground.time,
        heights=resampled(ground.heights.astype(float), *fewer).astype(np.float32),
        origin=ground.origin,
        across=ground.across * across,
        down=ground.down * down,
    )


def resampled(grid: Floats, rows: int, columns: int) -> Floats:
    """By bilinear interpolation, corner to corner."""
    for count in (rows, columns):
        places = np.linspace(0, len(grid) - 1, count)
        before = np.minimum(places.astype(int), len(grid) - 2)
        t = (places - before)[:, None]
        grid = ((1 - t) * grid[before] + t * grid[before + 1]).T
    return np.ascontiguousarray(grid)


def smoothed(grid: Floats) -> Floats:
    """Each point with its neighbours, as 1, 2, 1 each way. A plane is left as it is."""
    grid = grid.copy()
    for rows in (grid, grid.T):
        rows[1:-1] = (rows[:-2] + rows[2:] + 2 * rows[1:-1]) / 4
    return grid


def spacing(ground: Heights) -> tuple[float, float]:
    """From one column to the next, and from one row to the next."""
    return math.hypot(*ground.across), math.hypot(*ground.down)
