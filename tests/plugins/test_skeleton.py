"""Seventeen joints from depth, and the native layers that find them."""

import numpy as np
import pytest
from scipy.signal import correlate

from sensepipe import JOINTS
from sensepipe_plugins.track._convolve import Layer
from support.accuracy import play, track


@pytest.mark.wine
@pytest.mark.parametrize(
    "size, stride, inputs, outputs", [(3, 1, 5, 16), (4, 2, 3, 7), (3, 2, 8, 40)]
)
def test_a_layer_is_scipys_correlation(size, stride, inputs, outputs):
    rng = np.random.default_rng(0)
    pictures = rng.normal(size=(2, 10, 7, inputs)).astype(np.float32)
    kernels, bias = rng.normal(size=(size, size, inputs, outputs)), rng.normal(size=outputs)
    found = Layer(np.vstack([kernels.reshape(-1, outputs), bias])).convolve(pictures, stride, size)
    padded = np.pad(pictures, ((0, 0), (1, 1), (1, 1), (0, 0)))
    sums = [correlate(padded, kernels[None, ..., k], "valid") for k in range(outputs)]
    wanted = (np.concatenate(sums, axis=3)[:, ::stride, ::stride] + bias).clip(0)
    assert found == pytest.approx(wanted, abs=1e-4)


def test_a_layer_keeps_nothing_of_the_pictures_before():
    rng = np.random.default_rng(0)
    matrix = rng.normal(size=(28, 4))
    used = Layer(matrix)
    for shape in (3, 8, 8, 3), (1, 8, 8, 3), (4, 8, 8, 3), (2, 5, 6, 3):
        pictures = rng.normal(size=shape).astype(np.float32)
        np.testing.assert_array_equal(used.convolve(pictures), Layer(matrix).convolve(pictures))


def test_a_layer_refuses_pictures_that_do_not_fit_its_weights():
    with pytest.raises(ValueError, match="do not fit"):
        Layer(np.ones((28, 4))).convolve(np.ones((1, 8, 8, 4), np.float32))


@pytest.mark.wine
def test_a_real_person_has_every_joint_and_each_is_sure(data):
    (body,) = track(play(data / "depth/utd/wave-2", 0.01))[0].bodies
    assert body.joints.keys() == body.confidences.keys() == JOINTS.keys()
    assert all(0.5 < confidence <= 1 for confidence in body.confidences.values())


def test_legs_behind_a_counter_are_not_reported(data):
    (frame,) = play(data / "depth/utd/wave-2", 0.01)
    depth = frame.depth.copy()
    depth[150:] = 2000
    (body,) = track([frame.replace(depth=depth)])[0].bodies
    assert body.joints.keys() == body.confidences.keys() >= {"left_elbow", "right_shoulder"}
    assert not [name for name in body.joints if name.endswith(("knee", "ankle"))]
