"""`lsl.out`, as liblsl's own inlets see it."""

import json
import math
import socket
import subprocess
import sys

import numpy as np
import pytest
from numpy.typing import NDArray

from sensepipe import (
    Bodies,
    Body,
    DeviceError,
    Key,
    Marker,
    Message,
    Pose,
    Samples,
    Time,
    pack,
    vec,
)
from sensepipe.testing import Rig
from sensepipe_plugins.lsl import local_outlet, lsl_out
from support.command import PIPE, ROOT, eventually
from support.hosts import Hosts, address_of, why_not
from support.system import IS_WINDOWS, linux_only

READER = [sys.executable, ROOT / "tests/support/lsl_reader.py"]


class Grip(Message):
    grip: float
    emg: NDArray[np.float32]
    onset: Time
    note: str = ""


@pytest.fixture(autouse=True)
def no_lingering(monkeypatch):
    monkeypatch.setattr(lsl_out, "LINGER", 0)


def open_inlet(pylsl, name="s"):
    (found,) = pylsl.resolve_byprop("name", name, timeout=30)
    inlet = pylsl.StreamInlet(found, recover=False)
    inlet.open_stream(30)
    return inlet


def through(pylsl, *messages, **settings):
    """The stream's info, each message's values by channel, the stamps, and the node."""
    with Rig("lsl.out", name="s", **settings) as rig:
        rig.send("stream", pack(messages[0]))  # a test's source does not say its type beforehand
        inlet = open_inlet(pylsl)
        for message in messages:
            rig.send("stream", pack(message))
        count = sum(len(each.times) if isinstance(each, Samples) else 1 for each in messages)
        rows, stamps = zip(*[inlet.pull_sample(30) for _ in range(count)], strict=True)
        info = inlet.info(30)
    labels = info.get_channel_labels()
    return info, [dict(zip(labels, row, strict=True)) for row in rows], stamps, rig


def units_of(info):
    return dict(zip(info.get_channel_labels(), info.get_channel_units(), strict=True))


@pytest.mark.wine
def test_markers_are_one_channel_of_text(pylsl):
    long = "é" * 200
    markers = [Marker(text="go", code=3, time=1), Marker(code=7, time=2), Marker(text=long, time=4)]
    info, rows, stamps, rig = through(pylsl, *markers)
    assert (info.type(), info.nominal_srate()) == ("Markers", 0)
    assert rows == [{"text": "go"}, {"text": "7"}, {"text": long}]
    assert np.diff(stamps) == pytest.approx([1, 2])
    assert any("no channel carries code" in line for line in rig.said)


def test_text_and_code_can_both_be_sent_and_a_key_is_an_event(pylsl):
    markers = [Marker(text="go", code=3), Marker(text="stop")]
    _, rows, *_ = through(pylsl, *markers, fields=["text", "code"])
    assert rows == [{"text": "go", "code": "3"}, {"text": "stop", "code": ""}]
    _, rows, *_ = through(pylsl, Key(name="space", pressed=False))
    assert (rows[0]["name"], rows[0]["pressed"]) == ("space", "0")


def test_a_pose_has_names_and_units_and_the_same_source_id_each_time(pylsl):
    pose = Pose(position=vec(1, 2, 0.1), velocity=vec(0, 4, 0), tracked=False)
    info, (row,), *_ = through(pylsl, pose)
    assert (row["position_z"], row["velocity_y"], row["orientation_w"]) == (0.1, 4, 1)
    assert (len(row), row["tracked"], info.type()) == (14, 0, "MoCap")
    units = units_of(info)
    assert (units["position_x"], units["angular_velocity_x"]) == ("meters", "radians/second")
    again, (row,), *_ = through(pylsl, pose, fields=["velocity_y", "position"])
    assert list(row) == ["velocity_y", "position_x", "position_y", "position_z"]
    assert (again.source_id(), again.uid() == info.uid()) == (info.source_id(), False)


def test_people_keep_their_channels_while_joints_and_others_come_and_go(pylsl):
    ann, bob = Body(id=4, head=vec(1, 1, 1)), Body(id=9, joints={"neck": vec(2, 2, 2)})
    tailed = bob.replace(joints={"tail": vec(3, 3, 3)})
    frames = [(), (ann, bob), (bob,), (tailed, Body(id=5))]
    _, rows, _, rig = through(pylsl, *(Bodies(bodies=bodies) for bodies in frames))
    names = ["bodies_0_id", "bodies_0_joints_head_x", "bodies_1_id", "bodies_1_joints_neck_x"]
    nan = math.nan
    expected = [[nan, nan, nan, nan], [4, 1, 9, 2], [nan, nan, 9, 2], [5, nan, 9, nan]]
    np.testing.assert_equal([[row[name] for name in names] for row in rows], expected)
    (warning,) = [line for line in rig.said if "no channel" in line]
    assert "bodies_1_joints_tail_x" in warning


