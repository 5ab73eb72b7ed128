"""The present value and rate of a noisy signal, from its timestamped past."""

import math

import numpy as np

from sensepipe.geometry import Floats

_FEWEST, _TERMS = 4, 6
_LONGEST_FIT = 0.4
_LEAST_NOISE = 2e-5
_SIGNIFICANT = 9.0
"""A chi-squared with three degrees of freedom is over this 3 times in 100."""


def fit_end(times: Floats, values: Floats) -> tuple[Floats, Floats]:
    """The value and the slope at the last time. `values` has three columns.

    A short fit is noisy, and a long one lags. So of all polynomials through the last few samples,
    this takes the steadiest that misses them by no more than their noise.
    """
    if len(times) <= _FEWEST or not np.ptp(values, axis=0).any():
        return values[-1], _interpolated_slope(times, values)
    noise = _noise_of(times, values)
    ages = (times[-1] - times)[::-1]
    count = max(int(np.searchsorted(ages, _LONGEST_FIT)), _FEWEST + 1)
    span = ages[count - 1]
    powers = np.vander(-ages[:count] / span, _TERMS, increasing=True)
    scaled = (values[::-1][:count] - values[-1]) / noise
    # From here a row is a number of samples, and a column a degree. Cholesky's factor makes the
    # powers orthonormal, so that a fit of a lower degree only leaves some of the weights out.
    grams = np.cumsum(powers[:, :, None] * powers[:, None, :], axis=0)[_FEWEST - 1 :]
    moments = np.cumsum(powers[:, :, None] * scaled[:, None, :], axis=0)[_FEWEST - 1 :]
    squares = np.cumsum((scaled**2).sum(axis=1))[_FEWEST - 1 :]
    to_orthonormal = np.linalg.inv(np.linalg.cholesky(grams + 1e-12 * np.eye(_TERMS)))
    weights = to_orthonormal @ moments
    gains = (weights**2).sum(axis=2)
    misses = squares[:, None] - np.cumsum(gains[:, :-1], axis=1)
    freedom = 3 * (np.arange(_FEWEST, count + 1)[:, None] - np.arange(1, _TERMS)).clip(0)
    fits = (misses < 1.5 * freedom + 3 * np.sqrt(2 * freedom)) & (freedom > 0)
    fits &= gains[:, 1:] < _SIGNIFICANT  # or the next degree would do better
    fits[:, 0] = False
    if not fits.any():
        return values[-1], _interpolated_slope(times, values)
    # A bend that goes unnoticed costs about as much as the noise of the next degree's slope.
    risks = np.cumsum(to_orthonormal[:, :, 1] ** 2, axis=1)[:, 1:]
    row, degree = divmod(int(np.where(fits, risks, math.inf).argmin()), _TERMS - 1)
    value, slope = to_orthonormal[row, : degree + 1, :2].T @ weights[row, : degree + 1] * noise
    return values[-1] + value, slope / span


def _noise_of(times: Floats, values: Floats) -> Floats:
    """Each column's standard deviation, from fourth differences, which a hand's motion lacks."""
    rows = np.arange(len(times) - _FEWEST)[:, None] + np.arange(_FEWEST + 1)
    apart = times[rows][:, :, None] - times[rows][:, None, :] + np.eye(_FEWEST + 1)
    weights = 1 / apart.prod(axis=2)
    weights /= np.linalg.norm(weights, axis=1, keepdims=True)
    sizes = np.sort(abs(weights[:, None, :] @ values[rows])[:, 0], axis=0)
    noise = sizes[(len(sizes) - 1) // 2] / 0.6745  # by the median, which a jolt does not move
    return np.asarray(np.maximum(noise, max(noise.max() / 4, _LEAST_NOISE)))


def _interpolated_slope(times: Floats, values: Floats) -> Floats:
    """That of the cubic through the last four, or across a corner that of the last step alone."""
    times, differences = times[-_FEWEST:], values[-_FEWEST:]
    terms, factor = [np.zeros(3)], 1.0
    for order in range(1, len(times)):  # Newton's divided differences
        differences = np.diff(differences, axis=0) / (times[order:] - times[:-order])[:, None]
        terms.append(differences[-1] * factor)
        factor *= times[-1] - times[-1 - order]
    if len(terms) < _FEWEST:
        return terms[:2][-1]
    step, second, third = (math.hypot(*term) for term in terms[1:])
    is_smooth = third < 0.5 * second or second + third < 0.2 * step
    return np.asarray(np.sum(terms, axis=0)) if is_smooth else terms[1]
