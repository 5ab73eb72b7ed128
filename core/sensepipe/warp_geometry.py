"""The mathematics of keystone and of a warp grid. Points are rows of x and y."""

import numpy as np
from numpy.typing import ArrayLike

from sensepipe.geometry import Floats

UNIT_SQUARE = ((0.0, 0.0), (1.0, 0.0), (1.0, 1.0), (0.0, 1.0))
_SAMPLES_A_CELL = 12
_LEAST_AREA_RATIO = 0.01
_NEWTON_STEPS = 30


def homography(corners: ArrayLike) -> Floats:
    """The 3 by 3 matrix that takes the unit square's corners, anticlockwise from 0, to these."""
    first, second, third, fourth = np.column_stack([np.asarray(corners, float), np.ones(4)])
    a, b, c = np.linalg.solve(np.column_stack([second, fourth, -first]), third)
    return np.column_stack([a / c * second - first, b / c * fourth - first, first])


def homogeneous(matrix: Floats, points: Floats) -> Floats:
    return np.asarray(points @ matrix[:, :2].T + matrix[:, 2])


def transformed(matrix: Floats, points: Floats) -> Floats:
    """A point beyond the homography's horizon comes out very far away, on its own side."""
    moved = homogeneous(matrix, points)
    return np.asarray(moved[..., :2] / np.maximum(moved[..., 2:], 1e-6))


def in_unit_square(corners: ArrayLike, points: ArrayLike) -> Floats:
    """The points that the corners' homography takes to these."""
    inverse = np.asarray(np.linalg.inv(homography(corners)), float)
    return transformed(inverse, np.asarray(points, float))


def lattice(columns: int, rows: int) -> Floats:
    """Evenly spaced points of the unit square, as rows from the bottom."""
    return np.stack(np.meshgrid(np.linspace(0, 1, columns), np.linspace(0, 1, rows)), axis=-1)


def through_grid(grid: Floats, points: Floats) -> Floats:
    """Move points of the unit square by the Catmull-Rom surface through a grid.

    Points outside the square move as the nearest on its edge does.
    """
    inside = points.clip(0, 1)
    rows, columns = grid.shape[:2]
    across, up = _weights(inside[..., 0], columns), _weights(inside[..., 1], rows)
    moved = [((up @ grid[..., axis]) * across).sum(axis=-1) for axis in range(2)]
    return np.asarray(np.stack(moved, axis=-1) + points - inside)


def back_through_grid(grid: Floats, points: Floats) -> Floats:
    """The inverse of `through_grid`, by Newton's method from the nearest of some samples."""
    samples = lattice(2 * grid.shape[1] + 1, 2 * grid.shape[0] + 1).reshape(-1, 2)
    misses = np.square(through_grid(grid, samples) - points[..., None, :]).sum(axis=-1)
    found: Floats = samples[misses.argmin(axis=-1)]
    for _ in range(_NEWTON_STEPS):
        miss = through_grid(grid, found) - points
        if np.abs(miss).max(initial=0) < 1e-7:
            break
        found = found - (np.linalg.pinv(_jacobians(grid, found)) @ miss[..., None])[..., 0]
    return found


def fold_in(grid: Floats) -> tuple[int, int] | None:
    """The row and column of the point nearest to where a grid folds over, or None."""
    rows, columns = grid.shape[:2]
    samples = lattice(_SAMPLES_A_CELL * (columns - 1) + 1, _SAMPLES_A_CELL * (rows - 1) + 1)
    areas = np.linalg.det(_jacobians(grid, samples.clip(1e-4, 1 - 1e-4)))
    if areas.min() >= _LEAST_AREA_RATIO:
        return None
    row, column = np.unravel_index(areas.argmin(), areas.shape)
    return round(int(row) / _SAMPLES_A_CELL), round(int(column) / _SAMPLES_A_CELL)


def outline_of(grid: Floats) -> Floats:
    """Points around a grid's edge, anticlockwise."""
    count = 4 * max(grid.shape[:2])
    square = lattice(count, count)
    sides = square[0, :-1], square[:-1, -1], square[-1, :0:-1], square[:0:-1, 0]
    return through_grid(grid, np.concatenate(sides))


def turns(polygon: Floats) -> Floats:
    """At each corner, the sine of the angle by which the outline turns left."""
    leaving = np.roll(polygon, -1, axis=0) - polygon
    leaving /= np.maximum(np.linalg.norm(leaving, axis=1, keepdims=True), 1e-3)
    return _cross(np.roll(leaving, 1, axis=0), leaving)


def area(polygon: Floats) -> float:
    return abs(float(_cross(polygon, np.roll(polygon, -1, axis=0)).sum())) / 2


def crosses_itself(polygon: Floats) -> bool:
    ends = np.roll(polygon, -1, axis=0)
    starts, sides = polygon[:, None], (ends - polygon)[:, None]
    straddles = _cross(sides, polygon - starts) * _cross(sides, ends - starts) < -1e-24
    return bool((straddles & straddles.T).any())


def distance_outside(polygon: Floats, points: Floats) -> Floats:
    """How far each point is from a polygon, and 0 within it."""
    x, y = points[..., 0], points[..., 1]
    nearest, is_inside = np.full(x.shape, np.inf), np.zeros(x.shape, bool)
    for start, end in zip(polygon, np.roll(polygon, -1, axis=0), strict=True):
        (across, up), dx, dy = end - start, x - start[0], y - start[1]
        along = ((dx * across + dy * up) / max(across**2 + up**2, 1e-18)).clip(0, 1)
        nearest = np.minimum(nearest, (dx - along * across) ** 2 + (dy - along * up) ** 2)
        is_inside ^= ((y < start[1]) != (y < end[1])) & ((across * dy > up * dx) == (up > 0))
    return np.where(is_inside, 0, np.sqrt(nearest))


def _cross(a: Floats, b: Floats) -> Floats:
    return np.asarray(a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0])


def _jacobians(grid: Floats, points: Floats, step: float = 1e-5) -> Floats:
    slopes = [
        through_grid(grid, points + shift) - through_grid(grid, points - shift)
        for shift in step * np.eye(2)
    ]
    return np.stack(slopes, axis=-1) / (2 * step)


def _weights(shares: Floats, count: int) -> Floats:
    """Of each of `count` points in a row. Tangents at the ends are one-sided, so lines stay so."""
    points = np.eye(count)
    tangents = np.gradient(points, axis=0)
    cell = np.minimum((shares * (count - 1)).astype(int), count - 2)
    t = (shares * (count - 1) - cell)[..., None]
    rise = t * t * (3 - 2 * t)
    between = (1 - rise) * points[cell] + rise * points[cell + 1]
    return np.asarray(between + t * (1 - t) * ((1 - t) * tangents[cell] - t * tangents[cell + 1]))
