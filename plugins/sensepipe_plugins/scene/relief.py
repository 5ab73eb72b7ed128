"""`scene.relief`."""

from functools import cache
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from sensepipe import DepthFrame, Filter, In, Length, Mesh, Model, Out, Scene, Vec3, between, vec
from sensepipe.assets import grid_triangles
from sensepipe.geometry import Floats

FASTEST = 0.1
"""How fast, in m/s, any part may rise or fall. A stylus feels a steady push, and not a blow."""
LONGEST_FRAME = 0.05
SETTLING, REFOCUSING = 0.05, 1.0
_TINTS = np.array([(45, 60, 100), (150, 110, 170), (235, 150, 110), (255, 240, 220)])


class Relief(Filter):
    """What a depth camera sees, as a small solid relief that faces +z: to be seen, or touched."""

    frame: In[DepthFrame]
    scene: Out[Scene]
    position: Vec3 = vec(0, 0, -0.04)
    """The middle of the plate that it rises from."""
    width: Length = 0.15
    """In metres. Its height follows from the picture's."""
    depth: Length = 0.035
    """How far the nearest things rise."""
    near: Length | None = None
    """The distance from the camera that rises fully. Without it, that of whatever is nearest."""
    span: Length = 0.6
    """What is this much farther than `near` lies flat."""
    columns: Annotated[int, between(4, 320)] = 80
    """About how many points it has across."""

    def start(self) -> None:
        from scipy.ndimage import gaussian_filter

        self._blur = gaussian_filter
        self._raised = np.zeros((0, 0))
        self._near = self.near
        self._time = -np.inf

    def step(self) -> None:
        if not (frame := self.frame.fresh()):
            return
        elapsed = min(max(frame.time - self._time, 0), LONGEST_FRAME)
        self._time = frame.time
        cell = max(1, min(frame.depth.shape[1] // self.columns, min(frame.depth.shape) // 2))
        wanted = self._relative_heights(frame, cell, elapsed)
        if self._raised.shape != wanted.shape:
            self._raised = np.zeros_like(wanted)
        most = FASTEST * elapsed / self.depth
        self._raised += np.clip(
            (wanted - self._raised) * elapsed / (elapsed + SETTLING), -most, most
        )
        colors = (
            _tinted(self._raised) if frame.color is None else _sums(frame.color, cell) / cell**2
        )
        mesh = _block(self._raised * self.depth, colors, self.width)
        self.scene.send(Scene(objects={"relief": Model(mesh=mesh, position=self.position)}))

    def _relative_heights(self, frame: DepthFrame, cell: int, elapsed: float) -> Floats:
        """How far each cell should rise, from 0 to 1. One with no reading lies flat."""
        readings = _sums(frame.depth > 0, cell)
        known = readings > cell**2 / 4
        metres = _sums(frame.depth, cell)[known] / readings[known] * frame.scale
        if self.near is None and known.any():
            nearest = float(np.percentile(metres, 2))
            before = self._near or nearest
            self._near = before + (nearest - before) * elapsed / REFOCUSING
        heights = np.zeros(known.shape)
        heights[known] = np.clip(1 - (metres - (self._near or 0)) / self.span, 0, 1)
        return np.asarray(self._blur(heights, 0.8))


def _sums(picture: NDArray[np.generic], cell: int) -> Floats:
    rows, columns = (side // cell for side in picture.shape[:2])
    whole = picture[: rows * cell, : columns * cell]
    strips = whole.reshape(rows, cell, *whole.shape[1:]).sum(axis=1, dtype=np.float64)
    return np.asarray(strips.reshape(rows, columns, cell, *whole.shape[2:]).sum(axis=2))


def _tinted(heights: Floats) -> Floats:
    stops = np.linspace(0, 1, len(_TINTS))
    return np.stack([np.interp(heights, stops, channel) for channel in _TINTS.T], axis=-1)


def _block(heights: Floats, colors: Floats, width: float) -> Mesh:
    """Closed by a rim that runs back to a point, so that a stylus has an inside to start in."""
    rows, columns = heights.shape
    pitch = width / (columns - 1)
    down, across = np.indices(heights.shape)
    x, y = (across - (columns - 1) / 2) * pitch, ((rows - 1) / 2 - down) * pitch
    slope_down, slope_across = np.gradient(heights, pitch)
    normals = np.dstack([-slope_across, slope_down, np.ones_like(heights)])

    def rimmed(values: Floats) -> Floats:
        return np.pad(values, ((2, 2), (2, 2), (0, 0)), "edge")

    vertices = rimmed(np.dstack([x, y, heights]))
    vertices[[1, -2], :, 2] = vertices[:, [1, -2], 2] = -width / 3
    vertices[[0, -1]] = vertices[:, [0, -1]] = (0, 0, -width / 3)
    return Mesh(
        vertices=vertices.reshape(-1, 3).astype(np.float32),
        triangles=_triangles(rows + 4, columns + 4),
        colors=rimmed(colors).reshape(-1, 3).astype(np.uint8),
        normals=rimmed(normals).reshape(-1, 3).astype(np.float32),
    )


@cache
def _triangles(rows: int, columns: int) -> NDArray[np.uint32]:
    return grid_triangles(rows, columns).astype(np.uint32)
