"""From what a model sees in a crop to the camera's frame."""

import numpy as np

from sensepipe import Intrinsics
from sensepipe.geometry import Floats, unit


def rays_through(pixels: Floats, lens: Intrinsics) -> Floats:
    """The unit vector that each row of u and v looks along."""
    points = lens.point(pixels[:, 0], pixels[:, 1], np.ones(len(pixels)))
    return np.asarray(points / np.linalg.norm(points, axis=1, keepdims=True))


def from_view(vectors: Floats, view: Floats) -> Floats:
    """Rows of right, down and away, as seen along `view`, in the camera's frame.

    A model takes each crop for the middle of a picture, wherever it was cut from.
    """
    x, y, z = unit(view).tolist()
    k = 1 / (1 + z)
    right, down = [k * x * x - 1, k * x * y, x], [k * x * y, k * y * y - 1, y]
    return np.asarray(vectors @ np.array([right, down, [x, y, z]]))
