"""A depth camera's head, which has no orientation, against a gyro that drifts by 60 degrees."""

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

from sensepipe import Pose, vec
from sensepipe_plugins.oculus.fusion import HeadPoseFilter

TIMES, STILL = np.arange(0, 600, 1 / 30), vec(0, 0, 0)


def degrees_off(truth, places):
    sensed = Rotation.from_rotvec(np.outer(TIMES, [0, 0.1, 0]), degrees=True) * truth
    seen = places + np.random.default_rng(0).normal(0, 0.003, places.shape)
    head, turns = HeadPoseFilter(Pose(position=STILL)), []
    for time, turn, place in zip(TIMES, sensed.as_quat(), seen, strict=True):
        turns.append(head.update_orientation(turn, STILL, time).orientation)
        head.update_position(Pose(time=time, position=place), time)
    errors = np.degrees((Rotation.from_quat(turns) * truth.inv()).magnitude())
    print(f"{errors[len(errors) // 2 :].mean():.1f} degrees off, and {errors.max():.1f} at most")
    assert abs(np.diff(errors)).max() * 30 < 2.5
    return errors


def test_someone_who_looks_about():
    noise = gaussian_filter1d(np.random.default_rng(1).normal(size=(len(TIMES), 6)), 20, axis=0)
    wander = noise / noise.std(axis=0)
    truth = Rotation.from_euler("YXZ", wander[:, :3] * (35, 12, 4), degrees=True)
    neck = (0, 1.5, 2) + wander[:, 3:] * (0.015, 0.003, 0.015)
    assert degrees_off(truth, neck + truth.apply([0, 0.15, -0.03])).max() < 15


def test_real_people_who_exercise(data):
    files = sorted(data.glob("skeletons/mocap/*.csv"))
    clips = [np.loadtxt(file, delimiter=",", skiprows=1)[::4] for file in files]
    rows = np.resize(np.vstack(clips), (len(TIMES), clips[0].shape[1]))
    assert degrees_off(Rotation.from_quat(rows[:, -4:]), rows[:, 1:4]).max() < 25
