"""How the light in an overlap is shared among the projectors that reach it.

Each has a clearance at each point: a product over the edges of what it lights, of a factor that
rises from 0 at that edge toward 1. Its share is its clearance squared, over the sum of all their
squares. So the shares sum to 1 whatever the overlap's shape, each fades smoothly to 0 at its own
edge, and an edge that two have in common cancels out.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sensepipe import Blend, WarpShape
from sensepipe.geometry import Floats
from sensepipe.warp_geometry import distance_outside, lattice

_FADE = 0.25
"""The distance over which a factor rises, as a share of the shortest side of any picture."""
_INSET = 1e-4
"""On a common edge both clearances are 0, and only just within it do they have a ratio."""


def clearances(name: str, own: WarpShape, blend: Blend, side: int) -> Floats:
    """Over the part of its picture that a renderer shows: its own, and the norm of the others'.

    These are smooth enough to be interpolated, where their ratio is not.
    """
    places = {key: np.array(corners) for key, corners in blend.places.items()}
    sides = {key: np.linalg.norm(place[1:] - place[0], axis=1) for key, place in places.items()}
    fade = _FADE * min(map(min, sides.values()))
    points, squares = shown_points(own, side), np.zeros((side, side))
    for other, shape in blend.others.items():
        theirs = in_other_picture(points, places[name], places[other])
        squares += clearance(shape, theirs, sides[other] / fade) ** 2
    return np.dstack([clearance(own, points, sides[name] / fade), np.sqrt(squares)])


def clearance(shape: WarpShape, points: Floats, size: ArrayLike = 1) -> Floats:
    """At points of a picture. It is 0 where they are cropped, masked, or outside the window.

    `size` is the picture's width and height, in fading distances.
    """
    shown_size = np.multiply(size, shape.crop[2:])
    shares = (points - shape.crop[:2]) / shape.crop[2:]
    product: Floats = _edge_factors(shares, shown_size).prod(axis=-1)
    if not lights_all_it_shows(shape):
        is_shown, (low, high) = product > 0, _bounds_in_window(shape)
        in_window, window_size = shape.to_window(points[is_shown]), shown_size / (high - low)
        factors = _edge_factors(in_window, window_size)[:, _cutting_edges(shape)].prod(axis=-1)
        for mask in shape.masks:
            factors *= np.tanh(distance_outside(mask * window_size, in_window * window_size))
        product[is_shown] *= factors
    return product


def lights_all_it_shows(shape: WarpShape) -> bool:
    """If so, then of its warp only the crop matters to the others."""
    return not (shape.masks or _cutting_edges(shape).any())


def shown_points(shape: WarpShape, side: int) -> Floats:
    """A lattice over what the crop leaves, as shares of the picture."""
    return np.asarray(
        lattice(side, side).clip(_INSET, 1 - _INSET) * shape.crop[2:] + shape.crop[:2]
    )


def in_other_picture(points: Floats, place: Floats, other: Floats) -> Floats:
    """From shares of one picture to shares of another, by three corners of each on the surface."""
    on_surface = place[0] + points @ (place[1:] - place[0])
    return np.asarray((on_surface - other[0]) @ np.linalg.inv(other[1:] - other[0]))


def _bounds_in_window(shape: WarpShape) -> tuple[Floats, Floats]:
    shown = shape.to_window(shown_points(shape, 33).reshape(-1, 2))
    return shown.min(axis=0), shown.max(axis=0)


def _cutting_edges(shape: WarpShape) -> NDArray[np.bool_]:
    """Which of the window's edges some of the picture lies beyond."""
    low, high = _bounds_in_window(shape)
    return np.concatenate([low < 0, high > 1])


def _edge_factors(shares: Floats, size: Floats) -> Floats:
    """For a rectangle's left, bottom, right and top."""
    distances = np.concatenate([shares * size, (1 - shares) * size], axis=-1)
    return np.asarray(np.tanh(distances.clip(0)))
