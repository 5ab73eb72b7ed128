"""Falling, stacking, sliding, rolling and bouncing, against the textbook."""

import math

import numpy as np
import pytest

from sensepipe import Model, vec
from sensepipe.geometry import rotation
from support.physics import FLOOR, G, ball, block, world


def tilted(degrees):
    """Gravity, for a level floor to act as a slope that falls toward +x."""
    angle = math.radians(degrees)
    return [G * math.sin(angle), -G * math.cos(angle), 0]


@pytest.mark.wine
def test_a_thrown_ball_lands_where_the_parabola_says():
    with world({"floor": FLOOR, "ball": ball(y=1.02, velocity=(3, 2, 0))}) as w:
        w.run(0.8)
    seconds = (2 + math.sqrt(4 + 2 * G)) / G
    knock = w.knocks[0]
    assert knock.names == ("ball", "floor")
    assert knock.point == pytest.approx([3 * seconds, 0, 0], abs=0.005)
    assert knock.time == pytest.approx(seconds, abs=0.002)
    assert knock.normal == pytest.approx([0, 1, 0])
    assert knock.speed == pytest.approx(G * seconds - 2, rel=0.01)
    assert len(w.knocks) == 1


def test_ten_stacked_blocks_stand_for_a_minute():
    rng = np.random.default_rng(0)
    offsets, turns = rng.normal(0, 0.002, (10, 2)), rng.normal(0, 0.2, 10)
    stack = {
        str(i): block(x, 0.02 + 0.04 * i, z, orientation=rotation(vec(0, turns[i], 0)))
        for i, (x, z) in enumerate(offsets)
    }
    with world({"floor": FLOOR} | stack, rate=10) as w:
        things = w.run(60)
    for name, written in stack.items():
        assert things[name].position == pytest.approx(written.position, abs=0.001)
    assert w.scenes[-1].time < 2  # at rest, it sends nothing
    assert not w.knocks


@pytest.mark.parametrize(
    ("own", "floors", "expected"), [(0.3, None, 0.3), (None, 0.8, 0.8), (0.2, 0.8, 0.4), (0, 1, 0)]
)
def test_a_sliding_block_is_slowed_by_mu_g_and_does_not_hop(own, floors, expected):
    things = {"floor": FLOOR.replace(friction=floors), "b": block(friction=own, velocity=(2, 0, 2))}
    with world(things) as w:
        w.run(0.3)
    speeds = [np.linalg.norm(state.velocity) for state in w.states("b")]
    slowing = -np.diff(speeds) / np.diff([scene.time for scene in w.scenes])
    assert slowing[2:] == pytest.approx(expected * G, rel=0.02, abs=0.02)
    assert max(state.position[1] for state in w.states("b")) <= 0.02


def test_a_block_holds_just_under_the_friction_angle_and_slides_just_over_it():
    things, angle = {"floor": FLOOR, "b": block()}, math.degrees(math.atan(0.5))
    with world(things, gravity=tilted(angle - 1)) as w:
        settled = w.run(0.5)["b"].position
        assert w.run(2)["b"].position == pytest.approx(settled, abs=1e-6)
        assert settled[0] < 2e-4
    with world(things, gravity=(gravity := tilted(angle + 2))) as w:
        speed = w.run(0.5)["b"].velocity[0]
    assert speed / w.scenes[-1].time == pytest.approx(gravity[0] + 0.5 * gravity[1], rel=0.05)


@pytest.mark.parametrize(("mesh", "share"), [("sphere", 5 / 7), ("cylinder", 2 / 3)])
def test_round_things_roll_by_their_own_inertia(mesh, share):
    roller = block(mesh=mesh, orientation=rotation(vec(math.pi / 2, 0, 0)))
    with world({"floor": FLOOR, "r": roller}, gravity=(gravity := tilted(20))) as w:
        rolled = w.run(0.5)["r"]
    assert rolled.velocity[0] / w.scenes[-1].time == pytest.approx(share * gravity[0], rel=0.02)
    assert rolled.angular_velocity[2] == pytest.approx(-rolled.velocity[0] / 0.02, rel=0.02)


def test_a_rolling_ball_comes_to_rest():
    with world({"floor": FLOOR, "b": ball(velocity=(0.04, 0, 0))}) as w:
        assert not w.run(2)["b"].velocity.any()


@pytest.mark.parametrize("sideways", [0, 2])
def test_a_bounce_gives_back_its_share_of_the_speed(sideways):
    with world({"floor": FLOOR, "b": ball(y=0.22, bounce=0.7, velocity=(sideways, 0, 0))}) as w:
        w.run(0.6)
    assert w.knocks[1].speed == pytest.approx(0.7 * w.knocks[0].speed, rel=0.03)


def test_a_knock_between_two_things_keeps_their_momentum():
    things = {"a": ball(velocity=(1, 0, 0), bounce=1), "b": ball(x=0.1, mass=0.3)}
    with world(things, gravity=[0, 0, 0]) as w:
        things = w.run(0.2)
    assert (things["a"].velocity[0], things["b"].velocity[0]) == pytest.approx(
        (-0.5, 0.5), abs=0.02
    )


@pytest.mark.parametrize("mesh", ["sphere", "box", "cone"])
def test_a_fast_small_thing_does_not_pass_through_a_thin_one(mesh):
    shot = block(y=0.513, mesh=mesh, size=0.01, velocity=(0, -40, 0))
    with world({"sheet": Model(mesh="box", size=(1, 0.001, 1)), "shot": shot}) as w:
        assert w.run(0.1)["shot"].position[1] > 0
