"""A renderer's `warp`: how its picture is fitted to what a video projector shines on."""

import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from msgspec import Struct
from msgspec.structs import asdict
from numpy.typing import ArrayLike

from sensepipe import warp_geometry as geometry
from sensepipe.geometry import Floats
from sensepipe.settings import Check, between

Point = tuple[float, float]
"""Its x and y."""
Points = tuple[Point, ...]
"""A row of them, or the corners of a polygon."""

MOST_GRID_POINTS = 17
MOST_MASK_POINTS = 256
MOST_MASK_PIXELS = 8192
SMALLEST_CROP = 0.1
FARTHEST = 8.0
_CORNER_NAMES = ("lower left", "lower right", "upper right", "upper left")
_SHALLOWEST_TURN = 0.02


def _shares(points: ArrayLike) -> Floats:
    shares = np.asarray(points, float)
    if not (farthest := np.abs(shares).max()) <= FARTHEST:
        raise ValueError(f"{farthest:g} is far out. Points are shares from 0 to 1, not pixels.")
    return shares


def _check_corners(corners: Points) -> None:
    order = f"Give them as [x, y], with y up, in this order: {', '.join(_CORNER_NAMES)}."
    if len(corners) != 4:
        raise ValueError(f"needs 4 corners, not {len(corners)}. {order}")
    shares = _shares(corners)
    turns = geometry.turns(shares)
    if geometry.crosses_itself(shares):
        raise ValueError(f"the corners cross. {order}")
    if (turns < 0).all():
        raise ValueError(f"the corners run clockwise. {order} To flip the picture, set mirror.")
    if turns.min() < _SHALLOWEST_TURN:
        name = _CORNER_NAMES[turns.argmin()]
        raise ValueError(f"the picture would fold at its {name} corner. Move that outwards.")
    if geometry.distance_outside(shares, geometry.lattice(101, 101)[1:-1, 1:-1]).all():
        raise ValueError("next to none of the picture would be in the window, which is 0 to 1.")


def _check_grid(rows: tuple[Points, ...]) -> None:
    for number, row in enumerate(rows):
        if len(row) != len(rows[0]):
            raise ValueError(f"row {number} has {len(row)} points, but row 0 has {len(rows[0])}.")
    if not (rows and all(2 <= count <= MOST_GRID_POINTS for count in (len(rows), len(rows[0])))):
        raise ValueError(f"needs from 2 to {MOST_GRID_POINTS} rows, and as many points in each.")
    grid = _shares(rows)
    if fold := geometry.fold_in(grid):
        order = "Rows run from the bottom, and points from the left."
        raise ValueError("the grid folds near its point [{}][{}]. {}".format(*fold, order))
    if geometry.crosses_itself(geometry.outline_of(grid)):
        raise ValueError("the grid folds: its edge crosses itself.")


def _check_crop(crop: tuple[float, float, float, float]) -> None:
    left, bottom, width, height = crop
    if min(left, bottom) < 0 or max(left + width, bottom + height) > 1.001:
        raise ValueError("is left, bottom, width and height, and must lie within 0 to 1.")
    if min(width, height) < SMALLEST_CROP:
        raise ValueError(f"needs a width and a height of {SMALLEST_CROP:g} or more.")


def _check_mask(polygon: Points) -> None:
    if not 3 <= len(polygon) <= MOST_MASK_POINTS:
        raise ValueError(f"a mask needs from 3 to {MOST_MASK_POINTS} points, not {len(polygon)}.")
    shares = _shares(polygon)
    if geometry.crosses_itself(shares):
        raise ValueError("this mask's edges cross. Give its points in order around it.")
    if geometry.area(shares) < 1e-7:
        raise ValueError("this mask's points are in a line, so it would hide nothing.")
    if (shares.max(axis=0) <= 0).any() or (shares.min(axis=0) >= 1).any():
        raise ValueError("this mask is outside the window, which is 0 to 1.")


def _check_picture(file: Path) -> None:
    from PIL import Image, UnidentifiedImageError

    try:
        with warnings.catch_warnings(action="ignore"), Image.open(file) as image:
            if max(image.size) > MOST_MASK_PIXELS:
                raise ValueError(f"it is over {MOST_MASK_PIXELS} pixels across")
            image.load()
    except Exception as error:  # Pillow's decoders raise many kinds
        is_unknown = isinstance(error, UnidentifiedImageError)
        reason = "save it as a PNG" if is_unknown else getattr(error, "strerror", None) or error
        raise ValueError(f"{file.name} cannot be read as a picture: {reason}.") from None


