"""`track.bodies`."""

import numpy as np

from sensepipe import Bodies, Body, DepthFrame, Filter, In, Out
from sensepipe_plugins.track._depth import DepthPicture
from sensepipe_plugins.track.head_tracker import HeadTracker
from sensepipe_plugins.track.limbs import LimbFinder


class BodyTracker(Filter):
    """Finds up to six people in depth alone: their heads, hands and hips.

    It works from the first frame, with no calibration pose and no empty room. Someone is a
    body while their head is seen, and keeps their id through 1.5 s of not being seen.
    """

    frame: In[DepthFrame]
    bodies: Out[Bodies]

    def start(self) -> None:
        self._heads = HeadTracker()
        self._limbs = LimbFinder()

    def step(self) -> None:
        if (frame := self.frame.fresh()) is None:
            return
        people = self._heads.in_view(frame)
        heads = np.array([person.head for person in people])
        limbs = self._limbs.find(DepthPicture(frame), frame.intrinsics, heads)
        bodies = []
        for person, parts in zip(people, limbs, strict=True):
            names = ["head", *parts]
            points = frame.pose.to_room(np.array([person.head, *parts.values()]))
            bodies.append(Body(id=person.id, joints=dict(zip(names, points, strict=True))))
        self.bodies.send(Bodies(time=frame.time, bodies=tuple(bodies)))
