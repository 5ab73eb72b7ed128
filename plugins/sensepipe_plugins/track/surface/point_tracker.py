"""Gives touches and blobs their ids, by gated greedy nearest neighbours."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from sensepipe.geometry import Floats
from sensepipe_plugins.track.matching import greedy_matches

FASTEST = 2.0
"""Metres a second by which something may stray from where it was expected."""


@dataclass(eq=False)
class Track:
    """One point, followed from frame to frame."""

    position: Floats
    seen_at: float
    velocity: Floats = field(default_factory=lambda: np.zeros(3))
    sightings: int = 1
    misses: int = 0
    """Frames since it was last seen."""
    detection: int = -1
    """Its row among the positions of the last frame that saw it."""
    id: int = 0
    """0 until it is confirmed."""

    def update(self, position: Floats, time: float, jitter: float) -> None:
        """A move within `jitter` is smoothed much, and a long one not at all."""
        step = position - self.position
        step *= min(1, 0.25 + 0.75 * float(step @ step) / jitter**2)
        self.velocity = (self.velocity + step / (time - self.seen_at)) / 2
        self.position, self.seen_at = self.position + step, time
        self.sightings, self.misses = self.sightings + 1, 0


class PointTracker:
    """Matches points to tracks, and starts, confirms and ends the tracks."""

    def __init__(self, ids: Iterator[int], size: float, sightings: int, misses: int) -> None:
        """What is about `size` across gets an id after `sightings`, and outlasts `misses`."""
        self._ids, self._size, self._sightings, self._misses = ids, size, sightings, misses
        self.tracks: list[Track] = []

    def match(self, positions: Floats, time: float) -> dict[int, Track]:
        """The track that each row belongs to, for those that have one."""
        if not (self.tracks and len(positions)):
            return {}
        ages = np.array([time - track.seen_at for track in self.tracks])
        gates = self._size + FASTEST * ages / [track.misses + 1 for track in self.tracks]
        states = np.array([(track.position, track.velocity) for track in self.tracks])
        offsets = (states[:, 0] + states[:, 1] * ages[:, None])[:, None] - positions
        distances = np.sqrt(np.einsum("tra,tra->tr", offsets, offsets))
        is_near = distances < gates[:, None]
        pairs = np.argwhere(is_near)[distances[is_near].argsort(kind="stable")]
        return {row: self.tracks[number] for row, number in greedy_matches(pairs.tolist()).items()}

    def update(self, positions: Floats, time: float) -> list[Track]:
        """The confirmed tracks, oldest first."""
        matches = self.match(positions, time)
        for track in self.tracks:
            track.misses += 1
        for row, position in enumerate(positions):
            if row in matches:
                matches[row].update(position, time, self._size / 4)
                matches[row].detection = row
            else:
                self.tracks.append(Track(position, time, detection=row))
        self.tracks = [t for t in self.tracks if t.misses <= (self._misses if t.id else 1)]
        for track in self.tracks:
            if not track.id and track.sightings >= self._sightings:
                track.id = next(self._ids)
        return [track for track in self.tracks if track.id]