def test_a_users_own_type_brings_its_array_and_its_times(pylsl):
    grip = Grip(time=2, grip=1.5, emg=np.arange(32, dtype=np.float32), onset=1.75, note="x")
    info, (row,), (stamp,), rig = through(pylsl, grip, units={"grip": "newtons", "emg": "volts"})
    assert (len(row), row["grip"], row["emg_31"]) == (34, 1.5, 31)
    assert row["onset"] == pytest.approx(stamp - 0.25, rel=0, abs=1e-6)
    assert (units_of(info)["grip"], units_of(info)["emg_7"]) == ("newtons", "volts")
    assert any("no channel carries note" in line for line in rig.said)


def test_samples_go_one_by_one_with_their_own_channels(pylsl):
    chunk = Samples(
        time=1,
        times=np.array([0.5, 1]),
        values=np.array([[1, 2], [3, 4]], np.float32),
        channels=("Cz", "Pz"),
        units=("µV", "µV"),
        nominal_rate=2,
    )
    info, rows, stamps, _ = through(pylsl, chunk)
    assert rows == [{"Cz": 1, "Pz": 2}, {"Cz": 3, "Pz": 4}]
    assert (info.nominal_srate(), units_of(info)["Pz"]) == (2, "µV")
    assert stamps[1] - stamps[0] == pytest.approx(0.5)


def test_a_field_that_is_no_channel_is_refused(pylsl):
    refusal = pytest.raises(DeviceError, match='"positon", which is no channel of a Pose')
    with Rig("lsl.out", name="s", fields=["positon"]) as rig, refusal:
        rig.send("stream", pack(Pose(position=vec(0, 0, 0))))


def test_with_no_network_all_outlets_are_found_and_liblsls_own_too(pylsl):
    with Rig("lsl.out", name="a") as first, Rig("lsl.out", name="b") as second:
        for rig in (first, second):
            rig.send("stream", pack(Marker()))
        theirs = pylsl.StreamOutlet(pylsl.StreamInfo("c", source_id="c"))
        found = pylsl.resolve_bypred("channel_count=1", minimum=3, timeout=30)
        assert sorted(info.name() for info in found) == ["a", "b", theirs.get_info().name()]
        for name in "ab":
            assert [info.name() for info in pylsl.resolve_byprop("name", name, 1, 30)] == [name]


def test_a_recorder_takes_up_the_stream_again_after_a_restart(pylsl):
    inlet = None
    for text in ("before", "after"):
        with Rig("lsl.out", name="s") as rig:
            rig.send("stream", pack(Marker()))
            inlet = inlet or pylsl.StreamInlet(pylsl.resolve_byprop("name", "s", timeout=30)[0])

            def arrives(rig=rig, text=text, inlet=inlet):
                rig.send("stream", pack(Marker(text=text)))
                return inlet.pull_sample(0.1)[0] == [text]

            eventually(arrives)


def test_a_reader_that_stalls_is_cut_off_and_holds_nothing_up(pylsl, monkeypatch):
    monkeypatch.setattr(local_outlet, "MOST_BACKLOG", 1 << 20)
    with Rig("lsl.out", name="s") as rig, socket.socket() as stalled:
        rig.send("stream", pack(Marker()))
        xml = pylsl.resolve_byprop("name", "s", timeout=30)[0].as_xml()
        stalled.connect(("127.0.0.1", int(xml.split("<v4data_port>")[1].split("<")[0])))
        stalled.sendall(b"LSL:streamfeed/110\r\n\r\n")
        assert stalled.recv(14) == b"LSL/110 200 OK"
        for _ in range(300):
            rig.send("stream", pack(Marker(text="x" * 100_000)))
    assert any("is cut off" in line for line in rig.said)


