"""What a depth camera would measure, in a bare room with some solids in it."""

import numpy as np
from numpy.typing import NDArray

from sensepipe import Intrinsics, Pose
from sensepipe.geometry import Floats, rotation_matrix
from sensepipe_plugins.sim._raycast import cast_shadows, digitise, rasterise
from sensepipe_plugins.sim.solids import Solids

SCALE = 0.001
NEAREST, FARTHEST = 0.4, 8.0
NOISE_AT_ONE_METRE = 0.0015
"""A Kinect's, in metres. It grows with the square of the distance."""
BASELINE = 0.075
"""From a Kinect's emitter to its camera, in metres."""


class DepthSensor:
    """`planes` are the floor and walls, each a point and a normal in the room.

    With `shadows`, there is no reading where the emitter's light does not reach.
    """

    def __init__(
        self,
        size: tuple[int, int],
        pose: Pose,
        planes: list[tuple[Floats, Floats]],
        rng: np.random.Generator,
        shadows: bool = False,
    ) -> None:
        width, height = size
        focal = 575 * width / 640  # a Kinect's
        self.intrinsics = Intrinsics(fx=focal, fy=focal, cx=(width - 1) / 2, cy=(height - 1) / 2)
        self._pose = pose
        self._rng = rng
        self._shadows = shadows
        across = (self.intrinsics.cx - np.arange(width)) / focal
        upward = (self.intrinsics.cy - np.arange(height)[:, None]) / focal
        self._room = np.full((height, width), 2 * FARTHEST, np.float32)
        for point, normal in planes:
            x, y, z = normal @ rotation_matrix(pose.orientation)
            with np.errstate(divide="ignore", invalid="ignore"):
                depth = (point - pose.position) @ normal / (x * across + y * upward + z)
            np.copyto(self._room, depth, where=(depth > 0) & (depth < self._room))
        self.still_depth = self._room
        """The true depth, in metres, of all but the solids that are measured."""
        # Each frame takes a random stretch of this: fresh numbers would cost more than the rest.
        self._noise = rng.standard_normal(2 * width * height, np.float32) * NOISE_AT_ONE_METRE

    def add_furniture(self, solids: Solids) -> None:
        """They are drawn once, and are in every picture from now on."""
        solids.draw(self._room, self._pose, self.intrinsics)

    def set_sheet(self, points: Floats) -> None:
        """A grid of points in the room, such as sand, in place of the last one."""
        x, y, z = np.moveaxis(
            (points - self._pose.position) @ rotation_matrix(self._pose.orientation), -1, 0
        )
        lens, nearness = self.intrinsics, (z > 0.01) / np.maximum(z, 0.01)
        grid = [lens.cx - lens.fx * x * nearness, lens.cy - lens.fy * y * nearness, nearness]
        self.still_depth = self._room.copy()
        rasterise(self.still_depth, np.dstack(grid))

    def measure(self, solids: Solids | None, out: NDArray[np.uint16]) -> None:
        depth = self.still_depth.copy()
        if solids:
            solids.draw(depth, self._pose, self.intrinsics)
        if self._shadows:
            cast_shadows(depth, BASELINE * self.intrinsics.fx)
        noise = self._noise[self._rng.integers(depth.size) :][: depth.size]
        digitise(depth.ravel(), noise, NEAREST, FARTHEST, out.ravel())
