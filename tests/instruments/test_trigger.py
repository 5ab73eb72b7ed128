"""`trigger.serial` on a pseudo-terminal, and its twin."""

import os
import re
import sys
import time
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import pytest
import serial

from sensepipe import DeviceError, Marker, NoDevice
from sensepipe.testing import Rig
from sensepipe_plugins.record import Recording
from sensepipe_plugins.trigger import Pulse, serial_port
from support.command import ROOT, eventually
from support.system import linux_only

needs_terminal = linux_only("Windows has no pseudo-terminal that is a serial port")


class Box:
    """The far end of a pseudo-terminal, which is found by a link, as a USB port is."""

    def __init__(self, link):
        self.port, self._got = str(link), b""
        self.plug_in()

    def plug_in(self):
        self.end, self.near = os.openpty()
        os.set_blocking(self.end, False)
        Path(self.port).symlink_to(os.ttyname(self.near))

    def unplug(self):
        os.close(self.end)
        os.close(self.near)
        Path(self.port).unlink()

    def take(self, count):
        def has_all():
            with suppress(BlockingIOError):
                self._got += os.read(self.end, 1000)
            return len(self._got) >= count

        eventually(has_all)
        got, self._got = self._got, b""
        return list(got)


@pytest.fixture
def box(tmp_path):
    box = Box(tmp_path / "ttyBox")
    yield box
    box.unplug()


@pytest.mark.wine
def test_pulses_wait_for_their_time_and_never_merge():
    with Rig("sim.trigger") as rig:
        for code, at in [(9, 0.5), (1, 0.1), (1, 0.1), (2, 0.105)]:
            rig.send("markers", Marker(code=code, time=at))
        rig.run(1)
        pulses = [(each.code, each.due, round(each.time, 6)) for each in rig.sent("pulses")]
    assert pulses == [(1, 0.1, 0.1), (1, 0.1, 0.12), (2, 0.105, 0.14), (9, 0.5, 0.5)]
    assert rig.said[0] == "the pulse for code 1 was 20.0 ms late (1 so far)."


def test_a_marker_that_gets_no_pulse_is_told_of():
    with Rig("sim.trigger") as rig:
        for marker in [Marker(text="go"), Marker(code=0), Marker(code=256), Marker(code=1, time=9)]:
            rig.send("markers", marker)
        rig.run(1)
        assert rig.sent("pulses") == []
    assert rig.said == [
        "no pulse for 'go', as it has no code (1 so far).",
        "no pulse for code 0, as its code is not from 1 to 255 (1 so far).",
        "no pulse for code 256, as its code is not from 1 to 255 (2 so far).",
        "it stopped with markers still waiting: 1 got no pulse.",
    ]


@needs_terminal
def test_every_byte_arrives_as_itself_and_the_line_starts_and_ends_at_zero(box):
    with Rig("trigger.serial", port=box.port) as rig:
        assert box.take(1) == [0]
        for code in range(1, 256):
            rig.send("markers", Marker(code=code))
        rig.run(253.25 * 0.02)  # so that it stops with one pulse high, and one to go
    assert box.take(510) == [byte for code in range(1, 256) for byte in (code, 0)]
    assert re.search(r"went at the end: code 255 at 5\.\d{4} s\.$", "\n".join(rig.said), re.M)


@needs_terminal
def test_an_unplugged_box_comes_back_and_gets_no_stale_pulse(box):
    with Rig("trigger.serial", port=box.port) as rig:
        assert box.take(1) == [0]
        box.unplug()
        rig.run(1)
        assert "unplugged" in rig.said[0]
        rig.send("markers", Marker(code=1))
        rig.send("markers", Marker(code=2, time=3))
        box.plug_in()
        rig.run(3)
        assert [pulse.code for pulse in rig.sent("pulses")] == [2]
    assert box.take(3) == [0, 2, 0]
    assert "no pulse for code 1, as the port was away at its time (1 so far)." in rig.said


