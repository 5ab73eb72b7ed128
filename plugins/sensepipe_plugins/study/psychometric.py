"""A Bayesian fit of a psychometric function, on a grid. Levels are places from 0 to 1."""

import math
from functools import cached_property

import numpy as np

from sensepipe.geometry import Floats

PLACES = np.linspace(0, 1, 61)
WIDTHS = np.geomspace(0.015, 0.15, 7)
"""The function's scales: from 25% to 75% of its rise takes 2.2 of them."""
_WEIBULL_RATE = math.log(math.log(4) / math.log(4 / 3)) / math.log(9)
"""Makes that as true of a Weibull as it is of a logistic."""


class Posterior:
    """Over the threshold and the width, from a flat prior."""

    def __init__(self, guess: float, lapse: float, target: float, is_weibull: bool) -> None:
        """A Weibull is for places that are the logarithms of levels. Otherwise it is a logistic."""
        self._is_weibull = is_weibull
        self.target = target
        """The share of right answers at the threshold."""
        self._guess, self._rise = guess, 1 - guess - lapse
        self._chances = np.full((len(PLACES), len(WIDTHS)), 1 / (len(PLACES) * len(WIDTHS)))

    def update(self, place: float, correct: bool) -> None:
        right = self._chance_right(np.asarray(place))
        self._chances *= right if correct else 1 - right
        self._chances /= self._chances.sum()

    def threshold(self) -> tuple[float, float, float]:
        """Its mean, and the ends of its central 95%."""
        marginal = self._chances.sum(axis=1)
        low, high = np.interp([0.025, 0.975], np.cumsum(marginal) - marginal / 2, PLACES).tolist()
        return float(marginal @ PLACES), low, high

    def most_telling_place(self) -> float:
        """The one whose answer leaves the least expected entropy in the threshold."""
        right = (self._right_by_place @ self._chances[:, :, None])[:, :, 0].T
        wrong = self._chances.sum(axis=1) - right
        entropy = sum(_plogp(p.sum(axis=1)) - _plogp(p).sum(axis=1) for p in (right, wrong))
        # Rounded, so that a tie is broken the same way whatever does the arithmetic.
        return float(PLACES[np.argmin(np.round(entropy, 9))])

    @cached_property
    def _right_by_place(self) -> Floats:
        """By threshold, place and width."""
        return self._chance_right(PLACES[:, None, None]).transpose(1, 0, 2).copy()

    def _chance_right(self, place: Floats) -> Floats:
        """By threshold and width."""
        at_threshold = (self.target - self._guess) / self._rise
        above = (place - PLACES[:, None]) / WIDTHS
        if self._is_weibull:
            risen = -np.expm1(math.log1p(-at_threshold) * np.exp(_WEIBULL_RATE * above))
        else:
            risen = 1 / (1 + (1 / at_threshold - 1) * np.exp(-above))
        return np.asarray(self._guess + self._rise * risen).clip(1e-6, 1 - 1e-6)


def _plogp(chances: Floats) -> Floats:
    return np.asarray(chances * np.log(np.maximum(chances, 1e-300)))
