"""The shipped messages, and the helpers that drivers make them with."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import sensepipe
from sensepipe import Heights, Lines, MessageType, Points, Source, VelocityEstimator, vec
from sensepipe.testing import Rig


class Typed(Source):
    message: MessageType


@pytest.mark.parametrize("name", ["Controller", "Grab", "Presence", "Rumble", "SurfaceTouches"])
def test_a_setting_can_name_any_shipped_message(name):
    with Rig(Typed, message=name) as rig:
        assert rig.node.message is getattr(sensepipe, name)


def test_a_script_cannot_set_none():
    with pytest.raises(TypeError, match="cannot hold None"):
        sensepipe.run("kinect-table.toml", set={"window.title": None})


def test_points_and_lines_may_be_empty_and_refuse_colours_from_0_to_1():
    assert Points(positions=[]).positions.shape == (0, 3)
    assert Lines(ends=[]).ends.shape == (0, 2, 3)
    with pytest.raises(ValueError, match="colors of Points"):
        Points(positions=[(0, 0, 0)], colors=[(0.5, 0.5, 0.5)])


def test_a_lost_point_has_no_height_and_spoils_no_other():
    grid = np.float32([[0, 1], [2, 3]])
    slope = Heights(heights=grid, origin=vec(0, 0, 0), across=vec(1, 0, 0), down=vec(0, 0, 1))
    lost, middle = slope.at(np.array([[np.nan] * 3, [0.5, 0, 0.5]]))
    assert np.isnan(lost) and middle == 1.5


def test_velocities_recover_from_a_reading_that_is_not_a_number():
    estimator, velocity, spin = VelocityEstimator(), vec(1, 0, 0), vec(0, 2, 0)
    for count, time in enumerate(np.arange(0, 0.2, 0.005)):
        orientation = Rotation.from_rotvec(spin * time).as_quat() * (np.nan if count == 10 else 1)
        found = estimator.update(time, velocity * time, orientation)
        assert np.isfinite(found).all()
    assert np.array(found) == pytest.approx(np.array([velocity, spin]))
