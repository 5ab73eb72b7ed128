"""The plane that heights are measured from, and the rectangle on it that is tracked."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sensepipe import DepthFrame, Pose, geometry, vec
from sensepipe.geometry import Floats

UP = vec(0, 1, 0)
LEVEL_WITHIN = math.radians(25)
"""A surface that is tilted by less than this is a table, a floor or sand."""
NEAR_PLANE = 0.4
"""What is farther from the plane, such as the floor about a table, does not widen the rectangle."""


class Plane(NamedTuple):
    """In the camera's frame."""

    normal: Floats
    """Toward the camera."""
    distance: float
    share: float
    """How much of the view lies in it."""


@dataclass(frozen=True)
class Rectangle:
    """In the room: its upper left corner, and its whole sides from there."""

    origin: Floats
    across: Floats
    down: Floats

    @cached_property
    def normal(self) -> Floats:
        normal = np.cross(self.down, self.across)
        return np.asarray(normal / np.linalg.norm(normal))

    @cached_property
    def from_room(self) -> Floats:
        """The matrix that takes an offset from `origin` to u, v and a height."""
        return np.linalg.inv(np.column_stack([self.across, self.down, self.normal]))

    @cached_property
    def area(self) -> float:
        return float(np.linalg.norm(np.cross(self.down, self.across)))

    def uv(self, points: Floats) -> Floats:
        return (points - self.origin) @ self.from_room[:2].T


def sample_points(frame: DepthFrame) -> Floats:
    """A few thousand of the points that a frame sees, in the camera's frame."""
    step = max(1, frame.depth.shape[1] // 64)
    depth = frame.depth[step // 2 :: step, step // 2 :: step]
    v, u = np.nonzero(depth)
    z = depth[v, u] * frame.scale
    return frame.intrinsics.point(u * step + step // 2, v * step + step // 2, z)


def dominant_plane(points: Floats) -> Plane:
    """The plane that holds the most points, by RANSAC and then least squares."""
    tolerances = 0.006 * np.maximum(points[:, 2], 1) ** 2
    a, b, c = points[np.random.default_rng(0).integers(len(points), size=(3, 100))]
    normals = np.cross(b - a, c - a)
    sizes = np.linalg.norm(normals, axis=1)
    normals /= np.maximum(sizes, 1e-12)[:, None]
    near = np.abs(points @ normals.T - (a * normals).sum(axis=1)) < tolerances[:, None]
    inliers = near[:, np.argmax(near.sum(axis=0) * (sizes > 1e-9))]
    for _ in range(3):
        middle = points[inliers].mean(axis=0)
        offsets = points[inliers] - middle
        normal = np.linalg.eigh(offsets.T @ offsets)[1][:, 0]
        inliers = np.abs((points - middle) @ normal) < tolerances
    normal = -normal if normal @ middle > 0 else normal
    return Plane(normal, float(-normal @ middle), float(inliers.mean()))


def is_level(plane: Plane, pose: Pose) -> bool:
    """Whether the camera looks down on a table, a floor or sand, by what its pose says."""
    up = UP @ geometry.rotation_matrix(pose.orientation)
    if plane.share < 0.5 and up[2] < -math.cos(2 * LEVEL_WITHIN):
        return True  # the largest plane in sand may be the side of a dune
    return bool(plane.normal @ up > math.cos(LEVEL_WITHIN))


def level_rectangle(points: Floats, pose: Pose, level: float) -> Rectangle:
    """What is seen of the plane y = `level`, squared with the room's axes."""
    return _bounding(pose.to_room(points), vec(0, level, 0), vec(1, 0, 0), vec(0, 0, 1))


def facing_rectangle(points: Floats, pose: Pose, plane: Plane) -> Rectangle:
    """What is seen of a plane, the same way up as the camera's picture."""
    right = vec(-1, 0, 0) if abs(plane.normal[0]) < 0.99 else vec(0, 0, 1)
    down = np.cross(right, plane.normal)
    down /= np.linalg.norm(down)
    turn = geometry.rotation_matrix(pose.orientation)
    foot = pose.to_room(-plane.distance * plane.normal)
    return _bounding(pose.to_room(points), foot, turn @ np.cross(plane.normal, down), turn @ down)


def _bounding(points: Floats, origin: Floats, across: Floats, down: Floats) -> Rectangle:
    offsets = points - origin
    near = np.abs(offsets @ np.cross(down, across)) < NEAR_PLANE
    places = offsets[near if near.mean() > 0.1 else slice(None)] @ np.column_stack([across, down])
    low, high = np.percentile(places, [0.2, 99.8], axis=0)
    width, height = np.maximum(high - low, 0.05)
    return Rectangle(origin + low[0] * across + low[1] * down, width * across, height * down)


def turn_between(before: Plane, after: Plane) -> Floats | None:
    """How a camera has tilted in its place, if a flat surface shows that, as a quaternion."""
    axis = np.cross(after.normal, before.normal)
    sine = float(np.linalg.norm(axis))
    is_same_surface = abs(after.distance - before.distance) < 0.02 * before.distance
    if min(before.share, after.share) < 0.6 or not is_same_surface or not 1e-9 < sine < 0.3:
        return None
    return geometry.rotation(axis / sine * math.asin(sine))
