"""Custom effects are judged by what they do, whatever they declare."""

import numpy as np
import pytest

from sensepipe import vec
from sensepipe_plugins.haptics import Custom, Forces, Push
from support.touch import FLOOR, SUPPORT, build_own, run_out, stylus_on

REACH = 0.03


@pytest.fixture(scope="module")
def feel(tmp_path_factory):
    library = build_own(SUPPORT / "custom_effects.c", tmp_path_factory.mktemp("effects"))

    def feel(rows, *effects, grip=1, hand="soft", objects=None, each_frame=None):
        rows = [(*row, grip)[:5] for row in rows]
        with stylus_on(rows, objects, "time,x,y,z,grip", hand, libraries=[library]) as rig:
            rig.send("forces", Forces(effects={str(i): e for i, e in enumerate(effects)}))
            touch = run_out(rig, each_frame and (lambda time: each_frame(rig, time)))
        touch.said = " ".join(rig.said)
        return touch

    return feel


def custom(function, *numbers, stiffness=0, **fields):
    return Custom(function=function, numbers=numbers, stiffness=stiffness, **fields)


def reach_and_hold(seconds=3):
    return [(0, 0, 0, 0), (0.5, 0, 0, 0), (0.8, REACH, 0, 0), (seconds, REACH, 0, 0)]


def to_and_fro(seconds, span):
    """A smooth reach in each second, which takes 0.6 of it."""
    time = np.arange(0, seconds, 0.002)
    part = np.clip(time % 1 / 0.6, 0, 1)
    done = 10 * part**3 - 15 * part**4 + 6 * part**5
    x = span * np.where(time % 2 < 1, done, 1 - done)
    return np.column_stack([time, x, 0 * time, 0 * time])


UNSTABLE = {
    "curl": [custom("curl", 20)],
    "huge curl": [custom("curl", -1e6)],
    "many weak curls": [custom("curl", 1)] * 20,
    "damper": [custom("damper", 300)],
    "negative damper": [custom("damper", -20)],
    "under-declared spring": [custom("spring", 1e4, REACH, stiffness=100)],
    "many springs": [custom("spring", 600, REACH)] * 16,
    "vortex": [custom("vortex", 650, REACH)],
    "channel": [custom("channel", 0.05, 6000, 200)],
    "dry friction": [custom("friction", 0.5)],
    "step": [custom("step", 2, REACH - 0.002)],
    "state in its numbers": [custom("lagging_spring", 2000, REACH, 0.05)],
    "state elsewhere": [custom("static_lagging_spring", 2000, REACH, 0.05)],
}


@pytest.mark.parametrize("grip", [1, 0.15])
@pytest.mark.parametrize("kind", UNSTABLE)
def test_the_stylus_comes_to_rest_when_the_hand_does(feel, kind, grip):
    touch = feel(reach_and_hold(3.5), *UNSTABLE[kind], grip=grip)
    assert np.ptp(touch.position[2700:], axis=0).max() < 2e-4
    assert touch.steps[2700:].max() < 0.02
    assert touch.limited[-1]


@pytest.mark.parametrize("effect", [custom("curl", 13), custom("vortex", 100, 0)])
def test_a_stylus_that_is_let_go_comes_to_rest(feel, effect):
    rows = [
        (0, 0, 0, 0),
        (0.5, 0, 0, 0),
        (0.7, 0.01, 0, 0),
        (0.701, 0.01, 0, 0, 0),
        (5, 0, 0, 0, 0),
    ]
    touch = feel(rows, effect)
    assert np.ptp(touch.position[4000:], axis=0).max() < 2e-4
    assert "turned down" in touch.said


def test_a_new_name_in_each_message_is_no_way_round(feel):
    def rename(rig, time):
        rig.send("forces", Forces(effects={f"at {time}": custom("curl", 20, fade=0.02)}))

    touch = feel(reach_and_hold(), each_frame=rename, grip=0.3)
    assert np.ptp(touch.position[2000:], axis=0).max() < 2e-4


def test_only_the_effect_that_shakes_is_turned_down(feel):
    effects = custom("curl", 20), custom("zone", 0.4, -1), Push(force=vec(0, 0, 0.3))
    touch = feel(reach_and_hold(), *effects)
    assert "turned down" in touch.said
    assert touch.force[-1] == pytest.approx((0, 0.4, 0.3), abs=1e-3)


def test_an_effect_that_was_turned_down_comes_back_as_the_hand_moves(feel):
    loose = [(0, 0, 0, 0, 0.6), (0.5, 0, 0, 0, 0.6), (0.6, 0.01, 0, 0, 0.6), (1.5, 0, 0, 0, 0.6)]
    firm = to_and_fro(12, 0.04) + np.array([2, 0, 0, 0])
    touch = feel([*loose, *firm], custom("curl", 13))
    assert touch.limited[2000]
    assert not touch.limited[-2000:].any()


