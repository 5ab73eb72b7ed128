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
ALWAYS_JUDGED, TURNS = 2, 5
"""After the first frame, all but the likeliest few candidates take turns to be judged."""
MOST_HEADS = 9
WORTH_A_SECOND_LOOK = -2.5
HEADS_APART = 0.22
CLEAR_OF_EDGES = 0.14
# Where a second look is taken, from a head's middle. Their mean is steadier than any one.
_LOOKS = np.array([(0, 0.035, -0.09), (-0.035, -0.015, -0.09), (0.035, -0.015, -0.09)])


class Sighting(NamedTuple):
    head: Floats
    odds: float
    """The log-odds that it is one."""
    at_edge: bool = False
    """Whether the picture ends too near it to show that it stands clear."""


class HeadFinder:
    """Geometry proposes places, and a network judges them and finds each head's middle."""

    def __init__(self) -> None:
        self._network = HeadNetwork()
        self._frames = 0

    def find(
        self, picture: DepthPicture, lens: Intrinsics, expected: list[Floats]
    ) -> list[Sighting]:
        """Sightings, likeliest first. Places where heads are `expected` are always looked at."""
        spots = [self._proposals(picture, lens, expected)]
        spots += [_spots_on(picture, lens, head, _LOOKS[:1], 0.22) for head in expected]
        odds, heads = self._judge(picture, lens, np.concatenate(spots))
        # A known head gets its second look even if the first was spoilt, as by a hand.
        known = [Sighting(head, WORTH_A_SECOND_LOOK) for head in expected]
        rough = _distinct([*map(Sighting, heads, odds), *known])[:MOST_HEADS]
        looks = [_spots_on(picture, lens, sighting.head, _LOOKS, 0.13) for sighting in rough]
        odds, heads = self._judge(picture, lens, np.concatenate([np.empty((0, 3)), *looks]))
        sightings, first = [], 0
        for count in filter(None, map(len, looks)):
            these = slice(first, first := first + count)
            weights = 1 / (1 + np.exp(-odds[these].clip(-20, 20)))
            head = weights @ heads[these] / weights.sum()
            sightings.append(Sighting(head, odds[these].mean(), _is_at_edge(head, picture, lens)))
        return _distinct(sightings)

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
            [spots[:ALWAYS_JUDGED], spots[ALWAYS_JUDGED + frame % TURNS :: TURNS]]
        )

    def _judge(
        self, picture: DepthPicture, lens: Intrinsics, spots: Floats
    ) -> tuple[Floats, Floats]:
        if not len(spots):
            return np.empty(0), spots
        odds, offsets = self._network(HEAD.cut(picture, spots))
        return odds, points_at(spots, offsets, lens)


def _is_at_edge(head: Floats, picture: DepthPicture, lens: Intrinsics) -> bool:
    u, v = lens.pixel(head)
    # Many cameras measure nothing in their outermost pixels.
    margin = CLEAR_OF_EDGES * lens.fx / head[2] + 0.03 * picture.width
    return bool(min(u, v, picture.width - u) < margin)


def _spots_on(
    picture: DepthPicture, lens: Intrinsics, head: Floats, looks: Floats, reach: float
) -> Floats:
    """The readings nearest to some places on a head. A hand in front of it is passed over."""
    wanted = spots_of(head + looks, lens).tolist() if head[2] > 0.2 else []
    found = [picture.nearest_surface(u, v, z, reach) for u, v, z in wanted]
    return np.reshape([spot for spot in found if spot], (-1, 3))


def _distinct(sightings: list[Sighting]) -> list[Sighting]:
    kept: list[Sighting] = []
    for sighting in sorted(sightings, key=lambda sighting: -sighting.odds):
        if sighting.odds < WORTH_A_SECOND_LOOK:
            break
        if all(math.dist(sighting.head, other.head) > HEADS_APART for other in kept):
            kept.append(sighting)
    return kept