@needs_terminal
def test_a_stuck_port_is_disconnected_and_hangs_nothing(box):
    import termios

    with Rig("trigger.serial", port=box.port) as rig:
        termios.tcflow(box.near, termios.TCOOFF)
        rig.send("markers", Marker(code=1))
        assert rig.sent("pulses") == []
    assert any("disconnected" in line and "cannot be written" in line for line in rig.said)


@needs_terminal
def test_a_port_that_keeps_its_bytes_gets_no_more(box, monkeypatch):
    with Rig("trigger.serial", port=box.port) as rig:
        monkeypatch.setattr(serial.Serial, "out_waiting", 1)  # as a pseudo-terminal never does
        time.sleep(serial_port.PATIENCE)
        rig.send("markers", Marker(code=1))
    assert box.take(1) == [0]
    assert any("it is stuck" in line for line in rig.said)


@pytest.mark.wine
def test_a_missing_port_is_one_line_that_lists_those_there(monkeypatch):
    from serial.tools.list_ports_common import ListPortInfo

    (there := ListPortInfo("COM7", skip_link_detection=True)).description = "TriggerBox"
    listing = SimpleNamespace(comports=lambda: [there])
    monkeypatch.setitem(sys.modules, "serial.tools.list_ports", listing)
    line = r"^there is no serial port 'COM99'. This computer has: COM7 \(TriggerBox\).$"
    with pytest.raises(NoDevice, match=line), Rig("trigger.serial", port="COM99"):
        pass
    assert serial_port.check() == "COM7 (TriggerBox)"


@needs_terminal
def test_a_port_that_is_busy_or_is_a_file_gets_no_fallback(box, tmp_path):
    (notes := tmp_path / "notes").write_text("mine")
    with Rig("trigger.serial", port=box.port):
        for port, why in [(box.port, "is in use"), (str(notes), "cannot be used as a serial port")]:
            with pytest.raises(DeviceError, match=why) as raised, Rig("trigger.serial", port=port):
                pass
            assert not isinstance(raised.value, NoDevice)
    assert notes.read_text() == "mine"


@needs_terminal
def test_a_run_records_when_its_pulses_went_and_its_replay_sends_none(pipe, box):
    pipeline = f"""
        [nodes.task]
        type = "mine:Task"
        [nodes.trigger]
        type = "trigger.serial"
        in.markers = "task"
        port = "{box.port}"
    """
    task = """
        class Task(Source):
            markers: Out[Marker]

            def step(self):
                if self.now < 0.3:
                    self.wake_at(0.3)
                if not hasattr(self, "_has_begun"):
                    self._has_begun = True
                    self.markers.send(Marker(text="soon", code=np.int64(5), time=0.1))
                elif self.now >= 0.3:
                    self.markers.send(Marker(text="end", code=6))
                    self.end_run()
    """
    pipe.write(pipeline, task)
    pipe.run("--record", "r.mcap")
    assert box.take(5) == [0, 5, 0, 6, 0]
    first, last = Recording(pipe.folder / "r.mcap").messages("trigger.pulses", Pulse)
    assert (first.text, first.due, last.code) == ("soon", 0.1, 6)
    assert first.time >= 0.1
    pipe("replay", "r.mcap", "p.toml")
    assert box.take(0) == []


def test_a_trigger_may_not_share_its_process(pipe):
    pipe.write("""
        nodes.eeg = { type = "sim.eeg", group = "a" }
        nodes.trigger = { type = "trigger.serial", in.markers = "eeg.markers", port = "COM99" }
    """)
    pipe("check", "p.toml", "--set=trigger.group=b")
    said = pipe("check", "p.toml", "--set=trigger.group=a", status=2).stderr
    assert "the steps of eeg would delay its pulses" in said


def test_the_example_runs_on_its_stand_ins(pipe):
    example = ROOT / "examples/exchange/instruments.toml"
    run = pipe.run("--virtual-time", "--headless", "--for", "0.1", file=example)
    assert [run.nodes[name]["type"] for name in ("trigger", "eeg")] == ["sim.trigger", "sim.eeg"]
    assert run.nodes["eeg"]["outputs"]["samples"]["sent"] == 5
