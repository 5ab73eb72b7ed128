"""Messages, from one node's output to another's input."""

import contextlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from numpy.typing import NDArray

from sensepipe import (
    BadMessage,
    DepthFrame,
    Filter,
    In,
    Intrinsics,
    Mesh,
    Message,
    Model,
    Out,
    Pose,
    Queue,
    Raw,
    Record,
    Scene,
    Sink,
    Source,
    Text,
    Time,
    Times,
    fields_in,
    pack,
    raw_from,
    unpack,
    vec,
)
from sensepipe.geometry import rotation
from sensepipe.testing import Rig


class Inner(Record):
    name: str
    weights: NDArray[np.float32] | None = None


class Everything(Message):
    count: int
    share: float
    flag: bool
    array: np.ndarray
    inners: tuple[Inner, ...]
    table: dict[str, NDArray]
    maybe: Inner | None = None


class Block(Message):
    data: NDArray[np.uint8]


class Echo(Filter):
    message: Queue[Everything]
    echo: Out[Everything]

    def step(self):
        for message in self.message:
            self.echo.send(message)


class Hand(Source):
    """Lets a test send by hand."""

    block: Out[Block]
    pose: Out[Pose]


any_array = arrays.arrays(
    st.one_of(arrays.integer_dtypes(), arrays.floating_dtypes(), arrays.boolean_dtypes()),
    st.one_of(arrays.array_shapes(min_dims=0, min_side=0), st.just((130, 131))),
).flatmap(lambda array: st.sampled_from([array, array.T]))
inners = st.builds(Inner, name=st.text(), weights=st.none() | arrays.arrays(np.float32, 2))
everythings = st.builds(
    Everything,
    time=st.floats(allow_nan=False),
    count=st.integers(-(2**63), 2**64 - 1),
    share=st.floats(),
    array=any_array,
    inners=st.lists(inners, max_size=2).map(tuple),
    table=st.dictionaries(st.text(), any_array, max_size=2),
    maybe=st.none() | inners,
)


@given(st.lists(everythings, max_size=3))
def test_any_messages_arrive_equal_and_in_order(messages):
    with Rig(Echo) as rig:
        for message in messages:
            rig.send("message", message)
        arrived = rig.sent("echo")
    assert arrived == messages
    for before, after in zip(messages, arrived, strict=True):
        np.testing.assert_array_equal(after.array, before.array)
        assert after.array.shape == before.array.shape and not after.array.flags.writeable


@given(everythings, st.data())
def test_damaged_bytes_are_refused_or_read_but_never_crash(message, data):
    raw = pack(message)
    assert unpack(raw, Everything) == message
    damaged = raw.data.copy()
    for _ in range(3):
        damaged[-data.draw(st.integers(1, min(200, len(damaged))))] = data.draw(st.integers(0, 255))
    with contextlib.suppress(BadMessage):
        unpack(raw.replace(data=damaged), Everything).array.copy()
    with pytest.raises(BadMessage):
        unpack(raw.replace(data=raw.data[:3]), Everything)


def test_messages_are_frozen_keyword_only_and_compare_by_value():
    pose = Pose(position=vec(1, 2, 3))
    assert pose == Pose(position=vec(1, 2, 3)) != Pose(position=vec(1, 2, 4))
    assert (pose != Pose(position=vec(1, 2, 3))) is False
    with pytest.raises(AttributeError):
        pose.tracked = False
    with pytest.raises(TypeError):
        Inner("positional")


def test_a_scene_keeps_the_kinds_of_its_objects():
    mesh = Mesh(vertices=np.eye(3, dtype=np.float32), triangles=np.array([[0, 1, 2]], np.uint32))
    objects = {
        "a": Model(mesh="box", size=vec(1, 2, 3)),
        "b": Model(mesh=mesh),
        "c": Text(text="é"),
    }
    assert unpack(pack(Scene(objects=objects)), Scene).objects == objects


def test_a_message_is_copied_when_sent_and_cannot_be_written_when_read():
    with Rig(Hand) as rig:
        data = np.ones(100_000, np.uint8)
        rig.node.block.send(Block(data=data))
        data[:] = 2
        (block,) = rig.sent("block")
    assert (block.data == 1).all()
    with pytest.raises(ValueError, match="WRITEABLE"):
        block.data.flags.writeable = True


def test_arrays_filled_in_place_arrive_and_never_change():
    with Rig(Hand) as rig:
        mine = []
        for value in range(20):
            data = rig.node.block.empty((300, 300), np.uint8)
            data[:] = value
            rig.node.block.send(Block(data=np.zeros(1, np.uint8)))  # one that does not hold it
            rig.node.block.send(Block(data=data))
            mine.append(data)
        theirs = [block.data for block in rig.sent("block")[1::2]]
    for arrays_held in (mine, theirs):
        assert [set(data.ravel()) for data in arrays_held] == [{value} for value in range(20)]
    assert not mine[0].flags.writeable


