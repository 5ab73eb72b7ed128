"""`project.projector`."""

import math
from collections.abc import Iterator
from typing import Annotated

import numpy as np

from sensepipe import Problem, Vec3, View, Views, between
from sensepipe.geometry import ZERO, Floats, frustum, unit, vec
from sensepipe_plugins.project.clipping import ClippingProjector
from sensepipe_plugins.project.perspective import FARTHEST_EYE, aimed_view
from sensepipe_plugins.render import side_by_side

Shift = Annotated[float, between(-3, 3, "widths or heights of the picture")]
LEAST_SINE = math.sin(math.radians(1))
STEEP_COSINE = math.cos(math.radians(30))


class VideoProjector(ClippingProjector):
    """Draws from a real video projector's lens, so that what is drawn at a point lands on it.

    Type its settings from a data sheet, or let `pipe calibrate projector` measure them.
    """

    position: Vec3 = vec(0, 1.5, 0)
    """Of the lens, in the room."""
    look_at: Vec3 = ZERO
    """Any point on the lens's axis. With no `shift`, the picture's middle lands on it."""
    up: Vec3 | None = None
    """The direction of the picture's top. By default +y, or -z within 30 degrees of vertical."""
    throw_ratio: Annotated[float, between(0.1, 20)] = 1.5
    """The distance along the axis, divided by the picture's width there."""
    shift: tuple[Shift, Shift] = (0, 0)
    """How far the picture's middle is right of the axis and above it, in widths and heights.

    An offset of 100%, which puts the picture's bottom edge on the axis, is [0, 0.5].
    """
    aspect: Annotated[float, between(0.1, 10)] | None = None
    """The thrown picture's width divided by its height. By default, the window's."""
    skew: Annotated[float, between(-2, 2)] = 0
    """How far the picture leans left for each unit of its height. A keystone can cause that."""

    def check_settings(self) -> Iterator[Problem]:
        yield from super().check_settings()
        if math.hypot(*self.position) > FARTHEST_EYE / 10:
            yield Problem("position", "is over a kilometre away. Units are metres.")
        elif not 1e-6 < math.dist(self.position, self.look_at) < FARTHEST_EYE:
            yield Problem("look_at", "must be somewhere other than position, and within sight.")
        elif self.up is not None and not _is_across(self.up, self.position - self.look_at):
            text = "must point across the line from position to look_at, toward the picture's top."
            yield Problem("up", text)

    def start(self) -> None:
        is_steep = abs(unit(self.position - self.look_at)[1]) > STEEP_COSINE
        usual_up = vec(0, 0, -1) if is_steep else vec(0, 1, 0)
        up = usual_up if self.up is None else self.up
        self._view = aimed_view(self.position, self.look_at, up)
        self._shear = np.eye(4)
        self._shear[0, 1] = self.skew

    def step(self) -> None:
        frame = self.next_frame
        width = 1 / self.throw_ratio
        height = width / (self.aspect or frame.size[0] / frame.size[1])
        x, y = self.shift
        edges = (x - 0.5) * width, (x + 0.5) * width, (y - 0.5) * height, (y + 0.5) * height
        view = View(view=self._view, projection=frustum(*edges, self.near, self.far) @ self._shear)
        self.views.send(Views(views=side_by_side(view, view) if frame.stereo else (view,)))


def _is_across(up: Floats, axis: Floats) -> bool:
    return math.hypot(*np.cross(up, unit(axis))) > LEAST_SINE * math.hypot(*up)
