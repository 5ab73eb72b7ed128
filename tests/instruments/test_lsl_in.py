"""`lsl.in`, reading liblsl's own outlets."""

import subprocess
import sys

import numpy as np
import pytest

from sensepipe import BadFile, DeviceError, Marker, NoDevice, pack, platform
from sensepipe.testing import Rig
from sensepipe_plugins.lsl.config import read_config
from support.command import PIPE, eventually
from support.hosts import Hosts, why_not
from support.system import IS_WINDOWS, linux_only


def outlet_of(pylsl, name="s", type="EEG", count=1, rate=0, format="float32", id="id", **about):
    info = pylsl.StreamInfo(name, type, count, rate, format, id)
    for key, values in about.items():
        getattr(info, f"set_channel_{key}")(values)
    return pylsl.StreamOutlet(info)


def collected(rig, port, count, size=lambda message: 1):
    messages = []

    def has_all():
        rig.wait(0.02)
        messages.extend(rig.sent(port))
        return sum(map(size, messages)) >= count

    eventually(has_all)
    return messages


@pytest.mark.wine
def test_a_fast_signal_comes_in_chunks_with_each_samples_time_and_its_channels(pylsl):
    about = {"labels": ["Cz", "Cz", " "], "units": ["µV", "µV", "g"]}
    outlet = outlet_of(pylsl, count=3, rate=5000, **about)
    values = np.random.default_rng(0).normal(size=(5000, 3)).astype(np.float32)
    with Rig("lsl.in", name="s") as rig:
        monotonic, stamp = platform.paired_reading(pylsl.local_clock)
        outlet.push_chunk(values, stamp)  # which is the last one's: liblsl works out the rest
        chunks = collected(rig, "samples", 5000, lambda chunk: len(chunk.times))
        last = monotonic - rig.node.run.epoch
    assert len(chunks) < 500
    np.testing.assert_array_equal(np.concatenate([chunk.values for chunk in chunks]), values)
    times = np.concatenate([chunk.times for chunk in chunks])
    np.testing.assert_allclose(times, last + np.arange(-4999, 1) / 5000, rtol=0, atol=0.0002)
    assert (chunks[-1].time, chunks[0].nominal_rate) == (times[-1], 5000)
    assert (chunks[0].channels, chunks[0].units) == (("Cz", "Cz_2", "channel_3"), ("µV", "µV", "g"))


@pytest.mark.parametrize(
    ("format", "pushed", "expected"),
    [
        ("string", ["=go", "12", b"\xb5V"], [("=go", None), ("12", 12), ("\ufffdV", None)]),
        ("int32", [5], [("5", 5)]),
    ],
)
def test_events_come_as_markers(pylsl, format, pushed, expected):
    outlet = outlet_of(pylsl, type="Markers", format=format)
    with Rig("lsl.in", name="s") as rig:
        for value in pushed:
            outlet.push_sample([value])
        markers = collected(rig, "markers", len(pushed))
    assert [(each.text, each.code) for each in markers] == expected


def test_a_marker_crosses_from_lsl_out_whole(pylsl):
    with Rig("lsl.out", name="s", fields=["text", "code"]) as out:
        out.send("stream", pack(Marker()))
        with Rig("lsl.in", name="s") as rig:
            out.send("stream", pack(Marker(text="go", code=3, time=2)))
            (marker,) = collected(rig, "markers", 1)
            apart = out.node.run.epoch - rig.node.run.epoch
    assert (marker.text, marker.code) == ("go", 3)
    assert marker.time - apart == pytest.approx(2, abs=0.0002)


def test_stamps_by_another_clock_are_not_taken_for_lsls(pylsl):
    outlet = outlet_of(pylsl, rate=100)
    with Rig("lsl.in", name="s") as rig:
        outlet.push_sample([1], 1.8e9)
        (chunk,) = collected(rig, "samples", 1)
        assert 0 <= chunk.time <= rig.now
    assert "not on LSL's clock" in rig.said[-1]


