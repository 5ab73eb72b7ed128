"""`track.bodies`."""

from sensepipe import Bodies, DepthFrame, Filter, In, Out
from sensepipe_plugins.track.depth_bodies import DepthBodyFinder


class BodyTracker(Filter):
    """Finds up to six people in depth alone: their heads, hands and hips.

    It works from the first frame, with no calibration pose and no empty room. Someone is a
    body while their head is seen, and keeps their id through 1.5 s of not being seen.
    """

    frame: In[DepthFrame]
    bodies: Out[Bodies]

    def start(self) -> None:
        self._finder = DepthBodyFinder()

    def step(self) -> None:
        if (frame := self.frame.fresh()) is not None:
            self.bodies.send(Bodies(time=frame.time, bodies=self._finder.find(frame)))
