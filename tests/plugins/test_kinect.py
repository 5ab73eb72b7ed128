"""`kinect.camera`, through the real OpenNI2: on recordings, and live over a stand-in driver."""

import shutil
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from sensepipe import BadPipeline
from sensepipe.testing import Rig
from support.command import ROOT, eventually

WATCHED = """
nodes.camera = { type = "kinect.camera", fallback = "sim.camera" }
nodes.watch = { type = "mine:Watch", in.frame = "camera" }
"""
WATCH = """
class Watch(Sink):
    frame: Queue[DepthFrame]
    def step(self):
        for frame in self.frame:
            corners = frame.depth[[0, 0, -1], [0, -1, -1]] * frame.scale
            log("notes", frame.time, self.now, frame.intrinsics.fx, frame.intrinsics.fy, *corners)
"""


@pytest.fixture(scope="module")
def standin_sdk(tmp_path_factory):
    """OpenNI2 takes its drivers from beside itself, so this is a copy of it with only ours."""
    folder = tmp_path_factory.mktemp("openni")
    shutil.copy(next(Path("/usr/lib").glob("*/libOpenNI2.so.0")), folder)
    driver = folder / "OpenNI2/Drivers/libStandin.so.0"
    driver.parent.mkdir(parents=True)
    source = ROOT / "tests/support/openni_standin.cpp"
    flags = ["-shared", "-fPIC", "-pthread", "-w", "-I/usr/include/openni2"]
    subprocess.run(["g++", *flags, source, "-o", driver], check=True)
    return folder


@pytest.fixture
def plug(pipe, standin_sdk):
    plug = pipe.folder / "plug"
    plug.touch()
    pipe.environment |= {"OPENNI2_REDIST": str(standin_sdk), "STANDIN_PLUG": str(plug)}
    pipe.write(WATCHED, WATCH)
    return plug


def seen(pipe):
    return np.array([line.split() for line in pipe.lines()], float)


def test_a_recording_gives_the_frames_of_the_clip_that_it_was_made_from(data, tmp_path):
    file = shutil.copy(data / "recordings/wave.oni", tmp_path / "une vidéo.oni")
    with Rig("kinect.camera", file=file) as rig:
        rig.run()
        frames = rig.sent("frame")
    pictures = sorted((data / "depth/utd/wave-1").glob("*.png"))
    assert rig.finished and len(frames) == 72
    for frame, picture in zip(frames, pictures, strict=True):
        np.testing.assert_array_equal(frame.depth, Image.open(picture))  # so, not mirrored
    assert [frame.time for frame in frames] == pytest.approx(np.arange(72) / 30, abs=1e-4)
    lens = frames[0].intrinsics
    assert (lens.fx, lens.fy, frames[0].scale) == pytest.approx((285.63, 285.63, 0.001), rel=0.002)


def test_a_recording_from_a_real_device_plays_whole(data):
    with Rig("kinect.camera", file=data / "recordings/room.oni") as rig:
        rig.run()
        frames = rig.sent("frame")
    assert len({frame.depth.tobytes() for frame in frames}) == len(frames) == 12


@pytest.mark.parametrize("length", [0, 10, 5000, 5_000_000, -1000])
def test_a_truncated_recording_is_named(data, tmp_path, length):
    (tmp_path / "cut.oni").write_bytes((data / "recordings/wave.oni").read_bytes()[:length])
    with pytest.raises(BadPipeline, match=r"cut\.oni: is (cut short|not an OpenNI)"):
        Rig("kinect.camera", file=tmp_path / "cut.oni")


def test_a_recording_with_a_hole_in_it_is_named(data, pipe):
    whole = (data / "recordings/wave.oni").read_bytes()
    (pipe.folder / "hole.oni").write_bytes(whole[:2_000_000] + bytes(400_000) + whole[2_400_000:])
    pipe.write(WATCHED, WATCH)
    assert "hole.oni" in pipe("run", "p.toml", "--set", "camera.file=hole.oni", status=2).stderr


def test_live_frames_keep_our_conventions_and_survive_an_unplugging(pipe, plug):
    process = pipe.start("run", "p.toml", "--report", "report.json")
    eventually(lambda: len(pipe.lines()) > 5)
    plug.unlink()
    assert "camera: disconnected: the camera was unplugged" in process.stderr.readline()
    before = len(pipe.lines())
    plug.touch()
    assert "camera: connected again" in process.stderr.readline()
    eventually(lambda: len(pipe.lines()) > before + 5)
    process.send_signal(signal.SIGINT)
    assert process.communicate()[1] == "" and process.returncode == 130
    times, arrivals, *rest = seen(pipe).T
    assert (np.diff(times) > 0).all() and (times <= arrivals).all()
    assert np.allclose(np.transpose(rest), [64, 64, 2, 1, 2])  # the patch is now top right
    assert pipe.report()["nodes"]["camera"]["type"] == "kinect.camera"


def test_a_rate_chooses_a_mode_or_lists_those_offered(pipe, plug):
    pipe.run("--for", 0.5, "--set", "camera.rate=60")
    assert np.allclose(seen(pipe)[:, 2], 32)
    assert "only 30, 60" in pipe.run("--set", "camera.rate=25", status=1).stderr


def test_no_permission_is_one_line_and_no_fallback(pipe, plug):
    plug.write_text("forbidden")
    (line,) = pipe.run(status=1).stderr.splitlines()
    assert "Failed to open the USB device" in line and "udev rule" in line


def test_no_camera_falls_back(pipe, plug):
    plug.unlink()
    assert "finds no camera" in pipe.run("--for", 0.1).stderr


def test_no_sdk_says_how_to_get_it(pipe):
    pipe.write(WATCHED, WATCH)
    pipe.environment["OPENNI2_REDIST"] = str(pipe.folder)
    assert "apt-get install libopenni2-0" in pipe.run("--for", 0.1).stderr
    (pipe.folder / "openni.py").write_text("raise ImportError")
    pipe.environment["PYTHONPATH"] = str(pipe.folder)
    (line,) = pipe.run("--no-fallback", status=1).stderr.splitlines()
    assert "pip install openni" in line
