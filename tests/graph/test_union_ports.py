"""Inputs that take any of several messages."""

import numpy as np
import pytest

from sensepipe import (
    BadMessage,
    ColorFrame,
    Controller,
    DepthFrame,
    Gesture,
    In,
    Intrinsics,
    Out,
    Pose,
    Queue,
    Raw,
    SensepipeError,
    Sink,
    vec,
)
from sensepipe.testing import Rig

LENS = Intrinsics(fx=2, fy=2, cx=1, cy=1)
COLOR = ColorFrame(pixels=np.full((2, 3, 3), 7, np.uint8), intrinsics=LENS)
DEPTH = DepthFrame(depth=np.ones((2, 3), np.uint16), scale=0.001, intrinsics=LENS)


class Frames(Sink):
    frames: Queue[DepthFrame | ColorFrame]

    def step(self):
        for frame in self.frames:
            self.say(type(frame).__name__)


def test_a_rig_sends_either_and_refuses_a_third():
    with Rig(Frames) as rig:
        for frame in (COLOR, DEPTH, COLOR):
            rig.send("frames", frame)
        assert rig.said == ["ColorFrame", "DepthFrame", "ColorFrame"]
        with pytest.raises(BadMessage, match="a DepthFrame or ColorFrame, but was given a Gesture"):
            rig.send("frames", Gesture(name="wave"))


def test_a_message_arrives_as_the_nearest_class():
    class Buttons(Sink):
        hand: In[Pose | Controller]

    with Rig(Buttons) as rig:
        rig.send("hand", Controller(position=vec(0, 0, 0), buttons=5))
        assert rig.node.hand.latest().buttons == 5


@pytest.mark.parametrize(
    ("annotation", "complaint"),
    [
        (Out[DepthFrame | ColorFrame], "must name one message"),
        (In[Pose | None], "optional"),
        (In[Pose | Raw], "Raw alone"),
        (In[Pose | int], "subclass of Message"),
    ],
)
def test_a_union_that_means_nothing_is_refused(annotation, complaint):
    with pytest.raises(SensepipeError, match=complaint):
        Rig(type("Faulty", (Sink,), {"__annotations__": {"port": annotation}}))


NODES = """
LENS = Intrinsics(fx=2, fy=2, cx=1, cy=1)

class Color(Source):
    frame: Out[ColorFrame]
    def step(self):
        self.frame.send(ColorFrame(pixels=np.zeros((2, 3, 3), np.uint8), intrinsics=LENS))

class Depth(Source):
    frame: Out[DepthFrame]
    def step(self):
        self.frame.send(DepthFrame(depth=np.ones((2, 3), np.uint16), scale=1, intrinsics=LENS))

class Frames(Sink):
    frames: Many[DepthFrame | ColorFrame]
    def step(self):
        for frame in (frame for source in self.frames for frame in source):
            log("notes", type(frame).__name__)
"""


def test_a_fallback_may_send_another_type_if_every_reader_takes_both(pipe):
    nodes = """
class Absent(Color):
    def start(self):
        raise NoDevice("there is none")

class OnlyColor(Sink):
    frames: In[ColorFrame]
"""
    pipe.write(
        """
        nodes.absent = { type = "mine:Absent", fallback = "mine:Depth" }
        nodes.present = { type = "mine:Color", fallback = "mine:Depth" }
        nodes.frames = { type = "mine:Frames", in.frames = ["absent", "present"] }
        """,
        NODES + nodes,
    )
    pipe.run("--virtual-time", "--for", "1", "--record", "r.mcap")
    pipe("replay", "r.mcap", "p.toml", "--virtual-time")
    assert sorted(pipe.lines()) == ["ColorFrame"] * 2 + ["DepthFrame"] * 2
    narrower = ["--set=frames.type=mine:OnlyColor", "--set=frames.in.frames=absent"]
    complaint = pipe("check", "p.toml", *narrower, status=2).stderr
    assert 'mine:Depth has no output "frame" of ColorFrame' in complaint


def test_a_wrong_source_is_told_every_choice(pipe):
    pipe.write(
        """
        nodes.color.type = "mine:Color"
        nodes.count.type = "mine:Count"
        nodes.frames = { type = "mine:Frames", in.frames = "count" }
        """,
        NODES,
    )
    complaint = pipe("check", "p.toml", status=2).stderr
    assert "needs a DepthFrame or ColorFrame, but count.number gives Number." in complaint
