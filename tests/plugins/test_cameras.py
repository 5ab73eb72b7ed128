"""One suite for every depth camera: units, axes, mirroring, times, unplugging, and the end.

Each is shown a blue wall at 2 m, with a red patch at 1 m that is centred on x = 0.25, y = 0.125.
"""

import functools
import json
import signal
import subprocess
import sys
import textwrap

import numpy as np
import pytest

from sensepipe import platform
from support.command import ROOT, eventually
from support.recordings import FRAMES, NEEDS_OPENNI, write_clip, write_db3, write_oni
from support.standins import build_camera, let_load_from
from support.system import IS_WINDOWS, windows_only

SUPPORT = ROOT / "tests/support"
LIVE = ["openni", "freenect", "realsense"]
RECORDED = ["clip", "oni", "db3"]
WATCH = """
import json
class Watch(Sink):
    frame: Queue[DepthFrame]
    def step(self):
        for frame in self.frame:
            metres = frame.depth * frame.scale
            rows, columns = np.nonzero(metres < 1.5)
            patch = frame.pose.to_room(frame.intrinsics.point(columns, rows, metres[rows, columns]))
            red = None if frame.color is None else (frame.color[rows, columns, 0] > 200).mean()
            shape = [patch.mean(axis=0).tolist(), metres.max(), red, metres.shape[1]]
            log("notes", json.dumps([frame.time, self.now, *shape]))
"""


@pytest.fixture(scope="module")
def standin(tmp_path_factory):
    """Builds one, and gives its folder."""

    @functools.cache
    def folder_of(kind):
        return build_camera(kind, tmp_path_factory.mktemp(kind))

    return folder_of


@pytest.fixture
def plug(pipe):
    (plug := pipe.folder / "plug").touch()
    pipe.environment |= {"STANDIN_PLUG": str(plug), "PYTHONPATH": str(SUPPORT)}
    return plug


@pytest.fixture
def camera(request, pipe, plug, standin):
    """Writes a pipeline that watches this kind of camera."""
    kind, keys = request.param, 'type = "kinect.camera"'
    if IS_WINDOWS and kind in ("openni", "xtion", "kinect2", "oni", "cropped oni"):
        pytest.skip(NEEDS_OPENNI.kwargs["reason"])
    if kind in ("openni", "xtion", "kinect2"):
        pipe.environment["OPENNI2_REDIST"] = str(standin(kind))
    elif kind == "freenect":
        let_load_from(standin(kind), pipe.environment)
    elif kind == "realsense":
        keys = 'type = "realsense_standin:Plugged"'
    elif kind == "oni":
        write_oni(pipe.folder / "made.oni")
        keys += ', file = "made.oni"'
    elif kind == "cropped oni":
        write_oni(pipe.folder / "made.oni", crop=(30, 4, 32, 24))
        keys += ', file = "made.oni"'
    elif kind == "db3":
        write_db3(pipe.folder / "made.db3")
        keys = 'type = "realsense.camera", file = "made.db3"'
    elif kind == "clip":
        write_clip(pipe.folder)
        keys = 'type = "files.depth", folder = "."'
    watch = 'nodes.watch = { type = "mine:Watch", in.frame = "camera" }'
    pipe.write(f'nodes.camera = {{ {keys}, fallback = "sim.camera" }}\n{watch}', WATCH)
    return kind


def seen(pipe):
    """Times, arrivals, the patch's middle, the wall's depth, the patch's redness, and widths."""
    return map(np.array, zip(*map(json.loads, pipe.lines()), strict=True))


def watch_a_while(pipe, *arguments, says=None):
    process = pipe.start("run", "p.toml", "--report", "report.json", *arguments)
    eventually(lambda: len(pipe.lines()) > 30 or process.poll() is not None)
    process.send_signal(signal.SIGINT)
    said = process.communicate()[1]
    assert says in said if says else said == "", said


@pytest.mark.parametrize(
    "camera", [*LIVE, "xtion", "kinect2", *RECORDED, "cropped oni"], indirect=True
)
def test_units_axes_mirroring_placement_colour_and_times(pipe, camera):
    watch_a_while(pipe, "--set=camera.position=[0,1,0]", "--set=camera.rotation_deg=[90,0,0]")
    times, arrivals, patches, walls, reds, _ = seen(pipe)
    assert len(times) >= 10 and np.allclose(walls, 2)
    assert np.allclose(patches, [1, 1.125, -0.25], atol=0.002)
    assert (np.diff(times) >= 0).all() and (times <= arrivals).all() and times[-1] > 0.25
    assert (np.diff(times) < 0.002).mean() < 0.25, "frames came twice"
    assert reds[-1] is None if camera.endswith("oni") else reds[-1] > 0.9


@pytest.mark.parametrize("camera", RECORDED, indirect=True)
def test_a_recording_plays_whole_at_its_own_pace_and_ends_the_run(pipe, camera):
    pipe.run("--virtual-time")
    times, *_ = seen(pipe)
    assert len(times) == FRAMES
    assert times[0] == 0 and np.median(np.diff(times)) == pytest.approx(1 / 30, rel=0.001)


