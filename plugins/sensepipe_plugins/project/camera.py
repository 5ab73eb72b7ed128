"""`project.camera`."""

import math
from collections.abc import Iterator
from typing import Annotated

import numpy as np

from sensepipe import In, Pose, Problem, Vec3, View, Views, between, optional, vec
from sensepipe.geometry import ZERO, Floats, frustum, rotation_matrix, unit, view_matrix
from sensepipe_plugins.project.clipping import Clipped
from sensepipe_plugins.project.perspective import usable_at


class Camera(Clipped):
    """An ordinary perspective camera, fixed or carried by a pose."""

    pose: In[Pose] = optional()
    """Places and aims the camera, in place of `position` and `look_at`."""
    position: Vec3 = vec(0, 0, 1)
    look_at: Vec3 = ZERO
    fov_deg: Annotated[float, between(1, 170, "degrees")] = 50.0
    """From the bottom of the picture to the top."""

    def check_settings(self) -> Iterator[Problem]:
        yield from super().check_settings()
        if not 1e-9 < math.dist(self.position, self.look_at) < 1e9:
            yield Problem("look_at", "must be somewhere other than position, and within sight.")

    def start(self) -> None:
        self._view = view_matrix(_upright_axes(self.position - self.look_at), self.position)

    def step(self) -> None:
        frame = self.next_frame
        if pose := usable_at(self.pose.latest(), frame.time):
            self._view = view_matrix(rotation_matrix(pose.orientation).T, pose.position)
        top = math.tan(math.radians(self.fov_deg) / 2)
        right = top * frame.size[0] / frame.size[1]
        projection = frustum(-right, right, -top, top, self.near, self.far)
        self.views.send(Views(views=(View(view=self._view, projection=projection),)))


def _upright_axes(backward: Floats) -> Floats:
    backward = unit(backward)
    level = np.cross(vec(0, 1, 0), backward)
    right = unit(level) if math.hypot(*level) > 1e-9 else vec(1, 0, 0)
    return np.array([right, np.cross(backward, right), backward])
