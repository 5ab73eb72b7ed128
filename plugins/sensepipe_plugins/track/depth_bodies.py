"""Whole bodies from depth alone."""

import math

import numpy as np

from sensepipe import Body, DepthFrame
from sensepipe.geometry import Floats
from sensepipe_plugins.track._depth import DepthPicture
from sensepipe_plugins.track.association import Track
from sensepipe_plugins.track.head_tracker import HeadTracker
from sensepipe_plugins.track.limbs import LEAST_CONFIDENCE, PARTS, LimbFinder


class DepthBodyFinder:
    """Follows heads from frame to frame, and finds the rest of the body about each."""

    def __init__(self) -> None:
        self._heads = HeadTracker()
        self._limbs = LimbFinder()

    def find(self, frame: DepthFrame) -> tuple[Body, ...]:
        if not (people := self._heads.in_view(frame)):
            return ()
        heads = np.array([person.head for person in people])
        points, confidences = self._limbs.find(DepthPicture(frame), frame.intrinsics, heads)
        skeletons = frame.pose.to_room(np.concatenate([heads[:, None], points], axis=1))
        return tuple(map(_body, people, skeletons, confidences.tolist()))


def _body(person: Track, skeleton: Floats, of_parts: list[float]) -> Body:
    confidences = {"head": 0.5 + 0.5 * math.tanh(person.odds / 2)} | {
        part: chance
        for part, chance in zip(PARTS, of_parts, strict=True)
        if chance > LEAST_CONFIDENCE
    }
    joints = {
        name: point
        for name, point in zip(("head", *PARTS), skeleton, strict=True)
        if name in confidences
    }
    return Body(id=person.id, joints=joints, confidences=confidences)
