"""What a stylus or a hand uses, to find a body and to push it."""

import math

import numpy as np
import pytest

from sensepipe import Joint, Model, vec
from sensepipe.geometry import rotation
from support.physics import FLOOR, G, ball, block, world


def test_a_force_wakes_a_block_and_is_resisted_by_mu_m_g():
    with world({"floor": FLOOR, "b": block(friction=0.4)}) as w:
        w.run(0.5)
        simulation, push = w.rig.node._simulation, [0.97 * 0.4 * 0.1 * G]
        body = simulation.bodies["b"]
        simulation.before_step.append(lambda: body.apply(vec(push[0], 0, 0)))
        assert abs(w.run(0.5)["b"].position[0]) < 1e-4
        push[0] = 1.0
        assert w.run(0.2)["b"].velocity[0] == pytest.approx((10 - 0.4 * G) * 0.2, rel=0.02)


def test_a_push_off_centre_moves_that_point_as_its_mobility_says():
    bar = block(y=1, size=(0.2, 0.02, 0.04), orientation=rotation(vec(0.3, 0.5, 0.1)))
    with world({"bar": bar}, gravity=[0, 0, 0]) as w:
        w.run(0.1)
        simulation, point, force = w.rig.node._simulation, vec(0.05, 1.01, 0), vec(0, 0.01, 0.02)
        body = simulation.bodies["bar"]
        assert np.trace(body.inertia) == pytest.approx(0.1 * (0.2**2 + 0.02**2 + 0.04**2) / 6)
        expected = body.mobility_at(point) @ force * 0.025
        simulation.before_step.append(lambda: body.apply(force, point=point))
        w.run(0.025)
        assert body.velocity_at(point) == pytest.approx(expected, abs=2e-4)
        assert body.velocity == pytest.approx(force / 0.1 * 0.025, rel=0.05)


def test_a_velocity_is_set_as_far_as_a_joint_allows():
    door = block(y=1, joint=Joint(kind="hinge", axis=vec(0, 1, 0), pivot=vec(-0.5, 0, 0)))
    with world({"door": door, "cone": block(y=2, mesh="cone")}) as w:
        w.run(0.01)
        bodies = w.rig.node._simulation.bodies
        for body in bodies.values():
            body.set_velocity(vec(1, 1, -1), vec(1, 2, 3))
        assert bodies["cone"].velocity == pytest.approx([1, 1, -1])
        assert bodies["cone"].angular_velocity == pytest.approx([1, 2, 3])
        assert bodies["door"].velocity == pytest.approx([0, 0, -1])


def test_bodies_are_found_near_a_point_and_along_a_ray():
    wall = Model(mesh="box", size=(0.01, 1, 1), position=vec(-0.5, 0, 0))
    with world({"wall": wall, "a": block(y=0), "b": ball(x=0.2, y=0)}, gravity=[0, 0, 0]) as w:
        w.run(0.1)
        simulation = w.rig.node._simulation
        body, point, distance = simulation.nearest(vec(0.05, 0.01, 0), 1)
        assert (body.name, *point, distance) == pytest.approx(("a", 0.02, 0.01, 0, 0.03), abs=1e-5)
        assert simulation.nearest(vec(0.2, 0.01, 0), 0).distance == pytest.approx(-0.01, abs=1e-5)
        assert simulation.nearest(vec(0.05, 0.05, 0), 0.9 * math.hypot(0.03, 0.03)) is None
        body, point, _ = simulation.along_ray(vec(1, 0, 0), vec(-2, 0, 0))
        assert (body.name, point[0]) == ("b", pytest.approx(0.22))
        assert simulation.along_ray(vec(-1, 0, 0), vec(1, 0, 0)) is None


def test_a_body_outlasts_a_rebuild_but_not_being_placed_anew():
    with world({"floor": FLOOR, "a": block(), "b": block(x=1), "c": block(x=2)}) as w:
        w.run(0.1)
        bodies = dict(w.rig.node._simulation.bodies)
        w.put(new=block(x=3), b=block(x=-1), c=None)
        w.run(0.1)
        assert [body.is_present for body in bodies.values()] == [True, False, False]
        assert w.rig.node._simulation.bodies["a"] is bodies["a"]
