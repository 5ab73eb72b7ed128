"""What safety does to forces, and how the simulated hand fares."""

import numpy as np
import pytest

from sensepipe import Model, Scene, vec
from sensepipe.geometry import ZERO
from sensepipe_plugins.haptics import Forces, Push, Spring, Viscosity
from support.touch import FLOOR, at_speed, feel, run_out, stylus_on

GRIP = "time,x,y,z,grip"
WALL = Model(mesh="box", size=(0.05, 1, 1), position=vec(-0.025, 0, 0))


def pressing(depth, seconds):
    return [(0, 0, 0.01, 0), (0.4, 0, 0.01, 0), (0.7, 0, -depth, 0), (seconds, 0, -depth, 0)]


def test_the_force_is_held_to_the_peak_and_then_to_the_continuous_rating():
    with stylus_on(pressing(0.03, 30), {"floor": FLOOR}) as rig:
        touch = run_out(rig, rate=1)
    assert touch.newtons.max() == pytest.approx(3.3)
    assert touch.newtons[-1] == pytest.approx(0.88, abs=0.01)
    assert np.sqrt(np.mean(touch.newtons**2)) < 0.88 * np.sqrt(1 + 20 / 30)
    assert touch.limited[700:].all()
    assert touch.steps.max() < 0.06
    assert ["0.88 N" in line for line in rig.said] == [True]


def test_a_force_within_the_continuous_rating_is_never_limited():
    with stylus_on(pressing(0.002, 60), {"floor": FLOOR}) as rig:
        touch = run_out(rig, rate=1)
    assert touch.newtons[-1] == pytest.approx(0.8, abs=0.01)
    assert not touch.limited.any()


def test_the_force_ramps_in_at_the_start():
    with stylus_on([(0, 0, 0, 0), (0.5, 0, 0, 0)]) as rig:
        rig.send("forces", Forces(effects={"shove": Push(force=vec(0, 50, 0), fade=0)}))
        touch = run_out(rig)
    assert touch.steps.max() < 0.02
    assert touch.newtons[-1] == pytest.approx(3.3)


@pytest.mark.parametrize("gap, most", [(0.05, 0.71), (0.2, 0.71), (0.3, 0)])
def test_the_force_does_not_leap_after_a_gap_in_the_ticks(gap, most):
    rows = [*pressing(0.001, 1), (1.04, 0, -0.006, 0), (2, 0, -0.006, 0)]
    with stylus_on(rows, {"floor": FLOOR}) as rig:
        rig.run(1)
        assert np.linalg.norm(rig.sent("state")[-1].force) == pytest.approx(0.4, abs=0.01)
        rig._clock.advance(gap)
        touch = run_out(rig)
    assert touch.newtons[0] <= most and touch.steps[1:].max() < 0.05
    assert touch.newtons[-1] == pytest.approx(2.4, abs=0.05)


def test_stiffness_is_held_to_what_the_device_can_render():
    with stylus_on(pressing(0.001, 1), {"floor": FLOOR}, stiffness=50_000) as rig:
        touch = run_out(rig)
    assert touch.newtons[-1] == pytest.approx(0.7, abs=0.01)
    assert touch.limited[-1]
    assert "700 N/m" in rig.said[0]


def test_springs_share_the_stiffness_that_there_is():
    spring = Spring(anchor=vec(0.001, 0, 0), stiffness=600)
    with stylus_on([(0, 0, 0, 0), (0.5, 0, 0, 0)]) as rig:
        rig.send("forces", Forces(effects={"one": spring, "other": spring}))
        touch = run_out(rig)
    assert touch.force[-1] == pytest.approx((0.7, 0, 0))
    assert touch.limited[-1]


@pytest.mark.parametrize("radius", [0, 0.002])
@pytest.mark.parametrize("mesh", ["box", "sphere", "rabbit"])
@pytest.mark.parametrize("appears_at", [0, 0.5])
def test_no_kick_from_an_object_that_is_around_the_tip(mesh, radius, appears_at):
    scene = Scene(objects={"it": Model(mesh=mesh, size=0.08, position=vec(0, 0.015, 0))})
    rows = at_speed([(0, 0, 0), (0.07, 0, 0), (0.01, 0, 0)], 0.1, start=0.7)
    with stylus_on(rows, radius=radius) as rig:
        touch = run_out(rig, lambda time: time >= appears_at and rig.send("scene", scene))
    assert touch.newtons[:1400].max() == 0
    assert touch.newtons[1400:].max() > 1  # having left it, the tip feels it


@pytest.mark.parametrize("hand", ["rigid", "soft"])
@pytest.mark.parametrize("height", [0.0015, 0, -0.0005])
def test_no_kick_from_a_surface_that_appears_across_the_tip(hand, height):
    scene = Scene(objects={"floor": FLOOR})
    with stylus_on([(0, 0, height, 0), (1, 0, height, 0)], radius=0.002, hand=hand) as rig:
        touch = run_out(rig, lambda time: time >= 0.5 and rig.send("scene", scene))
    assert touch.steps.max() < 0.05


def test_a_model_that_leaps_onto_the_tip_gives_no_kick():
    def leap(time):
        box = Model(mesh="box", size=0.05, position=vec(0.2 * (time < 0.5), 0, 0))
        rig.send("scene", Scene(objects={"box": box}))

    with stylus_on([(0, 0, 0, 0), (1, 0, 0, 0)]) as rig:
        assert run_out(rig, leap).newtons.max() == 0


