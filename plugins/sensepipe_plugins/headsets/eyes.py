"""A headset's eyes, and their views."""

from typing import NamedTuple

import numpy as np

from sensepipe import Pose, View
from sensepipe.geometry import frustum, rotation_matrix, view_matrix
from sensepipe_plugins.displays.stereo import side_by_side

# From the head: near enough to read, and small enough to lie in the sharp part of the lenses.
_PANEL = np.array([(-0.4, -0.3, -0.7), (0.4, -0.3, -0.7), (-0.4, 0.3, -0.7)])


class Eye(NamedTuple):
    """One eye's place and frustum."""

    pose: Pose
    """It looks along its own -z."""
    tangents: tuple[float, float, float, float]
    """Its left, right, bottom and top edges at distance 1. The left and bottom are negative."""


def eye_views(head: Pose, left: Eye, right: Eye, near: float, far: float) -> tuple[View, View]:
    """A headset's two views, side by side. The poses are in the room."""
    panel = head.to_room(_PANEL)

    def view(eye: Eye) -> View:
        return View(
            view=view_matrix(rotation_matrix(eye.pose.orientation).T, eye.pose.position),
            projection=frustum(*eye.tangents, near, far),
            panel=panel,
            head=head.position,
        )

    return side_by_side(view(left), view(right))
