"""`track.surface`."""

import itertools
import math
from collections.abc import Iterator
from typing import Annotated

import numpy as np

from sensepipe import (
    BadMessage,
    Blob,
    Blobs,
    DepthFrame,
    Filter,
    Heights,
    In,
    Out,
    Pose,
    Problem,
    SurfaceTouch,
    SurfaceTouches,
    Vec3,
    between,
    geometry,
)
from sensepipe.geometry import Floats
from sensepipe_plugins.track.surface import layout
from sensepipe_plugins.track.surface.disturbance import TiltDetector, ViewState
from sensepipe_plugins.track.surface.layout import Plane, Rectangle
from sensepipe_plugins.track.surface.model import SurfaceModel, SurfaceSettings

CORNERS = ("lower_left", "lower_right", "upper_left")
LEAST_SEEN = 0.05
"""The share of a picture that must have readings, for a surface to be learnt from it."""
DISTURBED_FOR = {ViewState.MOVED: 0.2, ViewState.COVERED: 10.0}
"""Seconds after which the new view is learnt. A lens that is quite blind is waited for."""
BRIEF_COVER = 0.5
SILENCE = 0.5
"""Seconds without a frame, after which touches end."""
SAYS_EVERY = 10.0


class SurfaceTracker(Filter):
    """Heights, touches and blobs, from a depth camera that looks at a table, floor, wall or sand.

    It learns the surface from its first ten frames, and then follows it as it changes.
    """

    frame: In[DepthFrame]
    heights: Out[Heights]
    """The surface and what has been left on it, without hands."""
    touches: Out[SurfaceTouches]
    blobs: Out[Blobs]
    level: Annotated[float, between(-100, 100, "metres")] | None = None
    """Heights are above the plane y = `level`. By default that is the corners' plane, or y = 0,
    or the surface's own plane if that is not level."""
    lower_left: Vec3 | None = None
    """A corner of the rectangle to track, as `project.screen` has. By default, all that is seen."""
    lower_right: Vec3 | None = None
    """The second corner."""
    upper_left: Vec3 | None = None
    """The third."""
    cell: Annotated[float, between(0.001, 1, "metres")] | None = None
    """The spacing of the heights. By default, three of the camera's pixels."""
    touch_height: Annotated[float, between(0.005, 0.05, "metres")] = 0.0215
    """A finger is down while its nail is lower than this."""
    settle: Annotated[float, between(0.1, 3600, "seconds")] = 2.0
    """How long a thing lies still before it is part of the surface. What may be a hand takes
    at least 10 s, and an arm or a person a minute."""

    def check_settings(self) -> Iterator[Problem]:
        missing = [name for name in CORNERS if getattr(self, name) is None]
        if 0 < len(missing) < 3:
            yield Problem(missing[0], "is needed too. Give all three corners, or none.")
        elif rectangle := self._given_rectangle():
            sides = np.linalg.norm([rectangle.across, rectangle.down], axis=1)
            if rectangle.area <= 0.1 * sides.prod():
                where = "" if self.level is None else ", as seen from above"
                yield Problem("upper_left", f"lies on one line with the other corners{where}.")

    def start(self) -> None:
        self._ids = itertools.count(1)
        self._model: SurfaceModel | None = None
        self._camera: tuple[object, ...] = ()
        self._learnt: tuple[Plane, Pose, Rectangle] | None = None
        self._view, self._view_since = ViewState.CLEAR, 0.0
        self._tilt, self._is_covered = TiltDetector(), False
        self._said_at: dict[str, float] = {}
        # Its own clock never stalls or leaps, whatever the frames' times do.
        self._clock, self._frame_time = 0.0, math.nan
        self._last_frame_at = self._wakes_at = -math.inf

    def step(self) -> None:
        if (frame := self.frame.fresh()) is not None:
            self._last_frame_at = self.now
            self._process(frame.replace(depth=np.ascontiguousarray(frame.depth)))
        elif self._model and self.now >= self._last_frame_at + SILENCE:
            self._model.release()
            self._send(self.now, (), ())
            return
        if self._model and self.now >= self._wakes_at:
            self._wakes_at = self._last_frame_at + SILENCE
            self.wake_at(self._wakes_at)

    def _process(self, frame: DepthFrame) -> None:
        seconds, self._frame_time = frame.time - self._frame_time, frame.time
        self._clock += min(max(seconds, 1e-3), SILENCE) if seconds > 0 else 1 / 30
        pose = frame.pose.position.tolist(), frame.pose.orientation.tolist()
        if (camera := (frame.depth.shape, frame.scale, frame.intrinsics, pose)) != self._camera:
            _check_frame(frame)
            self._camera, self._model, self._learnt = camera, None, None
        view = self._model.view_state(frame) if self._model else ViewState.COVERED
        if view is ViewState.CLEAR and self._tilt.has_tilted(frame, self._clock):
            view = ViewState.MOVED
        if view is not self._view:
            self._view, self._view_since = view, self._clock
        if view is not ViewState.CLEAR:
            self._on_disturbed(frame)
        found: tuple[tuple[SurfaceTouch, ...], tuple[Blob, ...]] = (), ()
        if self._model and self._view is ViewState.CLEAR:
            if self._is_covered:
                self._is_covered = False
                self._say_rarely("the camera sees the surface again.")
            if self._model.is_learning:
                self._learn(self._model, frame)
            else:
                found = self._model.track(frame, self._clock)
        if self._model:
            self.heights.send(self._model.grid.message(frame.time))
        self._send(frame.time, *found)

    def _send(
        self, time: float, touches: tuple[SurfaceTouch, ...], blobs: tuple[Blob, ...]
    ) -> None:
        self.touches.send(SurfaceTouches(time=time, touches=touches))
        self.blobs.send(Blobs(time=time, blobs=blobs))

    def _on_disturbed(self, frame: DepthFrame) -> None:
        lasted = self._clock - self._view_since
        if self._model:
            self._model.release()
        if self._view is ViewState.COVERED and lasted > BRIEF_COVER and not self._is_covered:
            self._is_covered = True
            self._say_rarely("the camera is covered, or too near. Touches wait until it can see.")
        is_settled = self._model and not self._model.is_learning
        if is_settled and lasted < DISTURBED_FOR[self._view]:
            return
        points = layout.sample_points(frame)
        if len(points) < 20 or np.count_nonzero(frame.depth) < LEAST_SEEN * frame.depth.size:
            return
        if is_settled:
            self._is_covered = False
            self._say_rarely(
                "the camera has moved, or the whole surface has. It is learning the surface "
                "again. If touches now land beside the fingers, calibrate the camera."
            )
        pose, rectangle = self._lay_out(points, frame.pose)
        options = SurfaceSettings(
            self.cell, self.touch_height, self.settle, self.upper_left is not None
        )
        self._model = SurfaceModel(frame, pose, rectangle, options, self._ids)
        self._view, self._tilt = ViewState.CLEAR, TiltDetector()

    def _lay_out(self, points: Floats, pose: Pose) -> tuple[Pose, Rectangle]:
        """The camera's pose, less any tilt since it first learnt, and what to track."""
        plane = layout.dominant_plane(points)
        if self._learnt:
            first_plane, first_pose, rectangle = self._learnt
            if (turn := layout.turn_between(first_plane, plane)) is not None:
                orientation = geometry.compose(first_pose.orientation, turn)
                return first_pose.replace(orientation=orientation), rectangle
        rectangle = self._given_rectangle() or self._seen_rectangle(points, plane, pose)
        is_behind = (pose.position - rectangle.origin) @ rectangle.normal < 0
        if is_behind and self.upper_left is not None:
            self._say_rarely(
                "the camera is behind the corners' plane, or they are mirrored, so heights are "
                "upside down. Give them as a visitor sees them, and check the camera's position."
            )
        self._learnt = plane, pose, rectangle
        return pose, rectangle

    def _given_rectangle(self) -> Rectangle | None:
        if self.lower_left is None or self.lower_right is None or self.upper_left is None:
            return None
        corners = np.array([self.lower_left, self.lower_right, self.upper_left])
        if self.level is not None:
            corners[:, 1] = self.level
        return Rectangle(corners[2], corners[1] - corners[0], corners[0] - corners[2])

    def _seen_rectangle(self, points: Floats, plane: Plane, pose: Pose) -> Rectangle:
        looks_down = geometry.rotation_matrix(pose.orientation)[1, 2] < -0.3
        if layout.is_level(plane, pose) or (self.level is not None and looks_down):
            return layout.level_rectangle(points, pose, self.level or 0)
        if self.level is not None:
            self._say_rarely(
                "level is not used, as by the camera's rotation_deg this surface is not level. "
                "Heights are from the surface's own plane."
            )
        return layout.facing_rectangle(points, pose, plane)

    def _learn(self, model: SurfaceModel, frame: DepthFrame) -> None:
        model.learn(frame)
        if model.is_learning:
            return
        millimetres = {"pixel_mm": model.pixel * 1000, "margin_mm": model.margin * 1000}
        self.set_details({"surface": {name: round(mm, 1) for name, mm in millimetres.items()}})
        if model.grid.seen_share < LEAST_SEEN:
            self._say_rarely(
                "the camera sees next to nothing between the corners. "
                "Check them, and the camera's position and rotation_deg."
            )

    def _say_rarely(self, text: str) -> None:
        if self._clock - self._said_at.get(text, -math.inf) > SAYS_EVERY:
            self._said_at[text] = self._clock
            self.say(text)


def _check_frame(frame: DepthFrame) -> None:
    lens = frame.intrinsics
    if frame.depth.ndim != 2 or frame.depth.dtype != np.uint16 or min(frame.depth.shape) < 16:
        raise BadMessage("a depth frame needs at least 16 rows and columns, of uint16")
    if not (1 < lens.fx < 1e6 and 1 < lens.fy < 1e6 and math.isfinite(lens.cx + lens.cy)):
        raise BadMessage("a depth frame's intrinsics must be in pixels")
    if not (1e-6 <= frame.scale <= 1 and frame.pose.is_finite()):
        raise BadMessage("a depth frame needs a scale in metres, and a finite pose")
