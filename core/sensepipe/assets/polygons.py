"""From polygons, strips and polylines to triangles and segments.

Shapes of several sizes come as two arrays: all their `corners` in turn, and how many each has.
"""

import numpy as np
from numpy.typing import NDArray

from sensepipe.assets.surface import MAX_TRIANGLES
from sensepipe.geometry import Floats

Indices = NDArray[np.intp]

MAX_CONCAVE_CORNERS = 50_000
_BLOCK = 8192  # quads at a time, so that the work stays in the cache


def ranges(starts: Indices, lengths: Indices) -> Indices:
    """`range(start, start + length)` for each, end to end."""
    return np.repeat(starts - np.cumsum(lengths) + lengths, lengths) + np.arange(lengths.sum())


def check_triangle_count(count: int) -> None:
    if count > MAX_TRIANGLES:
        raise ValueError(f"it has {count} triangles, past the limit of {MAX_TRIANGLES:,}")


def triangulate(vertices: Floats, corners: Indices, sides: Indices) -> Indices:
    """Triangles that cover the polygons, concave ones included."""
    if (sides == 3).all():
        return corners.reshape(-1, 3)
    return triangles_and_owners(vertices, corners, sides)[0]


def triangles_and_owners(
    vertices: Floats, corners: Indices, sides: Indices
) -> tuple[Indices, Indices]:
    """The triangles, and the polygon that each is from.

    Their order is the order of the vertices of a PLY file with face colours, so it must stay.
    """
    if (sides == 3).all():
        return corners.reshape(-1, 3), np.arange(len(sides))
    check_triangle_count(int(np.maximum(sides - 2, 0).sum()))
    starts = np.cumsum(sides) - sides

    def having(count: int) -> tuple[Indices, Indices]:
        chosen = np.flatnonzero(sides == count)
        if len(chosen) == len(sides):
            return corners.reshape(-1, count), chosen
        return corners[starts[chosen, None] + np.arange(count)], chosen

    (plain, plain_owners), (quads, quad_owners) = having(3), having(4)
    if len(concave := _concave_quads(vertices, quads)):
        quads = quads.copy()
        quads[concave] = np.roll(quads[concave], 1, axis=1)  # the other diagonal lies inside
    triangles = [plain, quads[:, :3], quads[:, [2, 3, 0]]]
    owners = [plain_owners, quad_owners, quad_owners]
    if len(large := np.flatnonzero(sides > 4)):
        pieces, among_large = _cut_large(vertices, corners, starts[large], sides[large])
        triangles.append(pieces)
        owners.append(large[among_large])
    return np.concatenate(triangles), np.concatenate(owners)


def strip_triangles(corners: Indices, lengths: Indices) -> Indices:
    """The triangles of strips, all wound as the first. A corner of -1 begins a new strip."""
    corners = np.insert(corners, np.cumsum(lengths) - lengths, -1)
    places = np.arange(len(corners))
    since_break = places - np.maximum.accumulate(np.where(corners == -1, places, 0))
    ends = np.flatnonzero(since_break >= 3)
    flipped = 1 - since_break[ends] % 2
    a, b, c = corners[ends - 2 + flipped], corners[ends - 1 - flipped], corners[ends]
    return np.column_stack([a, b, c]).compress((a != b) & (b != c) & (c != a), axis=0)


def polyline_segments(corners: Indices, lengths: Indices) -> Indices:
    """The two ends of each segment of some polylines."""
    firsts = ranges(np.cumsum(lengths) - lengths, np.maximum(lengths - 1, 0))
    return np.column_stack([corners[firsts], corners[firsts + 1]])


def _concave_quads(vertices: Floats, quads: Indices) -> Indices:
    """Those whose diagonal from the first corner lies outside."""
    suspects = [np.empty(0, np.intp)]
    for start in range(0, len(quads), _BLOCK):
        a, b, c, d = vertices.take(quads[start : start + _BLOCK].T, axis=0)
        b, c, d = b - a, c - a, d - a
        # The halves face apart if (b x c) . (c x d) < 0, written here by Lagrange's identity.
        apart = _dot(b, c) * _dot(c, d) < _dot(b, d) * _dot(c, c)
        suspects.append(start + np.flatnonzero(apart))
    found = np.concatenate(suspects)
    if not len(found):
        return found
    fans = vertices[quads[found][:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)]
    return found[_folds_back(fans, np.full(len(found), 2))[0]]


def _cut_large(
    vertices: Floats, corners: Indices, starts: Indices, sides: Indices
) -> tuple[Indices, Indices]:
    """Each polygon becomes a fan or, if that would cover a hollow, has its ears clipped."""
    counts = sides - 2
    owners, seconds = np.repeat(np.arange(len(sides)), counts), ranges(starts + 1, counts)
    triangles = corners[np.column_stack([starts[owners], seconds, seconds + 1])]
    concave, normals = _folds_back(vertices[triangles], counts)
    if not concave.any():
        return triangles, owners
    if sides[concave].max() > MAX_CONCAVE_CORNERS:
        raise ValueError(f"a concave face is past the limit of {MAX_CONCAVE_CORNERS:,} corners")
    rings = corners[ranges(starts[concave], sides[concave])]
    ears, ear_counts = _clip_ears(vertices[rings], sides[concave], normals[concave])
    kept = ~concave[owners]
    triangles = np.concatenate([triangles[kept], rings[ears]])
    owners = np.concatenate([owners[kept], np.repeat(np.flatnonzero(concave), ear_counts)])
    order = np.argsort(owners, kind="stable")
    return triangles[order], owners[order]


def _folds_back(fans: Floats, counts: Indices) -> tuple[NDArray[np.bool_], Floats]:
    """For fans of so many triangles: whether one faces against the rest, and each fan's normal."""
    firsts = np.cumsum(counts) - counts
    a, b, c = np.moveaxis(fans, 1, 0)
    areas = np.cross(b - a, c - a)
    normals = np.add.reduceat(areas, firsts)
    repeated = np.repeat(normals, counts, axis=0)
    folds = np.minimum.reduceat(_dot(areas, repeated), firsts) < 0
    # A polygon that is far from flat has no inside to respect.
    heights = np.maximum.reduceat(abs(_dot(c - a, repeated)), firsts)
    return folds & (heights <= 0.1 * _dot(normals, normals) ** 0.75), normals


def _clip_ears(points: Floats, sides: Indices, normals: Floats) -> tuple[Indices, list[int]]:
    """Triangles that face as their polygons do, and how many each polygon has."""
    from mapbox_earcut import triangulate_float64

    across = np.repeat(abs(normals).argmax(axis=1), sides)
    flat = np.take_along_axis(points, (across[:, None] + [1, 2]) % 3, axis=1)
    starts, ends = np.cumsum(sides) - sides, sides.astype(np.uint32)[:, None]
    ears = [
        triangulate_float64(flat[start : start + count], end)
        for start, count, end in zip(starts.tolist(), sides.tolist(), ends, strict=True)
    ]
    counts = [len(each) // 3 for each in ears]
    triangles = np.concatenate(ears).reshape(-1, 3) + np.repeat(starts, counts)[:, None]
    a, b, c = np.moveaxis(points[triangles], 1, 0)
    backward = _dot(np.cross(b - a, c - a), np.repeat(normals, counts, axis=0)) < 0
    return np.where(backward[:, None], triangles[:, ::-1], triangles), counts


def _dot(a: Floats, b: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->i", a, b))
