"""Through the command: files, restarts, and a real sound server."""

import shutil

import numpy as np
import pytest

from sensepipe import Disconnected, NoDevice
from sensepipe_plugins.sound import measure_device
from sensepipe_plugins.sound.device import DeviceOutput
from sensepipe_plugins.sound.timing import describe_devices
from support.command import eventually
from support.pulse import PulseServer
from support.sounds import RATE, fit_sine, onsets, read_wav
from support.system import linux_only

BEEPS = """
[nodes.beeps]
type = "scene.objects"
objects.beep = { tone = 880, seconds = 0.1, at = 0.25 }
"""
NULL_PCM = "pcm.!default { type null hint { show on description Sink } }"
OUT = """
[nodes.out]
type = "sound.out"
in.scene = "beeps"
"""
LOG = """
[nodes.log]
type = "mine:Log"
in.played = "out"
"""
NODES = """
import ctypes
from sensepipe_plugins.sound.nodes import SoundOut

class Log(Sink):
    played: Queue[Played]

    def step(self):
        for each in self.played:
            log("notes", each.name, each.simulated)

class Hog(Sink):
    played: Queue[Played]

    def step(self):
        if any(each.name == "hum" for each in self.played):
            ctypes.PyDLL(None).usleep(1_500_000)  # which keeps the GIL

class Fragile(SoundOut):
    def step(self):
        super().step()
        if self.now > 1 and not Path("failed").exists():
            Path("failed").touch()
            raise ValueError("once")

class Steady(Source):
    scene: Out[Scene]
    rate = 10

    def step(self):
        beep = Tone(frequency=880, seconds=0.1)
        hum = Tone(frequency=100, loop=True, volume=0.01, at=0)
        things = {"a": beep, "b": beep.replace(at=0.5), "c": beep.replace(at=4), "hum": hum}
        self.scene.send(Scene(objects=things))
"""
needs_pulse = linux_only("PulseAudio is Linux's sound server")


def test_virtual_runs_write_the_same_bytes_and_overwrite_nothing(pipe):
    pipe.write(BEEPS + OUT)
    for name in ("p.wav", "p-2.wav"):
        assert f"writing {pipe.folder / name}" in pipe("run", "p.toml", "--virtual-time").stderr
    assert (pipe.folder / "p.wav").read_bytes() == (pipe.folder / "p-2.wav").read_bytes()
    left = read_wav(pipe.folder / "p.wav")[:, 0]
    assert list(onsets(left)) == [12_001] and np.flatnonzero(left)[-1] > 16_790


def test_a_killed_run_leaves_a_wav_that_opens(pipe):
    pipe.write(BEEPS + OUT + 'file = "a.wav"')
    file, process = pipe.folder / "a.wav", pipe.start("run", "p.toml")
    eventually(lambda: file.exists() and file.stat().st_size > 8 * RATE)
    pipe.kill_all()
    process.communicate()
    assert list(onsets(read_wav(file)[:, 0])) == [12_001]


def test_a_restart_takes_up_loops_and_replays_nothing(pipe):
    pipeline = '[nodes.beeps]\ntype = "mine:Steady"' + OUT.replace("sound.out", "mine:Fragile")
    pipe.write(pipeline + "restart = true" + LOG, NODES)
    pipe.run("--virtual-time", "--for=5")
    assert pipe.lines() == ["a True", "hum True", "b True", "c True"]
    left = read_wav(pipe.folder / "p-2.wav")[:, 0]
    assert abs(left[3 * RATE : 4 * RATE]).max() == pytest.approx(0.01, abs=1e-4)
    assert abs(left[: 4 * RATE]).max() < 0.011 < abs(left[4 * RATE :]).max()


def test_sounds_that_nothing_plays_are_pointed_out(pipe):
    pipe.write(BEEPS + BEEPS.replace("beeps", "unwired") + OUT + "virtual_wav = false")
    said = pipe("run", "p.toml", "--virtual-time").stderr
    assert said.count("nothing plays it") == 1 and 'in.scene = "unwired.scene"' in said
    assert not list(pipe.folder.glob("*.wav"))


