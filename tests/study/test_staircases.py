"""Staircases, against simulated observers whose thresholds are known."""

import math

import numpy as np
import pytest

from sensepipe import Study
from sensepipe_plugins.study import Staircase
from support.studies import pilot, rows_in


def weibull_right(level, threshold, target, guess=0.5, slope=2.5):
    rise = 0.98 - guess
    scale = -math.log(1 - (target - guess) / rise)
    return guess + rise * (1 - math.exp(-scale * (level / threshold) ** slope))


def logistic_right(level, threshold, target, guess, slope=3.5):
    """Not the shape that is fitted."""
    odds = (target - guess) / (0.98 - target) * (level / threshold) ** slope
    return guess + (0.98 - guess) * odds / (1 + odds)


@pytest.mark.parametrize(
    ("settings", "target", "guess", "observer"),
    [
        ({}, 0.75, 0.5, weibull_right),
        ({"method": "up_down"}, 0.5 ** (1 / 2), 0.5, logistic_right),
        ({"method": "up_down", "down": 3, "guess": 0.25}, 0.5 ** (1 / 3), 0.25, weibull_right),
        ({"method": "up_down", "down": 1}, 0.5, 0, weibull_right),
    ],
)
def test_a_known_threshold_is_found_without_bias_over_200_seeds(settings, target, guess, observer):
    staircase = Staircase(varies="gap", range=(0.001, 0.1), trials=60, **settings)
    errors, covered = [], 0
    for seed in range(200):
        rng, track = np.random.default_rng(seed), staircase.begin()
        threshold = math.exp(rng.uniform(math.log(0.004), math.log(0.025)))
        for _ in range(staircase.trials):
            level = track.level()
            track.update(level, rng.random() < observer(level, threshold, target, guess))
        found = track.estimate()
        errors.append(math.log(found["threshold"] / threshold))
        covered += found["low"] < threshold < found["high"]
    print(f"bias {np.mean(errors):+.1%}, spread {np.std(errors):.1%}, covered {covered} of 200")
    assert found["target"] == pytest.approx(target, abs=1e-3)
    by_chance = 3 * np.std(errors) / math.sqrt(200)
    assert abs(np.mean(errors)) < (by_chance if observer is weibull_right else 0.05)
    assert np.std(errors) < 0.25 and covered > 180


def test_two_down_one_up_takes_the_textbook_steps():
    settings = {"method": "up_down", "scale": "linear", "start": 10, "steps": (4, 1)}
    track, levels = Staircase(varies="x", range=(0, 20), **settings).begin(), []
    for answer in "++++-+-++++-++":
        levels.append(track.level())
        track.update(levels[-1], answer == "+")
    assert levels == [10, 10, 6, 6, 2, 3, 3, 4, 4, 3, 3, 2, 3, 3]
    assert (track.estimate()["reversals"], track.estimate()["reversal_mean"]) == (4, 2.5)


def test_staircases_are_interleaved_and_only_answered_trials_move_them(tmp_path):
    class Hearing(Study):
        def trial(self, level: float, ear: str = "left"):
            key = yield self.key("y", "n", within=1)
            return {"correct": key and key.name == "y"}

        def simulate(self, asked, level, ear):
            if self.this_trial.number % 10 == 0:
                return None
            return "y" if level > {"left": 0.004, "right": 0.03}[ear] else "n"

    common = {"varies": "level", "range": [0.001, 0.1], "guess": 0, "trials": 30}
    staircases = {
        "l": common | {"condition": {"ear": "left"}},
        "r": common | {"condition": {"ear": "right"}, "method": "up_down", "down": 1},
    }
    rows = pilot(Hearing, tmp_path, staircases=staircases, catch_trials=[{"level": 1}], practice=3)
    assert {row["staircase"] for row in rows[3:20]} >= {"l", "r"}
    assert {row["spoilt"] for row in rows if row["correct"] is None and not row["catch"]} == {
        "no answer"
    }
    left, right = rows_in(tmp_path / "pilots/P1/sitting-1/thresholds.csv")
    assert [(row["ear"], row["trials"]) for row in (left, right)] == [
        ("left", "30"),
        ("right", "30"),
    ]
    assert float(left["threshold"]) == pytest.approx(0.004, rel=0.1)
    assert float(right["threshold"]) == pytest.approx(0.03, rel=0.15)
