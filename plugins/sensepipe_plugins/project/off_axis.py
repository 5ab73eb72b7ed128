"""What the projectors that make a screen into a window share."""

import math

import numpy as np

from sensepipe import Frame, In, Pose, Views
from sensepipe.geometry import Floats, rotation_matrix, unit
from sensepipe_plugins.project.clipping import ClippingProjector
from sensepipe_plugins.project.perspective import ScreenPlane, predicted_if_valid
from sensepipe_plugins.render import EyeDistance, side_by_side


class OffAxisProjector(ClippingProjector):
    """Follows an eye, predicted to the time at which the frame will be seen."""

    eye: In[Pose]
    eye_distance: EyeDistance = 0.063
    """In metres, for a window with `stereo`."""

    def _face(self, corners: Floats) -> None:
        """Until there is an eye, look from straight in front."""
        normal = ScreenPlane(corners).normal
        self._across = unit(corners[1] - corners[0])
        self._eye = corners[1:].mean(axis=0) + normal * math.dist(*corners[1:])

    def _follow_eye(self) -> Pose | None:
        if pose := predicted_if_valid(self.eye.latest(), self.next_frame.time):
            self._eye = pose.position
            # A tracker that gives only positions leaves the eyes in line with the screen.
            if any(pose.orientation.tolist()[:3]):
                self._across = rotation_matrix(pose.orientation)[:, 0]
        return pose

    def _send_views(self, screen: ScreenPlane, notice: str | None = None) -> None:
        is_stereo = self.next_frame.stereo
        shifts = (-0.5, 0.5) if is_stereo else (0,)
        eyes = [self._eye + self._across * (shift * self.eye_distance) for shift in shifts]
        views = tuple(screen.view(eye, self.near, self.far) for eye in eyes)
        if notice:
            views = tuple(view.replace(notice=notice) for view in views)
        self.views.send(Views(views=side_by_side(*views) if is_stereo else views))


def covered_by(window: Frame, monitor: ScreenPlane) -> ScreenPlane:
    """The part of a monitor that a window covers. With no real monitor, that is all of it."""
    if window.monitor_size is None:
        return monitor
    left, down = np.divide(window.position, window.monitor_size)
    width, height = np.divide(window.size, window.monitor_size)
    return monitor.part(left, 1 - down - height, left + width, 1 - down)