@pytest.mark.parametrize("angle", [0, 0.7, 2])
def test_measured_stiffness_is_held_to_the_limit_in_any_direction(feel, angle):
    across = np.array([-np.sin(angle), np.cos(angle), 0])
    rows = [(time, *0.001 * across) for time in (0, 0.5)]
    touch = feel(rows, custom("channel", angle, 5000, 0), hand="rigid")
    assert touch.force[-1] == pytest.approx(-0.7 * across)
    assert "700 N/m" in touch.said


@pytest.mark.parametrize("sign", [1, -1])
def test_measured_damping_is_held_to_the_limit(feel, sign):
    touch = feel([(0, 0, 0, 0), (0.5, 0.05, 0, 0)], custom("damper", sign * 20), hand="rigid")
    assert touch.force[-1] == pytest.approx((-sign * 3 * 0.1, 0, 0))


def test_walls_get_the_stiffness_that_a_measured_effect_leaves(feel):
    rows = [(0, 0, 0.01, 0), (0.4, 0, 0.01, 0), (0.7, 0, -0.002, 0), (1, 0, -0.002, 0)]
    touch = feel(rows, custom("spring", 500, 0), hand="rigid", objects={"floor": FLOOR})
    assert touch.force[-1, 1] == pytest.approx((700 - 500) * 0.002, abs=0.005)


def test_meeting_a_stiff_part_does_not_drop_the_rest_of_the_force_at_once(feel):
    touch = feel(reach_and_hold(1), custom("wall", 2e4, REACH - 0.001, 1), hand="rigid")
    assert touch.force[-1, 0] == pytest.approx(-0.7)
    assert np.abs(np.diff(touch.force[:, 1])).max() < 0.05


def test_an_effect_with_no_fade_is_measured_before_it_is_felt(feel):
    def send(rig, time):
        effects = {"it": custom("spring", 5000, 0, fade=0)} if time > 0.4 else {}
        rig.send("forces", Forces(effects=effects))

    touch = feel([(0, 0.001, 0, 0), (0.6, 0.001, 0, 0)], hand="rigid", each_frame=send)
    assert touch.newtons.max() == pytest.approx(0.7)


def test_an_effect_that_is_made_softer_is_measured_afresh(feel):
    def soften(rig, time):
        rig.send("forces", Forces(effects={"0": custom("spring", 5000 if time < 0.5 else 100, 0)}))

    touch = feel([(0, 0.002, 0, 0), (1, 0.002, 0, 0)], hand="rigid", each_frame=soften)
    assert touch.force[[450, -1], 0] == pytest.approx([-1.4, -0.2], abs=0.01)
    assert touch.steps.max() < 0.02


def test_detents_feel_the_same_declared_or_not(feel):
    declared, measured = (
        feel(to_and_fro(4, 0.05), custom("detents", 0.01, 0.4, stiffness=stiffness))
        for stiffness in (251.4, 0)
    )
    for touch in (declared, measured):
        assert not touch.limited[301:].any()
        detents = -0.4 * np.sin(2 * np.pi * touch.position[300:, 0] / 0.01)
        assert touch.force[300:, 0] == pytest.approx(detents, abs=0.1)  # beside the added damping


@pytest.mark.parametrize(
    "effect",
    [
        custom("curl", 13),
        custom("damper", 2.5),
        custom("zone", 0.8, 0.02),
        custom("hum", 0.6, 9),
        custom("counted_hum", 0.6, 12),
        custom("sticky_detents", 0.01, 100),
        custom("noise", 0.3),
    ],
    ids=lambda effect: effect.function,
)
def test_an_effect_that_is_stable_in_the_hand_is_never_limited(feel, effect):
    touch = feel(to_and_fro(4, 0.04), effect)
    assert touch.newtons[-1000:].max() > 0.25
    assert not touch.limited[301:].any()


def test_a_round_wall_is_not_taken_for_a_vortex(feel):
    time = np.arange(0, 3, 0.002)
    rows = np.column_stack([time, 0.02 * np.cos(9 * time), 0.02 * np.sin(9 * time), 0 * time])
    touch = feel(rows, custom("ring", 650, 0.02))
    assert touch.newtons.max() > 0.2
    assert "turned down" not in touch.said


def test_measuring_does_not_disturb_the_state_in_an_effects_numbers(feel):
    touch = feel([(0, 0, 0, 0), (1, 0, 0, 0)], custom("counted_hum", 0.3, 50))
    expected = 0.3 * np.sin(2 * np.pi * 50 * (touch.time + 0.001))
    assert touch.force[400:, 0] == pytest.approx(expected[400:], abs=1e-9)
