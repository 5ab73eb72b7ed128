"""Gives touches and blobs their ids, by gated greedy nearest neighbours."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from sensepipe.geometry import Floats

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
        places, pairs = positions.tolist(), []
        for track in self.tracks:
            expected = (track.position + track.velocity * (time - track.seen_at)).tolist()
            gate = self._size + FASTEST * (time - track.seen_at) / (track.misses + 1)
            distances = ((math.dist(place, expected), row) for row, place in enumerate(places))
            pairs += [(distance, row, track) for distance, row in distances if distance < gate]
        matches: dict[int, Track] = {}
        for _, row, track in sorted(pairs, key=lambda pair: pair[0]):
            if row not in matches and track not in matches.values():
                matches[row] = track
        return matches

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
