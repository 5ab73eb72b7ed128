"""A stylus in a physics world: what the hand feels, against the textbook, and what goes wrong."""

import numpy as np
import pytest

from sensepipe import Joint, Model, vec
from support.command import ROOT
from support.coupled import COLUMNS, coupled, moves
from support.coupled_chaos import check_at_random
from support.coupled_checks import ABOVE, LIFT, between, check_friction, check_weight
from support.physics import G, ball, block
from support.touch import as_model, write_path

GENTLE = 0.031
"""The Change rule, in newtons a tick."""


def test_a_held_block_has_its_weight():
    check_weight("premium", "soft")


def test_a_pushed_block_resists_by_its_friction():
    check_friction("omni", "soft")


@pytest.mark.wine
def test_a_held_block_has_its_inertia_and_flies_on_when_let_go():
    times = np.arange(0, 0.3, 0.002)
    swing = [(0.43 + t, 0.5 * 2 * t * t, 0.07, 0, t < 0.25, 1) for t in times]
    rows = np.vstack([moves(ABOVE, *LIFT), swing])
    with coupled(rows, {"block": block(mass=0.2)}, hand="rigid", model="premium") as bench:
        felt = bench.run().felt()
    added = -felt.force[between(felt, 0.62, 0.67), 0].mean() / 2 - 0.2
    assert 0 <= added < 0.025
    assert bench.track("block", "velocity")[1][-1, 0] == pytest.approx(2 * 0.25, rel=0.05)
    assert felt.held[-1] == ""


def test_a_passing_surface_is_smooth_however_seldom_scenes_come():
    ramp = block(x=-0.021, mass=100.0, friction=0.0, velocity=vec(0.01, 0, 0))
    rows = moves((0, 0.02, 0), (0.6, None))
    with coupled(rows, {"block": ramp}, hand="rigid", world={"rate": 10}) as bench:
        felt = bench.run().felt()
    rises = np.diff(felt.force[between(felt, 0.35), 0])
    assert 0 < rises.min() < rises.max() < 400 * 0.01 * 0.001


def test_a_held_thing_turns_with_the_handle_and_is_held_by_any_of_its_parts():
    corners = np.float32([(0, 0, 0), (4, 0, 0), (0, 0, 4), (0, -1, 0)]) / 100 + (-0.01, 0.04, -0.01)
    lid = as_model(corners, [(0, 2, 1), (0, 1, 3), (0, 3, 2), (1, 2, 3)], parent="block")
    rows = moves((0, 0.063, 0), (0.1, (0, 0.06, 0)), (0.02, None, 1), (0.6, (0, 0.08, 0)))
    rows = np.column_stack([rows, np.interp(rows[:, 0], [0.25, 0.55], [0, 1])])
    things = {"block": block(mass=0.05), "lid": lid}
    with coupled(rows, things, hand="rigid", columns=f"{COLUMNS},yaw") as bench:
        felt = bench.run().felt()
    assert felt.held[-1] == "lid"
    assert bench.track("block")[1][-1] == pytest.approx([0, 0.039, 0], abs=0.001)
    assert bench.track("block", "orientation")[1][-1] == pytest.approx(
        [0, np.sin(0.5), 0, np.cos(0.5)], abs=0.01
    )


def test_a_block_that_is_held_by_its_side_does_not_droop():
    rows = moves(
        (0.021, 0.02, 0), (0.05, None), (0.02, None, 1), (0.25, (0.021, 0.04, 0)), (0.15, None)
    )
    with coupled(rows, {"block": block()}, hand="rigid") as bench:
        bench.run()
    assert bench.track("block")[1][-1, 1] > 0.035
    assert abs(bench.track("block", "orientation")[1][-1, :3]).max() < 0.002


