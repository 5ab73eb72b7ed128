"""Fields and channels: what they deliver, what they refuse, and that they come to rest."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from sensepipe import BadPipeline, vec
from sensepipe.geometry import ZERO
from sensepipe.tools import check, read
from sensepipe_plugins.haptics import Channel, Field, Forces, Push, Sphere, curl_matrix
from support.reaching import BEGINS, ENDS, feel_effects, premium_on, reach_to, rms
from support.touch import PREMIUM_PEAK, felt

REACH = slice(BEGINS, ENDS)
FLAT = np.array([[0, 0, 13], [0, 0, 0], [-13, 0, 0]])
UPRIGHT = np.array([[0, 13, 0], [-13, 0, 0], [0, 0, 0]])
SKEWED = 13 / np.sqrt(3) * np.array([[0, 1, -1], [-1, 0, 1], [1, -1, 0]])
ALONG_X = Channel(start=ZERO, end=vec(0.1, 0, 0), stiffness=800)


@pytest.mark.parametrize(
    ("damping", "target"),
    [
        pytest.param(FLAT, (0.1, 0, 0), marks=pytest.mark.wine),
        (-FLAT, (-0.06, 0, 0.08)),
        (UPRIGHT, (0, 0.1, 0)),
        (UPRIGHT, (-0.08, -0.06, 0)),
        (SKEWED, (0.048, -0.06, 0.064)),
        (FLAT + np.diag([2, 0, 1]), (0.06, 0, 0.08)),
    ],
)
def test_a_reach_gets_its_curl_and_is_still_when_the_hand_is(damping, target):
    touch = feel_effects(reach_to(target, 2), Field(damping=damping))
    wanted = -touch.true_velocity[REACH] @ damping.T
    assert rms(wanted) > 2.5
    assert rms(touch.force[REACH] - wanted) < 0.06 * rms(wanted)
    assert not touch.limited[BEGINS:].any()
    assert np.ptp(touch.position[1600:], axis=0).max() < 1e-4
    assert touch.newtons[-100:].max() < 0.01


def test_a_positive_curl_turns_a_movement_clockwise_from_above():
    rows = [(0, 0, 0, 0, 1), (0.5, 0, 0, -0.05, 1)]  # away from the user, at 0.1 m/s
    touch = feel_effects(rows, Field(damping=curl_matrix(13)), hand="rigid")
    assert touch.force[-2] == pytest.approx((1.3, 0, 0))


def test_a_stiffness_matrix_pulls_by_its_rows():
    stiffness = [[300, 100, 0], [100, 200, 0], [0, 0, 0]]
    rows = [(time, 0.012, 0.001, 0.05, 1) for time in (0, 0.4)]
    touch = feel_effects(rows, Field(anchor=vec(0.01, 0, 0), stiffness=stiffness), hand="rigid")
    assert touch.force[-1] == pytest.approx((-0.7, -0.4, 0))


def test_a_channel_is_stiff_across_its_line_and_free_along_it():
    along, across = vec(0.6, 0, 0.8), vec(0.8, 0, -0.6)
    channel = Channel(start=ZERO, end=0.05 * along, stiffness=800, damping=1.5)
    touch = feel_effects(reach_to(0.1 * along + 0.004 * across, 1.3), channel)
    assert np.abs(touch.force @ along).max() < 1e-9
    assert touch.position[-1] @ along == pytest.approx(0.1, abs=2e-4)
    # The hand is a spring of 600 N/m, in series with it.
    assert touch.position[-1] @ across == pytest.approx(0.004 * 600 / 1400, abs=1e-4)
    assert touch.force[-1] @ across == pytest.approx(-800 * touch.position[-1] @ across)
    assert not touch.limited[BEGINS:].any()


def test_each_part_of_a_field_is_held_to_its_own_limit():
    field = Field(anchor=ZERO, stiffness=np.diag([0, 5000, 0]), damping=FLAT + np.diag([9, 0, 0]))
    rows = [(0, 0, 0.001, 0, 1), (0.5, 0.05, 0.001, 0, 1)]
    touch = feel_effects(rows, field, hand="rigid")
    assert touch.force[-2] == pytest.approx((-0.3, -0.8, 1.3))
    assert touch.requested[-2] == pytest.approx((-0.9, -5, 1.3))
    assert touch.limited_by[-2] == "stiffness"
    assert '"0" is softened, as it asks for a stiffness of 5000 N/m' in touch.said


def test_fields_share_the_curl_that_there_is():
    rows = [(0, 0, 0, 0, 1), (0.5, 0.05, 0, 0, 1)]
    touch = feel_effects(rows, *[Field(damping=FLAT)] * 3, hand="rigid")
    assert touch.force[-2] == pytest.approx((0, 0, 1.8))


@pytest.mark.parametrize("lets_go_at", [0.65, 1.2])
@pytest.mark.parametrize("damping", [FLAT, UPRIGHT, UPRIGHT / 3], ids=["flat", "upright", "weak"])
def test_a_stylus_that_is_let_go_in_a_curl_comes_to_rest(damping, lets_go_at):
    touch = feel_effects(reach_to((0.1, 0, 0), 3.6, lets_go_at=lets_go_at), Field(damping=damping))
    assert not np.ptp(touch.position[3100:], axis=0).any()
    assert np.linalg.norm(touch.true_velocity[:, [0, 2]], axis=1).max() < 0.7


def test_a_curl_that_was_cut_is_back_in_full_for_the_next_reach():
    loose = reach_to((0.1, 0, 0), 2, grip=0.1)
    firm = reach_to((-0.1, 0, 0)) + np.array([2.1, 0.1, 0, 0, 0])
    touch = feel_effects([*loose, *firm], Field(damping=FLAT))
    assert "unstable" in touch.limited_by[ENDS] and "turned down" in touch.said
    wanted = -touch.true_velocity[2500:3000] @ FLAT.T
    assert rms(touch.force[2500:3000] - wanted) < 0.06 * rms(wanted)


def test_a_loose_stylus_that_keeps_being_nudged_does_not_whirl_again_and_again():
    def nudge(rig, time):
        tap = Push(force=vec(0.1 * (time % 1.5 < 0.05), 0.23, 0), fade=0)
        rig.send("forces", Forces(effects={"curl": Field(damping=18 / 13 * FLAT), "tap": tap}))

    touch = feel_effects([(time, 0, 0, 0, 0) for time in (0, 7)], each_frame=nudge)
    assert touch.newtons[:4000].max() > 1
    assert touch.newtons[4000:].max() < 0.4


def test_a_channel_that_appears_far_from_the_tip_gives_no_kick():
    def send(rig, time):
        shift = vec(0, 0.05 if time < 0.8 else -0.05, 0)
        channel = ALONG_X.replace(start=shift, end=shift + ALONG_X.end, fade=0)
        rig.send("forces", Forces(effects={"it": channel} if 0.4 < time < 1.5 else {}))

    touch = feel_effects([(0, 0, 0, 0, 1), (1.9, 0, 0, 0, 1)], each_frame=send, hand="rigid")
    assert touch.force[790, 1] > 8 and touch.force[1490, 1] < -4 and touch.newtons[-1] == 0
    assert touch.steps.max() < 0.05


@pytest.mark.parametrize(
    ("keys", "reason"),
    [
        ({"stiffness": np.diag([100, -5, 0])}, r"stiffness would add energy: it is -5 N/m along"),
        ({"stiffness": [[1, 9, 0], [9, 1, 0], [0, 0, 0]]}, "stiffness would add energy: it is -8"),
        ({"stiffness": 100 * np.eye(3) + FLAT}, "stiffness would add energy: it is not symmetric"),
        ({"damping": FLAT - np.eye(3)}, "damping would add energy: it is -1 N s/m"),
        ({"damping": abs(FLAT)}, "damping would add energy: it is -13 N s/m"),
        ({"damping": [[0, 13], [-13, 0]]}, "damping needs three rows"),
        ({"damping": np.full((3, 3), np.nan)}, "damping needs three rows"),
        ({"damping": FLAT, "anchor": vec(np.nan, 0, 0)}, "anchor needs three finite"),
        ({"stiffness": np.eye(3), "anchor": None}, "needs an anchor"),
        ({}, "needs a stiffness or a damping"),
    ],
)
def test_a_bad_field_is_refused_by_name(keys, reason):
    with pytest.raises(ValueError, match=reason):
        Field(**{"anchor": ZERO} | keys)


def test_a_channel_needs_a_direction():
    with pytest.raises(ValueError, match="start and end must be apart"):
        Channel(start=ZERO, end=ZERO, stiffness=100)


def test_a_matrix_typed_to_three_digits_pushes_nowhere():
    """Its least eigenvalue is -0.2 N/m, along (0.87, 0.5, 0)."""
    field = Field(anchor=ZERO, stiffness=[[125, -217, 0], [-217, 375, 0], [0, 0, 0]])
    free = np.linalg.eigh(field.stiffness)[1][:, 0]
    touch = feel_effects([(time, *0.1 * free, 1) for time in (0, 0.4)], field, hand="rigid")
    assert touch.newtons.max() < 1e-9


PIPELINE = """
[nodes.world]
type = "haptics.effects"
effects.curl = {{ damping = [[0, 0, 13], [0, 0, 0], [{}, 0, 0]], starts_at = 0.05 }}

