"""Water in a box with walls. Places are in metres from its first cell, across and down."""

import numpy as np

from sensepipe.geometry import Floats
from sensepipe_plugins.sandbox._shallow_water import advance
from sensepipe_plugins.sandbox.grids import resampled

STEP = 1 / 240
GRAVITY = 6.0
"""Less than the Earth's, so that a box a metre wide flows like a landscape."""
DAMPING = 0.9
FRICTION = 0.15
"""High enough that a sheet of water on a slope does not break into roll waves."""


class Basin:
    """A grid of water depths over a bed, which `advance` makes flow."""

    def __init__(self) -> None:
        self.bed = self.depths = np.zeros((2, 2))
        self._cell = (0.0, 0.0)
        self._leftover_seconds = 0.0

    @property
    def volume(self) -> float:
        return float(self.depths.sum()) * self._cell_area

    @property
    def _cell_area(self) -> float:
        return self._cell[0] * self._cell[1]

    def set_bed(self, heights: Floats, cell: tuple[float, float]) -> None:
        """The water rises and falls with the bed. A height that is not finite is not changed."""
        rows, columns = heights.shape
        if (heights.shape, cell) != (self.bed.shape, self._cell):
            volume, self._cell = self.volume, cell
            self.bed = resampled(self.bed, rows, columns)
            self.depths = resampled(self.depths, rows, columns) + 1e-12
            self.depths *= volume / self.volume
            self._across, self._down = np.zeros((rows, columns + 1)), np.zeros((rows + 1, columns))
        np.copyto(self.bed, heights, where=np.isfinite(heights))

    def rain(self, place: Floats, radius: float, volume: float) -> None:
        """Adds a volume of water about a place. None is lost, even beside a wall."""
        rows, columns = self.bed.shape
        across = np.arange(columns) * self._cell[0] - place[0]
        down = np.arange(rows)[:, None] * self._cell[1] - place[1]
        squared = across**2 + down**2
        shares = np.maximum(radius**2 + squared.min() - squared, 0)
        self.depths += shares * (volume / self._cell_area / shares.sum())

    def drain(self, depth: float) -> float:
        """Takes up to this depth from everywhere, and gives the volume that has gone."""
        taken = np.minimum(self.depths, depth)
        self.depths -= taken
        return float(taken.sum()) * self._cell_area

    def flow(self, seconds: float) -> None:
        """In steps of one length, whatever the frame rate."""
        steps, self._leftover_seconds = divmod(self._leftover_seconds + seconds, STEP)
        grids = self.bed, self.depths, self._across, self._down
        advance(*grids, *self._cell, STEP, int(steps), GRAVITY, DAMPING, FRICTION)

    def velocities(self) -> Floats:
        """Rows by columns by (across, down), in metres a second."""
        across = (self._across[:, 1:] + self._across[:, :-1]) * self._cell[0]
        down = (self._down[1:] + self._down[:-1]) * self._cell[1]
        per_depth = 0.5 / STEP / np.maximum(self.depths, 1e-4)
        return np.dstack([across * per_depth, down * per_depth])
