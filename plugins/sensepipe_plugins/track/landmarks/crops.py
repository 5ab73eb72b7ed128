"""Rotated squares of a picture. As in `Intrinsics`, whole numbers are the centres of pixels."""

import math
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sensepipe.geometry import Floats

Pixels: TypeAlias = NDArray[np.uint8]
"""Rows by columns by red, green and blue."""


class Crop(NamedTuple):
    """The region of interest that a model is shown."""

    u: float
    v: float
    """Its centre."""
    size: float
    """Its side, in the picture's pixels."""
    angle: float = 0.0
    """From the picture's rightward axis to its own, clockwise as seen, in radians."""

    @classmethod
    def whole(cls, pixels: Pixels) -> Self:
        """All of a picture, with black bars to make it square."""
        rows, columns = pixels.shape[:2]
        return cls((columns - 1) / 2, (rows - 1) / 2, max(rows, columns))

    @classmethod
    def around(cls, points: Floats, angle: float, margin: float) -> Self:
        """The least square at that angle which holds the points, made `margin` times as wide."""
        axes = _axes(angle)
        turned = axes @ points[:, :2].T
        (left, top), (right, bottom) = turned.min(axis=1).tolist(), turned.max(axis=1).tolist()
        x, y = (left + right) / 2, (top + bottom) / 2
        cosine, sine = math.cos(angle), math.sin(angle)
        size = margin * max(right - left, bottom - top)
        return cls(x * cosine - y * sine, x * sine + y * cosine, size, angle)

    def shifted(self, right: float, down: float) -> Self:
        """Moved along its own axes, by fractions of its side."""
        du, dv = (self.size * np.array([right, down]) @ _axes(self.angle)).tolist()
        return self._replace(u=self.u + du, v=self.v + dv)

    def cut(self, pixels: Pixels, side: int, repeat_edge: bool = False) -> Pixels:
        """Its contents, `side` pixels square. Past the picture is black, or else the edge."""
        import cv2

        square: Pixels = cv2.warpAffine(
            pixels,
            self._placement(side, middle=(side - 1) / 2),
            (side, side),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE if repeat_edge else cv2.BORDER_CONSTANT,
        )
        return square

    def to_picture(self, points: NDArray[Any], side: int) -> Floats:
        """Rows of a model's x, y and perhaps z, which run from 0 to `side`, in the picture.

        z is scaled to the picture's pixels too. It grows away from the camera.
        """
        (a, b, u), (c, d, v) = self._placement(side, middle=side / 2).tolist()
        count = points.shape[1]
        linear = np.array([[a, b, 0], [c, d, 0], [0, 0, self.size / side]])[:count, :count]
        # By rows, as numpy is slow to add along a short axis.
        return np.asarray(linear @ points.T + np.array([[u], [v], [0]])[:count]).T

    def _placement(self, side: int, middle: float) -> Floats:
        """The affine map to the picture, from a square whose centre is at `middle` on each axis."""
        x, y = self.size / side * math.cos(self.angle), self.size / side * math.sin(self.angle)
        return np.array([[x, -y, self.u - middle * (x - y)], [y, x, self.v - middle * (x + y)]])

    def unturned(self, vectors: NDArray[Any]) -> Floats:
        """Rows of x, y and z along its own axes, as rows along the picture's."""
        return np.column_stack([vectors[:, :2] @ _axes(self.angle), vectors[:, 2]])


def angle_of(start: Floats, end: Floats) -> float:
    """The angle of a crop whose rightward axis runs this way. For its upward one, add pi / 2."""
    return math.atan2(end[1] - start[1], end[0] - start[0])


def _axes(angle: float) -> Floats:
    """A crop's rightward and downward directions, as rows."""
    cosine, sine = math.cos(angle), math.sin(angle)
    return np.array([[cosine, sine], [-sine, cosine]])