@pytest.mark.parametrize("camera", LIVE, indirect=True)
def test_an_unplugged_camera_is_reported_once_and_comes_back(pipe, camera, plug):
    process = pipe.start("run", "p.toml")
    eventually(lambda: len(pipe.lines()) > 5)
    plug.unlink()
    assert "camera: disconnected" in process.next_notice()
    before = len(pipe.lines())
    plug.touch()
    assert "camera: connected again" in process.next_notice()
    eventually(lambda: len(pipe.lines()) > before + 5)
    process.send_signal(signal.SIGINT)
    assert process.communicate()[1] == "" and process.returncode == platform.CTRL_C_STATUS
    times, _, patches, *_ = seen(pipe)
    assert (np.diff(times) >= 0).all() and np.allclose(patches, [0.25, 0.125, 1], atol=0.002)


@pytest.mark.parametrize("camera", LIVE, indirect=True)
def test_a_reader_that_hoards_frames_never_stalls_the_camera(pipe, camera):
    hoard = "class Hoard(Sink):\n    frame: Queue[DepthFrame]\n    def step(self):\n"
    hoard += "        self._held = list(self.frame)\n        time.sleep(999)\n"
    (pipe.folder / "mine.py").write_text((pipe.folder / "mine.py").read_text() + hoard)
    pipe.start("run", "p.toml", "--set=hoard.type=mine:Hoard", "--set=hoard.in.frame=camera")
    assert eventually(lambda: len(pipe.lines()) > 40)


@pytest.mark.parametrize("camera", LIVE, indirect=True)
def test_no_camera_falls_back_but_no_permission_is_one_line(pipe, camera, plug):
    plug.unlink()
    assert pipe.run("--for", 0.1).nodes["camera"]["type"] == "sim.camera"
    plug.write_text("forbidden")
    (line,) = pipe.run(status=1).stderr.splitlines()
    assert "cannot be opened" in line and ("udev" in line) != IS_WINDOWS


@pytest.mark.parametrize("camera", LIVE, indirect=True)
def test_a_mode_that_is_not_offered_lists_those_that_are(pipe, camera):
    offered = {
        "openni": "only 30, 60",
        "freenect": "only 30",
        "realsense": "[32, 24] at 60 Hz; [64, 48] at 30 Hz",
    }
    assert offered[camera] in pipe.run("--set=camera.rate=25", status=1).stderr


@pytest.mark.parametrize(
    "camera, setting, width",
    [
        ("openni", "rate=60", 32),
        ("realsense", "resolution=[32,24]", 32),
        ("freenect", "rate=30", 640),
        ("xtion", "rate=60", 320),
        ("kinect2", "rate=30", 512),
    ],
    indirect=["camera"],
)
def test_a_chosen_mode_without_colour(pipe, camera, setting, width):
    watch_a_while(pipe, f"--set=camera.{setting}", "--set=camera.color=false")
    _, _, patches, _, reds, widths = seen(pipe)
    assert np.allclose(patches, [0.25, 0.125, 1], atol=0.002)
    assert set(widths) == {width} and set(reds) == {None}


@pytest.mark.parametrize("camera", ["xtion"], indirect=True)
def test_an_xtion_runs_at_its_full_size_and_range(pipe, camera):
    save = "class Watch(Sink):\n    frame: In[DepthFrame]\n    def step(self):\n"
    save += "        frame = self.frame.fresh()\n"
    save += "        log('notes', *frame.depth.shape, frame.scale, round(frame.intrinsics.fx))\n"
    pipe.write((pipe.folder / "p.toml").read_text(), save)
    watch_a_while(pipe)
    assert set(pipe.lines()) == {"480 640 0.001 525"}


@pytest.mark.parametrize("camera", ["xtion"], indirect=True)
def test_colour_that_is_refused_is_mentioned_and_the_depth_keeps_its_own_lens(pipe, camera):
    watch_a_while(pipe, "--set=camera.rate=25", says="it sends no colour")
    _, _, patches, _, reds, _ = seen(pipe)
    assert np.allclose(patches, [0.25, 0.125, 1], atol=0.002) and set(reds) == {None}


