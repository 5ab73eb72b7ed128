"""`track.surface`, over many fingers and long stretches of empty rooms."""

import os
from collections import Counter

import pytest

from support.touch_trials import empty_rooms, score_empty, score_fingers

SECONDS = float(os.environ.get("SOAK_SECONDS", 600))
pytestmark = pytest.mark.timeout(6 * SECONDS + 600)


def test_no_empty_room_is_ever_touched(data):
    for name, frames in empty_rooms(data):
        touched, _, said = score_empty(frames, round(30 * SECONDS))
        assert (name, touched, said) == (name, 0, [])


def test_nearly_every_finger_is_found_and_hardly_any_that_hovers():
    total = sum(score_fingers(range(2000, 2060), trials=15)[0].values(), Counter())
    assert total["found"] >= 0.98 * total["fingers"] > 0
    assert total["hovering"] <= 1  # of 900. The aim is none, and docs/surfaces.md gives the miss
