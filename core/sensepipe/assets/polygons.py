"""Cuts polygons, concave ones included, into triangles."""

import numpy as np
from numpy.typing import NDArray

from sensepipe.geometry import Floats


def triangulate(points: Floats, sides: NDArray[np.intp]) -> NDArray[np.intp]:
    """Triangles as indices into `points`, which lists each polygon's corners in turn."""
    starts = np.cumsum(sides) - sides
    triangles = []
    for count in np.unique(sides):
        polygons = starts[sides == count, None] + np.arange(count)
        fan = np.column_stack([np.zeros(count - 2, int), range(1, count - 1), range(2, count)])
        fans = polygons[:, fan]
        if count > 3:
            a, b, c = np.moveaxis(points[fans], 2, 0)
            areas = np.cross(b - a, c - a)
            normals = areas.sum(axis=1)
            folds_back = (np.einsum("pti,pi->pt", areas, normals) < 0).any(axis=1)
            # A polygon that is far from flat has no inside to respect.
            heights = abs(np.einsum("pti,pi->pt", c - a, normals)).max(axis=1)
            folds_back &= heights <= 0.1 * np.linalg.norm(normals, axis=1) ** 1.5
            for index in np.flatnonzero(folds_back):
                triangles.append(
                    polygons[index][_clip_ears(points[polygons[index]], normals[index])]
                )
            fans = fans[~folds_back]
        triangles.append(fans.reshape(-1, 3))
    return np.concatenate(triangles)


def _clip_ears(corners: Floats, normal: Floats) -> NDArray[np.intp]:
    from mapbox_earcut import triangulate_float64

    flat = np.delete(corners, np.argmax(abs(normal)), axis=1)
    ends = np.array([len(corners)], np.uint32)
    triangles = triangulate_float64(flat, ends).reshape(-1, 3).astype(np.intp)
    a, b, c = np.moveaxis(corners[triangles], 1, 0)
    return triangles if np.cross(b - a, c - a).sum(axis=0) @ normal > 0 else triangles[:, ::-1]