def test_a_missing_or_doubtful_stream_is_one_line_that_lists_those_seen(pylsl):
    outlets = [outlet_of(pylsl, "EEG", id="a"), outlet_of(pylsl, "EEG", id="b")]
    outlets.append(outlet_of(pylsl, "Gaze"))
    seen = "no LSL stream 'eeg' on this computer. It saw: 'EEG', 'Gaze'."
    with pytest.raises(NoDevice, match=seen), Rig("lsl.in", name="eeg", timeout=0):
        pass
    with pytest.raises(DeviceError, match="`source_id` to 'a' or 'b'"), Rig("lsl.in", name="EEG"):
        pass
    with Rig("lsl.in", name="EEG", source_id="b"):
        assert [outlet.have_consumers() for outlet in outlets] == [False, True, False]


def test_a_lost_stream_gives_up_its_last_chunk_and_comes_back(pylsl):
    outlet = outlet_of(pylsl)
    with Rig("lsl.in", name="s", chunk_seconds=10) as rig:
        outlet.push_sample([1])
        collected(rig, "samples", 1)
        outlet.push_sample([2])
        rig.wait(30)
        assert rig.sent("samples") == []
        del outlet
        assert collected(rig, "samples", 1)[0].values[0, 0] == 2
        assert "disconnected" in rig.said[-1]
        outlet = outlet_of(pylsl)
        eventually(lambda: rig.wait(0.1) or "connected again" in rig.said[-1])
        outlet.push_sample([3])
        assert collected(rig, "samples", 1)[0].values.tolist() == [[3]]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_the_users_settings_are_kept_and_liblsl_is_quiet_unless_they_say(tmp_path, encoding):
    text = "; ours\r\n[ports]\r\n  MulticastPort=17000\r\n[lab]\r\nSessionID = room 4\r\n"
    (path := tmp_path / "lsl_api.cfg").write_bytes(text.encode(encoding))
    config = read_config(path)
    assert (config.session, config.discovery_port) == ("room 4", 17000)
    assert "[log]\nlevel = -2" in config.text
    path.write_text("[log]\nlevel = 1\n", encoding)
    assert read_config(path).text == "[log]\nlevel = 1\n"
    path.write_text("[ports]\nBasePort = many\n", encoding)
    with pytest.raises(BadFile, match="cannot be read as LSL's settings"):
        read_config(path)


AMPLIFIER = """
import time, pylsl
outlet = pylsl.StreamOutlet(pylsl.StreamInfo("amp", "EEG", 1, 0, "double64", "amp"))
while True:
    now = pylsl.local_clock()
    outlet.push_sample([now - 5000], now)
    time.sleep(0.02)
"""
COMPARING = """
    [nodes.eeg]
    type = "lsl.in"
    name = "amp"
    [nodes.compare]
    type = "mine:Compare"
    in.samples = "eeg.samples"
"""
COMPARE = """
    class Compare(Sink):
        samples: Queue[Samples]

        def step(self):
            for chunk in self.samples:
                log("errors", chunk.time + self.run.epoch - chunk.values[-1, 0])
                self.end_run()
"""


@linux_only("it needs network namespaces")
@pytest.mark.skipif(not IS_WINDOWS and bool(why_not()), reason="it needs network namespaces")
def test_another_computers_stream_is_read_only_if_asked_for_and_then_on_our_clock(pipe):
    pipe.write(COMPARING, COMPARE)
    with Hosts(["near", "far"], pipe.folder) as hosts:
        ahead = ["unshare", "--time", "--monotonic", "5000", "--fork"]
        command = [*hosts.within("far"), *ahead, sys.executable, "-c", AMPLIFIER]
        amplifier = subprocess.Popen(command, stderr=subprocess.DEVNULL)

        def run(*settings):
            command = [*hosts.within("near"), PIPE, "run", "p.toml"]
            command += [word for setting in settings for word in ("--set", f"eeg.{setting}")]
            options = {"cwd": pipe.folder, "env": pipe.environment, "text": True}
            return subprocess.run(command, capture_output=True, **options)

        assert run("reach=network", "timeout=60").returncode == 0
        refused = run("timeout=0.5")
    amplifier.wait()
    assert abs(float(pipe.lines("errors")[0])) < 0.001
    assert "no LSL stream 'amp' on this computer. It saw: none." in refused.stderr
