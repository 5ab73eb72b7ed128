"""Scenes: their open set of kinds, their parents, and what reading one costs."""

import gc

import msgpack
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from sensepipe import (
    BadMessage,
    Filter,
    Group,
    In,
    Instances,
    Lines,
    Mesh,
    Message,
    Model,
    Out,
    Points,
    Pose,
    Scene,
    SceneTracker,
    Text,
    Thing,
    Time,
    fields_in,
    pack,
    raw_from,
    unpack,
    unpacker,
    vec,
)
from sensepipe.testing import Rig


class Chime(Thing):
    pitch: float
    at: Time = 0
    samples: NDArray[np.float32] | None = None


class Ball(Model):
    bounce: float = 0.5


class Pass(Filter):
    scene: In[Scene]
    out: Out[Scene]

    def step(self):
        self.out.send(self.scene.latest())


def with_plain_things(things):
    """A scene's bytes, as a process with other plugins would send them."""
    raw = pack(Scene(time=1))
    return raw_from({"time": 1.0, "objects": things}, raw.schema)


def test_a_kind_of_ones_own_crosses_a_ring():
    chime = Chime(pitch=440, parent="ball", samples=np.ones(50_000, np.float32))
    scene = Scene(time=1, objects={"ball": Ball(mesh="sphere", bounce=0.9), "chime": chime})
    with Rig(Pass) as rig:
        rig.send("scene", scene)
        assert rig.sent("out") == [scene]


def test_a_kind_that_is_unknown_here_is_carried_whole_and_may_be_a_parent():
    lamp = {"type": "lamp", "position": vec(0, 2, 0), "watts": 40, "class": {"rgb": [1, 2, 3]}}
    heavy = {"type": "model/heavy", "mesh": "box", "parent": "lamp", "mass": 3.0}
    scene = unpack(with_plain_things({"lamp": lamp, "heavy": heavy}), Scene)
    assert scene.objects["lamp"].watts == 40 and isinstance(scene.objects["heavy"], Model)
    assert SceneTracker().update(scene).positions.tolist() == [[0, 2, 0]] * 2
    again = fields_in(pack(scene))["objects"]
    assert again["lamp"]["class"] == lamp["class"] and again["lamp"]["type"] == "lamp"
    assert again["heavy"]["mass"] == 3 and again["heavy"]["type"] == "model/heavy"


def test_a_scene_may_lie_inside_another_message():
    class Trial(Message):
        scenes: tuple[Scene, ...]

    trial = Trial(time=1, scenes=(Scene(objects={"a": Chime(pitch=1), "b": Text(text="+")}),))
    assert unpack(pack(trial), Trial) == trial


def test_a_things_times_change_clocks_with_its_scene():
    raw = pack(Scene(time=1, objects={"a": Chime(pitch=1, at=3), "b": Group()}))
    assert unpack(raw.replace(time=11), Scene).objects["a"].at == 13


def test_two_modules_cannot_give_one_name_to_a_kind():
    with pytest.raises(TypeError, match='already has a kind of thing called "text"'):

        class Text(Thing): ...

    gc.collect()


@pytest.mark.parametrize(
    ("objects", "words"),
    [
        ({"hat": Group(parent="head")}, 'parent of "hat" is "head", which is not in'),
        ({"a": Group(parent="a")}, "a -> a"),
        (
            {"a": Group(parent="b"), "b": Group(parent="a"), "c": Group(parent="a")},
            "a -> b -> a",
        ),
        ({"eye": Pose(position=vec(0, 0, 0))}, '"eye" is a Pose, which is not a kind of Thing'),
        (dict.fromkeys(map(str, range(100_001)), Group()), "limit of 100,000"),
    ],
)
def test_a_faulty_scene_fails_where_it_is_made(objects, words):
    with pytest.raises(ValueError, match=words):
        Scene(objects=objects)


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"colors": np.zeros((3, 3), np.uint8)}, "2 positions, but 3 colors"),
        ({"orientations": np.zeros((1, 4))}, "2 positions, but 1 orientations"),
        ({"sizes": [1, 2, 3]}, "2 positions, but 3 sizes"),
        ({"sizes": np.ones((2, 2))}, "sizes of Instances are N or N by 3"),
        ({"colors": np.full((2, 3), 0.5)}, "colors of Instances: needs whole numbers"),
        ({"positions": np.zeros(3)}, "positions of Instances are N by 3"),
        ({"positions": np.zeros((1_000_001, 3))}, "limit of 1,000,000"),
    ],
)
def test_faulty_instances_fail_where_they_are_made(fields, words):
    with pytest.raises(ValueError, match=words):
        Instances(**{"mesh": "box", "positions": np.zeros((2, 3))} | fields)


