"""Geometry on loose triangles, which are arrays of N by 3 corners by 3 coordinates."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sensepipe.geometry import Floats

Indices = NDArray[np.intp]
_ON_PLANE = 1e-6
_NEXT, _LAST = np.array([1, 2, 0]), np.array([2, 0, 1])


class Shell(NamedTuple):
    """Triangles that are joined to each other."""

    corners: Floats
    is_solid: bool
    """Whether they enclose matter. If not, they are a sheet, with space on both sides."""


def cross_each(a: Floats, b: Floats) -> Floats:
    """The cross product of each row. For a few rows, `np.cross` takes several times as long."""
    return a.take(_NEXT, 1) * b.take(_LAST, 1) - a.take(_LAST, 1) * b.take(_NEXT, 1)


def area_vectors(corners: Floats) -> Floats:
    """Each triangle's normal, times its area."""
    return cross_each(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]) / 2


def shells(vertices: Floats, triangles: Indices, most: int, grid: float | None) -> list[Shell]:
    """The connected parts of a mesh that is about a unit across. A `grid` thins its vertices."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    vertices, triangles = _clustered(vertices, triangles, _ON_PLANE)
    starts, ends, count = triangles.ravel(), triangles[:, _NEXT].ravel(), len(vertices)
    edges = coo_array((np.ones(len(starts)), (starts, ends)), (count, count)).tocsr()
    parts, part_of = connected_components(edges, directed=False)
    if parts > most:
        parts, part_of = 1, np.zeros(count, np.intp)
    # In a closed surface, each edge is run once in each direction.
    is_closed = np.bincount(part_of[(edges - edges.T).nonzero()[0]], minlength=parts) == 0
    corners, labels = vertices[triangles], part_of[triangles[:, 0]]
    volumes = np.bincount(labels, (area_vectors(corners) * corners[:, 0]).sum(axis=1) / 3, parts)
    # One that faces inward is a room or a cavity, which another around it must not fill.
    is_solid = is_closed & (volumes > 1e-9) & ~(is_closed & (volumes < -1e-9)).any()
    found = []
    for part in np.unique(labels):
        points, own = vertices, triangles[labels == part]
        if grid:
            points, own = _clustered(points, own, grid)
        if not is_solid[part]:  # a sheet may have been given a triangle for each side
            own = own[np.unique(np.sort(own, axis=1), axis=0, return_index=True)[1]]
        found.append(Shell(points[own], bool(is_solid[part])))
    return found


def cut(corners: Floats, normal: Floats, offset: float) -> tuple[Floats, Floats, Floats]:
    """What lies behind a plane, in front of it, and in it."""
    heights = corners @ normal - offset
    heights[np.abs(heights) < _ON_PLANE] = 0
    is_behind, is_ahead = heights.min(axis=1) < 0, heights.max(axis=1) > 0
    crossing = np.flatnonzero(is_behind & is_ahead)
    # Turn each crossing triangle, so that its first corner is the one alone on its side.
    signs = np.sign(heights[crossing])
    is_tip_ahead = (signs > 0).sum(axis=1) == 1
    first = (signs * np.where(is_tip_ahead, 1, -1)[:, None]).argmax(axis=1)
    turned = crossing[:, None], (first[:, None] + np.arange(3)) % 3
    points, rises = corners[turned], heights[turned][:, :, None]
    meets = points[:, :1] + (points[:, 1:] - points[:, :1]) * (
        rises[:, :1] / (rises[:, :1] - rises[:, 1:])
    )
    points = np.concatenate([points, meets], axis=1)
    tips, bases = points[:, [0, 3, 4]], points[:, [[3, 1, 2], [3, 2, 4]]]
    behind = [
        corners[is_behind & ~is_ahead],
        tips[~is_tip_ahead],
        *bases[is_tip_ahead].swapaxes(0, 1),
    ]
    ahead = [
        corners[is_ahead & ~is_behind],
        tips[is_tip_ahead],
        *bases[~is_tip_ahead].swapaxes(0, 1),
    ]
    return np.concatenate(behind), np.concatenate(ahead), corners[~(is_behind | is_ahead)]


def _clustered(vertices: Floats, triangles: Indices, grid: float) -> tuple[Floats, Indices]:
    """Vertices that share a cell of a grid become their mean. Collapsed triangles are dropped."""
    used, triangles = np.unique(triangles.ravel(), return_inverse=True)
    cells = np.round(vertices[used] / grid).astype(np.int64)
    cells -= cells.min(axis=0)
    _, cell_of = np.unique(cells @ (1, 1 << 21, 1 << 42), return_inverse=True)
    sums = [np.bincount(cell_of, column) for column in vertices[used].T]
    triangles = cell_of[triangles].reshape(-1, 3)
    means = np.column_stack(sums) / np.bincount(cell_of)[:, None]
    return means, triangles[(triangles != triangles[:, _NEXT]).all(axis=1)]
