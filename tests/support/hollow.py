"""Concave meshes, in metres."""

import numpy as np

from sensepipe import Mesh


def turned(profile, around=32):
    """A line of (radius, height) points, turned about y. It faces right, going along the line."""
    angles = np.linspace(0, 2 * np.pi, around, endpoint=False)
    vertices = [(r * np.sin(a), y, r * np.cos(a)) for r, y in profile for a in angles]
    triangles = []
    for ring in range(len(profile) - 1):
        for here in range(around):
            a, b = ring * around + here, ring * around + (here + 1) % around
            triangles += [(a, b, b + around), (a, b + around, a + around)]
    return Mesh(vertices=np.float32(vertices), triangles=np.uint32(triangles))


def cup(around=32):
    """Closed: 10 cm tall and 8 cm wide, with a wall of 3 mm and a base of 4 mm."""
    return turned(
        [(0, 0), (0.04, 0), (0.04, 0.1), (0.037, 0.1), (0.037, 0.004), (0, 0.004)], around
    )


def bowl(rings=8, around=32):
    """A sheet: the lower half of a sphere of radius 10 cm, whose bottom is the origin."""
    angles = np.linspace(np.pi / 2, 0, rings + 1)
    return turned([(0.1 * np.sin(a), 0.1 - 0.1 * np.cos(a)) for a in angles], around)


def room():
    """Four walls that face inward, 2 m from the origin, with a floor at 0 and a ceiling at 3 m."""
    square = turned([(0, 3), (8**0.5, 3), (8**0.5, 0), (0, 0)], around=4)
    eighth = np.float32([(1, 0, 1), (0, 2**0.5, 0), (-1, 0, 1)]) / np.float32(2**0.5)
    return square.replace(vertices=square.vertices @ eighth)
