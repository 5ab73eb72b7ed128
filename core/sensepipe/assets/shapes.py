"""The primitives. Each fits the cube from -0.5 to 0.5, and flat ones face up."""

from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sensepipe.assets.surface import Part
from sensepipe.geometry import Floats

AROUND = 48


def box() -> Part:
    corners = np.array([(x, y, z) for x in (-0.5, 0.5) for y in (-0.5, 0.5) for z in (-0.5, 0.5)])
    sides = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
    return Part(corners, split_quads(np.array(sides)), closed=True)


def plane() -> Part:
    corners = np.array([(-0.5, 0, -0.5), (-0.5, 0, 0.5), (0.5, 0, 0.5), (0.5, 0, -0.5)])
    return Part(corners, split_quads(np.array([(0, 1, 2, 3)])))


def sphere(around: int = AROUND) -> Part:
    angles = np.linspace(0, np.pi, around // 2 + 1)
    turned = _lathe(0.5 * np.column_stack([np.sin(angles).round(12), -np.cos(angles)]), around)
    return Part(turned.vertices, turned.triangles, normals=2 * turned.vertices, closed=True)


def cylinder(around: int = AROUND) -> Part:
    return _lathe([(0, -0.5), (0.5, -0.5), (0.5, 0.5), (0, 0.5)], around, closed=True)


def cone(around: int = AROUND) -> Part:
    return _lathe([(0, -0.5), (0.5, -0.5), (0, 0.5)], around, closed=True)


def disc(around: int = AROUND) -> Part:
    return _lathe([(0.5, 0), (0, 0)], around)


def torus() -> Part:
    angles = np.linspace(0, 2 * np.pi, AROUND // 2 + 1)
    profile = np.column_stack([0.375 + np.cos(angles) / 8, np.sin(angles) / 8])
    return _lathe(profile.round(12), closed=True)


def split_quads(quads: NDArray[np.intp]) -> NDArray[np.intp]:
    return np.concatenate([quads[:, [0, 1, 2]], quads[:, [0, 2, 3]]])


def grid_triangles(rows: int, columns: int) -> NDArray[np.intp]:
    """For a grid of vertices in reading order. They face the reader."""
    corners = np.arange(rows * columns).reshape(rows, columns)[:-1, :-1].reshape(-1, 1)
    return split_quads(corners + np.array([0, columns, columns + 1, 1]))


def _lathe(profile: ArrayLike, around: int = AROUND, closed: bool = False) -> Part:
    """Turn a line of (radius, height) points about the y axis."""
    points: Floats = np.asarray(profile, dtype=np.float64)
    angles = np.linspace(0, 2 * np.pi, around, endpoint=False)
    rings = [
        np.column_stack([radius * np.sin(angles), np.full(around, y), radius * np.cos(angles)])
        for radius, y in points
    ]
    here, onward = np.arange(around), np.roll(np.arange(around), -1)
    triangles = []
    for low, high in pairwise(range(len(points))):
        a, b = low * around + here, low * around + onward
        c, d = high * around + onward, high * around + here
        if points[low, 0] > 0:
            triangles.append(np.column_stack([a, b, c]))
        if points[high, 0] > 0:
            triangles.append(np.column_stack([a, c, d]))
    return Part(np.concatenate(rings) + 0.0, np.concatenate(triangles), closed=closed)
