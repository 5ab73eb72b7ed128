"""Steadies a moving point, and estimates its velocity."""

import numpy as np

from sensepipe.geometry import Floats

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
        self._states = np.zeros((3, 3, 3))  # by model, derivative and axis
        self._states[:, 0] = position
        self._covariances = np.tile(np.diag([self._variance, 1.0, 10.0]), (3, 1, 1))

    @property
    def position(self) -> Floats:
        return np.asarray(self._weights @ self._states[:, 0])

    def velocity(self, over: float) -> Floats:
        """The mean velocity to expect over the next `over` seconds."""
        moved = _transitions(over)[:, :1, 1:] @ self._states[:, 1:]
        return np.asarray(self._weights @ moved[:, 0] / over)

    def update(self, position: Floats, time: float) -> None:
        seconds, self.time = time - self.time, time
        self._mix(seconds)
        transitions = _transitions(seconds)
        states = transitions @ self._states
        covariances = transitions @ self._covariances @ transitions.mT + _process_noise(seconds)
        surprises = position - states[:, 0]
        spreads = covariances[:, 0, 0] + self._variance
        gains = covariances[:, :, :1] / spreads[:, None, None]
        self._states = states + gains * surprises[:, None]
        self._covariances = covariances - gains * covariances[:, :1]
        fits = -0.5 * (surprises**2).sum(axis=1) / spreads - 1.5 * np.log(spreads)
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
        spread = self._covariances + apart @ apart.mT / 3
        self._states, self._covariances = states, np.einsum("to,tode->tde", came_from, spread)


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