def test_a_force_that_is_not_a_number_cuts_all_force_until_it_is_gone():
    with stylus_on(pressing(0.002, 3), {"floor": FLOOR}) as rig:
        for newtons in (0.1, np.nan, 0.1):
            rig.send("forces", Forces(effects={"push": Push(force=vec(newtons, 0, 0))}))
            rig.run(1)
        touch = run_out(rig)
    assert touch.newtons[999] > 0.8
    assert (touch.newtons[1000:2200] == 0).all()
    assert touch.limited[1000:2200].all()
    assert touch.steps[1001:].max() < 0.01
    assert touch.force[-1] == pytest.approx((0.1, 0.8, 0), abs=0.003)


def test_a_runaway_cuts_the_force():
    rows = [*pressing(0.002, 1), (1.01, 0.04, -0.002, 0), (2, 0.04, -0.002, 0)]
    touch = feel(rows, {"floor": FLOOR})
    assert touch.newtons[1000] > 0.79
    assert (touch.newtons[1001:1250] == 0).all()
    assert touch.limited[1001:1250].all()
    assert touch.newtons[-1] > 0.79


@pytest.mark.parametrize("model", ["omni", "premium"])
@pytest.mark.parametrize("stiffness", [400, 1e5])
@pytest.mark.parametrize("grip", [1, 0.2])
@pytest.mark.parametrize("friction", [0, 0.8])
def test_resting_on_a_wall_does_not_buzz(model, stiffness, grip, friction):
    rows = [(*row, grip) for row in pressing(0.002, 3)]
    settings = {"model": model, "stiffness": stiffness, "friction": friction}
    touch = feel(rows, {"floor": FLOOR}, columns=GRIP, hand="soft", **settings)
    assert touch.touching[1500:].all()
    assert np.ptp(touch.force[1500:], axis=0).max() < 0.01
    assert np.ptp(touch.position[1500:], axis=0).max() < 1e-4


@pytest.mark.parametrize(
    "effect", [Spring(anchor=vec(0, 0, 0), stiffness=1e5), Viscosity(damping=500)]
)
def test_too_strong_an_effect_does_not_buzz(effect):
    rows = [(0, 0, 0, 0, 1), (0.5, 0.003, 0, 0, 1), (0.51, 0.003, 0, 0, 0.1), (3, 0.003, 0, 0, 0.1)]
    with stylus_on(rows, columns=GRIP, hand="soft") as rig:
        rig.send("forces", Forces(effects={"it": effect}))
        assert np.ptp(run_out(rig).force[2000:], axis=0).max() < 0.01


def speeds(touch):
    return np.linalg.norm(touch.position[10:] - touch.position[:-10], axis=1) / 0.01


@pytest.mark.parametrize("depth", [0.003, 0.02])
def test_a_stylus_that_is_let_go_settles_on_the_floor(depth):
    rows = [(*row, 1) for row in pressing(depth, 1)] + [(t, 0, -depth, 0, 0) for t in (1.001, 4)]
    touch = feel(rows, {"floor": FLOOR}, columns=GRIP, hand="soft", stiffness=700)
    assert speeds(touch).max() < 0.7
    assert touch.position[1000:, 1].max() < 0.025
    assert np.ptp(touch.position[3000:], axis=0).max() < 1e-4


def test_no_force_can_fling_a_stylus_that_is_let_go():
    rows = [(0, 0, 0, 0, 1), (0.5, 0, 0, 0, 1), (0.501, 0, 0, 0, 0), (0.7, 0, 0, 0, 0)]
    with stylus_on(rows, columns=GRIP, hand="soft") as rig:
        rig.send("forces", Forces(effects={"shove": Push(force=vec(3, 0.23, 0))}))
        assert 0.3 < speeds(run_out(rig)).max() < 0.7


@pytest.mark.parametrize("depth", [0.005, 0.008, 0.012])
def test_a_stylus_that_slips_from_the_hand_stays_near_the_wall(depth):
    wall = Model(mesh="box", size=(0.3, 0.3, 0.05), position=vec(0, 0, -0.025))
    rows = [(0, 0, 0, 0.005, 1), (0.6, 0, 0, -depth, 1), (1, 0, 0, -depth, 1)]
    rows += [(time, 0, 0, -depth, 0) for time in (1.001, 2)]
    with stylus_on(rows, {"wall": wall}, GRIP, "soft", stiffness=700) as rig:
        rig.send("forces", Forces(effects={"weight": Push(force=vec(0, 0.23, 0))}))
        assert run_out(rig).position[:, 2].max() < 0.025


def test_a_hand_that_taps_briskly_is_not_braked():
    times = np.arange(0, 1.5, 0.002)
    rows = np.column_stack([times, 0 * times, 0.008 + 0.012 * np.cos(times * 25), 0 * times])
    touch = feel(rows, {"floor": FLOOR}, hand="soft")
    assert speeds(touch).max() > 0.3
    assert touch.newtons.max() > 1.5
    assert not touch.force[~touch.touching].any()


@pytest.mark.parametrize(
    ("first", "then"),
    [
        (Spring(anchor=vec(0.001, 0, 0), stiffness=5000), Spring(anchor=ZERO, stiffness=100)),
        (Spring(anchor=vec(0.06, 0, 0), stiffness=1e6), None),
        (Viscosity(damping=100), Viscosity(damping=1)),
        (Push(force=vec(1000, 0, 0)), Push(force=vec(0, 0, 0))),
    ],
)
def test_a_strong_effect_comes_changes_and_goes_over_its_fade(first, then):
    with stylus_on([(0, 0, 0, 0), (1.5, 0, 0.003, 0)]) as rig:

        def send(time):
            effect = None if time < 0.4 else first if time < 0.8 else then
            rig.send("forces", Forces(effects={"it": effect} if effect else {}))

        assert run_out(rig, send).steps.max() < 0.05
