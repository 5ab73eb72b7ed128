"""Finds the heads in one depth picture. Points here are in the camera's frame."""

import math
from typing import NamedTuple

import numpy as np

from sensepipe import Intrinsics
from sensepipe.geometry import Floats
from sensepipe_plugins.track._depth import DepthPicture
from sensepipe_plugins.track.networks import HeadNetwork
from sensepipe_plugins.track.patches import HEAD, points_at, spots_of

CANDIDATES = 24
ALWAYS_SCORED, SCORING_PERIOD = 2, 5
"""After the first frame, all but the likeliest few candidates take turns to be scored."""
MOST_HEADS = 9
REFINE_ODDS = -2.5
HEADS_APART = 0.22
CLEAR_OF_EDGES = 0.14
# Where a detection is refined, from a head's middle. Their mean is steadier than any one.
_REFINE_OFFSETS = np.array([(0, 0.035, -0.09), (-0.035, -0.015, -0.09), (0.035, -0.015, -0.09)])


class HeadDetection(NamedTuple):
    """The middle of what may be a head, in one frame."""

    head: Floats
    odds: float
    """The log-odds that it is one."""
    at_edge: bool = False
    """Whether the picture ends too near it to show that it stands clear."""


class HeadFinder:
    """Geometry proposes places, and a network scores them and finds each head's middle."""

    def __init__(self) -> None:
        self._network = HeadNetwork()
        self._frames = 0

    def find(
        self, picture: DepthPicture, lens: Intrinsics, expected: list[Floats]
    ) -> list[HeadDetection]:
        """Detections, likeliest first. Places where heads are `expected` are always scored."""
        spots = [self._proposals(picture, lens, expected)]
        spots += _spots_on(picture, lens, expected, _REFINE_OFFSETS[:1], 0.22)
        odds, heads = self._score(picture, lens, np.concatenate(spots))
        # A known head is refined even if its first score was spoilt, as by a hand.
        known = [HeadDetection(head, REFINE_ODDS) for head in expected]
        rough = _non_maximum_suppression([*map(HeadDetection, heads, odds), *known])[:MOST_HEADS]
        samples = _spots_on(picture, lens, [each.head for each in rough], _REFINE_OFFSETS, 0.13)
        odds, heads = self._score(picture, lens, np.concatenate([np.empty((0, 3)), *samples]))
        chances = 1 / (1 + np.exp(-odds.clip(-20, 20)))
        detections, first = [], 0
        for count in filter(None, map(len, samples)):
            these = slice(first, first := first + count)
            head = chances[these] @ heads[these] / chances[these].sum()
            mean_odds = sum(odds[these].tolist()) / count
            detections.append(HeadDetection(head, mean_odds, _is_at_edge(head, picture, lens)))
        return _non_maximum_suppression(detections)

    def _proposals(self, picture: DepthPicture, lens: Intrinsics, expected: list[Floats]) -> Floats:
        """All of them at first. After that the search is spread over a few frames."""
        frame, self._frames = self._frames, self._frames + 1
        if frame == 0:
            return picture.head_candidates(CANDIDATES)
        spots = picture.head_candidates(CANDIDATES, half=frame % 2)
        if expected:
            apart = np.linalg.norm(lens.point(*spots.T)[:, None] - expected, axis=2)
            spots = spots[apart.min(axis=1) > HEADS_APART]
        return np.concatenate(
            [spots[:ALWAYS_SCORED], spots[ALWAYS_SCORED + frame % SCORING_PERIOD :: SCORING_PERIOD]]
        )

    def _score(
        self, picture: DepthPicture, lens: Intrinsics, spots: Floats
    ) -> tuple[Floats, Floats]:
        if not len(spots):
            return np.empty(0), spots
        odds, offsets = self._network(HEAD.cut(picture, spots))
        return odds, points_at(spots, offsets, lens)


def _is_at_edge(head: Floats, picture: DepthPicture, lens: Intrinsics) -> bool:
    x, y, z = head.tolist()
    u, v = lens.cx - x / z * lens.fx, lens.cy - y / z * lens.fy  # far quicker than lens.pixel
    # Many cameras measure nothing in their outermost pixels.
    margin = CLEAR_OF_EDGES * lens.fx / z + 0.03 * picture.width
    return bool(min(u, v, picture.width - u) < margin)


def _spots_on(
    picture: DepthPicture, lens: Intrinsics, heads: list[Floats], offsets: Floats, reach: float
) -> list[Floats]:
    """The readings nearest to some places on each head. A hand in front of it is passed over."""
    places = np.reshape([head for head in heads if head[2] > 0.2], (-1, 1, 3)) + offsets
    found = (
        [picture.nearest_surface(u, v, z, reach) for u, v, z in wanted]
        for wanted in spots_of(places, lens).tolist()
    )
    return [np.array([spot for spot in spots if spot]).reshape(-1, 3) for spots in found]


def _non_maximum_suppression(detections: list[HeadDetection]) -> list[HeadDetection]:
    kept: list[HeadDetection] = []
    places: list[list[float]] = []  # as lists, which math.dist reads far faster
    for detection in sorted(detections, key=lambda detection: -detection.odds):
        if detection.odds < REFINE_ODDS:
            break
        place = detection.head.tolist()
        if all(math.dist(place, other) > HEADS_APART for other in places):
            kept.append(detection)
            places.append(place)
    return kept
