"""What a depth camera tells of a table, a floor, a wall or sand."""

import numpy as np
from numpy.typing import NDArray

from sensepipe.geometry import ZERO, Floats, Vec3
from sensepipe.records import Message, Record


class Heights(Message):
    """The shape of a surface, as a regular grid of heights above a plane in the room."""

    heights: NDArray[np.float32]
    """Rows by columns, in metres along `normal`. There are no holes."""
    origin: Vec3
    """Where row 0 and column 0 lie on the plane."""
    across: Vec3
    """The step from one column to the next. On a level plane it is by default along +x."""
    down: Vec3
    """The step from one row to the next. On a level plane it is by default along +z."""

    @property
    def normal(self) -> Vec3:
        """The unit vector that heights are measured along."""
        normal = np.cross(self.down, self.across)
        return np.asarray(normal / np.linalg.norm(normal))

    def points(self) -> Floats:
        """Rows by columns by (x, y, z): the surface, in the room."""
        rows, columns = np.indices(self.heights.shape)[..., None]
        plane = self.origin + columns * self.across + rows * self.down
        return np.asarray(plane + self.heights[..., None] * self.normal)

    def at(self, points: Floats) -> Floats:
        """The surface's height under points in the room. Beyond the grid it is the edge's."""
        steps = np.linalg.pinv(np.stack([self.down, self.across]))
        last = np.array(self.heights.shape) - 1
        places = np.clip((np.asarray(points) - self.origin) @ steps, 0, last)
        before = np.nan_to_num(places).astype(int)  # a point that is NaN then gives NaN
        top, left = np.moveaxis(before, -1, 0)
        bottom, right = np.moveaxis(np.minimum(before + 1, last), -1, 0)
        t, s = np.moveaxis(places - before, -1, 0)
        upper = (1 - s) * self.heights[top, left] + s * self.heights[top, right]
        lower = (1 - s) * self.heights[bottom, left] + s * self.heights[bottom, right]
        return np.asarray((1 - t) * upper + t * lower)


class SurfaceTouch(Record):
    """One finger that is down on a surface."""

    id: int
    """The same from when the finger lands until it lifts."""
    position: Vec3
    """On the surface, under the fingertip: in metres, in the room."""
    velocity: Vec3 = ZERO
    """In metres a second."""
    uv: tuple[float, float] = (0, 0)
    """Its place in the tracked rectangle: from 0 to 1 to the right, and from 0 to 1 down."""


class SurfaceTouches(Message):
    """Every finger that is down."""

    touches: tuple[SurfaceTouch, ...] = ()
    """The oldest first. It is empty when there is none."""


class Blob(Record):
    """Something on or over a surface: a person, a hand with its arm, or a thing."""

    id: int
    """The same from frame to frame, for as long as the tracker follows it."""
    position: Vec3
    """The middle of what the camera sees of it: in metres, in the room."""
    height: float = 0
    """How far `position` is above the surface, in metres."""
    hand: Vec3 | None = None
    """For an arm that reaches into view, the middle of its last 15 cm. Otherwise None."""
    velocity: Vec3 = ZERO
    """In metres a second."""
    area: float = 0
    """In square metres."""
    settled: bool = False
    """Whether it has lain so long that it is part of the surface, and of its `Heights`."""
    uv: tuple[float, float] = (0, 0)
    """Its place in the tracked rectangle, as a `SurfaceTouch` has."""
    uv_size: tuple[float, float] = (0, 0)
    """The length and the width of an ellipse like it, in the units of `uv`."""
    uv_angle: float = 0
    """Of that length, in radians from +u toward +v, from 0 to pi."""
    uv_area: float = 0
    """Its share of the tracked rectangle."""


class Blobs(Message):
    """Everything on or over a surface."""

    blobs: tuple[Blob, ...] = ()
    """The oldest first. It is empty when there is none."""


class Presence(Message):
    """Whether anybody is there."""

    present: bool
    """True from when somebody comes until everybody has gone."""
    seconds: float = 0
    """How long that has been so."""