[nodes.world.effects.clamp]
start = [0, 0, 0]
end = [0.1, 0, 0]
stiffness = {}
ends_on = {{ position = [0, 0, 0], radius = 0.1 }}

[nodes.stylus]
type = "sim.stylus"
model = "premium"
in.forces = "world"
"""


def test_pipe_check_refuses_what_adds_energy_or_cannot_be_rendered(pipe):
    pipe.write(PIPELINE.format(-13, 800))
    check(read(pipe.folder / "p.toml"))
    pipe.write(PIPELINE.format(13, 800))
    with pytest.raises(BadPipeline, match=r"effects\.curl: damping would add energy"):
        check(read(pipe.folder / "p.toml"))
    pipe.write(PIPELINE.format(-13, 6000))
    refusal = "effects.clamp: asks stylus for a stiffness of 6000 N/m, where the device renders 800"
    assert refusal in pipe("check", "p.toml", status=2).stderr


def random_effect(rng):
    def symmetric(most):
        turn = Rotation.random(random_state=rng).as_matrix()
        return turn * (most ** rng.uniform(0.3, 1, 3) * rng.integers(2, size=3)) @ turn.T

    place = rng.uniform(-0.03, 0.03, 3)
    keys = {"fade": rng.choice([0, 0.1])}
    if rng.random() < 0.3:
        keys["starts_on"] = Sphere(position=ZERO, radius=rng.uniform(0.001, 0.05))
    if rng.random() < 0.25:
        end, stiffness = place + rng.normal(size=3), 10 ** rng.uniform(2, 5)
        return Channel(start=place, end=end, stiffness=stiffness, damping=rng.uniform(0, 5), **keys)
    curl = curl_matrix(10 ** rng.uniform(0, 2), rng.normal(size=3))
    stiffness, damping = symmetric(1e4) * rng.integers(2), symmetric(30) * rng.integers(2)
    return Field(anchor=place, stiffness=stiffness, damping=curl + damping, **keys)


def let_go_among_random_effects(seed, lift=0.23):
    """The seconds that it took to come to rest. Ticks are held up, and a sender may be killed.

    Its weight is lifted, or it would slide down a sloping channel for as long as there is one.
    """
    rng = np.random.default_rng(seed)
    times = np.cumsum([0, *rng.uniform(0.15, 0.4, 4)])
    held = np.column_stack([times, rng.uniform(-0.05, 0.05, (5, 3)), rng.uniform(0.1, 1, 5)])
    loose = [(time, *held[-1, 1:4], 0) for time in (times[-1] + 0.001, 100)]
    effects = {str(i): random_effect(rng) for i in range(rng.integers(1, 4))}
    effects["weight"] = Push(force=vec(0, lift, 0))
    with premium_on([*held, *loose]) as rig:
        rig.send("forces", Forces(effects=effects))
        while rig.now < times[-1]:
            rig.run(rng.uniform(0.02, 0.2))
            rig._clock.advance(rng.choice([0.001, 0.003, 0.02, 0.3], p=[0.4, 0.3, 0.27, 0.03]))
        felt(rig.sent("state"), PREMIUM_PEAK)
        if killed := rng.random() < 0.2:
            rig._endpoints.writers["test.forces"].set_withdrawn(True)
        while rig.now < 60:
            rig.run(0.5)
            touch = felt(rig.sent("state"), PREMIUM_PEAK)
            assert not (killed and touch.newtons[300:].any())
            if np.ptp(touch.position, axis=0).max() < 1e-4:
                rig.run(1.5)  # by when a curl that was cut is back
                if np.ptp(felt(rig.sent("state"), PREMIUM_PEAK).position, axis=0).max() < 2e-4:
                    return rig.now - 2 - times[-1]
    return np.inf


@settings(max_examples=5)
@given(st.integers(0, 2**32))
def test_no_field_passes_the_peak_or_keeps_a_loose_stylus_moving(seed):
    assert let_go_among_random_effects(seed) < 20
