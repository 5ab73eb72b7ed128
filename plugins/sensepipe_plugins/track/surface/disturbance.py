"""Tells a camera that is bumped or covered from one that only sees people."""

import math
from enum import Enum

import numpy as np
from numpy.typing import NDArray

from sensepipe import DepthFrame
from sensepipe_plugins.track.surface._surface import Background
from sensepipe_plugins.track.surface.layout import Plane, dominant_plane, sample_points

TILES, SAMPLES_A_TILE = 5, 8
"""Each along one side."""
IN_FRONT = 0.85
"""What is nearer than this share of the background's depth hides it, and says nothing of it."""


class ViewState(Enum):
    CLEAR = "clear"
    MOVED = "moved"
    COVERED = "covered"


def view_state(background: Background, depth: NDArray[np.uint16]) -> ViewState:
    """Hands change a few tiles of the picture. A bump changes nearly all that can be seen."""
    known, compared, changed = background.compare(depth, TILES, SAMPLES_A_TILE, IN_FRONT).tolist()
    if sum(compared) <= 0.1 * sum(known):
        return ViewState.COVERED
    has_moved = [
        2 * some > every
        for some, every in zip(changed, compared, strict=True)
        if every > SAMPLES_A_TILE**2 / 4
    ]
    return ViewState.MOVED if sum(has_moved) > 0.55 * len(has_moved) else ViewState.CLEAR


class TiltDetector:
    """Notices a bump that is within each pixel's noise, by the plane of a surface that is flat."""

    EVERY, LEAST_TILT, LEAST_SHARE, CONFIRMATIONS = 1.0, math.radians(0.5), 0.7, 5

    def __init__(self) -> None:
        self._plane: Plane | None = None
        self._due, self._tilted_frames = -math.inf, 0

    def has_tilted(self, frame: DepthFrame, now: float) -> bool:
        """Compares with the plane of a second ago, so that slowly levelled sand is no bump."""
        if now < self._due or len(points := sample_points(frame)[::5]) < 100:
            return False
        before, plane = self._plane, dominant_plane(points)
        is_flat = before and min(before.share, plane.share) > self.LEAST_SHARE
        if before and is_flat and before.normal @ plane.normal < math.cos(self.LEAST_TILT):
            self._tilted_frames += 1
        else:
            self._plane, self._due, self._tilted_frames = plane, now + self.EVERY, 0
        return self._tilted_frames >= self.CONFIRMATIONS
