"""Each is refused by name, or is harmless."""

import math

import numpy as np
import pytest

from sensepipe import BadPipeline, DeviceError, Instances, Mesh, Model, Scene, vec
from sensepipe.testing import Rig
from support.physics import FLOOR, ball, block, world
from support.tangles import check_tangle


@pytest.mark.parametrize("mass", [0, -1, math.nan, math.inf, 1000])
def test_a_bad_mass_is_refused_by_name(mass):
    with pytest.raises(ValueError, match=r"mass must be from 0\.0001 to 500 kg"):
        block(mass=mass)
    with pytest.raises(BadPipeline, match=r"objects\.anvil\.mass"):
        Rig("scene.objects", objects={"anvil": {"mesh": "box", "mass": mass}})


@pytest.mark.parametrize(
    ("fields", "fault"),
    [
        ({"velocity": [1, 0, 0]}, "velocity: needs a `mass`"),
        ({"hinge": {"axis": [0, 1, 0]}}, "hinge: needs a `mass`"),
        ({"mass": 1, "hinge": {"axis": [0, 0, 0]}}, "door: a hinge's axis"),
        ({"mass": 1, "slider": {"axis": [0, 1, 0], "limits": [1, 0]}}, "door: a slider's limits"),
        (
            {"mass": 1, "slider": {"axis": [0, 1, 0]}, "hinge": {"axis": [0, 1, 0]}},
            "cannot go with",
        ),
        ({"mass": 1, "hinge": {"axis": [0, 1, 0], "limits": [0, 90]}}, "Did you mean limits_deg"),
    ],
)
def test_motion_that_could_not_work_is_refused(fields, fault):
    with pytest.raises(BadPipeline, match=fault):
        Rig("scene.objects", objects={"door": {"mesh": "box"} | fields})


@pytest.mark.parametrize(
    "things",
    [
        {"a": block(), "b": block()},
        {"a": block(y=0)},
        {"a": ball(), "b": ball(x=0.001, mass=500)},
        {"a": block(y=0.1, size=0.2, mass=500), "b": block(y=0.1, mass=1e-4, bounce=1)},
        {str(i): block(x=0.005 * i, y=0.02 + 0.003 * i, bounce=0.9) for i in range(6)},
        {"a": ball(friction=0), "lid": Model(mesh="sphere", position=vec(0.01, 0.525, 0))},
        {"a": ball(mass=0.05), "b": block(x=0.001, y=0.14, size=0.2, mass=500)},
    ],
)
def test_things_that_start_inside_or_crush_each_other_are_not_thrown(things):
    with world({"floor": FLOOR} | things) as w:
        sent = w.run(0.5)
    moving = [name for name, thing in things.items() if thing.mass]
    assert w.top_speed(*moving) < 1.5  # as from a fall of 11 cm
    assert all(sent[name].position[1] > 0 for name in moving)


def test_a_tangle_presses_nothing_through_the_floor():
    check_tangle(seed=177, seconds=0.25)


@pytest.mark.parametrize("thing", [ball(), block()])
def test_a_thing_with_no_room_stays_where_it_is_and_is_named(thing):
    chest = Model(mesh="box", size=0.5, position=vec(0, 0.25, 0))
    things = {"floor": FLOOR, "chest": chest, "toy": thing, "a": block(x=1), "b": block(x=1)}
    with world(things, timestep=0.002) as w:
        assert w.run(0.7)["toy"].position == pytest.approx(thing.position, abs=0.005)
    assert '"chest" and "toy" are wedged into each other, with no way out.' in w.rig.said
    assert all('"toy"' in line for line in w.rig.said)


def test_the_heaviest_thing_rests_on_a_light_one():
    with world({"floor": FLOOR, "a": block(mass=0.05), "b": block(y=0.06, mass=500)}) as w:
        assert w.run(0.5)["b"].position == pytest.approx([0, 0.06, 0], abs=0.002)


@pytest.mark.parametrize(
    "thing",
    [
        block(x=math.nan),
        block(x=1e30),
        block(orientation=vec(0, 0, 0, 0)),
        block(size=1e-6),
        block(mesh="missing.obj"),
        block(x=1, velocity=(1e300, 0, 0), angular_velocity=(1e300, 0, 0)),
        block(mesh=Mesh(vertices=np.zeros((3, 3), "f4"), triangles=np.uint32([(0, 1, 2)]))),
        block(mesh=Mesh(vertices=np.zeros((3, 3), "f4"), triangles=np.uint32([(0, 1, 7)]))),
        Instances(mesh="box", positions=np.ones((6000, 3))),
        Instances(mesh="box", positions=np.ones((1, 3)), sizes=[math.nan]),
    ],
)
def test_a_thing_that_cannot_be_simulated_is_named_and_the_rest_go_on(thing, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with world({"floor": FLOOR, "odd": thing, "b": block(y=0.1)}, timestep=0.004, rate=10) as w:
        assert w.run(1.2)["b"].position[1] == pytest.approx(0.02, abs=0.001)
    assert len(w.rig.said) == 1 and w.rig.said[0].startswith('"odd"')
    assert not list(tmp_path.iterdir())


def test_a_scenes_timing_is_not_ignored_in_silence():
    with world({}) as w:
        w.rig.send("scene", Scene(objects={"b": block()}, at=5.0, label="trial"))
        w.run(0.1)
    assert "passes over `at`" in w.rig.said[0] and w.scenes[-1].label == "trial"


def test_without_the_extra_it_says_how_to_install_it(monkeypatch):
    monkeypatch.setattr("sensepipe_plugins.physics.node.find_spec", lambda name: None)
    with pytest.raises(DeviceError, match=r"pip install .mujoco-core"), world({}):
        pass
