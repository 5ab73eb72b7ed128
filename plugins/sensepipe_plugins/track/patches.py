"""What the networks see: patches of depth of a fixed size in metres, whatever the camera."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sensepipe import Intrinsics
from sensepipe.geometry import Floats
from sensepipe_plugins.track._convolve import look_up
from sensepipe_plugins.track._depth import FULL_SCALE, OUT_OF_VIEW, UNKNOWN, DepthPicture


class Patch(NamedTuple):
    """The layout of a patch that is cut about a spot.

    A spot is a row of (u, v, z): a pixel, and a depth that sets the scale.
    """

    shape: tuple[int, int]
    """Rows and columns."""
    cell: float
    """The side of each, in metres."""
    anchor: int
    """The row that the spot lies on."""
    relief: float
    """The depth, either side of the spot's, within which shape is kept."""

    def cut(self, picture: DepthPicture, spots: Floats) -> NDArray[np.int8]:
        return picture.patches(spots, self.shape, self.cell, self.anchor, self.relief)


HEAD = Patch(shape=(32, 32), cell=0.028, anchor=11, relief=0.5)
BODY = Patch(shape=(80, 64), cell=0.032, anchor=22, relief=0.9)


def _channels_of_codes() -> NDArray[np.float32]:
    """Nearness, which is 0 for anything far or unseen; why it was unseen; and fine relief."""
    table = np.zeros((256, 3), np.float32)
    codes = np.arange(-FULL_SCALE, FULL_SCALE + 1)
    table[codes, 0] = 1 + codes / FULL_SCALE
    table[codes, 2] = np.sin(np.pi * np.clip(codes / (0.45 * FULL_SCALE), -1, 1))
    table[UNKNOWN, 1], table[OUT_OF_VIEW, 1] = 0.5, -1
    return table


_CHANNELS = _channels_of_codes()


def channels(codes: NDArray[np.int8]) -> NDArray[np.float32]:
    """The networks' three input channels, for each depth code."""
    return look_up(codes.view(np.uint8).ravel(), _CHANNELS).reshape(*codes.shape, 3)


def spots_of(points: Floats, lens: Intrinsics) -> Floats:
    """Points in the camera's frame, as (u, v, z)."""
    return np.concatenate([lens.pixel(points), points[..., 2:]], axis=-1)


def offsets(spots: Floats, points: Floats, lens: Intrinsics) -> Floats:
    """How far right, down and back points appear from spots, in metres at the spots' depth."""
    return (spots_of(points, lens) - spots) * _metres_a_unit(spots, lens)


def points_at(spots: Floats, offsets: Floats, lens: Intrinsics) -> Floats:
    """The inverse of `offsets`."""
    moved = spots + offsets / _metres_a_unit(spots, lens)
    return lens.point(moved[..., 0], moved[..., 1], moved[..., 2])


def _metres_a_unit(spots: Floats, lens: Intrinsics) -> Floats:
    return np.asarray(spots[..., 2:] * (1 / lens.fx, 1 / lens.fy, 0) + (0, 0, 1))
