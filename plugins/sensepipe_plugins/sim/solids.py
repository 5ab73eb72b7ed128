"""Boxes and stretched capsules, and the depth picture that they make."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sensepipe import Intrinsics, Pose
from sensepipe.geometry import Floats, rotation_matrix
from sensepipe_plugins.sim._raycast import cast

BOX = -1.0
_CORNERS = np.array(list(product((-1.0, 1.0), repeat=3)))


class Solids(NamedTuple):
    """Each is a shape in a frame of its own: a capsule of radius 1 along y, or a cube of side 2."""

    centres: Floats
    axes: Floats
    """For each, a matrix whose columns are its frame's axes in the room, at their lengths."""
    halves: Floats
    """Half the length of a capsule's straight part, or BOX."""

    @staticmethod
    def joined(parts: Sequence["Solids"]) -> "Solids":
        return Solids(*map(np.concatenate, zip(*parts, strict=True)))

    @staticmethod
    def limbs(starts: Floats, ends: Floats, sideways: Floats, radii: Floats) -> "Solids":
        """Capsules between points. Their three radii are `sideways`, lengthways, and through."""
        along = ends - starts
        along[:, 1] += 1e-6  # a ball has no direction of its own
        through = np.cross(sideways + 1e-6, along)
        axes = np.stack([np.cross(along, through), along, through], axis=2)
        lengths = np.linalg.norm(axes, axis=1)
        halves = lengths[:, 1] / 2 / radii[:, 1]
        return Solids((starts + ends) / 2, axes * (radii / lengths)[:, None], halves)

    def moved(self, turn: Floats, shift: Floats) -> "Solids":
        return Solids(self.centres @ turn.T + shift, turn @ self.axes, self.halves)

    def draw(self, depth: NDArray[np.float32], camera: Pose, lens: Intrinsics) -> NDArray[np.int16]:
        """Draw over what is farther in `depth`. Returns which solid each pixel shows, or -1."""
        to_camera = rotation_matrix(camera.orientation).T
        centres, axes, halves = self.moved(to_camera, -to_camera @ camera.position)
        to_solid = np.linalg.inv(axes).astype(np.float64)
        fx, fy = lens.fx, lens.fy
        pixel_to_ray = np.array([[-1 / fx, 0, lens.cx / fx], [0, -1 / fy, lens.cy / fy], [0, 0, 1]])
        extents = np.ones((len(halves), 1, 3))
        extents[:, 0, 1] += np.maximum(halves, 0)
        corners = centres[:, None] + (_CORNERS * extents) @ axes.mT
        ahead = corners[..., 2] > 0.01
        pixels = lens.pixel(np.where(ahead[..., None], corners, 1))
        bounds = np.hstack([pixels.min(axis=1), pixels.max(axis=1) + 2]).astype(np.intp)
        bounds[~ahead.all(axis=1)] = (0, 0, *depth.shape[::-1])
        bounds[~ahead.any(axis=1)] = 0
        origins = -(to_solid @ centres[..., None])[..., 0]
        owners = np.full(depth.shape, -1, np.int16)
        cast(depth, owners, to_solid @ pixel_to_ray, origins, halves, bounds)
        return owners
