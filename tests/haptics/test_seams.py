"""Cracks and ledges too small to be meant, against the force of one flat surface."""

import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

from sensepipe import Model, vec
from support.touch import as_model, feel

DEPTH, STIFFNESS = 0.005, 400
TURN = Rotation.from_rotvec([0.7, -1.9, 0.4])
ACROSS = [(0, -0.007, 0.002, 0), (0.2, -0.007, -DEPTH, 0), (0.35, -0.001, -DEPTH, 0)]
ACROSS += [(0.6, 0.01, -DEPTH, 0)]


def tiles(gap, ledge=0):
    """Two boxes, whose tops are at y = 0 and y = `ledge`."""
    size, x = (0.04, 0.02, 0.06), 0.02 + gap / 2
    return {
        "left": Model(mesh="box", size=size, position=vec(-x, -0.01, 0)),
        "right": Model(mesh="box", size=size, position=vec(x, ledge - 0.01, 0)),
    }


def joined_tiles(gap, ledge=0):
    boxes = [
        trimesh.creation.box(m.size).apply_translation(m.position)
        for m in tiles(gap, ledge).values()
    ]
    both = trimesh.util.concatenate(boxes)
    return {"it": as_model(both.vertices, both.faces)}


def patches(gap, ledge=0):
    """Sheets with a slanting seam, and a T-junction at its middle."""
    left = [(-0.04, 0, 0), (-0.01 - gap, 0, -0.03), (0.01 - gap, 0, 0.03)]
    right = [(0.04, ledge, 0), (-0.01, ledge, -0.03), (0, ledge, 0), (0.01, ledge, 0.03)]
    return {"it": as_model(left + right, [(0, 1, 2), (3, 4, 5), (3, 5, 6)])}


def feel_turned(rows, objects, **settings):
    """With everything at a slant. The results are turned back."""
    rows = np.array(rows, float)
    rows[:, 1:] = TURN.apply(rows[:, 1:])
    turned = {
        name: model.replace(
            position=TURN.apply(np.array(model.position)), orientation=TURN.as_quat()
        )
        for name, model in objects.items()
    }
    touch = feel(rows, turned, **settings)
    for field in ("position", "proxy", "force"):
        setattr(touch, field, TURN.inv().apply(getattr(touch, field)))
    return touch


@pytest.mark.parametrize("friction", [0, 0.8])
@pytest.mark.parametrize("build", [tiles, joined_tiles, patches])
@pytest.mark.parametrize(
    ("gap", "ledge"), [(2e-5, 0), (1e-4, 0), (2e-4, 0), (5e-5, 3e-5), (-1e-3, 6e-5)]
)
def test_a_seam_feels_like_one_surface(build, gap, ledge, friction):
    touch = feel_turned(ACROSS, build(gap, ledge), friction=friction)
    pressure = STIFFNESS * DEPTH
    assert abs(touch.force[360:] - (-friction * pressure, pressure, 0)).max() < 0.1
    assert touch.proxy[-1, 0] > 0.005


@pytest.mark.parametrize("build", [tiles, patches])
@pytest.mark.parametrize("gap", [2e-5, 1e-4, 2e-4])
def test_a_tip_that_lands_on_a_crack_runs_along_it_and_off_it(build, gap):
    along = (0.003 * (build is patches), -DEPTH, 0.009)
    rows = [(0, 0, 0.002, 0), (0.3, 0, -DEPTH, 0), (0.4, *along), (0.5, 0.008, -DEPTH, 0.009)]
    touch = feel(np.array(rows) - (0, gap / 2 * (build is patches), 0, 0), build(gap))
    assert touch.proxy[:, 1].min() > -1e-4
    assert abs(touch.force[320:] - (0, STIFFNESS * DEPTH, 0)).max() < 0.1


def test_a_seam_across_a_crease_does_not_catch():
    wall = Model(mesh="box", size=(0.1, 0.1, 0.02), position=vec(0, 0, -0.01))
    rows = [(0, -0.007, 0.002, 0.002), *((*row[:3], -0.003) for row in ACROSS[1:])]
    touch = feel_turned(rows, {**tiles(5e-5, 3e-5), "wall": wall})
    assert abs(touch.force[360:] - (0, STIFFNESS * DEPTH, STIFFNESS * 0.003)).max() < 0.1


@pytest.mark.parametrize("width", [0.0003, 0.001])
def test_a_real_slot_is_entered_and_its_walls_are_where_they_are_drawn(width):
    rows = [(0, 0, 0.002, 0), (0.1, 0, -DEPTH, 0), (0.15, 0.003, -DEPTH, 0)]
    touch = feel_turned(rows, tiles(width), friction=0.3)
    assert not touch.touching[:100].any()
    assert touch.proxy[-1] == pytest.approx((width / 2, -DEPTH, 0), abs=1e-5)


def test_a_real_ledge_holds():
    touch = feel_turned(ACROSS, tiles(0, 0.0003))
    assert touch.proxy[-1] == pytest.approx((0, 0, 0), abs=2e-5)
