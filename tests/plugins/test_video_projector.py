"""`project.projector`, against pictures whose size and place follow from a data sheet."""

import numpy as np
import pytest

from sensepipe import BadPipeline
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


@pytest.mark.parametrize(
    "settings",
    [{"up": [0, 2, 0]}, {"up": [0, 0, 0]}, {"look_at": [0, 1.5, 0]}, {"position": [0, 1500, 0]}],
)
def test_a_projector_that_cannot_be_aimed_is_refused(settings):
    with pytest.raises(BadPipeline, match=next(iter(settings))):
        Rig("project.projector", **settings)