def test_the_limits_themselves_are_allowed():
    Scene(objects=dict.fromkeys(map(str, range(100_000)), Group()))
    Instances(mesh="box", positions=np.zeros((1_000_000, 3), np.float32))


def test_a_reader_checks_the_parents_of_each_scene_too():
    read = unpacker(Scene)
    things = {"a": {"type": "group"}, "b": {"type": "group", "parent": "a"}}
    read(with_plain_things(things))
    with pytest.raises(BadMessage, match="each other's parents"):
        read(with_plain_things(things | {"a": {"type": "group", "parent": "b"}}))
    assert read(with_plain_things(things)).objects.keys() == {"a", "b"}


PLAIN = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-(2**63), 2**64 - 1)
    | st.floats(allow_nan=False)
    | st.text(max_size=300)
    | st.binary(max_size=300),
    lambda inner: st.lists(inner, max_size=20) | st.dictionaries(st.text(), inner, max_size=20),
)


@given(PLAIN)
def test_any_field_of_an_unknown_kind_is_passed_over_rightly(value):
    things = {"odd": {"type": "odd", "value": value}, "next": {"type": "text", "text": "+"}}
    data = msgpack.packb({"time": 1.0, "objects": things})  # another writer than ours
    data = np.frombuffer(data + len(data).to_bytes(4, "little"), np.uint8)
    scene = unpack(pack(Scene(time=1)).replace(data=data), Scene)
    assert scene.objects["odd"].value == value and scene.objects["next"] == Text(text="+")


def test_an_unknown_kind_whose_field_has_a_number_for_a_name_is_refused():
    with pytest.raises(BadMessage, match="odd: the name of a field is not text"):
        unpack(with_plain_things({"odd": {"type": "odd", 7: "seven"}}), Scene)


NAMES = st.sampled_from("abcdef")
THINGS = st.one_of(
    st.builds(Group, position=st.sampled_from([vec(0, 0, 0), vec(1, 2, 3)])),
    st.builds(Text, text=st.sampled_from(["", "x" * 40])),
    st.builds(lambda x: Points(positions=np.full((2000, 3), x, np.float32)), st.integers(0, 1)),
)


@given(st.lists(st.dictionaries(NAMES, THINGS), max_size=8))
def test_each_scene_of_a_stream_is_read_as_it_was_sent(stream):
    read, before = unpacker(Scene), {}
    for objects in stream:
        got = read(pack(Scene(time=0, objects=objects))).objects
        assert list(got.items()) == list(objects.items())
        unchanged = [name for name in before.keys() & got.keys() if before[name] == got[name]]
        assert all(got[k] is before[k] for k in unchanged if not isinstance(got[k], Points))
        before = got


def test_places_follow_their_parents_and_only_what_moved_is_told():
    rng = np.random.default_rng(0)
    turns, shifts = Rotation.random(9, rng), rng.normal(size=(9, 3))
    chain = {
        str(i): Group(parent=str(i - 1) if i else None, position=at, orientation=3 * turn.as_quat())
        for i, (turn, at) in enumerate(zip(turns, shifts, strict=True))
    }
    things = dict(reversed(chain.items())) | {"apart": Lines(ends=np.zeros((0, 2, 3)))}
    tracker = SceneTracker()
    tracker.update(Scene(objects=things))
    shifts[5] += 1
    del things["apart"]
    things["5"] = things["5"].replace(position=shifts[5].copy())
    changed, positions, orientations, removed = tracker.update(Scene(objects=things))
    assert sorted(changed) == ["5", "6", "7", "8"] and removed == ["apart"]
    at, turn = np.zeros(3), Rotation.identity()
    for i in range(9):
        at, turn = at + turn.apply(shifts[i]), turn * turns[i]
        if i >= 5:
            row = list(changed).index(str(i))
            assert positions[row] == pytest.approx(at)
            assert Rotation.from_quat(orientations[row]).approx_equal(turn, 1e-9)


def test_what_hangs_from_a_lost_place_has_none():
    things = {"hand": Group(orientation=np.zeros(4)), "cup": Model(mesh="box", parent="hand")}
    things["empty"] = Model(mesh=Mesh(vertices=np.zeros((0, 3)), triangles=np.zeros((0, 3), int)))
    positions = SceneTracker().update(Scene(objects=things)).positions
    assert np.isnan(positions).all(axis=1).tolist() == [True, True, False]
