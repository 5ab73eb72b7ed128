"""The estimate of a device's clock, against a simulated device whose true clock is known."""

import numpy as np
import pytest

from sensepipe_plugins.sound._mixer import ClockEstimator

RATE, FRAMES, PERIOD, BUFFER = 48_000, 480, 0.01, 0.04


def errors_of(drift=0.0, gap=0.0, count=6000):
    """The device asks when a period has been played, and its thread wakes up to 20 ms later."""
    rng, estimator, errors, now = np.random.default_rng(1), ClockEstimator(RATE, BUFFER), [], 0.0
    for call in range(count):
        first_frame_at = 100 + call * PERIOD * drift + gap * (call >= count // 2)
        asked_at = first_frame_at + (call + 1) * PERIOD - BUFFER
        now = max(now, asked_at + min(rng.exponential(0.001) + 0.02 * (rng.random() < 0.01), 0.02))
        errors.append(estimator.on_callback(now, FRAMES) - first_frame_at)
    return np.array(errors), estimator.underruns


@pytest.mark.parametrize("drift", [-200e-6, 0, 200e-6])
def test_it_follows_drift_smoothly_through_jitter(drift):
    errors, underruns = errors_of(drift)
    assert abs(errors[50:]).max() < 0.0003
    assert abs(np.diff(errors[50:])).max() < 1 / 48_000
    assert underruns == 0


@pytest.mark.parametrize("gap", [0.005, 0.02, 0.3])
def test_a_gap_is_counted_once_and_soon_allowed_for(gap):
    errors, underruns = errors_of(gap=gap)
    assert underruns == 1
    assert abs(errors[3030:]).max() < 0.0005


def test_after_a_year_each_callback_still_adds_no_error():
    """A year has three billion, so a nanosecond from each would put sounds seconds out."""
    year, estimator = 365 * 86400, ClockEstimator(RATE, BUFFER)
    estimator.on_callback(100 + year - BUFFER, year * RATE)
    for call in range(1, 20_001):
        first_frame_at = estimator.on_callback(100 + year - BUFFER + call * PERIOD, FRAMES)
    assert first_frame_at == pytest.approx(100, abs=1e-7)
