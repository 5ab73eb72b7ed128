"""A depth camera's head, which has no orientation, against a gyro's drift."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from sensepipe import Pose, vec
from sensepipe_plugins.oculus.fusion import Head

DRIFT, SECONDS, STILL = np.radians(10 / 60), 240, vec(0, 0, 0)


@pytest.mark.parametrize("clip", ["punches", "squats", "ten-jumps", "one-jump"])
def test_real_heads_keep_their_yaw(data, clip):
    rows = np.loadtxt(data / f"skeletons/mocap/{clip}.csv", delimiter=",", skiprows=1)[::4]
    rows = np.resize(np.vstack([rows, rows[::-1]]), (30 * SECONDS, rows.shape[1]))
    times, truth = np.arange(len(rows)) / 30, Rotation.from_quat(rows[:, -4:])
    sensed = (Rotation.from_rotvec(np.outer(times, [0, DRIFT, 0])) * truth).as_quat()
    seen = rows[:, 1:4] + np.random.default_rng(0).normal(0, 0.003, (len(rows), 3))
    head, turns = Head(Pose(position=STILL)), []
    for time, turn, place in zip(times, sensed, seen, strict=True):
        turns.append(head.turn(turn, STILL, time).orientation)
        head.see(Pose(time=time, position=place), time)
    errors = np.degrees((Rotation.from_quat(turns) * truth.inv()).magnitude())
    print(f"{clip}: {errors[len(rows) // 2 :].mean():.1f} degrees, and {errors[-1]:.1f} at the end")
    assert errors.max() < 20  # unaided, 40 and growing
    assert abs(np.diff(errors)).max() * 30 < 2.5
