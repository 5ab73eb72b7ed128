"""Everything that a device gave during a check, as rows of one array."""

from bisect import bisect_left
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sensepipe.geometry import Floats, rotate_each, unit

Rows = NDArray[np.void]
_ROW = np.dtype(
    [
        ("arrival", float),
        ("time", float),
        ("position", float, 3),
        ("orientation", float, 4),
        ("tracked", bool),
    ]
)


class Place(NamedTuple):
    """A position and a unit quaternion."""

    position: Floats
    orientation: Floats


class Trace:
    """Each row has its `arrival` on the run's clock, and the `time` that its driver gave it."""

    def __init__(self) -> None:
        self._rows, self._count = np.zeros(1024, _ROW), 0

    def add(
        self, arrival: float, time: float, position: Floats, orientation: Floats, tracked: bool
    ) -> None:
        if self._count == len(self._rows):
            self._rows = np.concatenate([self._rows, self._rows])
        self._rows[self._count] = (arrival, time, position, orientation, tracked)
        self._count += 1

    @property
    def rows(self) -> Rows:
        return self._rows[: self._count]

    def since(self, arrival: float) -> Rows:
        return self.rows[bisect_left(self.rows["arrival"], arrival) :]


def are_numbers(rows: Rows) -> NDArray[np.bool_]:
    numbers = np.isfinite(np.hstack([rows["position"], rows["orientation"]])).all(axis=1)
    return np.asarray(numbers & rows["orientation"].any(axis=1))


def usable(rows: Rows) -> Rows:
    return np.compress(rows["tracked"] & are_numbers(rows), rows)


def aligned(quaternions: Floats) -> Floats:
    """Each of length 1, and with the sign that is nearer to the last one."""
    signs = np.where(quaternions @ quaternions[-1] < 0, -1.0, 1.0)
    return np.asarray(quaternions * (signs / np.linalg.norm(quaternions, axis=1))[:, None])


def median_place(rows: Rows) -> Place:
    """Of usable rows. A median passes over a glitch."""
    ranked = np.sort(np.hstack([rows["position"], aligned(rows["orientation"])]), axis=0)
    position, turn = ranked[len(rows) // 2, :3], ranked[len(rows) // 2, 3:]
    return Place(position, unit(turn if turn.any() else rows["orientation"][-1]))


def changes(values: NDArray[Any]) -> NDArray[np.bool_]:
    """For each row but the first, whether it differs from the one before."""
    return np.asarray((values[1:] != values[:-1]).any(axis=1))


def has_own_orientation(rows: Rows) -> bool:
    return bool(changes(rows["orientation"]).any())


def has_own_position(rows: Rows) -> bool:
    """False if it is constant, or follows from the orientation alone, as in a neck model."""
    if not changes(rows["position"]).any():
        return False
    rows = rows[:: len(rows) // 2000 + 1]
    turns, positions = aligned(rows["orientation"]), rows["position"] - rows["position"][0]
    arms = np.stack([rotate_each(turns, axis) for axis in np.eye(3)], axis=2)
    arms, positions = (arms - arms.mean(axis=0)).reshape(-1, 3), positions - positions.mean(axis=0)
    unexplained = positions.ravel() - arms @ np.linalg.lstsq(arms, positions.ravel())[0]
    return bool(np.abs(unexplained).max() > 1e-4 * np.abs(positions).max())
