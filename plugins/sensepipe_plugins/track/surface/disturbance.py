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


def judge(background: Background, depth: NDArray[np.uint16]) -> View:
    """Hands change a few tiles of the picture. A bump changes nearly all that can be seen."""
    known, compared, changed = background.compare(depth, TILES, SAMPLES_A_TILE, IN_FRONT).tolist()
    if sum(compared) <= 0.1 * sum(known):
        return View.COVERED
    has_moved = [
        2 * some > every
        for some, every in zip(changed, compared, strict=True)
        if every > SAMPLES_A_TILE**2 / 4
    ]
    return View.MOVED if sum(has_moved) > 0.55 * len(has_moved) else View.CLEAR
