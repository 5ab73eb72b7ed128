"""Steadies a moving point or a turning head, and estimates its velocity."""

import math

import numpy as np

from sensepipe.geometry import ZERO, Floats, axis_times_angle, compose, inverse, rotation, vec

# Three ways of moving: still, slow and quick. In each, velocity and acceleration fade with a
# time constant, in seconds, and random jerk drives them with a spectral density, in m^2/s^5.
_VELOCITY_TIME_CONSTANT = np.array([0.03, 10.0, 10.0])
_ACCELERATION_TIME_CONSTANT = np.array([0.03, 0.3, 0.15])
_JERK = np.array([0.05, 3.0, 400.0])
_SWITCHES_A_SECOND = np.array([[0, 0.3, 0.05], [0.6, 0, 0.6], [0.05, 1.5, 0]])


class MotionFilter:
    """A mix of three Kalman filters, weighted by how well each has been predicting.

    This is an interacting multiple model. It rests hard on a still point, yet keeps up with a
    quick one, which no single filter can. The axes share a covariance, being equally noisy.
    """

    def __init__(self, position: Floats, time: float, noise: float) -> None:
        self.time = time
        self._variance = noise**2
        self._weights = np.full(3, 1 / 3)
        self._states = np.zeros((3, 3, len(position)))  # by model, derivative and axis
        self._states[:, 0] = position
        self._covariances = np.tile(np.diag([self._variance, 1.0, 10.0]), (3, 1, 1))

    @property
    def position(self) -> Floats:
        return np.asarray(self._weights @ self._states[:, 0])

    def velocity(self, over: float) -> Floats:
        """The mean velocity to expect over the next `over` seconds."""
        moved = _transitions(over)[:, :1, 1:] @ self._states[:, 1:]
        return np.asarray(self._weights @ moved[:, 0] / over)

    def update(self, position: Floats, time: float, doubt: float = 1) -> None:
        """`doubt` is how many times noisier than usual this sample is."""
        seconds, self.time = time - self.time, time
        self._mix(seconds)
        transitions = _transitions(seconds)
        states = transitions @ self._states
        covariances = transitions @ self._covariances @ transitions.mT + _process_noise(seconds)
        surprises = position - states[:, 0]
        spreads = covariances[:, 0, 0] + self._variance * doubt**2
        gains = covariances[:, :, :1] / spreads[:, None, None]
        self._states = states + gains * surprises[:, None]
        self._covariances = covariances - gains * covariances[:, :1]
        fits = -0.5 * ((surprises**2).sum(axis=1) / spreads + len(position) * np.log(spreads))
        weights = self._weights * np.exp(fits - fits.max()) + 1e-12
        self._weights = weights / weights.sum()

    def _mix(self, seconds: float) -> None:
        """Allow for the way of moving having changed since the last sample."""
        switches = _SWITCHES_A_SECOND * min(seconds, 0.3) + 1e-12
        switches += np.diag(1 - switches.sum(axis=1))
        came_from = switches.T * self._weights
        self._weights = came_from.sum(axis=1)
        came_from /= self._weights[:, None]
        states = np.einsum("to,oda->tda", came_from, self._states)
        apart = self._states - states[:, None]
        spread = self._covariances + apart @ apart.mT / states.shape[-1]
        self._states, self._covariances = states, np.einsum("to,tode->tde", came_from, spread)


class SightlineFilter:
    """For a point that one camera sees, in its frame: sharp in direction, and vague in depth.

    Each has a filter of its own, so that depth's noise cannot shake the direction. `noise` is
    that across the picture, at a depth of 1 m.
    """

    DEPTH_NOISE = 4
    """Times `noise`. It covers slow errors too, as from a change of expression."""

    def __init__(self, position: Floats, time: float, noise: float) -> None:
        self._direction = MotionFilter(position[:2] / position[2], time, noise)
        self._log_depth = MotionFilter(np.log(position[2:]), time, noise * self.DEPTH_NOISE)

    @property
    def time(self) -> float:
        return self._direction.time

    @property
    def position(self) -> Floats:
        return vec(*self._direction.position, 1) * math.exp(self._log_depth.position[0])

    def velocity(self, over: float) -> Floats:
        """The mean velocity to expect over the next `over` seconds."""
        position = self.position
        across = vec(*self._direction.velocity(over), 0) * position[2]
        return np.asarray(across + position * self._log_depth.velocity(over))

    def update(self, position: Floats, time: float, doubt: float = 1) -> None:
        """What hides part of a face spoils its size far more than its direction."""
        self._direction.update(position[:2] / position[2], time)
        self._log_depth.update(np.log(position[2:]), time, doubt)


class TurnFilter:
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

    def update(self, orientation: Floats, time: float, doubt: float = 1) -> None:
        turn = axis_times_angle(compose(orientation, inverse(self._measured)))
        self._measured, self._path = orientation, self._path + self.RADIUS * turn
        self._motion.update(self._path, time, doubt)


def _transitions(seconds: float) -> Floats:
    velocity, acceleration = (
        np.exp(-seconds / _VELOCITY_TIME_CONSTANT),
        np.exp(-seconds / _ACCELERATION_TIME_CONSTANT),
    )
    gained = _ACCELERATION_TIME_CONSTANT * (1 - acceleration)
    matrices = np.zeros((3, 3, 3))
    matrices[:, 0, 0] = 1
    matrices[:, 0, 1] = _VELOCITY_TIME_CONSTANT * (1 - velocity)
    matrices[:, 0, 2] = _ACCELERATION_TIME_CONSTANT * (seconds - gained)
    matrices[:, 1, 1], matrices[:, 1, 2], matrices[:, 2, 2] = velocity, gained, acceleration
    return matrices


def _process_noise(t: float) -> Floats:
    unit_jerk = [
        [t**5 / 20, t**4 / 8, t**3 / 6],
        [t**4 / 8, t**3 / 3, t**2 / 2],
        [t**3 / 6, t**2 / 2, t],
    ]
    return np.asarray(np.multiply.outer(_JERK, unit_jerk))
