"""A field's matrices, taken apart into what stores energy, what takes it, and what does no work."""

from typing import Annotated, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from sensepipe import Check
from sensepipe.geometry import Floats

LARGEST = 1e6
ROUNDING = 0.002
"""Of a matrix's largest entry: so much is put down to its having been typed to three digits."""


def _as_matrix(value: ArrayLike, name: str = "it") -> Floats:
    try:
        matrix = np.asarray(value, np.float64)
    except (TypeError, ValueError):
        matrix = np.empty(0)
    if matrix.shape != (3, 3) or not (abs(matrix) <= LARGEST).all():
        raise ValueError(f"{name} needs three rows of three numbers, none past {LARGEST:,.0f}")
    return matrix


Matrix: TypeAlias = Annotated[Floats, Check(_as_matrix, "three rows of three numbers")]
"""Row by row, so that the force along x comes from the first row."""


class Parts(NamedTuple):
    """A matrix M, as M v = symmetric v + cross(curl, v)."""

    symmetric: Floats
    largest: float
    """The symmetric part's greatest eigenvalue. None of them is negative."""
    curl: Floats


NO_PARTS = Parts(np.zeros((3, 3)), 0.0, np.zeros(3))


def curl_matrix(strength: float, axis: ArrayLike = (0, 1, 0)) -> Floats:
    """A `Field`'s `damping` for a curl of that many N s/m.

    Seen from the tip of `axis`, which is from above by default, a positive one turns a movement
    clockwise.
    """
    length = np.linalg.norm(axis)
    if np.shape(axis) != (3,) or not 0 < length < np.inf:
        raise ValueError("axis needs three finite numbers, not all zero")
    x, y, z = np.asarray(axis, np.float64) * (strength / length)
    return np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])


def damping_parts(damping: ArrayLike) -> Parts:
    """Raises ValueError for a matrix that would add energy."""
    return _parts(_as_matrix(damping, "damping"), "damping", "N s/m")


def stiffness_parts(stiffness: ArrayLike) -> Parts:
    """Raises ValueError for a matrix that would add energy."""
    matrix = _as_matrix(stiffness, "stiffness")
    if abs(matrix - matrix.T).max() > ROUNDING * abs(matrix).max():
        raise ValueError(
            "stiffness would add energy: it is not symmetric, so it drives the tip round the "
            "anchor. A curl field goes in damping"
        )
    return _parts(matrix, "stiffness", "N/m")


def _parts(matrix: Floats, name: str, unit: str) -> Parts:
    values, vectors = np.linalg.eigh((matrix + matrix.T) / 2)
    if values[0] < -ROUNDING * abs(matrix).max():
        along = ", ".join(f"{each:g}" for each in vectors[:, 0].round(2) + 0)
        raise ValueError(f"{name} would add energy: it is {values[0]:.3g} {unit} along [{along}]")
    values = np.where(values > 1e-12 * abs(matrix).max(), values, 0)
    skew = (matrix - matrix.T) / 2
    return Parts(vectors * values @ vectors.T, float(values[-1]), skew[[2, 0, 1], [1, 2, 0]])
