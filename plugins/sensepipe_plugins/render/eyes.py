"""Views in pairs."""

from typing import Annotated, NamedTuple

import numpy as np

from sensepipe import Check, Pose, View
from sensepipe.geometry import frustum, rotation_matrix, view_matrix

# From the head: near enough to read, and small enough to lie in the sharp part of the lenses.
_PANEL = np.array([(-0.4, -0.3, -0.7), (0.4, -0.3, -0.7), (-0.4, 0.3, -0.7)])


def _in_metres(distance: float) -> None:
    if 30 <= distance <= 100:
        raise ValueError(f"is in metres, and this looks like millimetres. Try {distance / 1000:g}.")
    if not 0 <= distance <= 0.5:
        raise ValueError(f"must be from 0 to 0.5 metres, not {distance:g}. Most are near 0.063.")


EyeDistance = Annotated[float, Check(_in_metres)]


class Eye(NamedTuple):
    pose: Pose
    tangents: tuple[float, float, float, float]
    """Its left, right, bottom and top edges at distance 1. The left and bottom are negative."""


def side_by_side(left: View, right: View) -> tuple[View, View]:
    """Mark two views as a pair, and squeeze each into its half."""

    def halved(view: View, start: float) -> tuple[float, float, float, float]:
        x, y, width, height = view.viewport
        return start + x / 2, y, width / 2, height

    return (
        left.replace(eye="left", viewport=halved(left, 0)),
        right.replace(eye="right", viewport=halved(right, 0.5)),
    )


def eye_views(head: Pose, left: Eye, right: Eye, near: float, far: float) -> tuple[View, View]:
    """For a headset. The eyes' poses are the room's."""
    panel = head.to_room(_PANEL)

    def view(eye: Eye) -> View:
        return View(
            view=view_matrix(rotation_matrix(eye.pose.orientation).T, eye.pose.position),
            projection=frustum(*eye.tangents, near, far),
            panel=panel,
        )

    return side_by_side(view(left), view(right))