_GAMMAS = between(1, 3.5)
_CHECKS: dict[str, Callable[[Any], object]] = {
    "corners": _check_corners,
    "grid": _check_grid,
    "crop": _check_crop,
    "masks": lambda masks: list(map(_check_mask, masks)),
    "mask_picture": _check_picture,
    "gamma": _GAMMAS.test,
}


class WarpShape(Struct, frozen=True, kw_only=True):
    """The part of a `Warp` that decides where a picture lands. Points are [x, y], with y up."""

    corners: Annotated[Points, Check(_check_corners)] = geometry.UNIT_SQUARE
    """The keystone: lower left, lower right, upper right, upper left, as shares of the window."""
    grid: Annotated[tuple[Points, ...], Check(_check_grid)] | None = None
    """Rows of points from the bottom, that bend the picture, as shares of what `corners` span."""
    mirror: Literal["horizontal", "vertical", "both"] | None = None
    """Flips the picture within its corners."""
    crop: Annotated[tuple[float, float, float, float], Check(_check_crop)] = (0.0, 0.0, 1.0, 1.0)
    """The part of the picture that is shown: left, bottom, width and height, as shares of it."""
    masks: tuple[Annotated[Points, Check(_check_mask)], ...] = ()
    """Polygons that stay black, in shares of the window."""

    def __post_init__(self) -> None:
        if self.grid:
            outline = geometry.outline_of(np.array(self.grid))
            if geometry.homogeneous(geometry.homography(self.corners), outline)[:, 2].min() < 0.01:
                raise ValueError("the grid reaches so far past these corners that it folds.")

    def changed(self, **settings: Any) -> Self:
        """A copy with other settings. Raises ValueError for any that `pipe check` would refuse."""
        for name, value in settings.items():
            if value is not None and name in _CHECKS:
                _CHECKS[name](value)
        return type(self)(**asdict(self) | settings)

    @property
    def flips(self) -> tuple[bool, bool]:
        """Whether x is mirrored, and whether y is."""
        return self.mirror in ("horizontal", "both"), self.mirror in ("vertical", "both")

    def to_window(self, points: ArrayLike) -> Floats:
        """Where points of the picture are shown. Both are shares from 0 to 1, across and up."""
        shares = (np.asarray(points, float) - self.crop[:2]) / self.crop[2:]
        shares = np.where(self.flips, 1 - shares, shares)
        if self.grid:
            shares = geometry.through_grid(np.array(self.grid), shares)
        return geometry.transformed(geometry.homography(self.corners), shares)

    def to_picture(self, points: ArrayLike) -> Floats:
        """The inverse of `to_window`. Points beside the picture come out below 0, or above 1."""
        shares = geometry.in_unit_square(self.corners, points).clip(-FARTHEST, FARTHEST)
        if self.grid:
            shares = geometry.back_through_grid(np.array(self.grid), shares)
        return np.asarray(np.where(self.flips, 1 - shares, shares) * self.crop[2:] + self.crop[:2])


class Blend(Struct, frozen=True, kw_only=True):
    """What a renderer knows of the others whose video projectors light the same surface."""

    places: dict[str, tuple[Point, Point, Point]]
    """For each renderer, where its picture's lower left, lower right and upper left are on it."""
    others: dict[str, WarpShape]
    """The warp of each renderer but this one."""


class Warp(WarpShape, frozen=True, kw_only=True):
    """A renderer's `warp`, which fits its picture to what a video projector shines on."""

    mask_picture: Annotated[Path, Check(_check_picture)] | None = None
    """A picture that is stretched over the window: black hides, white shows, and grey dims."""
    gamma: Annotated[float, _GAMMAS] | None = None
    """The video projector's own, for blending. By default it is taken to follow sRGB."""
    renderer: str | None = None
    """The name of its node. It is filled in for blending and for editing."""
    blend: Blend | None = None
    """It is filled in for edge blending."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.blend and not {self.renderer, *self.blend.others} <= self.blend.places.keys():
            raise ValueError("its blend is worked out for you. Leave that out.")
