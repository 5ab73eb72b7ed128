"""Doors, drawers and buttons."""

import math

import pytest

from sensepipe import Group, Joint, Model, vec
from support.physics import FLOOR, G, ball, block, world

UP, ALONG = vec(0, 1, 0), vec(1, 0, 0)


def test_a_pendulum_has_the_textbook_period():
    hinge = Joint(kind="hinge", axis=vec(0, 0, 1), pivot=0.25 * UP, position=0.1, damping=0)
    period = 2 * math.pi * math.sqrt(0.25 / G)
    with world({"bob": ball(y=1, size=0.01, joint=hinge)}) as w:
        assert w.run(period / 4 + 0.008)["bob"].joint.position == pytest.approx(0, abs=0.005)
        bob = w.run(period / 4)["bob"]
    assert bob.joint.position == pytest.approx(-0.1, rel=0.01)
    assert bob.position == pytest.approx([-0.025, 1.00125, 0], abs=5e-4)


def test_a_ball_knocks_a_door_open_to_its_limit_and_a_spring_shuts_it():
    hinge = Joint(
        kind="hinge", axis=UP, pivot=-0.1 * ALONG, limits=(0, 0.3), stiffness=0.1, rest=-0.2
    )
    things = {
        "frame": Model(mesh="box", size=(0.04, 0.3, 0.04), position=vec(-0.11, 0, 0)),
        "door": block(y=0, size=(0.2, 0.3, 0.01), mass=0.2, joint=hinge),
        "ball": ball(x=0.08, y=0, z=0.05, velocity=(0, 0, -3), mass=0.03, bounce=1),
    }
    with world(things, gravity=[0, 0, 0]) as w:
        door = w.run(1)["door"]
    assert max(state.joint.position for state in w.states("door")) == pytest.approx(0.3, abs=0.03)
    assert door.joint.position == pytest.approx(0, abs=0.001)


def test_a_button_sinks_by_hookes_law_through_its_panel():
    slider = Joint(kind="slider", axis=-UP, limits=(0, 0.01), stiffness=200)
    things = {
        "panel": Model(mesh="box", size=(0.2, 0.05, 0.2), position=vec(0, -0.025, 0)),
        "button": block(y=0.005, mesh="cylinder", size=(0.05, 0.03, 0.05), mass=0.01, joint=slider),
    }
    with world(things | {"weight": block(y=0.04)}) as w:
        assert w.run(1.5)["button"].joint.position == pytest.approx(0.11 * G / 200, rel=0.02)
        w.put(weight=block(y=0.04, mass=5))
        assert w.run(0.3)["button"].joint.position == pytest.approx(0.01, abs=3e-4)
        w.put(weight=None)
        assert w.run(0.3)["button"].joint.position == pytest.approx(0.01 * G / 200, rel=0.05)


def test_a_drawer_stops_by_its_friction_and_carries_its_load():
    slider = Joint(kind="slider", axis=ALONG, friction=1, damping=0, velocity=0.5)
    things = {
        "chest": Model(mesh="box", size=0.1, position=vec(0, -0.2, 0)),
        "drawer": block(y=0.2, size=(0.3, 0.02, 0.3), mass=0.9, joint=slider, parent="chest"),
        "load": block(y=0.03, velocity=(0.5, 0, 0)),
    }
    with world(things) as w:
        things = w.run(0.8)
    assert things["drawer"].joint.position == pytest.approx(0.5**2 / 2, rel=0.02)
    assert things["load"].position[0] == pytest.approx(things["drawer"].position[0], abs=0.001)


def test_a_joint_goes_with_a_parent_that_falls_or_is_moved():
    lid = block(y=0.03, joint=Joint(kind="slider", axis=ALONG, position=0.01), parent="base")
    with world({"floor": FLOOR, "base": block(y=0.1, mass=1), "lid": lid}) as w:
        assert w.run(0.4)["lid"].position == pytest.approx([0.01, 0.05, 0], abs=0.001)
        w.put(base=Group(position=vec(1, 1, 0)))
        assert w.run(0.1)["lid"].position == pytest.approx([1.01, 1.03, 0], abs=0.001)
        w.put(base=Group(position=vec(2, 1, 0)))
        assert w.run(0.1)["lid"].position == pytest.approx([2.01, 1.03, 0], abs=0.001)


def test_a_spring_too_stiff_for_the_step_stays_calm():
    slider = Joint(kind="slider", axis=UP, stiffness=1e6, position=0.001, damping=0)
    with world({"b": block(mass=0.001, joint=slider)}) as w:
        w.run(0.3)
    assert max(abs(state.joint.position) for state in w.states("b")) < 0.0015
