"""What a recording holds by default, and what a replay makes of it."""

import io
import signal
import threading

import numpy as np
import pytest

from sensepipe import BadFile, Key, Message, Quaternion, Vec3, schema_of
from sensepipe_plugins.record import Recording
from sensepipe_plugins.record.mcap_writer import Encoded, McapWriter
from support.command import eventually
from support.mcaps import bytes_by_channel, fields

DEVICES = """
def reading():
    return Number(value=int.from_bytes(os.urandom(4)))

class Polled(Source):
    number: Out[Number]
    rate = 50

    def step(self):
        self.number.send(reading())

class Paced(Source):
    def extra_ports(self):
        return {"number": Out[Number]}

    def wait(self, timeout):
        time.sleep(0.02)
        return True

    def step(self):
        self.number.send(reading())

class HalfMarked(Polled):
    status: Out[Key] = external()

class NoInputs(Filter):
    number: Out[Number]
    rate = 50

    def step(self):
        self.number.send(reading())

class Live(NoInputs):
    orders: In[Number]

    def is_live(self):
        return True

class Threaded(Filter):
    orders: In[Number]
    number: Out[Number]

    def start(self):
        threading.Thread(target=lambda: self.number.send(reading())).start()

class Steady(Count):
    number: Out[Number] = computed()

class Double(Filter):
    orders: Queue[Number]
    number: Out[Number]

    def step(self):
        for order in self.orders:
            self.number.send(Number(value=2 * order.value))
"""


def test_a_device_is_recorded_and_replayed_without_being_marked(pipe):
    sources, filters = ["Polled", "Paced", "HalfMarked", "NoInputs"], ["Live", "Threaded"]
    lines = ['nodes.steady = { type = "mine:Steady", group = "a" }']
    for name in [*sources, *filters, "Double"]:
        wire = "" if name in sources else ', in.orders = "steady"'
        lines.append(f'nodes.{name} = {{ type = "mine:{name}", group = "a"{wire} }}')
        note = f'type = "mine:Note", in.number = "{name}.number", to = "{name}", group = "a"'
        lines.append(f"nodes.note{name} = {{ {note} }}")
    pipe.write("\n".join(lines), DEVICES)
    run = pipe.start("run", "p.toml", "--record=a.mcap")
    eventually(lambda: all(pipe.lines(name) for name in sources + filters))
    run.send_signal(signal.SIGTERM)
    run.communicate()
    channels = Recording(pipe.folder / "a.mcap").channels
    assert {channel.partition(".")[0] for channel in channels} == {*sources, *filters}
    first = {name: pipe.numbers(name)[0] for name in sources + filters}
    for name in first:
        (pipe.folder / name).unlink()
    pipe("replay", "a.mcap", "p.toml", "--virtual-time", "--report=report.json")
    assert {name: pipe.numbers(name)[0] for name in first} == first
    types = [pipe.report()["nodes"][name]["type"] for name in ("steady", "Double")]
    assert types == ["mine:Steady", "mine:Double"]


CHAIN = """
nodes.polled.type = "mine:Polled"
nodes.double = { type = "mine:Double", in.orders = "polled" }
nodes.note = { type = "mine:Note", in.number = "double" }
"""


def test_a_setting_of_a_source_that_is_played_is_refused(pipe):
    pipe.write(CHAIN, DEVICES)
    pipe.run("--virtual-time", "--for=0.1", "--record=a.mcap")
    said = pipe("replay", "a.mcap", "p.toml", "--set=polled.rate=5", status=2).stderr
    assert "cannot change polled" in said
    assert "computed()" in said