def test_a_sprung_button_pushes_back_with_its_spring():
    joint = Joint(kind="slider", axis=vec(0, -1, 0), limits=(0, 0.01), stiffness=300)
    rows = moves((0, 0.051, 0), (0.3, (0, 0.04, 0)), (0.2, None))
    with coupled(rows, {"button": block(y=0.03, mass=0.01, joint=joint)}, hand="rigid") as bench:
        felt = bench.run().felt()
    travel = 0.03 - bench.track("button")[1][-1, 1]
    assert travel > 0.005
    assert felt.force[-1, 1] == pytest.approx(300 * travel - 0.01 * G, rel=0.02)


@pytest.mark.parametrize("mass", [0.001, 500.0])
def test_the_lightest_and_the_heaviest_are_as_solid_as_a_wall_and_stay_put(mass):
    rows = moves(ABOVE, (0.3, (0, 0.025, 0)), (0.1, None))
    with coupled(rows, {"block": block(mass=mass)}, hand="rigid") as bench:
        felt = bench.run().felt()
    assert felt.force[-1, 1] > 3 and felt.proxy[-1, 1] > 0.039
    assert bench.top_speed("block") < 0.05


def test_a_stalled_world_makes_it_go_light_and_nothing_jumps_when_it_is_back():
    rows = moves(ABOVE, *LIFT, (0.3, None), (0.2, (0.04, 0.07, 0)), (1.0, None))
    with coupled(rows, {"block": block()}, hand="rigid") as bench:
        bench.run(0.6).stall(0.4)
        felt = bench.run().felt()
    assert not felt.force[between(felt, 0.7, 1.0)].any()
    assert all("late" in rules for rules in felt.limited_by[between(felt, 0.65, 1.0)])
    assert any("was late" in text for text in bench.stylus.said)
    assert felt.steps[between(felt, 0.6)].max() < GENTLE
    assert felt.newtons.max() < 1.3 and bench.top_speed("block") < 0.25
    assert felt.force[-1] == pytest.approx([0, -0.1 * G, 0], abs=0.01)
    assert bench.track("block")[1][-1, 0] == pytest.approx(0.04, abs=0.001)


@pytest.mark.parametrize(("mass", "delay"), [(0.02, 0.004), (0.007, 0.008)])
def test_a_stylus_that_is_dropped_with_a_light_thing_from_a_late_world_does_not_ring(mass, delay):
    marble = Model(mesh="sphere", size=0.0208, position=vec(0, 0.0104, 0), mass=mass, friction=0.95)
    lift = (0.3, None), (0.2, (0, 0.003, 0.008), 1), (0.3, (0, 0.11, 0)), (0.2, None)
    rows = moves((0, 0.003, 0.03), *lift, (0.018, None), (1.8, None, 1, 0))  # the hand opens
    with coupled(rows, {"marble": marble}, delay, hand="soft", radius=0.002) as bench:
        felt = bench.run().felt()
    assert felt.held[-1] == "marble" and np.ptp(felt.position[-300:], axis=0).max() < 1e-4


@pytest.mark.parametrize("mishap", ["restarted", "removed", "placed around the tip"])
def test_losing_what_is_held_gives_no_kick(mishap):
    with coupled(moves(ABOVE, *LIFT, (0.5, None)), {"block": block()}, hand="rigid") as bench:
        bench.run(0.6)
        if mishap == "restarted":
            bench.stall(np.inf)
            bench.run(0.04).restart()
        else:
            bench.put(block=None if mishap == "removed" else ball(y=0.065))
        felt = bench.run().felt()
    after = between(felt, 0.6)
    assert felt.steps[after].max() < GENTLE and felt.newtons[after].max() < 1
    assert felt.held[-1] == "" and not felt.force[-1].any()
    assert abs(bench.track("block", "velocity")[1][:, ::2]).max() < 0.02


def test_a_thing_that_starts_around_the_tip_is_neither_felt_nor_moved():
    rows = moves((0.005, 0.03, 0), (0.1, None, 1), (0.1, None, 0), (0.3, (0.04, 0.03, 0)))
    with coupled(rows, {"block": block(mass=0.005)}) as bench:
        felt = bench.run().felt()
    assert not felt.force.any() and bench.top_speed("block") < 0.02