def in_python(pipe, script, *arguments):
    """In a process of its own, as OpenNI2 can be loaded from only one folder."""
    command = [sys.executable, "-c", textwrap.dedent(script), *map(str, arguments)]
    done = subprocess.run(command, cwd=pipe.folder, env=pipe.environment, capture_output=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("camera", ["oni"], indirect=True)
def test_a_recording_that_was_played_is_not_taken_for_a_camera(pipe, camera):
    script = """
        import pytest
        from sensepipe import NoDevice
        from sensepipe.testing import Rig
        with Rig("kinect.camera", file="made.oni"):
            pass
        with pytest.raises(NoDevice), Rig("kinect.camera"):
            pass
    """
    in_python(pipe, script)


RECORD = """
    import os, sys
    from sensepipe_plugins.kinect.bindings import load_sdk
    sdk = load_sdk()
    width, height, mirroring = map(int, sys.argv[1:])
    stream = sdk.Device.open_any().create_depth_stream()
    stream.configure_mode(width, height, 30, sdk.PIXEL_FORMAT_DEPTH_1_MM)
    stream.set_mirroring_enabled(mirroring)
    recorder = sdk.Recorder(b"made.oni")
    recorder.attach(stream)
    recorder.start()
    stream.start()
    while os.path.getsize("made.oni") < 40_000:
        stream.read_frame()
    stream.stop()
    recorder.close()
"""


@pytest.mark.parametrize("camera", ["kinect2"], indirect=True)
@pytest.mark.parametrize("mode", [(640, 480, 0), (512, 424, 1)])
def test_what_openni_recorded_of_a_kinect_2_plays_true(pipe, camera, mode):
    in_python(pipe, RECORD, *mode)
    pipe.run("--virtual-time", "--set=camera.file=made.oni")
    _, _, patches, _, _, widths = seen(pipe)
    assert np.allclose(patches, [0.25, 0.125, 1], atol=0.002) and set(widths) == {512}


@pytest.mark.parametrize("camera", ["kinect2"], indirect=True)
def test_a_kinect_2s_times_do_not_fall_behind_when_it_halves_its_rate(pipe, camera):
    watch_a_while(pipe)
    times, *_ = seen(pipe)
    assert np.median(np.diff(times)) > 0.05


@pytest.mark.parametrize("camera", ["kinect2"], indirect=True)
def test_a_kinect_2_can_be_opened_again_and_again(pipe, camera):
    script = """
        from sensepipe.testing import Rig
        for _ in range(4):
            with Rig("kinect.camera") as rig:
                while not rig.sent("frame"):
                    rig.wait(1)
                print("seen")
    """
    assert in_python(pipe, script).count(b"seen") == 4


@pytest.mark.parametrize("camera", ["kinect2"], indirect=True)
def test_an_unplugged_kinect_2_ends_the_run_and_does_not_hang_it(pipe, camera, plug):
    process = pipe.start("run", "p.toml")
    eventually(pipe.lines)
    plug.unlink()
    (line,) = process.communicate(timeout=60)[1].splitlines()
    assert "cannot reconnect a Kinect 2" in line and process.returncode == 1


@pytest.mark.parametrize("camera", ["realsense"], indirect=True)
@pytest.mark.parametrize("settings", ["color_format=yuyv", "fastest_color=30 rate=60"])
def test_a_realsense_has_colour_with_no_rgb_mode_to_match_its_depth(pipe, camera, settings):
    watch_a_while(pipe, *(f"--set=camera.{setting}" for setting in settings.split()))
    *_, reds, _ = seen(pipe)
    assert reds[-1] > 0.8


@pytest.mark.parametrize("camera", ["realsense"], indirect=True)
def test_a_serial_chooses_a_camera_and_a_wrong_one_lists_them(pipe, camera):
    assert pipe.run("--for=0.1", "--set=camera.serial=001234").stderr == ""
    assert "Attached: 001234" in pipe.run("--set=camera.serial=99", status=1).stderr


@pytest.mark.parametrize("camera", ["realsense"], indirect=True)
def test_a_realsense_whose_one_sensor_gives_depth_and_colour(pipe, camera):
    watch_a_while(pipe, "--set=camera.one_sensor=true")
    _, _, patches, _, reds, _ = seen(pipe)
    assert np.allclose(patches, [0.25, 0.125, 1], atol=0.002) and reds[-1] > 0.9


@pytest.mark.parametrize("kind, package", [("kinect", "openni"), ("realsense", "pyrealsense2")])
def test_a_missing_sdk_says_how_to_get_it(pipe, kind, package):
    pipe.write(f'nodes.camera = {{ type = "{kind}.camera", fallback = "sim.camera" }}')
    (pipe.folder / f"{package}.py").write_text("raise ImportError")
    pipe.environment["PYTHONPATH"] = str(pipe.folder)
    assert f"pip install {package}" in pipe.run("--for", 0.1).stderr
    (line,) = pipe.run("--no-fallback", status=1).stderr.splitlines()
    assert f"pip install {package}" in line


@windows_only("Linux has no Program Files")
def test_openni_is_sought_where_its_installer_puts_it(pipe):
    (library := pipe.folder / "Programme/OpenNI2/Redist/OpenNI2.dll").parent.mkdir(parents=True)
    library.write_text("damaged")
    script = """
        import os, sys
        from sensepipe_plugins.kinect.bindings import load_sdk
        os.environ.pop("OPENNI2_REDIST64", None)
        for os.environ["PROGRAMFILES"] in sys.argv[1:]:
            try:
                load_sdk()
            except Exception as error:
                print(ascii(error))
    """
    absent, damaged = in_python(pipe, script, pipe.folder, library.parents[2]).splitlines()
    assert b"install its 64-bit build" in absent
    assert b"could not be loaded" in damaged and b"Programme" in damaged
