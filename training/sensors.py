"""Spoils perfect depth as real cameras do: structured light, stereo, and time of flight."""

import numpy as np
from numpy.random import Generator
from scipy import ndimage

SIZE = (192, 256)


class SensorNoise:
    """Models of the errors of three kinds of depth camera."""

    def __init__(self, rng: Generator) -> None:
        self._rng = rng
        self._fields = {}
        for grain in (0, 1, 2, 4, 8):
            field = ndimage.gaussian_filter(rng.standard_normal((768, 768), np.float32), grain)
            self._fields[grain] = field / field.std()
        self._rows, self._columns = np.indices(SIZE, np.float32)

    def degrade(
        self, depth: np.ndarray, people: np.ndarray, hair: np.ndarray, focal: float, cut_out: float
    ) -> np.ndarray:
        """`people` and `hair` are masks. Returns metres, with 0 for unknown.

        `cut_out` is the chance that only the people are measured.
        """
        rng = self._rng
        nearest = np.median(depth[people]) if people.any() else 3
        folds = self._noise(4 if nearest > 1.5 else 8) * rng.uniform(0, 0.012)
        depth = depth + folds * people
        lost = hair & (self._noise(2) < rng.uniform(-3, 1))
        if rng.random() < cut_out:
            lost |= ~people
        kind = rng.choice(
            [self._structured_light, self._stereo, self._time_of_flight], p=[0.45, 0.42, 0.13]
        )
        depth, missed = kind(depth, focal)
        lost |= missed | (depth > rng.uniform(4, 12))
        lost |= self._noise(rng.choice([2, 4, 8])) > rng.uniform(1.7, 4.5)
        if rng.random() < 0.3:  # dark and shiny things
            lost |= ~people & (self._noise(rng.choice([4, 8])) > rng.uniform(0, 1.5))
        if rng.random() < 0.4:
            left, right, top = rng.integers(0, 14, 3)
            lost[:, :left] = lost[:, SIZE[1] - right :] = lost[:top] = True
        if rng.random() < 0.05:
            lost[:, : rng.integers(SIZE[1] // 2)] = True
        return self._ragged(np.where(lost, 0, depth))

    def _structured_light(self, depth: np.ndarray, focal: float) -> tuple[np.ndarray, np.ndarray]:
        rng = self._rng
        missed = self._shadows(depth, focal, rng.uniform(0.02, 0.08))
        if rng.random() < 0.4:
            missed |= self._edges(depth) & (self._noise(2) < rng.uniform(-1, 1))
        step = rng.uniform(0.001, 0.004)
        return 1 / (np.round(1 / depth / step + 0.4 * self._noise(1)).clip(1) * step), missed

    def _stereo(self, depth: np.ndarray, focal: float) -> tuple[np.ndarray, np.ndarray]:
        rng = self._rng
        missed = self._shadows(depth, focal, rng.uniform(0, 0.05) * (rng.random() < 0.5))
        disparity = 1 / depth
        if rng.random() < 0.5:  # near things grow
            disparity = ndimage.maximum_filter(disparity, rng.integers(2, 5))
        blur = rng.uniform(0.3, 3.2) * focal / 230
        if rng.random() < 0.5:
            disparity = ndimage.gaussian_filter(disparity, blur, truncate=2.5)
        else:
            disparity = 1 / ndimage.gaussian_filter(1 / disparity, blur, truncate=2.5)
        waves = self._noise(4) + self._noise(rng.choice([2, 8]))
        return 1 / (disparity + waves * rng.uniform(0.001, 0.012)).clip(0.05), missed

    def _time_of_flight(self, depth: np.ndarray, _: float) -> tuple[np.ndarray, np.ndarray]:
        missed = self._edges(depth) & (self._noise(0) < self._rng.uniform(-1, 3))
        return depth + self._noise(0) * self._rng.uniform(0.001, 0.01), missed

    def _shadows(self, depth: np.ndarray, focal: float, baseline: float) -> np.ndarray:
        """What a projector or second camera, `baseline` to one side, cannot reach."""
        way = self._rng.choice([-1, 1])
        seen_at = self._columns + focal * baseline / depth[:, ::way]
        return (seen_at < np.maximum.accumulate(seen_at, axis=1) - 0.5)[:, ::way]

    def _edges(self, depth: np.ndarray) -> np.ndarray:
        across, down = (abs(depth - np.roll(depth, 1, axis)) for axis in (1, 0))
        return np.maximum(across, down) > 0.04 * depth

    def _ragged(self, depth: np.ndarray) -> np.ndarray:
        amount, grain = self._rng.uniform(0, 0.9), self._rng.choice([1, 2, 4])
        rows = (self._rows + amount * self._noise(grain) + 0.5).clip(0, SIZE[0] - 1)
        columns = (self._columns + amount * self._noise(grain) + 0.5).clip(0, SIZE[1] - 1)
        return depth.take(rows.astype(np.intp) * SIZE[1] + columns.astype(np.intp))

    def _noise(self, grain: int) -> np.ndarray:
        row, column = self._rng.integers(512, size=2)
        return self._fields[grain][row : row + SIZE[0], column : column + SIZE[1]]
