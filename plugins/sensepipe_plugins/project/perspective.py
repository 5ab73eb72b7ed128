"""The mathematics of looking at a screen as if it were a window."""

import math

import numpy as np

from sensepipe import Pose, View
from sensepipe.geometry import Floats, frustum, unit, view_matrix

NEAREST_EYE = 0.005
FARTHEST_EYE = 1e4


class ScreenPlane:
    """A real screen, from its lower left, lower right and upper left corners."""

    def __init__(self, corners: Floats) -> None:
        self.corners = corners
        across, upward = corners[1:] - corners[0]
        self.normal = unit(np.cross(across, upward))
        self._axes = np.array([unit(across), unit(np.cross(self.normal, across)), self.normal])
        self._to_screen = np.linalg.inv(np.column_stack([across, upward, self.normal]))
        self._shear = np.eye(4)
        self._shear[:3, :3] = self._to_screen @ self._axes.T

    def part(self, left: float, bottom: float, right: float, top: float) -> "ScreenPlane":
        """A rectangle on it, given in shares of its width and height."""
        shares = np.array([(left, bottom), (right, bottom), (left, top)])
        return ScreenPlane(self.corners[0] + shares @ (self.corners[1:] - self.corners[0]))

    def faces(self, eye: Floats) -> bool:
        return bool((eye - self.corners[0]) @ self.normal >= NEAREST_EYE)

    def view(self, eye: Floats, near: float, far: float) -> View:
        """The view in which each point is drawn where the line from the eye meets the screen.

        This is Kooima's generalised perspective, with a shear for corners that were measured a
        little out of square. An eye on or behind the screen is taken to be just in front of it.
        """
        x, y, away = (self._to_screen @ (eye - self.corners[0])).tolist()
        if away < NEAREST_EYE:
            eye, away = eye + (NEAREST_EYE - away) * self.normal, NEAREST_EYE
        projection = frustum(-x / away, (1 - x) / away, -y / away, (1 - y) / away, near, far)
        return View(
            view=view_matrix(self._axes, eye),
            projection=projection @ self._shear,
            screen=self.corners,
        )


def aimed_view(position: Floats, look_at: Floats, up: Floats) -> Floats:
    """The view matrix of a lens at `position`. `up` must not lie along its axis."""
    backward = unit(position - look_at)
    right = unit(np.cross(up, backward))
    return view_matrix(np.array([right, np.cross(backward, right), backward]), position)


def predicted_if_valid(pose: Pose | None, time: float) -> Pose | None:
    """The pose predicted to `time`, unless it is absent, NaN or absurdly far off."""
    if pose is None or not pose.is_finite():
        return None
    predicted = pose.predicted(time)
    return predicted if math.hypot(*predicted.position.tolist()) < FARTHEST_EYE else None
