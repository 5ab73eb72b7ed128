"""What `Stylus` says of each tick."""

import numpy as np
import pytest

from sensepipe import Instances, Model, Scene, vec
from sensepipe_plugins.haptics import Forces, Push
from support.reaching import BEGINS, ENDS, feel_effects, reach_to, rms
from support.touch import FLOOR, run_out, stylus_on


def pressing(x, depth):
    return [(0, x, 0.02, 0), (0.2, x, 0.02, 0), (0.4, x, -depth, 0), (0.5, x, -depth, 0)]


def last_state(rows, objects, **settings):
    with stylus_on(rows, objects, **settings) as rig:
        rig.run(0.5)
        return rig.sent("state")[-1]


def test_velocity_is_on_time_and_quiet():
    touch = feel_effects(reach_to((0.06, 0, 0.08)))
    true = touch.true_velocity[BEGINS:ENDS]
    assert rms(touch.velocity[BEGINS:ENDS] - true) < 0.02 * rms(true)
    creeping = feel_effects([(0, 0, 0, 0, 1), (1, 0.001, 0, 0, 1)])
    assert 0 < creeping.velocity[:, 0].max() < 0.012  # a step over a tick is 0.03 m/s


def test_it_names_the_thing_and_gives_the_point_and_normal():
    ball = Model(mesh="sphere", size=0.02, position=vec(0.06, 0, 0))
    state = last_state(pressing(0.01, 0.001), {"ball": ball, "the floor": FLOOR}, radius=0.002)
    assert (state.touched, state.touched_copy) == ("the floor", -1)
    assert state.contact_point == pytest.approx((0.01, 0, 0), abs=2e-5)
    assert state.contact_normal == pytest.approx((0, 1, 0), abs=1e-6)
    assert (state.limited_by, *state.requested) == ("", *state.force)
    free = last_state(pressing(0.01, -0.01), {"the floor": FLOOR})
    assert (free.touched, free.touched_copy, *free.contact_normal) == ("", -1, 0, 0, 0)


def test_it_says_which_copy_is_touched():
    places = np.float32([(x, -0.005, 0) for x in (-0.02, 0, 0.02, 0.04)])
    keys = Instances(mesh="box", size=0.01, positions=places)
    state = last_state(pressing(0.02, 0.001), {"keys": keys})
    assert (state.touched, state.touched_copy) == ("keys", 2)


def test_the_name_follows_a_change_of_scene():
    with stylus_on(pressing(0, 0.001), {"old": FLOOR}) as rig:
        rig.run(0.45)
        assert rig.sent("state")[-1].touched == "old"
        rig.send("scene", Scene(objects={"new": FLOOR}))
        rig.run(0.04)
        assert rig.sent("state")[-1].touched == "new"


def test_it_says_what_was_asked_for_and_which_rule_changed_it():
    state = last_state(pressing(0, 0.002), {"floor": FLOOR}, stiffness=1000)
    assert state.limited_by == "stiffness"
    assert (state.force[1], state.requested[1]) == pytest.approx((1.4, 2), abs=0.02)
    with stylus_on([(0, 0, 0, 0), (0.4, 0, 0, 0)]) as rig:
        rig.send("forces", Forces(effects={"shove": Push(force=vec(50, 0, 0), fade=0)}))
        touch = run_out(rig)
    assert touch.limited_by[[100, -1]].tolist() == ["peak ramping", "peak"]
    assert touch.requested[[100, -1], 0] == pytest.approx([50, 50])