def test_lists_and_numpy_scalars_become_what_was_declared():
    with Rig(Hand) as rig:
        rig.node.pose.send(Pose(position=[1, 2, 3], tracked=np.True_, time=np.float32(2)))
        (pose,) = rig.sent("pose")
    assert pose.position.dtype == np.float64 and pose.tracked is True and pose.time == 2


@pytest.mark.parametrize(
    "port, message, complaint",
    [
        ("pose", Block(data=np.zeros(1)), "sends a Pose, but was given a Block"),
        ("pose", Pose(position=vec(0, 0, 0), velocity="fast"), "velocity"),
        ("pose", Pose(position=vec(0, 0, 0), tracked=object()), "holds a object"),
        ("block", Block(data=np.array([300])), "fit in uint8"),
        ("block", Block(data=np.array([None])), "not of numbers"),
        ("block", Block(data=np.zeros(129 << 20, np.uint8)), "limit of 128 MiB"),
    ],
)
def test_a_wrong_message_fails_where_it_is_sent(port, message, complaint):
    with Rig(Hand) as rig, pytest.raises(BadMessage, match=complaint):
        getattr(rig.node, port).send(message)


def test_raw_refuses_to_be_read_as_another_type():
    frame = DepthFrame(
        depth=np.ones((2, 2), np.uint16), scale=1, intrinsics=Intrinsics(fx=1, fy=1, cx=0, cy=0)
    )
    assert isinstance(pack(frame), Raw)
    with pytest.raises(BadMessage, match="not a Pose, but a DepthFrame"):
        unpack(pack(frame), Pose)


def test_a_subclass_may_be_read_as_its_base_even_through_raw():
    class Named(Pose):
        name: str

    named = Named(time=1, position=vec(1, 2, 3), name="a")
    assert unpack(pack(named), Pose) == Pose(time=1, position=vec(1, 2, 3))


def test_at_interpolates_poses_and_holds_at_the_ends():
    class Watch(Sink):
        pose: In[Pose]

    with Rig(Watch) as rig:
        assert rig.node.pose.at(0) is None
        for time in range(1, 5):
            turn = rotation(vec(0, time / 2, 0))
            rig.send("pose", Pose(time=time, position=vec(time * 10, 0, 0), orientation=turn))
        between = rig.node.pose.at(2.25)
        ends = rig.node.pose.at(-5), rig.node.pose.at(99)
    assert between.time == 2.25 and between.position[0] == 22.5
    assert between.orientation == pytest.approx([0, np.sin(2.25 / 4), 0, np.cos(2.25 / 4)])
    assert [pose.position[0] for pose in ends] == [10, 40]


@pytest.mark.parametrize("view", [np.ravel, np.transpose, lambda data: data[5:][:, ::2]])
def test_a_view_of_an_array_filled_in_place_cannot_change_what_was_sent(view):
    with Rig(Hand) as rig:
        data = rig.node.block.empty((300, 300), np.uint8)
        data[:], held = 1, view(data)
        rig.node.block.send(Block(data=data))
        (block,) = rig.sent("block")
        held[:] = 2
        assert (block.data == 1).all()


def test_an_array_filled_through_a_passing_view_is_not_copied():
    with Rig(Hand) as rig:
        data = rig.node.block.empty((300, 300), np.uint8)
        data[:150], data[150:] = 1, 2
        rig.node.block.send(Block(data=data))
        assert not data.flags.writeable and rig.sent("block")[0].data.mean() == 1.5


class LookBack(Sink):
    block: In[Block]


@pytest.mark.parametrize("size", [100, 20_000, 640 * 480 * 2])
def test_at_finds_a_message_of_any_size_the_first_time_that_it_is_asked(size):
    with Rig(LookBack) as rig:
        for time in range(30):
            rig.send("block", Block(time=time, data=np.full(size, time, np.uint8)))
        assert [rig.node.block.at(time + 0.5).data[-1] for time in range(30)] == list(range(30))


def test_at_has_a_whole_backlog_of_huge_messages_once_it_is_in_use():
    with Rig(LookBack) as rig:
        rig.node.block.at(0)
        for time in range(80):
            rig.send("block", Block(time=time, data=np.full(1 << 20, time, np.uint8)))
        assert rig.node.block.at(20).data[0] == 20
        assert 0 < rig.node.block.at(0).data[0] <= 80 - 64  # the oldest that is kept


class Cue(Record):
    onset: Time | None
    time: float
    """A duration, despite its name."""


class Trial(Message):
    hands: dict[str, tuple[Pose, ...]]
    cue: Cue
    samples: Times
    ends: tuple[Time, ...]


def test_the_times_inside_a_message_change_clocks_with_it():
    def trial(now):
        hands = {"left": (Pose(time=now - 1, position=vec(0, 0, 0)), Pose(position=vec(1, 1, 1)))}
        cue, samples = Cue(onset=now - 2, time=0.5), now + np.arange(3.0)
        return Trial(time=now, hands=hands, cue=cue, samples=samples, ends=(now + 4,))

    moved = pack(trial(10)).replace(time=110)
    assert unpack(moved, Trial) == trial(110)
    assert unpack(raw_from(fields_in(moved), moved.schema), Trial) == trial(110)
