"""`track.face`."""

import math
from contextlib import suppress
from functools import cached_property

import numpy as np

from sensepipe import DepthFrame, In, Vec3, vec
from sensepipe_plugins.track.eyes import EyeFinder, eyes_by_shape
from sensepipe_plugins.track.head_tracker import HeadTracker
from sensepipe_plugins.track.viewpoint import ViewpointFilter

CORRECTION_TIME_CONSTANT = 0.3


class FaceTracker(ViewpointFilter):
    """The point between the eyes of someone near a monitor, steadied as `track.viewer` does it.

    Depth finds the head. Colour, where there is any, finds the eyes on it.
    """

    frame: In[DepthFrame]
    rest: Vec3 = vec(0, 0, 0.6)

    def start(self) -> None:
        super().start()
        self._heads = HeadTracker()
        self._corrected: tuple[int, float] | None = None
        self._correction = np.zeros(3)

    def step(self) -> None:
        if (frame := self.frame.fresh()) is None:
            return
        heads = {person.id: person.head for person in self._heads.in_view(frame)}
        rough = {key: frame.pose.to_room(eyes_by_shape(head)) for key, head in heads.items()}
        if (viewer := self.select(rough, frame.time)) is None:
            self.send_untracked(frame.time)
            return
        # The face detector is jumpy and sometimes blind, so it only corrects the head's estimate.
        eyes = eyes_by_shape(heads[viewer])
        if self._corrected and self._corrected[0] != viewer:
            self._corrected, self._correction = None, np.zeros(3)
        finder = None if frame.color is None else self._finder
        if finder and (found := finder.find(frame, heads[viewer])) is not None:
            seconds = abs(frame.time - self._corrected[1]) if self._corrected else math.inf
            self._correction -= (found - eyes - self._correction) * math.expm1(
                -seconds / CORRECTION_TIME_CONSTANT
            )
            self._corrected = viewer, frame.time
        self.send_tracked(frame.pose.to_room(eyes + self._correction), frame.time)

    @cached_property
    def _finder(self) -> EyeFinder | None:
        with suppress(ImportError):
            return EyeFinder()
        self.say("it uses depth alone. For colour too: pip install opencv-contrib-python-headless")
        return None
