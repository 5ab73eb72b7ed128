"""From fingertips to touches."""

import math
from collections.abc import Iterator

import numpy as np

from sensepipe import SurfaceTouch
from sensepipe.geometry import Floats
from sensepipe_plugins.track.surface.layout import Rectangle
from sensepipe_plugins.track.surface.point_tracker import PointTracker

FINGER_WIDTH = 0.02
HYSTERESIS = 0.0015


class TouchTracker:
    """Decides which fingertips are down, with hysteresis, and gives those their ids."""

    def __init__(self, ids: Iterator[int], touch_height: float) -> None:
        self._tracker = PointTracker(ids, FINGER_WIDTH, sightings=2, misses=2)
        self._touch_height = touch_height

    def update(
        self, positions: Floats, heights: Floats, rectangle: Rectangle, time: float
    ) -> tuple[SurfaceTouch, ...]:
        """A finger that is lost keeps its touch for a moment, but not one that is seen to lift."""
        if not (len(positions) or self._tracker.tracks):
            return ()
        is_down = heights < self._touch_height
        for row, track in self._tracker.match(positions, time).items():
            margin = HYSTERESIS if track.id else 0  # one sighting is no touch yet
            is_down[row] = heights[row] < self._touch_height + margin
            if not is_down[row] and math.dist(positions[row], track.position) < FINGER_WIDTH:
                self._tracker.tracks.remove(track)
        tracks = self._tracker.update(positions[is_down], time)
        places = rectangle.uv(np.array([track.position for track in tracks]).reshape(-1, 3))
        return tuple(
            SurfaceTouch(id=track.id, position=track.position, velocity=track.velocity, uv=(u, v))
            for track, (u, v) in zip(tracks, places.tolist(), strict=True)
        )

    def clear(self) -> None:
        self._tracker.tracks.clear()
