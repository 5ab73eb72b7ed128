"""The mathematics of looking at a screen as if it were a window."""

import math

import numpy as np

from sensepipe import Pose, View
from sensepipe.geometry import Floats, frustum, unit, view_matrix

NEAREST_EYE = 0.005
FARTHEST_EYE = 1e4


def off_axis_view(corners: Floats, eye: Floats, near: float, far: float) -> View:
    """The view in which each point is drawn where the line from the eye meets the screen.

    `corners` are the lower left, lower right and upper left. This is Kooima's generalised
    perspective, with a shear for corners that were measured a little out of square. An eye on
    or behind the screen is taken to be just in front of it.
    """
    across, upward = corners[1:] - corners[0]
    normal = unit(np.cross(across, upward))
    axes = np.array([unit(across), unit(np.cross(normal, across)), normal])
    to_screen = np.linalg.inv(np.column_stack([across, upward, normal]))
    x, y, true_distance = to_screen @ (eye - corners[0])
    distance = max(true_distance, NEAREST_EYE)
    shear = np.eye(4)
    shear[:3, :3] = to_screen @ axes.T
    left, right, bottom, top = np.array([-x, 1 - x, -y, 1 - y]) / distance
    return View(
        view=view_matrix(axes, eye + (distance - true_distance) * normal),
        projection=frustum(left, right, bottom, top, near, far) @ shear,
        screen=corners,
    )


def usable_at(pose: Pose | None, time: float) -> Pose | None:
    """The pose predicted to `time`, unless it is absent, NaN or absurdly far off."""
    if pose is None or not pose.is_finite():
        return None
    predicted = pose.predicted(time)
    return predicted if math.hypot(*predicted.position) < FARTHEST_EYE else None
