"""`track.bodies`."""

from functools import cached_property
from typing import Annotated

from sensepipe import Bodies, Body, ColorFrame, DepthFrame, Filter, In, Out, between
from sensepipe_plugins.track.color_bodies import ColorBodyFinder
from sensepipe_plugins.track.depth_bodies import DepthBodyFinder
from sensepipe_plugins.track.landmarks.loading import ModelLoader, UsesModels
from sensepipe_plugins.track.landmarks.pose import POSE_MODELS
from sensepipe_plugins.track.trunk import USUAL_HEIGHT


class BodyTracker(Filter, UsesModels):
    """Finds people and their joints: up to six in depth, or by default one in colour.

    It works from the first frame, with no calibration pose and no empty room. Someone is a
    body while their head is seen, and keeps their id through 1.5 s of not being seen.
    """

    frame: In[DepthFrame | ColorFrame]
    """Of a depth frame, only the depth is used."""
    bodies: Out[Bodies]
    people: Annotated[int, between(1, 6)] | None = None
    """The most to follow. By default, six in depth and one in colour, where each costs more."""
    height: Annotated[float, between(0.5, 2.5, "metres")] | None = None
    """How tall they are, which sets their distance in colour. By default, 1.7 m."""

    def start(self) -> None:
        self._loader = ModelLoader(self, POSE_MODELS, self.models)
        self._color_finder: ColorBodyFinder | None = None

    def warm_up(self) -> None:
        self._use(self._loader.warm_up(self.frame))

    def stop(self) -> None:
        self._loader.stop()

    def step(self) -> None:
        if (frame := self.frame.fresh()) is None:
            return
        if isinstance(frame, DepthFrame):
            bodies = self._depth_finder.find(frame)[: self.people]
        else:
            bodies = self._find_in_color(frame)
        self.bodies.send(Bodies(time=frame.time, bodies=bodies))

    @cached_property
    def _depth_finder(self) -> DepthBodyFinder:
        if self.height:
            self.say("height is not used, as depth gives the distance.")
        return DepthBodyFinder()

    def _find_in_color(self, frame: ColorFrame) -> tuple[Body, ...]:
        if self._color_finder is None:
            self._use(self._loader.get())
        return self._color_finder.find(frame) if self._color_finder else ()

    def _use(self, models: dict[str, bytes] | None) -> None:
        if models:
            height = self.height or USUAL_HEIGHT
            self._color_finder = ColorBodyFinder(models, self.people or 1, height)
