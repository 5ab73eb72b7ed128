"""Approximate convex decomposition: covers a mesh with convex pieces, and leaves its hollows open.

The surface is cut by planes, worst piece first, until each piece's hull lies close to its own
triangles. Cuts follow the mesh's faces where that is best, so rooms and trays come out exact.
CoACD and V-HACD do this more thoroughly, but take many seconds for a plain cup.
"""

import heapq
import math
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

import numpy as np

from sensepipe.geometry import Floats
from sensepipe_plugins.physics.triangles import Indices, area_vectors, cut, shells

MOST_PIECES = 400
_MOST_TRIANGLES, _MANY_TRIANGLES, _MOST_RAYS = 10_000, 100, 100
_SHEET_THICKNESS = 0.2
"""As a share of the tolerance."""
_RAY_ORIGINS = np.array([(1, 1, 1), (10, 1, 1), (1, 10, 1), (1, 1, 10)]) / [[3], [12], [12], [12]]


class Decomposition(NamedTuple):
    """Convex hulls, in the mesh's own coordinates."""

    hulls: list[Floats]
    volumes: Floats
    error: float
    """About how far they stand off the surface, at worst, as a share of the mesh's longest side."""


class _Piece(NamedTuple):
    corners: Floats
    is_solid: bool
    hull: Floats
    volume: float
    error: float
    excess: float
    """About the volume of empty space that the hull takes in."""
    worst: int
    """The triangle that has most of that before it."""


def decompose(vertices: Floats, triangles: Indices, tolerance: float) -> Decomposition:
    """The tolerance is a share of the longest side. It is met unless that takes too many pieces."""
    used = vertices[triangles.ravel()]
    if not len(used) or not (side := float(np.ptp(used, axis=0).max())):
        return Decomposition([], np.empty(0), 0)
    low, order = used.min(axis=0), count()
    grid = max(1.5 * tolerance, 1 / 200) if len(triangles) > _MOST_TRIANGLES else None
    parts = shells((vertices - low) / side, triangles, MOST_PIECES, grid)
    pieces = filter(None, (_piece(*shell, tolerance) for shell in parts))
    heap = sorted((-piece.error, next(order), piece) for piece in pieces)
    while heap and -heap[0][0] > tolerance and len(heap) < MOST_PIECES:
        piece = heapq.heappop(heap)[2]
        splits = filter(None, (_split(piece, *plane, tolerance) for plane in _planes(piece)))
        for child in min(splits, key=_cost, default=[piece._replace(error=0)]):
            heapq.heappush(heap, (-child.error, next(order), child))
    hulls = [piece.hull * side + low for *_, piece in heap]
    volumes = np.array([piece.volume for *_, piece in heap]) * side**3
    return Decomposition(hulls, volumes, -heap[0][0] if heap else 0)


def _cost(pieces: list[_Piece]) -> float:
    """No one cut empties a cup, so of cuts that gain alike, the most even is best."""
    return sum(piece.excess for piece in pieces) + max(piece.excess for piece in pieces) / 2


def _planes(piece: _Piece) -> Iterator[tuple[Floats, float]]:
    """That of its worst triangle, and one across each long axis, at a vertex near the middle."""
    worst = piece.corners[piece.worst]
    normal = area_vectors(worst[None])[0]
    normal /= math.hypot(*normal)
    yield normal, worst[0] @ normal
    points = piece.corners.reshape(-1, 3)
    low, high = points.min(axis=0), points.max(axis=0)
    long_enough = 1 / 3 if len(piece.corners) < _MANY_TRIANGLES else 1  # each trial is costly
    for axis in np.flatnonzero(high - low >= (high - low).max() * long_enough):
        middle = (low[axis] + high[axis]) / 2
        nearest = points[np.abs(points[:, axis] - middle).argmin(), axis]
        is_inside = abs(nearest - middle) < 0.49 * (high[axis] - low[axis])
        yield np.eye(3)[axis], nearest if is_inside else middle


def _split(piece: _Piece, normal: Floats, offset: float, tolerance: float) -> list[_Piece] | None:
    behind, ahead, flush = cut(piece.corners, normal, offset)
    groups = [behind, ahead, flush]
    if piece.is_solid:  # a face goes with the matter that it bounds
        faces_ahead = area_vectors(flush) @ normal > 0
        groups = [
            np.concatenate([behind, flush[faces_ahead]]),
            np.concatenate([ahead, flush[~faces_ahead]]),
        ]
    if sum(len(group) > 0 for group in groups) < 2:
        return None
    pieces = list(filter(None, (_piece(group, piece.is_solid, tolerance) for group in groups)))
    return pieces if len(pieces) > 1 else None


def _piece(corners: Floats, is_solid: bool, tolerance: float) -> _Piece | None:
    """None for triangles that have no area."""
    from scipy.spatial import ConvexHull

    normals = area_vectors(corners)
    areas = np.sqrt((normals * normals).sum(axis=1))
    if not (kept := areas > 1e-12).any():
        return None
    corners, normals, areas = corners[kept], normals[kept], areas[kept]
    thickness = _SHEET_THICKNESS * tolerance
    points = _thickened(corners.reshape(-1, 3), normals.sum(axis=0), thickness)
    hull = ConvexHull(points, qhull_options="Qt Q12")
    rows, weights = _sample(areas)
    origins = corners[rows].mean(axis=1, keepdims=True)
    if len(rows) < _MOST_RAYS / 2:
        origins = _RAY_ORIGINS @ corners[rows]
    directions = normals[rows] / areas[rows, None]
    gaps = _exit_distances(hull.equations, origins, directions)
    if not is_solid:
        gaps += _exit_distances(hull.equations, origins, -directions)
    excesses = gaps.mean(axis=1) * weights
    error, excess = float(gaps.max()), float(excesses.sum())
    if not is_solid:  # no ray finds a hole in a flat sheet
        uncovered = max(hull.area / 2 - areas.sum() - hull.volume / hull.area**0.5 * 8, 0)
        error, excess = max(error, math.sqrt(uncovered) / 3), excess + uncovered * tolerance
    worst = int(rows[excesses.argmax()])
    return _Piece(corners, is_solid, points[hull.vertices], hull.volume, error, excess, worst)


def _sample(areas: Floats) -> tuple[Indices, Floats]:
    """Some triangles, spread evenly by area, and the area that each stands for."""
    if len(areas) <= _MOST_RAYS:
        return np.arange(len(areas)), areas
    totals = np.cumsum(areas)
    share = totals[-1] / _MOST_RAYS
    rows = np.searchsorted(totals, (np.arange(_MOST_RAYS) + 0.5) * share)
    rows, counts = np.unique(rows, return_counts=True)
    return rows, counts * share


def _exit_distances(planes: Floats, origins: Floats, directions: Floats) -> Floats:
    """How far rays go inside a hull. Each direction has a row of origins."""
    depths = -(origins @ planes[:, :3].T + planes[:, 3])
    rates = np.maximum(directions @ planes[:, :3].T, 1e-12)
    distances: Floats = ((np.maximum(depths, 0) + 1e-9) / rates[:, None]).min(axis=2)
    return distances


def _thickened(points: Floats, normal: Floats, thickness: float) -> Floats:
    """MuJoCo needs a volume, so what is flat or thin is drawn out, away from its normal."""
    offsets = points - points.mean(axis=0)
    axes = np.linalg.eigh(offsets.T @ offsets)[1].T
    for axis in axes[np.ptp(offsets @ axes.T, axis=0) < thickness]:
        points = np.concatenate([points, points - math.copysign(thickness, axis @ normal) * axis])
    return points
