"""Keeps each person's identity from frame to frame."""

import itertools
import math
from dataclasses import dataclass, field

import numpy as np

from sensepipe.geometry import Floats
from sensepipe_plugins.track.heads import Sighting

MOST_PEOPLE = 6
# Belief is a track's log-odds, smoothed. It takes this much to become a person; to stay one, on
# trial; and to stay one once proven, by a belief that leaves no doubt or by having moved.
CONVINCING, ON_TRIAL, PROVEN = 2.5, 1.5, -1.0
CERTAIN, MOVED = 4.5, 0.25
BELIEF_LASTS = 0.25
REMEMBERED_FOR = 1.5
REACH, FASTEST = 0.3, 1.5
"""How far a head may be from where it was expected: in metres, plus metres for each second."""


@dataclass
class Track:
    first_head: Floats
    head: Floats
    seen_at: float
    belief: float
    velocity: Floats = field(default_factory=lambda: np.zeros(3))
    id: int = 0
    """0 until it has been convincing."""
    least_belief: float = ON_TRIAL

    def expected(self, time: float) -> Floats:
        return self.head + self.velocity * min(time - self.seen_at, 0.5)

    def update(self, sighting: Sighting, time: float) -> None:
        seconds = max(time - self.seen_at, 1 / 60)
        share = -math.expm1(-seconds / BELIEF_LASTS)
        self.velocity += share * ((sighting.head - self.head) / seconds - self.velocity)
        self.belief += share * (sighting.odds - self.belief)
        self.head, self.seen_at = sighting.head, time


class Roster:
    def __init__(self) -> None:
        self._tracks: list[Track] = []
        self._ids = itertools.count(1)

    def expected(self, time: float) -> list[Floats]:
        self._tracks = [t for t in self._tracks if abs(time - t.seen_at) < REMEMBERED_FOR]
        return [track.expected(time) for track in self._tracks if track.id or track.belief > 0]

    def update(self, sightings: list[Sighting], time: float) -> list[Track]:
        """The people who are seen now, longest known first."""
        matches = self._match(sightings, time)
        seen = []
        for index, sighting in enumerate(sightings):
            if track := matches.get(index):
                track.update(sighting, time)
            else:
                self._tracks.append(
                    track := Track(sighting.head, sighting.head, time, sighting.odds)
                )
            belief = track.belief - _grounds_for_doubt(sighting, sightings[:index])
            if not track.id and belief > CONVINCING:
                track.id = next(self._ids)
            if track.id and (belief > CERTAIN or math.dist(track.head, track.first_head) > MOVED):
                track.least_belief = PROVEN
            if track.id and track.belief > track.least_belief:
                seen.append(track)
        self._tracks = [t for t in self._tracks if t.id or t.seen_at == time]
        return sorted(seen, key=lambda track: track.id)[:MOST_PEOPLE]

    def _match(self, sightings: list[Sighting], time: float) -> dict[int, Track]:
        """Nearest pairs first, and known people before mere possibilities."""
        pairs = []
        for number, track in enumerate(self._tracks):
            unseen, expected = abs(time - track.seen_at), track.expected(time)
            for index, sighting in enumerate(sightings):
                distance = math.dist(sighting.head, expected)
                # Only a clear sighting may be someone who has got far since they were last seen.
                if distance < REACH + FASTEST * min(unseen, 0.7 if sighting.odds > 0 else 0.1):
                    doubt = 0.05 * max(0, CONVINCING - sighting.odds)
                    pairs.append((not track.id, distance + doubt + 0.2 * unseen, number, index))
        matches: dict[int, int] = {}
        for *_, number, index in sorted(pairs):
            if index not in matches and number not in matches.values():
                matches[index] = number
        return {index: self._tracks[number] for index, number in matches.items()}


def _grounds_for_doubt(sighting: Sighting, likelier: list[Sighting]) -> float:
    """The extra log-odds asked of what is only half in view, or could be someone's shoulder."""
    on_a_shoulder = any(
        math.dist(sighting.head, other.head) < 0.45 and sighting.head[1] < other.head[1] - 0.12
        for other in likelier
    )
    return 2.5 * (sighting.at_edge or on_a_shoulder)