def test_a_source_that_was_not_recorded_runs_again_only_if_nothing_stands_in_for_it(pipe):
    pipe.write(CHAIN, DEVICES)
    pipe.run("--virtual-time", "--for=0.1", "--record=a.mcap", "--channel=double")
    added = 'nodes.new.type = "mine:Count"\n'
    pipe.write(
        f'{CHAIN}{added}nodes.b = {{ type = "mine:Note", in.number = "new", to = "b" }}', DEVICES
    )
    said = pipe("replay", "a.mcap", "p.toml", "--virtual-time").stderr
    assert pipe.numbers()[:5] == pipe.numbers()[5:]
    assert pipe.numbers("b") == list(range(1, 11))
    assert "does not hold new, so it runs again" in said


def test_the_recorder_reads_each_message_as_it_comes(pipe):
    """A ring keeps only 64 large ones, so at 1 kHz a wait of 64 ms would lose some."""
    pipe.write('nodes.a = { type = "mine:Count", rate = 1000 }')
    run = pipe.run("--virtual-time", "--for=1", "--record=a.mcap")
    assert run.nodes["recorder"]["steps"] >= 1000
    assert len(fields(pipe.folder / "a.mcap", "a.number")) == 1000


def test_a_stalled_disk_does_not_keep_the_recorder_from_reading(tmp_path):
    is_moving = threading.Event()

    class Stalled(io.FileIO):
        def write(self, data):
            assert is_moving.wait(60)
            return super().write(data)

    writer = McapWriter(Stalled(tmp_path / "a.mcap", "x"), on_failure=lambda: None)
    blocks = [np.random.default_rng(n).bytes(20_000) for n in range(1000)]
    for n, block in enumerate(blocks):
        writer.add_message("a.b", Encoded(schema_of(Key), n, n, n, block))
    writer.flush()
    is_moving.set()
    writer.finish()
    writer.close()
    assert bytes_by_channel(tmp_path / "a.mcap") == {"a.b": blocks}


SET_UP = """
class SetUp(Source):
    marks: Out[Number] = external()
    size: Out[Number] = external()
    who: Out[Number] = external()
    keys: Out[Key] = external()

    def start(self):
        for value in (1, 2, 3):
            self.marks.send(Number(value=value))

    def step(self):
        self.who.send(Number(value=7))
        for value in (4, 5):
            self.size.send(Number(value=value))
            self.keys.send(Key(name="z"))

class Ticks(Count):
    number: Out[Number] = external()

class Use(Sink):
    marks: Queue[Number]
    size: In[Number]
    who: In[Number]
    keys: Queue[Key]
    number: Queue[Number]

    def step(self):
        for message in [*self.marks, *filter(None, [self.size.fresh(), self.who.fresh()])]:
            log("set-up", message.value)
        for key in self.keys:
            log("keys", key.name)
        for number in self.number:
            log("notes", number.value)
            log("times", self.now)
"""
USE = """
nodes.a.type = "mine:SetUp"
nodes.ticks.type = "mine:Ticks"

[nodes.use]
type = "mine:Use"
in = { marks = "a.marks", size = "a.size", who = "a.who", keys = "a.keys", number = "ticks" }
"""


def test_a_file_that_an_edit_begins_replays_by_itself(pipe):
    pipe.write(USE, SET_UP)
    run = pipe.start("run", "p.toml", "--watch", "--record=a.mcap")
    eventually(lambda: len(pipe.lines()) > 30 and len(pipe.lines("keys")) == 2)
    for number in (2, 3):
        with (pipe.folder / "p.toml").open("a") as file:
            file.write(f'[nodes.room{number}]\ntype = "scene.objects"\n')
        eventually((pipe.folder / f"a-{number}.mcap").exists)
        so_far = len(pipe.lines())
        eventually(lambda so_far=so_far: len(pipe.lines()) > so_far + 10)
    run.send_signal(signal.SIGTERM)
    run.communicate()
    files = [pipe.folder / name for name in ("a.mcap", "a-2.mcap", "a-3.mcap")]
    ticks = [[message["value"] for message in fields(file, "ticks.number")] for file in files]
    every = [tick for own in ticks for tick in own]
    assert every == list(range(1, len(every) + 1))
    for name in ("set-up", "keys", "notes", "times"):
        (pipe.folder / name).unlink()
    pipe("replay", "a-3.mcap", "p.toml", "--virtual-time")
    assert (pipe.numbers("set-up"), pipe.lines("keys")) == ([1, 2, 3, 5, 7], [])
    assert pipe.numbers() == ticks[2]
    first_sent = next(Recording(files[2]).entries("ticks.number")).sent
    assert float(pipe.lines("times")[0]) < first_sent - 0.3


