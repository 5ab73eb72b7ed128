"""`track.hands`."""

import math
from typing import Annotated

from sensepipe import ColorFrame, DepthFrame, Filter, Hands, In, Out, between
from sensepipe_plugins.track.hand_finder import HandFinder
from sensepipe_plugins.track.landmarks.hand import HAND_MODELS
from sensepipe_plugins.track.landmarks.loading import ModelLoader, UsesModels

COLOR_GRACE_SECONDS = 0.5
"""Seconds by which a camera's colour may start later than its depth."""
NO_COLOR = (
    "these depth frames have no colour, so no hand can be found. Use a camera with colour, or "
    "track.bodies, which finds palms in depth alone."
)


class HandTracker(Filter, UsesModels):
    """Finds hands in colour: each one's palm, its 21 joints, and whether it pinches or grips.

    Depth, where there is any, gives their distance. Otherwise their size in the picture does.
    """

    frame: In[ColorFrame | DepthFrame]
    """A depth frame must have its colour too."""
    hands: Out[Hands]
    most: Annotated[int, between(1, 8)] = 2
    """How many hands to follow. Each costs the same again."""
    length: Annotated[float, between(0.1, 0.25, "metres")] = 0.185
    """From the crease of the wrist to the middle fingertip. Without depth, it sets the distance."""

    def start(self) -> None:
        self._loader = ModelLoader(self, HAND_MODELS, self.models)
        self._finder: HandFinder | None = None
        self._warn_at: float | None = None  # infinite once it is made, or colour has come

    def warm_up(self) -> None:
        self._use(self._loader.warm_up(self.frame))

    def step(self) -> None:
        if (frame := self.frame.fresh()) is None:
            return
        pixels = frame.pixels if isinstance(frame, ColorFrame) else frame.color
        if pixels is None:
            self._await_color(frame.time)
        else:
            self._warn_at = math.inf
            if self._finder is None:
                self._use(self._loader.get())
        hands = self._finder.find(frame, pixels) if self._finder and pixels is not None else ()
        self.hands.send(Hands(time=frame.time, hands=hands))

    def stop(self) -> None:
        self._loader.stop()
        if self._warn_at not in (None, math.inf):
            self.say(NO_COLOR)

    def _use(self, models: dict[str, bytes] | None) -> None:
        if models:
            self._finder = HandFinder(models, self.most, self.length)

    def _await_color(self, time: float) -> None:
        if self._warn_at is None:
            self._warn_at = time + COLOR_GRACE_SECONDS
        elif time >= self._warn_at:
            self._warn_at = math.inf
            self.say(NO_COLOR)
