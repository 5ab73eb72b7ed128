"""The proxy keeps to its side of surfaces that pinch it, grow, are swapped, or blink."""

import numpy as np
import pytest
import trimesh

from sensepipe import Model, Scene, vec
from support.touch import as_model, run_out, stylus_on

DEPTH = 0.002
PRESS = [(0, 0, 0.002, 0), (0.1, 0, -DEPTH, 0), (0.7, 0, -DEPTH, 0)]


def slab(top, thickness=0.02):
    return Model(mesh="box", size=(0.1, thickness, 0.1), position=vec(0, top - thickness / 2, 0))


def sheet(height):
    return Model(mesh="plane", size=0.1, position=vec(0, height, 0))


def sheets(*heights):
    """As one mesh."""
    corners = [(x, y, z) for y in heights for x, z in [(-0.1, -0.1), (0.1, -0.1), (0, 0.1)]]
    return as_model(corners, np.arange(len(corners)).reshape(-1, 3))


def jaws(gap):
    """Two solids as one mesh."""
    lower = trimesh.creation.box(bounds=[(-0.05, -0.02, -0.05), (0.05, 0, 0.05)])
    both = lower + trimesh.creation.box(bounds=[(-0.03, gap, -0.03), (0.03, gap + 0.02, 0.03)])
    return as_model(both.vertices, both.faces)


def feel_changing(objects_at, rows=PRESS, **settings):
    with stylus_on(rows, objects_at(0), **settings) as rig:
        return run_out(rig, lambda time: rig.send("scene", Scene(objects=objects_at(time))), 60)


def down_and_up(time, lowest):
    return float(np.interp(time, [0.15, 0.35, 0.45, 0.65], [0.006, lowest, lowest, 0.006]))


@pytest.mark.parametrize("radius", [0, 0.001])
@pytest.mark.parametrize("lowest", [0, -0.004])
@pytest.mark.parametrize(
    "scene",
    [
        lambda y: {"plate": sheet(y), "floor": slab(0)},
        lambda y: {"floor": sheet(0), "plate": slab(y + 0.001, 0.001)},
        lambda y: {"both": sheets(0, y)},
        lambda y: {"both": jaws(y)},
    ],
)
def test_a_plate_that_comes_down_and_goes_up_leaves_it_on_the_floor(scene, lowest, radius):
    touch = feel_changing(lambda time: scene(down_and_up(time, lowest)), radius=radius)
    assert abs(touch.proxy[100:, 1] - radius).max() < 2e-5


@pytest.mark.parametrize("ceiling", [sheet(0.006), slab(0.026)])
@pytest.mark.parametrize("overshoot", [0, 0.003])
def test_a_floor_that_rises_to_a_ceiling_still_holds(ceiling, overshoot):
    def scene(time):
        return {"ceiling": ceiling, "floor": slab(0.006 - down_and_up(time, -overshoot))}

    touch = feel_changing(scene)
    assert touch.touching[100:].all()
    assert touch.proxy[400, 1] == pytest.approx(0.006 + overshoot, abs=2e-5)
    assert touch.force[-1] == pytest.approx((0, 400 * DEPTH, 0), abs=0.1)


def test_a_hand_that_turns_round_in_a_pinch_meets_the_floor():
    rows = [(0, 0, 0.002, 0), (0.37, 0, 0.002, 0), (0.42, 0, -DEPTH, 0), PRESS[-1]]
    touch = feel_changing(lambda t: {"plate": sheet(down_and_up(t, 0)), "floor": slab(0)}, rows)
    assert touch.proxy[369, 1] < 1e-4
    assert abs(touch.proxy[420:, 1]).max() < 2e-5


def test_a_ball_that_comes_down_squeezes_it_out_sideways():
    def scene(time):
        height = 0.01 + down_and_up(time, 0)
        return {
            "floor": slab(0),
            "ball": Model(mesh="sphere", size=0.02, position=vec(0.001, height, 0)),
        }

    touch = feel_changing(scene)
    assert abs(touch.proxy[100:, 1]).max() < 2e-4
    assert touch.proxy[-1] == pytest.approx((0, 0, 0), abs=2e-5)


@pytest.mark.parametrize("rise", [0.016, 0.05])
@pytest.mark.parametrize(
    "scene",
    [
        lambda y: {"it": slab(y, 0.02 + 2 * y)},
        lambda y: {"it": slab(y, 0.3 if y else 0.02)},
        lambda y: {"it": sheets(y)},
        lambda y: {"it": sheets(y, -0.001, 0.08)},
        lambda y: {"it": sheet(y) if y else slab(0)},
        lambda y: {f"named {y}": slab(y, 0.1)},
    ],
)
def test_a_surface_that_grows_or_is_swapped_lifts_it_gently(scene, rise):
    touch = feel_changing(lambda time: scene(rise * (time > 0.4)))
    assert touch.proxy[-1] == pytest.approx((0, rise, 0), abs=2e-5)
    assert touch.steps.max() < 0.05


def test_a_sheet_that_is_added_overhead_does_not_take_it():
    touch = feel_changing(lambda time: {"it": sheets(0, 0.005) if time > 0.3 else sheets(0)})
    assert abs(touch.proxy[100:, 1]).max() < 2e-5


LOST = [
    {"position": vec(0, np.nan, 0)},
    {"position": vec(np.inf, 0, 0)},
    {"position": vec(1e300, 0, 0)},
    {"orientation": np.full(4, np.nan)},
    {"orientation": np.zeros(4)},
    {"size": np.nan},
    {"size": (0.1, np.inf, 0.1)},
]


@pytest.mark.parametrize("fields", LOST)
def test_a_model_that_loses_its_place_for_a_moment_is_felt_throughout(fields):
    touch = feel_changing(lambda t: {"it": slab(0).replace(**fields) if 0.4 < t < 0.5 else slab(0)})
    assert abs(touch.force[350:] - (0, 400 * DEPTH, 0)).max() < 0.005


def test_a_model_that_stays_lost_lets_go_though_no_more_is_sent():
    lost = Scene(objects={"it": slab(0).replace(**LOST[0])})
    with stylus_on(PRESS, {"it": slab(0)}) as rig:
        rig.run(0.3)
        rig.send("scene", lost)
        touch = run_out(rig)
    assert touch.newtons[500] > 0.79
    assert touch.newtons[-1] == 0


@pytest.mark.parametrize("floor", [slab(0), sheet(0)])
@pytest.mark.parametrize("meanwhile", [{}, {"it": slab(-1)}, {"it": slab(0.2, 0.4)}])
def test_a_surface_that_is_away_for_a_frame_or_two_is_felt_again(floor, meanwhile):
    touch = feel_changing(lambda time: meanwhile if 0.4 < time < 0.44 else {"it": floor})
    assert touch.force[-1] == pytest.approx((0, 400 * DEPTH, 0), abs=0.005)
    assert touch.steps.max() < 0.05


def test_a_model_that_comes_back_much_later_has_appeared():
    rows = [*PRESS, (0.9, 0, -DEPTH, 0)]
    touch = feel_changing(lambda time: {} if 0.15 < time < 0.8 else {"it": slab(0)}, rows)
    assert touch.newtons[300:].max() < 0.01