@pytest.fixture
def server(monkeypatch):
    assert shutil.which("pulseaudio"), "`make test` installs it"
    with PulseServer() as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        yield server


@needs_pulse
def test_with_no_sound_card_it_is_one_line(server, pipe):
    server.stop()
    pipe.write(BEEPS + OUT + 'fallback = "sim.sound"' + LOG, NODES)
    process = pipe.start("run", "p.toml")
    eventually(pipe.lines)
    process.terminate()
    (line,) = (line for line in process.communicate()[1].splitlines() if "sound" in line.lower())
    assert "sim.sound stands in for sound.out: no sound device was found" in line
    assert pipe.lines() == ["beep True"]


@needs_pulse
def test_the_dummy_that_a_server_falls_back_on_is_no_device(server):
    with server.recording():
        output = DeviceOutput(None, buffer=0.1, limit=1)
    assert server.pactl("load-module", "module-null-sink", "sink_name=auto_null")
    assert server.pactl("unload-module", "0")
    with pytest.raises(Disconnected):
        eventually(output.check)
    output.close()
    with pytest.raises(NoDevice, match="no sound device was found"):
        measure_device()


@linux_only("ALSA is Linux's")
def test_a_default_device_that_swallows_sound_is_no_device(pipe):
    (config := pipe.folder / "asound.conf").write_text(NULL_PCM, "utf-8")
    pipe.environment["ALSA_CONFIG_PATH"] = str(config)
    pipe.write(BEEPS + OUT)
    assert "faster than it could play it" in pipe("run", "p.toml", "--for", 1, status=1).stderr


@needs_pulse
def test_devices_are_listed_named_and_measured(server):
    with server.recording():
        assert describe_devices() == 'PulseAudio has "Lab-speakers" (default)'
        timing = measure_device("lab", seconds=0.3, buffer=0.1)
        with pytest.raises(NoDevice, match="Lab-speakers"):
            measure_device("Headphones")
    assert timing[:3] == ("Lab-speakers", "PulseAudio", RATE)
    assert 0 < timing.period <= timing.latency == 0.1


@needs_pulse
def test_sound_has_no_gap_while_python_holds_the_gil(server, pipe):
    sounds = """
    [nodes.beeps]
    type = "scene.objects"
    objects.hum = { tone = 500, seconds = 2, at = 0.6 }
    objects.beep = { tone = 2000, seconds = 0.2, at = 1.6 }
    [nodes.hog]
    type = "mine:Hog"
    in.played = "out"
    group = "one"
    """
    pipe.write(sounds + OUT + 'buffer = 0.5\ngroup = "one"' + LOG, NODES)
    with server.recording(latency_ms=100) as take:
        process = pipe.start("run", "p.toml")
        eventually(
            lambda: (loud := np.flatnonzero(take.frames[:, 0])).size and np.ptp(loud) > 95_900
        )
        eventually(lambda: len(pipe.lines()) == 2)
        process.terminate()
        process.communicate()
    assert pipe.lines() == ["hum False", "beep False"]
    left = take.frames[:, 0]
    left = left[onsets(left)[0] - 1 :][: 2 * RATE]
    rest = left - 0.2 * np.sin(2 * np.pi * 500 * np.arange(len(left)) / RATE)
    beep = np.flatnonzero(abs(rest[200:-200]) > 1e-4) + 200
    assert np.ptp(beep) == pytest.approx(0.2 * RATE, abs=20)
    assert abs(fit_sine(rest[beep[0] + 200 : beep[-1] - 200], 2000)[0]) == pytest.approx(0.2, 1e-3)


@needs_pulse
def test_an_unplugged_device_comes_back_with_its_loops(server, pipe):
    pipe.write(BEEPS.replace("seconds = 0.1", "loop = true") + OUT + LOG, NODES)
    with server.recording():
        process = pipe.start("run", "p.toml")
        eventually(pipe.lines)
    server.stop()
    eventually(lambda: "disconnected: Lab-speakers has stopped" in process.next_notice())
    server.start()
    with server.recording() as take:
        eventually(lambda: "connected again" in process.next_notice())
        eventually(lambda: take.frames.any())
        process.terminate()
        process.communicate()
    assert pipe.lines() == ["beep False"]