MARKING = """
    import pylsl

    class Marking(Source):
        marks: Out[Marker]
        stylus: Out[Stylus]
        rate = 1000
        _count = 0

        def step(self):
            self._count += 1
            self.stylus.send(Stylus(position=vec(self._count, 0, 0)))
            if self._count % 100 == 0:
                before, truth, after = min(
                    ((self.now, pylsl.local_clock(), self.now) for _ in range(9)),
                    key=lambda each: each[2] - each[0],
                )
                self.marks.send(Marker(time=before - 0.03, text=repr(truth - 0.03)))
            if self._count == 1000:
                self.end_run()
"""
TWO_STREAMS = """
    [nodes.task]
    type = "mine:Marking"
    [nodes.marks]
    type = "lsl.out"
    in.stream = "task.marks"
    name = "marks"
    wait_for_reader = 60
    [nodes.stylus]
    type = "lsl.out"
    in.stream = "task.stylus"
    name = "stylus"
    wait_for_reader = 60
"""


def start_reader(name, count, seconds=60, within=(), **options):
    command = [*within, *READER, name, str(count), str(seconds)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, **options)


def result_of(reader):
    return json.loads(reader.communicate()[0])


def test_a_stock_inlet_gets_every_message_to_the_last_with_its_true_time(pylsl, pipe):
    pipe.write(TWO_STREAMS, MARKING)
    readers = [start_reader("marks", 10), start_reader("stylus", 1000)]
    run = pipe.run("--record", "r.mcap")
    marks, stylus = map(result_of, readers)
    truths = [float(text) for (text,) in marks["samples"]]
    assert len(truths) == 10
    assert np.abs(np.add(marks["stamps"], marks["correction"]) - truths).max() < 0.0002
    assert [row[0] for row in stylus["samples"]] == list(range(1, 1001))
    assert "no channel carries" in run.stderr and "limited_by" in run.stderr  # which is text
    assert len(run.stderr.splitlines()) == 6, "liblsl's own log is not shown"
    # Either would wait for a reader, and fail, if it had an outlet.
    replay = pipe("replay", "r.mcap", "p.toml", "--speed", "10")
    assert replay.stderr.count("sends nothing in a replay") == 2
    assert "open to" not in replay.stderr + pipe.run("--virtual-time").stderr


TICKING = """
    [nodes.eeg]
    type = "sim.eeg"
    [nodes.private]
    type = "lsl.out"
    in.stream = "eeg.markers"
    name = "private"
    [nodes.public]
    type = "lsl.out"
    in.stream = "eeg.markers"
    name = "public"
    reach = "network"
"""
CONNECT = """
import socket, sys
for port in sys.argv[2:]:
    if not socket.socket().connect_ex((sys.argv[1], int(port))):
        print(port)
"""


@linux_only("it needs network namespaces")
@pytest.mark.skipif(not IS_WINDOWS and bool(why_not()), reason="it needs network namespaces")
def test_another_computer_can_find_and_read_only_what_is_opened_to_it(pipe):
    pipe.write(TICKING)
    with Hosts(["near", "far"], pipe.folder) as hosts:
        near, far = hosts.within("near"), hosts.within("far")
        command = [*near, PIPE, "run", "p.toml"]
        options = {"cwd": pipe.folder, "env": pipe.environment, "text": True}
        with subprocess.Popen(command, stderr=subprocess.PIPE, **options) as run:
            try:
                for _ in range(2):
                    eventually(lambda: "is open to" in run.stderr.readline())
                # The far one is even told where to look.
                (pipe.folder / "far.cfg").write_text(f"[lab]\nKnownPeers = {{{address_of(0)}}}\n")
                knowing = [*far, "env", f"LSLAPICFG={pipe.folder / 'far.cfg'}"]
                readers = [
                    start_reader("private", 1, within=near),
                    start_reader("public", 1, within=far),
                    start_reader("private", 1, 2, within=knowing),
                ]
                here, opened, kept = map(result_of, readers)
                assert here["samples"] == opened["samples"] == [["tick"]]
                assert kept == {"samples": [], "stamps": []}
                listening = hosts.run("near", "ss", "-Hltn4").splitlines()
                ports = {line.split()[3].rpartition(":")[2] for line in listening}
                reached = hosts.run("far", sys.executable, "-c", CONNECT, address_of(0), *ports)
                assert (len(ports), reached.split()) == (2, ["16572"]), "liblsl's first port"
            finally:
                pipe.kill_all()


def test_markers_that_nothing_reads_are_told_of_at_once(pylsl):
    with Rig("lsl.out", name="s") as rig:
        for text in "ab":
            rig.send("stream", pack(Marker(text=text, time=0)))
        assert sum("its markers are being lost" in line for line in rig.said) == 1
