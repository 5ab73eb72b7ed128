"""What a depth camera would measure, in a bare room with some solids in it."""

import numpy as np
from numpy.typing import NDArray

from sensepipe import Intrinsics, Pose
from sensepipe.geometry import Floats, rotation_matrix
from sensepipe_plugins.sim._raycast import digitise
from sensepipe_plugins.sim.solids import Solids

SCALE = 0.001
NEAREST, FARTHEST = 0.4, 8.0
NOISE_AT_ONE_METRE = 0.0015
"""A Kinect's, in metres. It grows with the square of the distance."""


class DepthSensor:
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
        across = (self.intrinsics.cx - np.arange(width)) / focal
        upward = (self.intrinsics.cy - np.arange(height)[:, None]) / focal
        self._room = np.full((height, width), 2 * FARTHEST, np.float32)
        for point, normal in planes:
            x, y, z = normal @ rotation_matrix(pose.orientation)
            with np.errstate(divide="ignore", invalid="ignore"):
                depth = (point - pose.position) @ normal / (x * across + y * upward + z)
            np.copyto(self._room, depth, where=(depth > 0) & (depth < self._room))
        # Each frame takes a random stretch of this: fresh numbers would cost more than the rest.
        self._noise = rng.standard_normal(2 * width * height, np.float32) * NOISE_AT_ONE_METRE

    def measure(self, solids: Solids, out: NDArray[np.uint16]) -> None:
        depth = self._room.copy()
        solids.draw(depth, self._pose, self.intrinsics)
        noise = self._noise[self._rng.integers(depth.size) :][: depth.size]
        digitise(depth.ravel(), noise, NEAREST, FARTHEST, out.ravel())
