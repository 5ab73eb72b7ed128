"""How the light in an overlap is shared among the projectors that reach it.

Each has a clearance at each point: the product of that point's distances from the edges of what it
lights. Its share is its clearance squared, over the sum of all their squares. So the shares sum to
1 whatever the overlap's shape, each fades smoothly to 0 at its own edge, and an edge that two have
in common cancels out.
"""

import numpy as np
from numpy.typing import NDArray

from sensepipe import Blend, WarpShape
from sensepipe.geometry import Floats
from sensepipe.warp_geometry import distance_outside, lattice

_MASK_FADE = 0.2
_INSET = 1e-4
"""On a common edge both clearances are 0, and only just within it do they have a ratio."""


def clearances(name: str, own: WarpShape, blend: Blend, side: int) -> Floats:
    """Over the part of its picture that a renderer shows: its own, and the norm of the others'.

    These are smooth enough to be interpolated, where their ratio is not.
    """
    points = lattice(side, side).clip(_INSET, 1 - _INSET) * own.crop[2:] + own.crop[:2]
    origin, axes = _frame(blend, name)
    on_surface, squares = origin + points @ axes, np.zeros((side, side))
    for other, shape in blend.others.items():
        origin, axes = _frame(blend, other)
        squares += clearance(shape, (on_surface - origin) @ np.linalg.inv(axes)) ** 2
    return np.dstack([clearance(own, points), np.sqrt(squares)])


def clearance(shape: WarpShape, points: Floats) -> Floats:
    """At points of a picture. It is 0 where they are cropped, masked, or outside the window."""
    product: Floats = _edge_distances((points - shape.crop[:2]) / shape.crop[2:]).prod(axis=-1)
    if not lights_all_it_shows(shape):
        is_shown = product > 0
        in_window = shape.to_window(points[is_shown])
        factors = _edge_distances(in_window)[:, _cutting_edges(shape)].prod(axis=-1)
        for mask in shape.masks:
            factors *= np.tanh(distance_outside(np.array(mask), in_window) / _MASK_FADE)
        product[is_shown] *= factors
    return product


def lights_all_it_shows(shape: WarpShape) -> bool:
    """If so, then of its warp only the crop matters to the others."""
    return not (shape.masks or _cutting_edges(shape).any())


def _cutting_edges(shape: WarpShape) -> NDArray[np.bool_]:
    """Which of the window's edges some of the picture lies beyond."""
    shown = shape.to_window(lattice(33, 33).reshape(-1, 2) * shape.crop[2:] + shape.crop[:2])
    return np.concatenate([shown.min(axis=0) < -_INSET, shown.max(axis=0) > 1 + _INSET])


def _edge_distances(shares: Floats) -> Floats:
    """From the unit square's left, bottom, right and top, scaled to be 1 in its middle."""
    return np.asarray(2 * np.concatenate([shares, 1 - shares], axis=-1).clip(0))


def _frame(blend: Blend, name: str) -> tuple[Floats, Floats]:
    corners = np.array(blend.places[name])
    return corners[0], corners[1:] - corners[0]
