"""Turns the background into a steady grid of heights."""

import numpy as np
from numpy.typing import NDArray

from sensepipe import Heights, Intrinsics, Pose, geometry
from sensepipe.geometry import Floats
from sensepipe_plugins.track.surface._surface import relax, splat
from sensepipe_plugins.track.surface.layout import Rectangle

MOST_POINTS_A_SIDE = 1024
DEADBAND = 0.0006
"""A height stays exactly as it is until it is this far out, so that contours do not shimmer."""


class HeightGrid:
    """The heights over a rectangle, with holes filled."""

    def __init__(
        self, rectangle: Rectangle, lens: Intrinsics, pose: Pose, cell: float, pixel: float
    ) -> None:
        """`cell` is the spacing that is wished for, and `pixel` a pixel's width on the surface."""
        sides = np.linalg.norm([rectangle.across, rectangle.down], axis=1)
        columns, rows = np.clip(np.round(sides / cell), 1, MOST_POINTS_A_SIDE - 1).astype(int)
        self._shape = int(rows) + 1, int(columns) + 1
        self._stride = max(1, int(cell / pixel / 1.4))
        self._rectangle = rectangle
        self._across, self._down = rectangle.across / columns, rectangle.down / rows
        unproject = np.array(
            [[-1 / lens.fx, 0, lens.cx / lens.fx], [0, -1 / lens.fy, lens.cy / lens.fy], [0, 0, 1]]
        )
        to_room = geometry.rotation_matrix(pose.orientation) @ unproject
        to_offset = np.column_stack([to_room, pose.position - rectangle.origin])
        self._to_grid = np.diag([columns, rows, 1]) @ rectangle.from_room @ to_offset
        self._filled: NDArray[np.float32] | None = None
        self._steady = np.zeros(self._shape, np.float32)
        self.seen_share = 0.0

    def update(self, depths: NDArray[np.float32], steady: bool) -> None:
        measured = splat(depths, self._to_grid, self._shape, self._stride)
        holes = np.isnan(measured)
        self.seen_share = 1 - np.count_nonzero(holes) / holes.size
        if self._filled is None:
            self._filled = _filled(measured)
        else:
            np.copyto(self._filled, measured, where=~holes)
            relax(self._filled, holes, 2)
        deadband = DEADBAND if steady else 0
        self._steady = np.clip(self._steady, self._filled - deadband, self._filled + deadband)

    def nearest(self, point: Floats) -> float:
        """The height of the grid's point that is nearest to lying under a point in the room."""
        u, v = (min(max(each, 0), 1) for each in self._rectangle.uv(point).tolist())
        return float(self._steady[round(v * (self._shape[0] - 1)), round(u * (self._shape[1] - 1))])

    def message(self, time: float) -> Heights:
        return Heights(
            time=time,
            heights=self._steady,
            origin=self._rectangle.origin,
            across=self._across,
            down=self._down,
        )


def _filled(heights: NDArray[np.float32]) -> NDArray[np.float32]:
    """With a membrane over the holes, found from coarse to fine."""
    holes = np.isnan(heights)
    if holes.all() or not holes.any():
        return np.nan_to_num(heights)
    rows, columns = heights.shape
    even = np.pad(heights, [(0, rows % 2), (0, columns % 2)], constant_values=np.nan)
    blocks = even.reshape(len(even) // 2, 2, -1, 2)
    with np.errstate(invalid="ignore"):
        coarse = np.nansum(blocks, axis=(1, 3)) / np.isfinite(blocks).sum(axis=(1, 3))
    guess = _filled(coarse.astype(np.float32)).repeat(2, axis=0).repeat(2, axis=1)
    filled = np.where(holes, guess[:rows, :columns], heights)
    relax(filled, holes, 20)
    return filled
