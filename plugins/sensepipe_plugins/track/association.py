"""Data association: keeps each person's identity, by gated greedy nearest neighbours."""

import itertools
import math
from dataclasses import dataclass, field

import numpy as np

from sensepipe.geometry import Floats
from sensepipe_plugins.track.heads import HeadDetection
from sensepipe_plugins.track.matching import greedy_matches

MOST_PEOPLE = 6
# A track's smoothed log-odds must pass these to be confirmed as a person, to stay one, and to stay
# one once established, which takes high odds or having moved.
CONFIRM_ODDS, KEEP_ODDS, KEEP_ESTABLISHED_ODDS = 2.5, 1.5, -1.0
ESTABLISH_ODDS, ESTABLISH_DISTANCE = 4.5, 0.25
ODDS_TIME_CONSTANT = 0.25
TRACK_TIMEOUT = 1.5
GATE, GATE_SPEED = 0.3, 1.5
"""How far a head may be from where it was expected: in metres, plus metres for each second."""


@dataclass
class Track:
    """One head, followed from frame to frame. It is tentative until it has an id."""

    first_head: Floats
    head: Floats
    seen_at: float
    odds: float
    velocity: Floats = field(default_factory=lambda: np.zeros(3))
    id: int = 0
    """0 until it is confirmed."""
    least_odds: float = KEEP_ODDS

    def expected(self, time: float) -> Floats:
        return self.head + self.velocity * min(time - self.seen_at, 0.5)

    def update(self, detection: HeadDetection, time: float) -> None:
        seconds = max(time - self.seen_at, 1 / 60)
        weight = -math.expm1(-seconds / ODDS_TIME_CONSTANT)
        self.velocity += weight * ((detection.head - self.head) / seconds - self.velocity)
        self.odds += weight * (detection.odds - self.odds)
        self.head, self.seen_at = detection.head, time


class TrackManager:
    """Matches detections to tracks, and starts, confirms and ends the tracks."""

    def __init__(self) -> None:
        self._tracks: list[Track] = []
        self._ids = itertools.count(1)

    def expected(self, time: float) -> list[Floats]:
        self._tracks = [t for t in self._tracks if abs(time - t.seen_at) < TRACK_TIMEOUT]
        return [track.expected(time) for track in self._tracks if track.id or track.odds > 0]

    def update(self, detections: list[HeadDetection], time: float) -> list[Track]:
        """The people who are seen now, longest known first."""
        matches = self._match(detections, time)
        seen = []
        for index, detection in enumerate(detections):
            if track := matches.get(index):
                track.update(detection, time)
            else:
                track = Track(detection.head, detection.head, time, detection.odds)
                self._tracks.append(track)
            odds = track.odds - _confirmation_penalty(detection, detections[:index])
            if not track.id and odds > CONFIRM_ODDS:
                track.id = next(self._ids)
            if track.id and (
                odds > ESTABLISH_ODDS
                or math.dist(track.head, track.first_head) > ESTABLISH_DISTANCE
            ):
                track.least_odds = KEEP_ESTABLISHED_ODDS
            if track.id and track.odds > track.least_odds:
                seen.append(track)
        self._tracks = [t for t in self._tracks if t.id or t.seen_at == time]
        return sorted(seen, key=lambda track: track.id)[:MOST_PEOPLE]

    def _match(self, detections: list[HeadDetection], time: float) -> dict[int, Track]:
        """Nearest pairs first, and confirmed tracks before tentative ones."""
        pairs, heads = [], [detection.head.tolist() for detection in detections]
        for number, track in enumerate(self._tracks):
            unseen, expected = abs(time - track.seen_at), track.expected(time).tolist()
            for index, detection in enumerate(detections):
                distance = math.dist(heads[index], expected)
                # Only a clear detection may be someone who has got far since they were last seen.
                if distance < GATE + GATE_SPEED * min(unseen, 0.7 if detection.odds > 0 else 0.1):
                    penalty = 0.05 * max(0, CONFIRM_ODDS - detection.odds)
                    pairs.append((not track.id, distance + penalty + 0.2 * unseen, number, index))
        matches = greedy_matches(pair[2:] for pair in sorted(pairs))
        return {index: self._tracks[number] for index, number in matches.items()}


def _confirmation_penalty(detection: HeadDetection, likelier: list[HeadDetection]) -> float:
    """The extra log-odds asked of what is only half in view, or could be someone's shoulder."""
    on_a_shoulder = any(
        math.dist(detection.head, other.head) < 0.45 and detection.head[1] < other.head[1] - 0.12
        for other in likelier
    )
    return 2.5 * (detection.at_edge or on_a_shoulder)
