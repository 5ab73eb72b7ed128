"""Scores the trackers against labelled data."""

import numpy as np

from sensepipe import Bodies, Body, vec
from sensepipe.testing import Rig

NOISE = 0.003
AHEAD = 0.05


def read_table(path):
    return np.genfromtxt(path, delimiter=",", names=True)


def points(table, part):
    return np.column_stack([table[f"{part}_{axis}"] for axis in "xyz"])


def follow(times, heads):
    """The poses that `track.viewer` gives for these heads, with its default settings."""
    with Rig("track.viewer") as rig:
        rig.sent("pose")
        for time, head in zip(times, heads, strict=True):
            rig.send("bodies", Bodies(time=time, bodies=(Body(id=1, head=head),)))
        return rig.sent("pose")


def prediction_errors(clip, rng):
    """For a 120 Hz clip sampled at 30 Hz: the errors of predicting, and of the last sample."""
    table = read_table(clip)
    truth, times = points(table, "head"), np.arange(len(table)) / 120
    sampled = np.arange(0, len(truth) - 6, 4)
    seen = truth[sampled] + rng.normal(0, NOISE, (len(sampled), 3))
    poses = follow(times[sampled], seen)
    predicted = np.array([pose.predicted(pose.time + AHEAD).position for pose in poses])
    later = truth[sampled + 6]
    return np.linalg.norm(predicted - later, axis=1), np.linalg.norm(seen - later, axis=1)


def jitter_ratio(rng):
    """For a still head: the spread of the predicted eye, over that of the raw samples."""
    seen = vec(0, 0.2, 1) + rng.normal(0, NOISE, (900, 3))
    poses = follow(np.arange(len(seen)) / 30, seen)
    predicted = np.array([pose.predicted(pose.time + AHEAD).position for pose in poses])
    return predicted.std(axis=0).mean() / seen.std(axis=0).mean()
