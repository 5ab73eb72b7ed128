"""Scenes that change while the world runs."""

import math

import numpy as np
import pytest

from sensepipe import Group, Instances, Light, Model, Text, vec
from sensepipe.geometry import rotation
from support.physics import FLOOR, G, ball, block, world


def table(x=0.0, y=0.0, **fields):
    return Model(mesh="box", size=(0.6, 0.1, 0.6), position=vec(x, y - 0.05, 0), **fields)


def test_other_things_pass_through_and_only_solid_models_are_struck():
    things = {
        "lamp": Light(kind="point"),
        "words": Text(text="hi", position=vec(0, 0.1, 0)),
        "ghost": table(y=0.1, solid=False),
        "unseen": table(opacity=0),
        "label": Text(text="b", parent="b"),
    }
    with world(things | {"b": block(y=0.2), "wisp": block(y=0.3, solid=False)}) as w:
        sent = w.run(0.5)
    assert {name: sent[name] for name in things} == things
    assert (
        sent["b"].position[1] == pytest.approx(0.02, abs=2e-4) and sent["wisp"].position[1] < -0.5
    )


def test_groups_and_instances_put_things_where_they_are_drawn():
    quarter = rotation(vec(0, math.pi / 2, 0))
    things = {
        "group": Group(position=vec(0, 1, 0), orientation=quarter, eye="left"),
        "posts": Instances(
            mesh="box", positions=[(1, 0, 0), (2, 0, 0)], sizes=[0.2, 0.4], parent="group"
        ),
        "a": block(x=1, y=0.25, parent="group"),
        "b": block(x=2, y=0.25, parent="group"),
    }
    with world(things) as w:
        sent = w.run(0.4)
    assert sent["a"].position == pytest.approx([0, 1.12, -1], abs=3e-4)
    assert sent["b"].position == pytest.approx([0, 1.22, -2], abs=3e-4)
    assert (sent["a"].parent, sent["a"].eye) == (None, "left")


def test_the_rest_keep_their_state_through_every_kind_of_change():
    flier = ball(y=5, velocity=(1, 0, 0), angular_velocity=(1, 2, 3))
    with world({"flier": flier}) as alone:
        expected = alone.run(0.5)["flier"]
    with world({"flier": flier, "floor": FLOOR, "a": block()}) as w:
        for change in ({"b": block(x=1)}, {"a": None}, {"b": block(x=2)}, {"b": block(size=0.1)}):
            w.run(0.1)
            w.put(**change)
        w.put(flier=flier.replace(color="red", mass=0.2, friction=0.1))
        got = w.run(0.1)["flier"]
    assert got.color == "red"
    for field in ("position", "orientation", "velocity", "angular_velocity"):
        assert getattr(got, field) == pytest.approx(getattr(expected, field), abs=1e-9)


def test_a_changed_position_puts_a_thing_there_at_rest_and_the_same_one_does_not():
    with world({"b": block(y=5)}) as w:
        w.run(0.2)
        w.put()
        assert w.run(0.1)["b"].velocity[1] == pytest.approx(-G * 0.3, rel=0.05)
        w.put(b=block(x=1, y=5))
        moved = w.run(0.001)["b"]
    assert list(moved.position) == [1, 5, 0] and not moved.velocity.any()


@pytest.mark.parametrize("floor", [None, table(x=5), table(y=-1), table(solid=False)])
def test_a_thing_at_rest_falls_when_its_support_goes(floor):
    with world({"floor": table(), "b": block()}) as w:
        assert not w.run(0.5)["b"].velocity.any()
        w.put(floor=floor)
        assert w.run(0.2)["b"].position[1] < -0.1


def test_a_stack_at_rest_falls_when_its_base_is_placed_elsewhere():
    with world({"floor": table(), "a": block(), "b": block(y=0.06)}) as w:
        w.run(0.5)
        w.put(a=block(x=0.2))
        assert w.run(0.2)["b"].position[1] == pytest.approx(0.02, abs=0.001)


def test_a_table_that_its_node_moves_carries_a_block():
    def place(time):
        return 0.1 * (1 - math.cos(3 * time))

    with world({"table": table(), "b": block()}) as w:
        w.run(0.3)
        w.animate(math.pi / 3, lambda t: {"table": table(place(t), place(t))}, rate=90)
        assert w.run(0.1)["b"].position == pytest.approx([0.2, 0.22, 0], abs=0.01)
    assert w.top_speed("b") < 1.25 * math.hypot(0.3, 0.3)


def test_a_turntable_carries_a_block_round():
    with world({"table": table(), "b": block(x=0.1)}) as w:
        sent = w.animate(1, lambda t: {"table": table(orientation=rotation(vec(0, t, 0)))})
    x, _, z = sent["b"].position
    assert (math.hypot(x, z), math.atan2(-z, x)) == pytest.approx((0.1, 0.98), rel=0.03)


def test_a_paddle_strikes_with_its_own_speed():
    def paddle(time):
        return {"paddle": Model(mesh="box", size=0.1, position=vec(2 * time - 0.3, 0, 0))}

    with world({"b": ball(y=0, bounce=0.5)} | paddle(0), gravity=[0, 0, 0]) as w:
        assert w.animate(0.3, paddle)["b"].velocity[0] == pytest.approx(3, rel=0.15)
    assert w.knocks[0].names == ("b", "paddle")


@pytest.mark.parametrize("height", [0.02, 0.06])
@pytest.mark.parametrize("creeps", [False, True])
def test_a_table_that_jumps_does_not_fling_what_is_on_it(height, creeps):
    with world({"table": table(), "b": block()}) as w:
        w.animate(0.2, lambda t: {"table": table(x=0.01 * t * creeps)})
        w.put(table=table(y=height))
        assert w.run(0.8)["b"].position[1] == pytest.approx(height + 0.02, abs=0.001)
    assert max(state.position[1] for state in w.states("b")) < height + 0.02 + 0.01


def test_a_thing_that_falls_off_the_world_is_dropped_until_placed_anew():
    with world({"b": block(), "tag": Text(text="b", parent="b")}, timestep=0.005, rate=10) as w:
        assert w.run(6) == {}
        w.put(other=FLOOR)
        assert list(w.run(0.2)) == ["other"]
        w.put(b=block(x=1))
        assert np.isfinite(w.run(0.2)["b"].position).all()
    assert len(w.rig.said) == 1 and '"b" has left the world' in w.rig.said[0]
