"""What a depth camera would measure, in a bare room with some capsules in it."""

import numpy as np
from numpy.typing import NDArray

from sensepipe import Intrinsics, Pose
from sensepipe.geometry import Floats, rotation_matrix
from sensepipe_plugins.sim._capsules import draw_capsules

SCALE = 0.001
NEAREST, FARTHEST = 0.4, 8.0
NOISE_AT_ONE_METRE = 0.0015
"""A Kinect's, in metres. It grows with the square of the distance."""


class Sensor:
    """`planes` are the floor and walls, each a point and a normal in the room."""

    def __init__(
        self,
        size: tuple[int, int],
        pose: Pose,
        planes: list[tuple[Floats, Floats]],
        rng: np.random.Generator,
    ) -> None:
        width, height = size
        focal = 575 * width / 640  # a Kinect's
        self.intrinsics = Intrinsics(fx=focal, fy=focal, cx=(width - 1) / 2, cy=(height - 1) / 2)
        self._pose = pose
        self._rng = rng
        u, v = np.meshgrid(np.arange(width, dtype=float), np.arange(height, dtype=float))
        rays = self.intrinsics.point(u, v, np.ones_like(u)) @ rotation_matrix(pose.orientation).T
        self._room = np.full((height, width), 2 * FARTHEST, np.float32)
        for point, normal in planes:
            with np.errstate(divide="ignore", invalid="ignore"):
                depth = (point - pose.position) @ normal / (rays @ normal)
            np.copyto(self._room, depth, where=(depth > 0) & (depth < self._room))
        # Each frame takes a random stretch of this: fresh numbers would cost more than the rest.
        self._noise = rng.standard_normal(2 * width * height, np.float32) * NOISE_AT_ONE_METRE

    def measure(self, capsules: Floats) -> NDArray[np.uint16]:
        depth, lens = self._room.copy(), self.intrinsics
        starts, ends = self._pose.from_room(capsules[:, :3]), self._pose.from_room(capsules[:, 3:6])
        local = np.column_stack([starts, ends, capsules[:, 6]])
        draw_capsules(depth, local, lens.fx, lens.fy, lens.cx, lens.cy)
        depth *= (depth >= NEAREST) & (depth <= FARTHEST)
        first = self._rng.integers(depth.size)
        error = self._noise[first : first + depth.size].reshape(depth.shape) * depth
        error += 1
        depth *= error
        depth *= 1 / SCALE
        return np.rint(depth, out=depth).astype(np.uint16)
