"""The true lens and handedness of an OpenNI2 stream, which drivers misreport."""

import math
from collections.abc import Collection
from typing import Any, NamedTuple, Self

from numpy.typing import NDArray

from sensepipe import Intrinsics

Size = tuple[int, int]

KINECT_2_SIZE = (512, 424)
_KINECT_2_LENS = Intrinsics(fx=365.5, fy=365.5, cx=256, cy=207)  # typical; as seen mirrored
_KINECT_1_ACROSS = math.radians(58.5)
PRIMESENSE_COLOR_FOV = (2 * math.atan(320 / 525), 2 * math.atan(240 / 525))
"""Typical. The driver's own figures for the colour lens are the infrared camera's."""


class DriverImage(NamedTuple):
    """A frame as a driver gives it."""

    pixels: NDArray[Any]
    mode_size: Size
    crop_origin: tuple[int, int] = (0, 0)


class Optics(NamedTuple):
    """A stream's field of view and mirroring, from which its intrinsics follow."""

    fov: tuple[float, float]
    """Across and upward, in radians."""
    mirrored: bool
    is_kinect_2: bool = False

    @classmethod
    def of_depth(cls, fov: tuple[float, float], mirrored: bool, sizes: Collection[Size]) -> Self:
        """From what a driver reports. A recording holds the same facts, but not the driver's name.

        libfreenect2's offers the Kinect 2's size with the Kinect 1's field of view. Its frames
        come mirrored, unless it has been told to mirror them.
        """
        is_kinect_2 = KINECT_2_SIZE in sizes and abs(fov[0] - _KINECT_1_ACROSS) < 1e-4
        return cls(fov, mirrored != is_kinect_2, is_kinect_2)

    def corrected(self, picture: DriverImage) -> tuple[NDArray[Any], Intrinsics]:
        """The pixels with no padding or mirroring, and their lens."""
        pixels, (width, height), (left, top) = picture
        if self.is_kinect_2:  # its larger mode is the same picture, padded right and below
            (width, height), lens = KINECT_2_SIZE, _KINECT_2_LENS
            pixels = pixels[: height - top, : width - left]
            if not self.mirrored:
                lens = lens.replace(cx=width - 1 - lens.cx)
        else:
            lens = Intrinsics(
                fx=width / (2 * math.tan(self.fov[0] / 2)),
                fy=height / (2 * math.tan(self.fov[1] / 2)),
                cx=(width - 1) / 2,
                cy=(height - 1) / 2,
            )
        lens = lens.replace(cx=lens.cx - left, cy=lens.cy - top)
        if self.mirrored:
            return pixels[:, ::-1], lens.replace(cx=pixels.shape[1] - 1 - lens.cx)
        return pixels, lens
