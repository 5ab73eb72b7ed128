"""The present value and rate of a noisy signal, from its timestamped past."""

import math

import numpy as np

from sensepipe.geometry import Floats

_FEWEST, _TERMS = 4, 6
_LONGEST_FIT = 0.4
_LEAST_NOISE = 2e-5
_TERM_COST, _SAMPLE_WORTH, _SOFTNESS = 12.0, 8.0, 4.0
"""An information criterion, in units of chi-squared. They suit throws that are straight or bent."""


def fit_end(times: Floats, values: Floats) -> tuple[Floats, Floats]:
    """The value and the slope at the last time. `values` has three columns.

    A short fit is noisy, and a long one lags. So this is a model average: of the polynomials
    through the last few samples that miss them by no more than their noise, those that explain
    the most samples with the fewest terms count the most.
    """
    if len(times) > 2 and not np.ptp(values[-3:], axis=0).any():  # exactly still, as a mouse is
        return values[-1], np.zeros(3)
    if len(times) <= _FEWEST:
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
    misses = squares[:, None] - np.cumsum((weights**2).sum(axis=2), axis=1)
    samples, degrees = np.arange(_FEWEST, count + 1)[:, None], np.arange(_TERMS)
    freedom = 3 * (samples - degrees - 1).clip(0)
    fits = (misses < 1.5 * freedom + 3 * np.sqrt(2 * freedom)) & (freedom > 0) & (degrees > 0)
    if not fits.any():
        return values[-1], _interpolated_slope(times, values)
    costs = np.where(fits, misses + _TERM_COST * degrees - _SAMPLE_WORTH * samples, math.inf)
    shares = np.exp((costs.min() - costs) / _SOFTNESS)
    ends = np.cumsum(to_orthonormal[:, :, :2, None] * weights[:, :, None], axis=1)
    value, slope = np.tensordot(shares / shares.sum(), ends) * noise
    return values[-1] + value, slope / span


def _noise_of(times: Floats, values: Floats) -> Floats:
    """Each column's standard deviation, from fourth differences, which a hand's motion lacks."""
    rows = np.arange(len(times) - _FEWEST)[:, None] + np.arange(_FEWEST + 1)
    apart = times[rows][:, :, None] - times[rows][:, None, :] + np.eye(_FEWEST + 1)
    weights = 1 / apart.prod(axis=2)
    weights /= np.linalg.norm(weights, axis=1, keepdims=True)
    sizes = np.sort(abs(weights[:, None, :] @ values[rows])[:, 0], axis=0)
    # By the median, or one low enough to be clear of the four that a single jolt would swell.
    noise = sizes[max(min((len(sizes) - 1) // 2, len(sizes) - 5), 0)] / 0.6745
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