TRIALS = """
import msgspec

class Hit(Record):
    force: float = 0

class Miss(Record, tag="miss"):
    by: float = 0

class Skip(Record, tag="skip"):
    by: float = 0

class Trial(Message):
    answer: int = 0
    first: Hit | None = None
    hits: dict[str, tuple[Hit, ...]] = {}
    faults: tuple[Miss | Skip, ...] = ()

class Study(Source):
    trial: Out[Trial] = external()

    def step(self):
        self.trial.send(Trial(answer=42))
        self.finish()

class Show(Sink):
    trial: Queue[Trial]

    def step(self):
        for trial in self.trial:
            log("notes", trial)
"""
SHOW = """
nodes.study.type = "mine:Study"
nodes.lag = { type = "filter.impair", in.stream = "study" }
nodes.show = { type = "mine:Show", in.trial = "lag" }
"""


def replay_after(pipe, old, new, status, *flags):
    pipe.write(SHOW, TRIALS)
    pipe.run("--virtual-time", "--record=a.mcap", *flags)
    (pipe.folder / "notes").unlink()
    assert old in TRIALS
    pipe.write(SHOW, TRIALS.replace(old, new, 1))
    return pipe("replay", "a.mcap", "p.toml", "--virtual-time", status=status).stderr


@pytest.mark.parametrize(
    ("old", "new", "words", "channel"),
    [
        ("answer: int", "reply: int", "holds answer in study.trial", "study"),
        ("answer: int", "reply: int", "holds answer in lag.impaired", "lag"),
        ("Hit(Record):\n    force", "Hit(Record):\n    newtons", "holds first.force in", "study"),
        ('"skip"):\n    by', '"skip"):\n    distance', "holds faults.by in", "study"),
    ],
)
def test_a_field_that_was_renamed_is_refused_by_name(pipe, old, new, words, channel):
    said = replay_after(pipe, old, new, 2, f"--channel={channel}")
    assert words in said
    assert "msgspec.field(name=" in said
    assert pipe.lines() == []


@pytest.mark.parametrize(
    ("new", "words"),
    [
        ("answer: int = 0\n    sure: bool = True", "answer=42, sure=True"),
        ("reply: int = msgspec.field(name='answer', default=0)", "reply=42"),
    ],
)
def test_a_field_that_was_added_or_keeps_its_recorded_name_replays(pipe, new, words):
    replay_after(pipe, "answer: int = 0", new, 0)
    assert words in pipe.lines()[0]


def test_a_script_reads_a_subclass_as_its_base_but_not_a_renamed_field(pipe):
    wand = """
        class Wand(Source):
            hand: Out[Controller]

            def step(self):
                self.hand.send(Controller(position=vec(1, 2, 3), tracked=False))
    """
    pipe.write('nodes.a.type = "mine:Wand"', wand)
    pipe.run("--virtual-time", "--record=a.mcap")
    recording = Recording(pipe.folder / "a.mcap")

    class Moving(Message):
        position: Vec3
        orientation: Quaternion
        velocity: Vec3
        angular_velocity: Vec3

    class Pose(Moving):
        tracked: bool
        source: str = "new"

    assert next(recording.messages("a.hand", Pose)).source == "new"

    class Pose(Moving):
        seen: bool = True

    with pytest.raises(BadFile, match="holds tracked in"):
        next(recording.messages("a.hand", Pose))
