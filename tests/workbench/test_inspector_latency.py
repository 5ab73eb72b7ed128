"""Sensor to screen, against what the sensor and the screen note for themselves."""

import json
import math
from statistics import median

import pytest
from websockets.sync.client import connect

from support.command import eventually
from support.phones import start_listening

NODES = """
class Mark(Message):
    serial: int
    level: float = 0

class Sensor(Source):
    marks: Out[Mark]
    rate = 20
    _serial = 0

    def step(self):
        self._serial += 1
        log("sensed", self._serial, time.monotonic())
        self.marks.send(Mark(serial=self._serial))

class Once(Source):
    mark: Out[Mark]

    def step(self):
        self.mark.send(Mark(serial=0, time=-30))

class Restamp(Filter):
    marks: Queue[Mark]
    later: Out[Mark]

    def start(self):
        self._waiting = []

    def step(self):
        for mark in self.marks:
            self._waiting.append((self.now + 0.3, mark))
            self.wake_at(self._waiting[-1][0])
        while self._waiting and self._waiting[0][0] <= self.now:
            self.later.send(self._waiting.pop(0)[1].replace(time=self.now))

class Offset(Filter):
    offset: In[Mark]
    marks: In[Mark]
    moved: Out[Mark]

    def step(self):
        if (offset := self.offset.latest()) and (mark := self.marks.fresh()):
            self.moved.send(Mark(serial=mark.serial, level=offset.level + 1))

class Repeat(Filter):
    marks: In[Mark]
    again: Out[Mark]
    rate = 100

    def step(self):
        if mark := self.marks.latest():
            self.again.send(mark)

class Screen(Renderer):
    views: In[Views] = optional()
    marks: Many[Mark]

    def draw(self, ctx, view):
        for reader in self.marks:
            if mark := reader.fresh():
                log("shown", reader.source.split(".")[0], mark.serial, time.monotonic())
"""
PIPELINE = """
[nodes]
sensor.type = "mine:Sensor"
once.type = "mine:Once"
plain = { type = "filter.impair", in.stream = "sensor", delay = 0.2 }
restamp = { type = "mine:Restamp", in.marks = "sensor" }
offset = { type = "mine:Offset", in.offset = "once", in.marks = "sensor" }
patchy = { type = "filter.impair", in.stream = "sensor", loss = 0.8 }
repeat = { type = "mine:Repeat", in.marks = "patchy" }

[nodes.hidden]
type = "filter.impair"
in.stream = "sensor"
delay = 0.5
jitter = 0.01
noise.level = 0.002
hidden = true

[nodes.screen]
type = "mine:Screen"
in.marks = ["hidden", "plain", "restamp", "offset", "repeat"]
size = [16, 16]
rate = 97
"""


def ask(socket):
    socket.send('{"overview": true}')
    return json.loads(socket.recv())


def delay_seen(pipe, last):
    """In ms, from sensing to the first frame with it, for the last few marks."""
    shown = [line.split() for line in pipe.lines("shown")[:-1]]
    sensed = dict(line.split() for line in pipe.lines("sensed") if " " in line)
    first = {serial: at for name, serial, at in reversed(shown) if name == last}
    delays = [float(at) - float(sensed[serial]) for serial, at in first.items()]
    return 1000 * median(delays[:20] or [math.nan])


def test_it_agrees_with_a_clock_outside(pipe):
    """Whether a delay is hidden, or an input is idle, or an old message is sent again."""
    pipe.write(PIPELINE, NODES)
    _, url = start_listening(pipe, "p.toml", "--headless", "--inspect")
    ends, figures = {"hidden", "plain", "restamp", "offset", "repeat"}, {}

    # Both are medians of a moment, so on a busy machine they may take a few tries to meet.
    def has_agreed_on_all(socket):
        for path in ask(socket)["paths"]:
            first, *_, last, _ = (name for name, _ in path["steps"])
            if first == "sensor" and last in ends:
                figures[last] = (path["ms"], delay_seen(pipe, last))
                if path["ms"] == pytest.approx(figures[last][1], abs=10):
                    ends.remove(last)
        return not ends

    with connect(url.replace("http", "ws") + "socket", proxy=None) as socket:
        # The first figures are from the run's start, when the idle input was not yet so.
        opened = ask(socket)["now"]
        eventually(lambda: ask(socket)["now"] > opened + 2)
        try:
            eventually(lambda: has_agreed_on_all(socket))
        finally:
            print("shown, and measured from outside:", figures)
    assert figures["hidden"][0] > 500
    assert figures["restamp"][0] > 300
