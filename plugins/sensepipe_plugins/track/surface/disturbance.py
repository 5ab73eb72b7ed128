"""Tells a camera that is bumped or covered from one that only sees people."""

from enum import Enum

import numpy as np
from numpy.typing import NDArray

from sensepipe_plugins.track.surface._surface import Background

TILES, SAMPLES_A_TILE = 5, 8
"""Each along one side."""
IN_FRONT = 0.85
"""What is nearer than this share of the background's depth hides it, and says nothing of it."""


class View(Enum):
    CLEAR = "clear"
    MOVED = "moved"
    COVERED = "covered"


class DisturbanceDetector:
    """Hands change a few tiles of the picture. A bump changes nearly all that can be seen."""

    def __init__(self, background: Background) -> None:
        self._background = background
        rows, columns = background.depths.shape
        middles = (np.arange(TILES * SAMPLES_A_TILE) + 0.5) / (TILES * SAMPLES_A_TILE)
        pixels = (middles * rows).astype(int)[:, None] * columns + (middles * columns).astype(int)
        tiles = pixels.reshape(TILES, SAMPLES_A_TILE, TILES, SAMPLES_A_TILE).swapaxes(1, 2)
        self._pixels = tiles.reshape(TILES**2, -1)

    def judge(self, depth: NDArray[np.uint16], scale: float) -> View:
        now = depth.take(self._pixels) * scale
        before = self._background.depths.take(self._pixels)
        known = before > 0
        compared = known & (now > IN_FRONT * before)
        if compared.sum() <= 0.1 * known.sum():
            return View.COVERED
        changed = compared & (np.abs(now - before) > self._background.margins.take(self._pixels))
        counts = compared.sum(axis=1)
        judged = counts > self._pixels.shape[1] / 4
        moved = judged & (changed.sum(axis=1) > 0.5 * counts)
        return View.MOVED if moved.sum() > 0.55 * judged.sum() else View.CLEAR
