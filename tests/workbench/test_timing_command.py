"""`pipe timing`."""

import re

import numpy as np
import pytest

from sensepipe import Exposure, Shown
from sensepipe_plugins.workbench.timing.figures import frame_figures, polling_period


def test_with_no_display_and_no_sound_device_it_reports_the_rest(pipe):
    flags = ["--for=1.5", "--headless", "--set=window.size=[32,32]", "--sound-device=no such one"]
    said = " ".join(pipe("timing", *flags).stdout.split())
    assert "There is no window" in said and "Period: 16.667 ms (60.00 Hz)" in said
    assert re.search(r"Late: \d+ of \d+ frames", said) and "Timestamps: finish" in said
    assert "The keyboard was not measured" in said and "Sound Not measured:" in said
    assert re.search(r"A waiting thread wakes in \d", said)
    assert "photodiode" in said and "Vsync holds" not in said


def test_a_missed_refresh_is_late_and_is_no_part_of_the_spread():
    cut = Exposure(label="a", frames=13, wanted=12)
    frames = [
        Shown(time=refresh / 50, frame=0, period=0.02, source="dwm", synced=True, missed=missed)
        for refresh, missed in [(0, 0), (1, 0), (4, 2), (5, 0), (6, 0)]
    ]
    figures = frame_figures([*frames[:-1], frames[-1].replace(ended=(cut,))])
    assert (figures["period"], figures["spread"]) == pytest.approx((0.02, 0))
    assert [figures[key] for key in ("count", "late", "stimuli", "exact")] == [4, 1, 1, 0]


@pytest.mark.parametrize("period", [0.008, 0.010, 0.001, None])
def test_a_keyboards_polling_is_found_from_taps(period):
    rng = np.random.default_rng(0)
    taps = np.cumsum(rng.uniform(0.02, 0.2, 60))
    polled = np.ceil(taps / period) * period * 1.0001 if period else taps
    assert polling_period(polled + rng.uniform(0, 1e-4, 60)) == period
