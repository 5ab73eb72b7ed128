"""A sitting rabbit, modelled as ellipsoids that melt into one another. It faces -z."""

import numpy as np
from numpy.typing import NDArray

from sensepipe.assets.shapes import split_quads
from sensepipe.assets.surface import Part
from sensepipe.geometry import Floats, rotation_matrix, yaw_pitch_roll

# Centre, radii, (yaw, pitch, roll) in degrees, and how far it melts. All are mirrored in x.
_BLOBS = [
    ((0, 0.24, 0.10), (0.21, 0.23, 0.27), (0, 0, 0), 0.05),  # rump
    ((0, 0.33, -0.09), (0.155, 0.21, 0.16), (0, -15, 0), 0.08),  # chest
    ((0, 0.57, -0.19), (0.115, 0.115, 0.135), (0, -15, 0), 0.06),  # head
    ((0, 0.53, -0.30), (0.07, 0.062, 0.075), (0, -15, 0), 0.05),  # muzzle
    ((0, 0.545, -0.372), (0.022, 0.016, 0.016), (0, 0, 0), 0.01),  # nose
    ((0.085, 0.6, -0.255), (0.024, 0.026, 0.026), (0, 0, 0), 0.005),  # eye
    ((0.1, 0.81, -0.11), (0.034, 0.19, 0.064), (50, 18, -4), 0.03),  # ear
    ((0.165, 0.16, 0.12), (0.095, 0.16, 0.18), (0, 0, 0), 0.025),  # haunch
    ((0.185, 0.03, -0.03), (0.058, 0.048, 0.16), (-8, 0, 0), 0.02),  # hind foot
    ((0.072, 0.15, -0.18), (0.045, 0.16, 0.05), (0, 5, 0), 0.04),  # foreleg
    ((0.072, 0.025, -0.225), (0.046, 0.042, 0.07), (0, 0, 0), 0.02),  # paw
    ((0, 0.14, 0.385), (0.075, 0.075, 0.07), (0, 0, 0), 0.015),  # tail
]
_LOW, _HIGH, _CELL = (-0.31, -0.03, -0.43), (0.32, 1.05, 0.5), 0.02


def rabbit() -> Part:
    axes = [np.arange(low, high, _CELL) for low, high in zip(_LOW, _HIGH, strict=True)]
    grid = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1)
    right_half = _distance(grid[len(grid) // 2 :].astype(np.float32)) < 0
    cells, quads = _net(np.concatenate([right_half[::-1], right_half]))
    vertices = _LOW + (cells + 0.5) * _CELL
    for _ in range(2):  # slide each from its cell's middle onto the surface
        normals = _normals(vertices)
        vertices -= normals * _distance(vertices)[:, None]
    low, high = vertices.min(axis=0), vertices.max(axis=0)
    vertices = (vertices - (low + high) / 2) / (high - low).max()
    triangles = split_quads(quads)
    # With neighbours together, a vertex is shaded about once, and not four times.
    in_order = triangles[np.argsort(triangles.min(axis=1), kind="stable")]
    return Part(vertices, in_order, normals, closed=True)


def _distance(points: NDArray[np.floating]) -> Floats:
    """Roughly how far each point is outside the rabbit."""
    x, y, z = points.reshape(-1, 3).T
    folded = np.array([abs(x), y, z, np.ones_like(x)])
    distance = np.full_like(x, 1)
    for centre, radii, degrees, melt in _BLOBS:
        to_ball = rotation_matrix(yaw_pitch_roll(np.radians(degrees))).T / np.c_[list(radii)]
        local = np.c_[to_ball, -to_ball @ centre].astype(x.dtype) @ folded
        slope = local / np.c_[list(radii)].astype(x.dtype)
        reach = np.sqrt((local * local).sum(axis=0))
        blob = reach * (reach - 1) / np.sqrt((slope * slope).sum(axis=0) + 1e-12)
        overlap = np.maximum(melt - abs(distance - blob), 0)
        distance = np.minimum(distance, blob) - overlap * overlap / (4 * melt)
    flat_underneath: Floats = np.maximum(distance, -y)
    return flat_underneath.reshape(points.shape[:-1])


def _normals(points: Floats) -> Floats:
    steps = np.eye(3)[:, None] * _CELL / 4
    slope = (_distance(points + steps) - _distance(points - steps)).T
    normals: Floats = slope / np.linalg.norm(slope, axis=1, keepdims=True)
    return normals


def _net(inside: NDArray[np.bool_]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """A surface net: for each grid edge that leaves the solid, a quad on the cells round it."""
    corners = []
    for axis in range(3):
        across, along = np.eye(3, dtype=np.intp)[[(axis + 1) % 3, (axis + 2) % 3]]
        around = np.array([-across - along, -along, 0 * along, -across])
        change = np.diff(inside.astype(np.int8), axis=axis)
        corners.append(np.argwhere(change < 0)[:, None] + around)
        corners.append(np.argwhere(change > 0)[:, None] + around[::-1])
    numbers = np.ravel_multi_index(tuple(np.concatenate(corners).reshape(-1, 3).T), inside.shape)
    cells, quads = np.unique(numbers, return_inverse=True)
    return np.column_stack(np.unravel_index(cells, inside.shape)), quads.reshape(-1, 4)
