"""One camera's view of a surface, from when it is learnt until the camera is disturbed."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sensepipe import Blob, DepthFrame, Pose, SurfaceTouch
from sensepipe.geometry import Floats, rotation_matrix
from sensepipe_plugins.track.surface._surface import Background, FingertipFinder
from sensepipe_plugins.track.surface.blobs import BlobTracker, blob_of
from sensepipe_plugins.track.surface.disturbance import ViewState, view_state
from sensepipe_plugins.track.surface.heights import HeightGrid
from sensepipe_plugins.track.surface.layout import Rectangle
from sensepipe_plugins.track.surface.regions import FINGER_AREA, RegionFinder
from sensepipe_plugins.track.surface.touches import TouchTracker

LEARNING_FRAMES = 10
FRAMES_A_SWEEP = 4
"""After those, each frame teaches the background a quarter of its rows."""
CELLS_A_RADIAN = 140
NODE_SPACING = 0.0035
COARSEST_STEP = 0.008
"""A wider gap between depths lies between two things."""
WIDEST_FINGER = 0.028
"""A wider tip is two fingers together, if it is part of a hand."""


class SurfaceSettings(NamedTuple):
    """The node's settings."""

    cell: float | None
    touch_height: float
    settle: float
    is_bounded: bool
    """Whether to drop what is outside the rectangle."""


def depth_step(frame: DepthFrame) -> float:
    """The step between the depths that a camera gives, at 1 m, if it measures whole disparities."""
    depths = (np.flatnonzero(np.bincount(frame.depth.ravel())[1:]) + 1) * frame.scale
    steps = np.diff(depths) / depths[1:] ** 2
    steps = steps[steps < COARSEST_STEP]
    return float(np.median(steps)) if len(steps) else 0.0


class SurfaceModel:
    """The background, and all that is found against it: fingertips, regions and heights."""

    def __init__(
        self,
        frame: DepthFrame,
        pose: Pose,
        rectangle: Rectangle,
        options: SurfaceSettings,
        ids: Iterator[int],
    ) -> None:
        lens, readings = frame.intrinsics, frame.depth[::4, ::4]
        pixel = float(np.median(readings[readings > 0])) * frame.scale / lens.fx
        self._turn, self._position = rotation_matrix(pose.orientation).T.copy(), pose.position
        self._rectangle, self._is_bounded = rectangle, options.is_bounded
        cell = min(max(round(lens.fx / CELLS_A_RADIAN), 2), 16)
        self._background = Background(frame.depth.shape, frame.scale, cell, depth_step(frame))
        stride = min(max(round(NODE_SPACING / pixel), 1), 8)
        self._fingertips = FingertipFinder(self._background, lens, stride)
        self._regions = RegionFinder(self._background, lens, options.settle)
        self._touches = TouchTracker(ids, options.touch_height)
        self._blobs = BlobTracker(ids)
        self._frames = 0
        self.pixel = pixel
        """A pixel's width on the surface."""
        self.grid = HeightGrid(rectangle, lens, pose, options.cell or 3 * pixel, pixel)

    @property
    def is_learning(self) -> bool:
        return self._frames < LEARNING_FRAMES

    @property
    def margin(self) -> float:
        """The median pixel's margin, which is three standard deviations unless that is tiny."""
        known = self._background.depths[::8, ::8] > 0
        return float(np.median(self._background.margins[::8, ::8][known])) if known.any() else 0

    def view_state(self, frame: DepthFrame) -> ViewState:
        return view_state(self._background, frame.depth) if self._frames else ViewState.CLEAR

    def learn(self, frame: DepthFrame) -> None:
        self._background.start(frame.depth)
        self._frames += 1
        if self._frames == 1 or not self.is_learning:
            self._regions.find_edges()
            self.grid.update(self._background.depths, steady=False)

    def track(
        self, frame: DepthFrame, time: float
    ) -> tuple[tuple[SurfaceTouch, ...], tuple[Blob, ...]]:
        tips = self._fingertips.find(frame.depth)
        self._frames += 1
        turn = self._frames % (2 * FRAMES_A_SWEEP)
        ends_sweep = turn % FRAMES_A_SWEEP == 0
        regions, areas = self._regions.find(frame.depth, tips[:, 5:], time, ends_sweep)
        self._background.learn(frame.depth, self._regions.held, turn, FRAMES_A_SWEEP)
        if ends_sweep:
            self.grid.update(self._background.depths, steady=True)

        positions, heights, widths = self._to_room(tips[:, :3]), tips[:, 3], tips[:, 4]
        kept = areas > FINGER_AREA * (widths > WIDEST_FINGER)
        if self._is_bounded:
            kept &= self._holds(positions)
        touches = self._touches.update(positions[kept], heights[kept], self._rectangle, time)
        found = [
            (region, blob_of(region, points, self._rectangle, self.grid))
            for region, points in [(region, self._to_room(region.points)) for region in regions]
            if not self._is_bounded or self._holds(points).any()
        ]
        return touches, self._blobs.update(found, self._background.depths, time)

    def release(self) -> None:
        """End every touch, and every blob that moves."""
        self._touches.clear()
        self._blobs.clear()

    def _to_room(self, points: Floats) -> Floats:
        return points @ self._turn + self._position

    def _holds(self, points: Floats) -> NDArray[np.bool_]:
        inside = np.abs(self._rectangle.uv(points) - 0.5) <= 0.5
        return inside[:, 0] & inside[:, 1]
