"""`track.face`."""

import math
from functools import cached_property
from typing import Annotated

import numpy as np

from sensepipe import Check, ColorFrame, DepthFrame, In, Pose, Vec3, vec
from sensepipe.geometry import ZERO, Floats
from sensepipe_plugins.track.color_viewer import ColorViewer
from sensepipe_plugins.track.eyes import EyeFinder, eyes_by_shape
from sensepipe_plugins.track.head_tracker import HeadTracker
from sensepipe_plugins.track.landmarks.face_mesh import FACE_MODELS, FaceMesh
from sensepipe_plugins.track.landmarks.loading import ModelLoader, UsesModels
from sensepipe_plugins.track.landmarks.store import NoModels
from sensepipe_plugins.track.motion import OrientationFilter, SightlineFilter
from sensepipe_plugins.track.viewpoint import USUAL_LATENCY, ViewpointFilter, is_recent

CORRECTION_TIME_CONSTANT = 0.3


def _human_eye_distance(value: float) -> None:
    if not 0.04 <= value <= 0.085:
        meant = [
            value / per_metre for per_metre in (100, 1000) if 0.04 <= value / per_metre <= 0.085
        ]
        hint = f" Did you mean {meant[0]:g}?" if meant else ""
        raise ValueError(f"must be from 0.04 to 0.085 metres, not {value:g}.{hint}")


class FaceTracker(UsesModels, ViewpointFilter):
    """The point between the eyes of someone near a monitor, steadied as `track.viewer` does it.

    From colour alone, the face's size gives its distance. With depth, that finds the head, and
    any colour finds the eyes on it. Colour also gives the head's orientation.
    """

    frame: In[DepthFrame | ColorFrame]
    rest: Vec3 = vec(0, 0, 0.6)
    eye_distance: Annotated[float, Check(_human_eye_distance)] | None = None
    """Between the viewer's pupils, in metres. It sets the scale when there is no depth. By
    default the face is taken to be of an ordinary adult's size."""

    def start(self) -> None:
        super().start()
        self._loader = ModelLoader(self, FACE_MODELS, self.models)
        self._turn: OrientationFilter | None = None
        # For colour alone.
        self._color_viewer: ColorViewer | None = None
        self._sightline: SightlineFilter | None = None
        # For depth.
        self._eye_finder: EyeFinder | None = None
        self._ignores_color = False
        self._corrected: tuple[int, float] | None = None
        self._correction = np.zeros(3)

    def warm_up(self) -> None:
        if models := self._loader.warm_up(self.frame):
            self._color_viewer = ColorViewer(FaceMesh(models), self.rest, self.eye_distance)

    def stop(self) -> None:
        self._loader.stop()

    def step(self) -> None:
        frame = self.frame.fresh()
        if isinstance(frame, ColorFrame):
            self._track_in_color(frame)
        elif frame is not None:
            self._track_in_depth(frame)

    def _track_in_color(self, frame: ColorFrame) -> None:
        if self._color_viewer is None and (models := self._loader.get()):
            self._color_viewer = ColorViewer(FaceMesh(models), self.rest, self.eye_distance)
        seen = self._color_viewer.find(frame) if self._color_viewer else None
        if seen is None:
            self.send_untracked(frame.time)
            return
        if self._sightline and is_recent(self._sightline.time, frame.time) and not seen.is_newcomer:
            self._sightline.update(seen.eye, frame.time, seen.noise_scale)
        else:
            self._sightline, self._turn = SightlineFilter(seen.eye, frame.time, self.noise), None
            self.begin_track(frame.time)
        pose = self._turned(seen.orientation, frame.time).replace(
            position=self._sightline.position, velocity=self._sightline.velocity(USUAL_LATENCY)
        )
        self.send_filtered(frame.pose.carrying(pose))

    def _track_in_depth(self, frame: DepthFrame) -> None:
        finder = self._finder_for(frame)
        heads = {person.id: person.head for person in self._heads.in_view(frame)}
        rough = {key: frame.pose.to_room(eyes_by_shape(head)) for key, head in heads.items()}
        if (viewer := self.select(rough, frame.time)) is None:
            self.send_untracked(frame.time)
            return
        # Colour is blind in the dark and from behind, so it only corrects the head's estimate.
        eyes = eyes_by_shape(heads[viewer])
        if self._corrected and self._corrected[0] != viewer:
            self._corrected, self._correction, self._turn = None, np.zeros(3), None
        turn = None
        if finder and (found := finder.find(frame, heads[viewer])):
            seconds = abs(frame.time - self._corrected[1]) if self._corrected else math.inf
            weight = -math.expm1(-seconds / CORRECTION_TIME_CONSTANT)
            self._correction += (found[0] - eyes - self._correction) * weight
            self._corrected = viewer, frame.time
            turn = frame.pose.carrying(self._turned(found[1], frame.time))
        elif self._turn:
            turn = frame.pose.carrying(Pose(position=ZERO, orientation=self._turn.orientation))
        self.send_tracked(frame.pose.to_room(eyes + self._correction), frame.time, turn)

    def _turned(self, orientation: Floats, time: float) -> Pose:
        """A pose at the origin, with the filtered orientation and its rate."""
        if self._turn and is_recent(self._turn.time, time):
            self._turn.update(orientation, time)
        else:
            self._turn = OrientationFilter(orientation, time, self.noise)
        turned, rate = self._turn.orientation, self._turn.angular_velocity(USUAL_LATENCY)
        return Pose(time=time, position=ZERO, orientation=turned, angular_velocity=rate)

    def _finder_for(self, frame: DepthFrame) -> EyeFinder | None:
        """None unless the frame has colour, and the models are here."""
        if self._ignores_color or frame.color is None or frame.color.shape[:2] != frame.depth.shape:
            return None
        try:
            if self._eye_finder is None and (models := self._loader.get()):
                self._eye_finder = EyeFinder(FaceMesh(models))
        except NoModels as error:
            self._ignores_color = True
            self.say(f"it uses depth alone, as {error}")
        return self._eye_finder

    @cached_property
    def _heads(self) -> HeadTracker:
        if self.eye_distance is not None:
            self.say("depth gives the distance, so eye_distance is not used.")
        return HeadTracker()
