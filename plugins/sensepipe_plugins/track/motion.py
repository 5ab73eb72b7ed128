"""Filters for a head that one camera sees, built on `MotionFilter`."""

import math

from sensepipe.geometry import (
    ZERO,
    Floats,
    compose,
    rotation,
    rotation_between,
    vec,
)
from sensepipe_plugins.track._motion import MotionFilter


class SightlineFilter:
    """For a point that one camera sees, in its frame: sharp in direction, and vague in depth.

    Each has a filter of its own, so that depth's noise cannot shake the direction. `noise` is
    that across the picture, at a depth of 1 m.
    """

    DEPTH_NOISE = 4
    """Times `noise`. It covers slow errors too, as from a change of expression."""

    def __init__(self, position: Floats, time: float, noise: float) -> None:
        x, y, z = position.tolist()
        self._direction = MotionFilter([x / z, y / z], time, noise)
        self._log_depth = MotionFilter([math.log(z)], time, noise * self.DEPTH_NOISE)

    @property
    def time(self) -> float:
        return self._direction.time

    @property
    def position(self) -> Floats:
        (x, y), z = self._direction.position.tolist(), math.exp(self._log_depth.position[0])
        return vec(x * z, y * z, z)

    def velocity(self, over: float) -> Floats:
        """The mean velocity to expect over the next `over` seconds."""
        x, y, z = self.position.tolist()
        dx, dy = self._direction.velocity(over).tolist()
        (growth,) = self._log_depth.velocity(over).tolist()
        return vec(x * growth + z * dx, y * growth + z * dy, z * growth)

    def update(self, position: Floats, time: float, noise_scale: float = 1) -> None:
        """What hides part of a face spoils its size far more than its direction."""
        x, y, z = position.tolist()
        self._direction.update([x / z, y / z], time)
        self._log_depth.update([math.log(z)], time, noise_scale)


class OrientationFilter:
    """Steadies an orientation, by filtering the sum of its small turns as if that were a point."""

    RADIUS = 0.15
    """Metres for each radian, which makes a head's turns about as brisk as its moves."""

    def __init__(self, orientation: Floats, time: float, noise: float) -> None:
        self._measured, self._path = orientation, ZERO
        self._motion = MotionFilter(ZERO, time, noise)

    @property
    def time(self) -> float:
        return self._motion.time

    @property
    def orientation(self) -> Floats:
        return compose(rotation((self._motion.position - self._path) / self.RADIUS), self._measured)

    def angular_velocity(self, over: float) -> Floats:
        """The mean to expect over the next `over` seconds."""
        return self._motion.velocity(over) / self.RADIUS

    def update(self, orientation: Floats, time: float) -> None:
        turn = rotation_between(self._measured, orientation)
        self._measured, self._path = orientation, self._path + self.RADIUS * turn
        self._motion.update(self._path, time)
