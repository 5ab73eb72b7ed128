"""Whole bodies from depth alone."""

import numpy as np

from sensepipe import Body, DepthFrame
from sensepipe_plugins.track._depth import DepthPicture
from sensepipe_plugins.track.head_tracker import HeadTracker
from sensepipe_plugins.track.limbs import LimbFinder


class DepthBodyFinder:
    """Follows heads from frame to frame, and finds the rest of the body about each."""

    def __init__(self) -> None:
        self._heads = HeadTracker()
        self._limbs = LimbFinder()

    def find(self, frame: DepthFrame) -> tuple[Body, ...]:
        people = self._heads.in_view(frame)
        heads = np.array([person.head for person in people])
        limbs = self._limbs.find(DepthPicture(frame), frame.intrinsics, heads)
        bodies = []
        for person, parts in zip(people, limbs, strict=True):
            names = ["head", *parts]
            points = frame.pose.to_room(np.array([person.head, *parts.values()]))
            bodies.append(Body(id=person.id, joints=dict(zip(names, points, strict=True))))
        return tuple(bodies)
