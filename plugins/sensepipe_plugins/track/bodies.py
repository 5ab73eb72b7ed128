"""`track.bodies`."""

from sensepipe import Bodies, Body, DepthFrame, Filter, In, Out
from sensepipe.geometry import Floats
from sensepipe_plugins.track.heads import find_head


class BodyTracker(Filter):
    """Finds one person's head in depth alone, from the first frame, with no calibration pose."""

    frame: In[DepthFrame]
    bodies: Out[Bodies]

    def start(self) -> None:
        self._head: Floats | None = None

    def step(self) -> None:
        if frame := self.frame.fresh():
            self._head = find_head(frame, self._head)
            found = () if self._head is None else (Body(id=1, head=self._head),)
            self.bodies.send(Bodies(time=frame.time, bodies=found))
