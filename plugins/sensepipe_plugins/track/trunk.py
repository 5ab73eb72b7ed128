"""How far away a person is, from how large their head and trunk look.

Five spans of known length each give a distance. Limbs give none, as a crouch or a reach shortens
them. A span that is turned toward the camera counts for less, and so does one that disagrees.
"""

import math
from typing import NamedTuple

import numpy as np

from sensepipe.geometry import Floats
from sensepipe_plugins.track.landmarks.pose import EARS, HIPS, SHOULDERS

USUAL_HEIGHT = 1.7
HEAD_ALLOMETRY = 0.3
"""A head's size goes as this power of its owner's height."""


class _Span(NamedTuple):
    start: list[int]
    end: list[int]
    """Each is the middle of these landmarks."""
    length: float
    """In metres, for the usual height."""
    spread: float
    noise: float
    """As fractions: how much it differs between people of one height, and between frames."""
    toward_head: float
    toward_pelvis: float
    """Where it lies, as fractions of the way from the chest."""


_SPANS = (
    _Span(EARS[:1], EARS[1:], 0.14, 0.07, 0.04, 1, 0),
    _Span(SHOULDERS, EARS, 0.2, 0.15, 0.08, 0.5, 0),
    _Span(SHOULDERS[:1], SHOULDERS[1:], 0.35, 0.06, 0.025, 0, 0),
    _Span(SHOULDERS, HIPS, 0.51, 0.06, 0.025, 0, 0.5),
    _Span(HIPS[:1], HIPS[1:], 0.21, 0.08, 0.05, 0, 1),
)
_HEAD, _NECK, _SPINE = 0, 1, 3
_LENGTHS, _SPREADS, _NOISES, *_ = _TABLE = np.array([span[2:] for span in _SPANS]).T
_PLACES = _TABLE[3:].T

TILT_ERROR = 0.2
"""In radians, of the model's guess at how far a span is turned toward the camera."""
ACCELERATION = 0.01
"""The spectral density of the log of distance's second derivative, per second cubed."""
COAST_SECONDS, LONGEST_GAP = 0.5, 0.4
OUTLIER = 2.0
"""Standard deviations, at which a span counts for half."""
# The model's errors in the lean of the head and the trunk, in metres, and this person's departure
# from each usual length: their standard deviations, and how many seconds they last.
_DRIFT_SPREADS = np.array([0.07, 0.12, *_SPREADS])
_DRIFT_SECONDS = np.array([10, 10, *[120] * len(_SPANS)])


class TrunkFilter:
    """An extended Kalman filter. Its state is the log of the chest's distance, the rate of that,
    two errors of lean, and the log of each span's true length over its usual one.

    It learns a person's proportions, so their distance holds when a span turns away or is hidden.
    """

    def __init__(self, height: float) -> None:
        scale = height / USUAL_HEIGHT
        self._lengths = _LENGTHS * [scale**HEAD_ALLOMETRY, *[scale] * (len(_SPANS) - 1)]
        self._state = np.zeros(2 + len(_DRIFT_SPREADS))
        self._covariance = np.diag([0, 0, *_DRIFT_SPREADS**2])
        self._time = -math.inf

    def update(self, rays: Floats, world: Floats, visibility: Floats, time: float) -> Floats:
        """The distances of the head, the chest and the pelvis, each along its own line of sight.

        Each array has a row for each landmark, and the first two are in the camera's frame.
        """
        starts, ends = _ends(rays)
        sights = _units(starts + ends)
        cosines = (_units(np.subtract(*_ends(world)[::-1])) * sights).sum(axis=1)
        sines = np.sqrt(1 - cosines**2).clip(0.05)
        angles = np.linalg.norm(_units(ends) - _units(starts), axis=1).clip(1e-4)
        measured = np.log(self._lengths * sines / angles)
        seen = np.minimum(*_ends(visibility))
        if starts[_HEAD, 0] > ends[_HEAD, 0]:  # from behind, the model puts the ears too close
            seen[_HEAD] = 0
        variances = _NOISES**2 + (TILT_ERROR * cosines / sines) ** 2
        variances /= np.where(seen > 0.4, seen**2, 1e-6)
        leans = (self._lengths * cosines)[[_NECK, _SPINE]]

        seconds, self._time = time - self._time, time
        if 0 < seconds < LONGEST_GAP:
            self._predict(seconds)
            variances *= max(1 / 30 / seconds, 1)
        else:
            self._restart(float(np.average(measured, weights=1 / (variances + _SPREADS**2))))
        self._correct(measured, variances, leans)
        chest = math.exp(self._state[0])
        head, pelvis = np.maximum(chest + leans + self._state[2:4], chest / 3)
        return np.array([head, chest, pelvis])

    def _restart(self, log_distance: float) -> None:
        """What was learnt of their proportions is kept."""
        self._state[:2] = log_distance, 0
        self._covariance[:2] = self._covariance[:, :2] = 0
        self._covariance[[0, 1], [0, 1]] = 0.3**2, 0.2**2

    def _predict(self, t: float) -> None:
        kept = np.exp(-t / _DRIFT_SECONDS)
        transition = np.diag([1, math.exp(-t / COAST_SECONDS), *kept])
        transition[0, 1] = t
        noise = np.diag([0, 0, *_DRIFT_SPREADS**2 * (1 - kept**2)])
        noise[:2, :2] = ACCELERATION * np.array([[t**3 / 3, t**2 / 2], [t**2 / 2, t]])
        self._state = transition @ self._state
        self._covariance = transition @ self._covariance @ transition.T + noise

    def _correct(self, measured: Floats, variances: Floats, leans: Floats) -> None:
        state, covariance = self._state, self._covariance
        chest = math.exp(state[0])
        distances = np.maximum(chest + _PLACES @ (leans + state[2:4]), chest / 3)
        innovations = measured - np.log(distances) + state[4:]
        slopes = np.column_stack([np.full(len(_SPANS), chest), np.zeros(len(_SPANS)), _PLACES])
        jacobian = np.hstack([slopes / distances[:, None], -np.eye(len(_SPANS))])
        expected = jacobian @ covariance @ jacobian.T
        # What all spans agree on is a real move. Only the rest of an innovation marks an outlier.
        spreads = expected.diagonal() + variances
        residuals = innovations - np.average(innovations, weights=1 / spreads)
        robust = variances * (1 + residuals**2 / spreads / OUTLIER**2) ** 2
        gain = np.linalg.solve(expected + np.diag(robust), jacobian @ covariance).T
        self._state = state + gain @ innovations
        corrected = covariance - gain @ jacobian @ covariance
        self._covariance = (corrected + corrected.T) / 2


def _ends(rows: Floats) -> tuple[Floats, Floats]:
    """The values at each span's start, and at its end."""
    starts, ends = np.array(
        [[rows[end].sum(axis=0) / len(end) for end in span[:2]] for span in _SPANS]
    ).swapaxes(0, 1)
    return starts, ends


def _units(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-9))
