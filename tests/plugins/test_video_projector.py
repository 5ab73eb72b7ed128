"""`project.projector` and `sim.projector`, against pictures that follow from a data sheet."""

import numpy as np
import pytest

from sensepipe import BadPipeline, DepthFrame, Intrinsics, Photo
from sensepipe.testing import Rig


def drawn_at(points, size=(1600, 900), **settings):
    """From -1 to 1, across and up."""
    with Rig("project.projector", **settings) as rig:
        rig.frame(size=size)
        (view,) = rig.sent("views")[0].views
    clip = np.c_[points, np.ones(len(points))] @ (view.projection @ view.view).T
    return clip[:, :2] / clip[:, 3:]


def test_a_full_offset_puts_the_bottom_edge_at_the_height_of_the_lens():
    # From 3.2 m, a throw ratio of 2 gives a picture of 1.6 by 0.9 m.
    sheet = {"position": [0, 1, 3.2], "look_at": [0, 1, 0], "throw_ratio": 2, "shift": [0, 0.5]}
    corners = drawn_at([(-0.8, 1, 0), (0.8, 1.9, 0), (0.4, 1.45, 1.6)], **sheet)
    assert corners == pytest.approx(np.array([(-1, -1), (1, 1), (1, 1)]))


def test_looking_down_the_top_is_away_from_the_viewer_unless_told_otherwise():
    assert drawn_at([(0.5, 0, -0.25)], aspect=2)[0] == pytest.approx((1, 1))
    assert drawn_at([(0.25, 0, 0.5)], aspect=2, up=[1, 0, 0])[0] == pytest.approx((1, 1))


@pytest.mark.parametrize("position", [[0.2, 1.5, 0], [0, 1.5, -0.2]])
def test_a_projector_a_little_off_the_vertical_does_not_turn_its_picture(position):
    far, right = drawn_at([(0, 0, -0.2), (0.2, 0, 0)], position=position)
    assert far[1] > 0.5 and abs(far[0]) < 0.01
    assert right[0] > 0.3 and abs(right[1]) < 0.01


@pytest.mark.parametrize(
    "settings",
    [{"up": [0, 2, 0]}, {"up": [0, 0, 0]}, {"look_at": [0, 1.5, 0]}, {"position": [0, 1500, 0]}],
)
def test_a_projector_that_cannot_be_aimed_is_refused(settings):
    with pytest.raises(BadPipeline, match=next(iter(settings))):
        Rig("project.projector", **settings)


@pytest.mark.parametrize("mirrored", [False, True])
def test_a_simulated_projector_lights_a_wall_and_casts_a_shadow(mirrored):
    # The camera sees a wall at 2 m, a centimetre to a pixel, with a post at 1 m from x = 0 to 0.05.
    depth = np.full((100, 200), 2000, np.uint16)
    depth[:, 90:100] = 1000
    lens = Intrinsics(fx=200, fy=200, cx=99.5, cy=49.5)
    picture = np.zeros((20, 40, 3), np.uint8)
    picture[:, :20, 0] = picture[:, 20:, 2] = 255
    place = {"position": [-0.2, 0, 0], "look_at": [-0.2, 0, 2], "throw_ratio": 1.25}
    with Rig("sim.projector", mirrored=mirrored, **place) as rig:
        rig.send("photos", Photo(pixels=picture))
        rig.send("depth", DepthFrame(depth=depth, scale=0.001, intrinsics=lens))
        color = rig.sent("frame")[-1].color
    left, right = (color[50, :, channel] > 150 for channel in ((2, 0) if mirrored else (0, 2)))
    shadow = range(70, 80)  # from x = 0.3 to 0.2
    assert set(np.flatnonzero(left)) ^ (set(range(40, 120)) - set(shadow)) <= {69, 70, 79, 80}
    assert np.flatnonzero(right).tolist() == list(range(120, 200))