def test_a_held_block_stops_at_a_wall_and_is_torn_from_a_hand_that_goes_on():
    wall = Model(mesh="box", size=(0.001, 0.3, 0.3), position=vec(0.04, 0.1, 0))
    rows = moves(ABOVE, *LIFT, (0.5, (0.1, 0.07, 0)))
    with coupled(rows, {"block": block(), "wall": wall}, hand="rigid") as bench:
        felt = bench.run().felt()
    assert bench.track("block")[1][:, 0].max() < 0.022 and felt.proxy[:, 0].max() < 0.04
    assert felt.force[(felt.position[:, 0] > 0.03) & (felt.held == "block"), 0].max() < -2.5
    assert felt.held[-1] == ""


def test_a_random_world_with_delays_and_kills():
    check_at_random(2)


TWO = """
[nodes.things]
type = "scene.objects"
objects.table = { mesh = "plane", size = 1 }
objects.block = { mesh = "box", size = 0.04, position = [0, 0.02, 0], mass = 0.1, friction = 0.8 }

[nodes.world]
type = "physics.world"
in.scene = "things"
in.stylus = ["left", "right.state"]

[nodes.left]
type = "sim.stylus"
path = "left.csv"
in.scene = "world"

[nodes.right]
type = "sim.stylus"
path = "right.csv"
model = "premium"
in.scene = "world"

[nodes.watch]
type = "mine:Watch"
in.scene = "world"
in.hands = ["left", "right"]
"""
WATCH = """
from sensepipe import In, Many, Scene, Stylus

class Watch(Sink):
    scene: In[Scene]
    hands: Many[Stylus]
    rate = 20

    def step(self):
        if all(states := [hand.latest() for hand in self.hands]):
            height = self.scene.latest().objects["block"].position[1]
            log("notes", height, *(state.force[1] for state in states))
"""


def write_two(pipe):
    pipe.write(TWO, WATCH)
    for name, side in (("left", -1), ("right", 1)):
        legs = (0.3, (side * 0.014, 0.025, 0)), (0.4, (side * 0.014, 0.06, 0)), (0.5, None)
        write_path(pipe.folder / f"{name}.csv", moves((side * 0.022, 0.025, 0), *legs), COLUMNS)


def test_two_styluses_lift_a_block_between_them_and_a_replay_does_the_same(pipe):
    write_two(pipe)
    pipe.run("--virtual-time", "--record=run.mcap")
    height, left, right = map(float, pipe.lines()[-1].split())
    assert height > 0.05
    assert (left, right) == pytest.approx([-0.05 * G] * 2, rel=0.05)
    (pipe.folder / "notes").unlink()
    pipe("replay", "run.mcap", "p.toml", "--virtual-time")
    assert float(pipe.lines()[-1].split()[0]) == pytest.approx(height, abs=1e-4)


def test_a_stylus_must_feel_the_world_that_it_pushes(pipe):
    write_two(pipe)
    finished = pipe("check", "p.toml", "--set=left.in.scene=things", status=2)
    assert "left.in.scene: it pushes world, so it must feel that too" in finished.stderr


HELD = """
from sensepipe import In, Stylus

class Watch(Sink):
    state: In[Stylus]
    rate = 20

    def step(self):
        if state := self.state.latest():
            log("notes", state.held, state.proxy[1])
"""


def test_the_shipped_blocks_can_be_picked_up(pipe):
    legs = (0.1, (-0.01, -0.015, 0)), (0.02, None, 1), (0.3, (-0.01, 0.02, 0)), (0.1, None)
    write_path(pipe.folder / "path.csv", moves((-0.01, -0.01, 0), *legs), COLUMNS)
    settings = ["stylus.fallback.path=path.csv", "window.size=[160,120]", "window.rate=5"]
    settings += ["watch.type=mine:Watch", "watch.in.state=stylus"]
    pipe.write((ROOT / "pipelines/blocks.toml").read_text("utf-8"), HELD)
    flags = ["--virtual-time", "--headless", *(f"--set={each}" for each in settings)]
    pipe.run(*flags)
    name, height = pipe.lines()[-1].split()
    assert name == "brass" and float(height) > 0.01
