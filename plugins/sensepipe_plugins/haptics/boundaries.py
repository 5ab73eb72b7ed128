"""Surfaces that are not felt, but start or end an effect as the tip crosses them."""

import math

import numpy as np

from sensepipe import Record, Vec3


class Plane(Record, tag="plane"):
    """The tip has crossed it when it is on the side that `normal` points to."""

    position: Vec3
    """Any point on it, in the room."""
    normal: Vec3
    """Of any length but zero."""

    def __post_init__(self) -> None:
        check_vectors(self, "position", "normal")
        if not np.any(self.normal):
            raise ValueError("normal must not be zero")

    def native(self) -> tuple[float, ...]:
        """Its numbers, as the tick takes them."""
        return (*self.position, *self.normal, 0, 0)


class Sphere(Record, tag="sphere"):
    """The tip has crossed it when it is outside; or with `entering`, inside."""

    position: Vec3
    """Its centre, in the room."""
    radius: float
    """In metres."""
    entering: bool = False
    """Whether the tip crosses it inward."""

    def __post_init__(self) -> None:
        check_vectors(self, "position")
        if not 0 < self.radius < math.inf:
            raise ValueError(f"radius must be finite and more than zero: {self.radius}")

    def native(self) -> tuple[float, ...]:
        """Its numbers, as the tick takes them."""
        return (*self.position, 0, 0, 0, self.radius, -1 if self.entering else 1)


def check_vectors(record: Record, *names: str) -> None:
    """Raises ValueError unless each of those fields is three finite numbers."""
    for name in names:
        value = getattr(record, name)
        if np.shape(value) != (3,) or not all(map(math.isfinite, value)):
            raise ValueError(f"{name} needs three finite numbers")
