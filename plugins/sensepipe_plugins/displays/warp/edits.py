"""The changes that the editor can make to a warp. Each raises ValueError if its result is unfit.

A mode's handles are numbered, and lie at shares of the window.
"""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from sensepipe import Warp
from sensepipe.geometry import Floats
from sensepipe.warp_geometry import (
    UNIT_SQUARE,
    distance_outside,
    homography,
    in_unit_square,
    lattice,
    through_grid,
    transformed,
)

Mode = Literal["corners", "grid", "masks"]

_DIGITS = 5
_FIRST_GRID = lattice(3, 3)
_NEW_MASK_SIDE = 0.2
_MIRRORS = (None, "horizontal", "vertical", "both")
_NEAREST_TO_SRGB = 2.2


def grid_of(warp: Warp) -> Floats:
    """Its own, or the one that it gains when a point is first moved."""
    return np.array(warp.grid) if warp.grid else _FIRST_GRID.copy()


def handles(warp: Warp, mode: Mode) -> Floats:
    if mode == "grid":
        return transformed(homography(warp.corners), grid_of(warp).reshape(-1, 2))
    points = warp.corners if mode == "corners" else [p for mask in warp.masks for p in mask]
    return np.array(points, float).reshape(-1, 2)


def edge_middles(warp: Warp) -> Floats:
    """Of the masks' edges, each numbered as the handle that it starts from."""
    middles = [(mask + np.roll(mask, -1, axis=0)) / 2 for mask in map(np.array, warp.masks)]
    return np.concatenate([np.empty((0, 2)), *middles])


def handles_around(warp: Warp, point: Floats) -> list[int]:
    """Those of the last mask that covers a point."""
    masks = zip(warp.masks, _handles_by_mask(warp), strict=True)
    covering = [own for mask, own in masks if not distance_outside(np.array(mask), point)]
    return covering[-1] if covering else []


def moved(warp: Warp, mode: Mode, numbers: Sequence[int], places: Floats) -> Warp:
    if mode == "grid":
        grid = grid_of(warp)
        grid.reshape(-1, 2)[list(numbers)] = in_unit_square(warp.corners, places)
        return warp.changed(grid=_rounded(grid))
    points = handles(warp, mode)
    points[list(numbers)] = places
    if mode == "corners":
        return warp.changed(corners=_rounded(points))
    return warp.changed(masks=tuple(_rounded(points[own]) for own in _handles_by_mask(warp)))


def regridded(warp: Warp, is_finer: bool) -> Warp:
    """With twice or half as many cells each way, and as nearly as may be the same shape."""
    grid = grid_of(warp)
    rows, columns = (2 * count - 1 if is_finer else (count + 1) // 2 for count in grid.shape[:2])
    return warp.changed(grid=_rounded(through_grid(grid, lattice(columns, rows))))


def with_new_mask(warp: Warp, middle: Floats) -> Warp:
    square = middle.clip(0, 1) + (np.array(UNIT_SQUARE) - 0.5) * _NEW_MASK_SIDE
    return warp.changed(masks=(*warp.masks, _rounded(square)))


def with_edge_split(warp: Warp, edge: int) -> Warp:
    points, middle = handles(warp, "masks"), edge_middles(warp)[edge]
    masks = [
        np.insert(points[own], own.index(edge) + 1, middle, axis=0) if edge in own else points[own]
        for own in _handles_by_mask(warp)
    ]
    return warp.changed(masks=tuple(map(_rounded, masks)))


def without_handles(warp: Warp, numbers: Sequence[int]) -> Warp:
    """A mask that is left with fewer than three points goes too."""
    points = handles(warp, "masks")
    kept = [[number for number in own if number not in numbers] for own in _handles_by_mask(warp)]
    return warp.changed(masks=tuple(_rounded(points[own]) for own in kept if len(own) > 2))


def reset(warp: Warp, mode: Mode) -> Warp:
    return warp.changed(**{mode: getattr(Warp(), mode)})


def with_next_mirror(warp: Warp) -> Warp:
    return warp.changed(mirror=_MIRRORS[(_MIRRORS.index(warp.mirror) + 1) % len(_MIRRORS)])


def with_gamma_raised(warp: Warp, step: float) -> Warp:
    return warp.changed(gamma=round(warp.gamma + step, 2) if warp.gamma else _NEAREST_TO_SRGB)


def _handles_by_mask(warp: Warp) -> list[list[int]]:
    ends = np.cumsum([len(mask) for mask in warp.masks]).tolist()
    return [list(range(end - len(mask), end)) for mask, end in zip(warp.masks, ends, strict=True)]


def _rounded(values: Floats) -> Any:
    """As nested tuples. They are rounded before they are checked, so that what is saved passes."""
    return tuple(map(_rounded, values)) if values.ndim else round(float(values), _DIGITS) + 0.0
