"""Covers a mesh with convex pieces."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sensepipe.geometry import Floats


class Hull(NamedTuple):
    vertices: Floats
    volume: float


def convex_pieces(vertices: Floats, triangles: NDArray[np.intp]) -> list[Hull]:
    from scipy.spatial import ConvexHull

    hull = ConvexHull(vertices[np.unique(triangles)], qhull_options="QJ")
    return [Hull(hull.points[hull.vertices], hull.volume)]
