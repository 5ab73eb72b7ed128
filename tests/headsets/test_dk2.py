"""`oculus.tracker`, through the real OpenHMD over a stand-in for hidapi."""

import ctypes
import os
import signal

import numpy as np
import pytest
from PIL import Image
from scipy.spatial.transform import Rotation

from sensepipe import DeviceError, Key, NoDevice, Pose, vec
from sensepipe.testing import Rig
from support.command import as_a_user, eventually
from support.dk2 import DK2
from support.pictures import is_red, middle_of
from support.standins import build
from support.system import IS_WINDOWS, windows_only

STEP = 0.004
PIPELINE = """
nodes.head = { type = "oculus.tracker" }
nodes.eyes = { type = "project.headset", in.pose = "head" }
nodes.ball.type = "scene.objects"
nodes.ball.objects.it = { mesh = "sphere", size = 0.2, position = [0, 0, -2], color = "red" }
nodes.panel = { type = "oculus.display", in.views = "eyes", in.scene = "ball", size = [480, 270] }
"""
TIMED = """
from sensepipe_plugins.oculus.display import OculusDisplay
from sensepipe_plugins.project.headset import HeadsetProjector

class Eyes(HeadsetProjector):
    def step(self):
        if before := self.pose.latest():
            super().step()
            log("read", before.time, self.pose.latest().time)

class Timed(OculusDisplay):
    _frames = 0

    def start(self):
        super().start()
        present = self.display.present
        self.display.present = lambda: (self._frames and log("over", self.now), present())

    def draw(self, ctx, view):
        if view.eye == "right":
            time.sleep(0.02)
            log("drawn", self.now)
            self._frames += 1
            if self._frames == 5:
                self.end_run()
"""


@pytest.fixture(scope="module")
def hidapi(tmp_path_factory):
    if IS_WINDOWS:
        pytest.skip("it needs the real OpenHMD, which nobody packages for Windows")
    library = build("hidapi_standin.c", tmp_path_factory.mktemp("hidapi") / "libhid.so")
    ctypes.CDLL(library, ctypes.RTLD_GLOBAL)
    return library


@pytest.fixture
def dk2(hidapi, pipe, monkeypatch):
    dk2 = DK2(pipe.folder / "dk2")
    dk2.plug_in()
    monkeypatch.setenv("DK2_STANDIN", str(dk2.file))
    pipe.environment |= {"DK2_STANDIN": str(dk2.file), "LD_PRELOAD": str(hidapi)}
    return dk2


def turn(rig, dk2, gyro, seconds, **options):
    for _ in range(round(seconds / STEP)):
        dk2.turn(gyro, round(1000 * STEP), **options)
        rig.run(STEP)
    return rig.sent("pose")


def degrees_between(pose, rotation):
    return np.degrees((Rotation.from_quat(pose.orientation) * rotation.inv()).magnitude())


@pytest.mark.parametrize(("gyro", "way"), [((0, 1, 0), (1, 0)), ((1, 0, 0), (0, 1))])
def test_turning_left_or_up_moves_the_picture_right_or_down(pipe, dk2, gyro, way):
    dk2.turn(gyro, 300)
    pipe.write(PIPELINE)
    pipe.run("--for=0.5", "--snapshot=.", "--headless")
    left, _ = np.hsplit(is_red(Image.open(pipe.folder / "panel.png")), 2)
    assert middle_of(left) - (120, 135) == pytest.approx(np.multiply(way, 43), abs=4)


def test_the_poses_age_is_counted_from_when_the_tracker_read_it(pipe, dk2):
    pipe.write(PIPELINE.replace("oculus.display", "mine:Timed"), TIMED)
    ages = pipe.run("--headless", "--set=eyes.type=mine:Eyes").nodes["panel"]["pose_age_ms"]
    read, drawn, over = (np.loadtxt(pipe.folder / name) for name in ("read", "drawn", "over"))
    least, most = 1000 * (drawn - read[:, 1]).max(), 1000 * (over - read[:, 0]).max()
    assert least - 0.001 <= ages["max"] <= most + 0.001


@pytest.mark.parametrize("gyro", [(2, 0, 0), (0, -2, 0), (0, 0, 2)])
def test_it_turns_about_each_of_its_own_axes(dk2, gyro):
    with Rig("oculus.tracker") as rig:
        turn(rig, dk2, (0, 2, 0), 0.6)
        pose = turn(rig, dk2, gyro, 0.2)[-1]
    assert degrees_between(pose, dk2.orientation) < 0.1
    assert pose.angular_velocity == pytest.approx(dk2.orientation.apply(gyro), abs=0.02)


def test_the_eyes_swing_about_a_neck(dk2):
    with Rig("oculus.tracker", position=[1, 1.6, 0]) as rig:
        assert turn(rig, dk2, (0, 0, 0), 0.1)[-1].position == pytest.approx([1, 1.6, 0])
        *_, before, pose, after = turn(rig, dk2, (0, np.pi, 0), 0.504)
    assert pose.position == pytest.approx([1 - 0.0805, 1.6, 0.0805], abs=1e-3)
    assert pose.velocity == pytest.approx((after.position - before.position) / STEP / 2, abs=0.01)


def test_the_angular_velocity_does_not_lag(dk2):
    with Rig("oculus.tracker") as rig:
        speeds = 3 * np.sin(np.arange(250) * STEP * 2 * np.pi * 2)
        sent = [turn(rig, dk2, (0, speed, 0), STEP)[-1].angular_velocity[1] for speed in speeds]
    at_step_ends = (speeds[1:] + speeds[:-1]) / 2
    assert abs(sent[:-1] - at_step_ends)[15:].max() < 0.1


def test_a_key_recentres_the_yaw_and_leaves_the_horizon(dk2):
    with Rig("oculus.tracker", rotation_deg=[90, 0, 0]) as rig:
        turn(rig, dk2, (0, 2, 0), 0.4)
        turn(rig, dk2, (-1, 0, 0), 0.4)
        rig.send("keys", Key(name="r"))
        pose = turn(rig, dk2, (0, 0, 0), 0.02)[-1]
    assert degrees_between(pose, Rotation.from_euler("YX", [np.pi / 2, -0.4])) < 0.1


def test_unplugging_holds_the_pose_and_plugging_in_goes_on_from_it(dk2):
    with Rig("oculus.tracker", position=[0, 1.6, 0]) as rig:
        turn(rig, dk2, (0, 2, 0), 0.4)
        dk2.unplug()
        rig.run(1)
        held = rig.sent("pose")[-1]
        assert not held.tracked
        assert held.time < 0.5
        assert degrees_between(held, dk2.orientation) < 0.1
        assert rig.said == [
            "disconnected: the DK2 has been unplugged. Waiting for it to come back."
        ]
        dk2.plug_in()
        rig.run(1)
        back = rig.sent("pose")[-1]
    assert back.tracked
    assert degrees_between(back, dk2.orientation) < 0.1
    assert back.position == pytest.approx(held.position, abs=1e-3)


def test_another_tracker_gives_the_position_without_a_jump(dk2):
    with Rig("oculus.tracker") as rig:
        poses = []
        for frame in range(120):
            seen_at = rig.now - 0.05
            place = vec(1 + 0.3 * seen_at, 1.7, 2)
            head = Pose(time=seen_at, position=place, velocity=vec(0.3, 0, 0))
            rig.send("head", head if frame < 90 else Pose(position=vec(0, 0, 0), tracked=False))
            poses += turn(rig, dk2, (0, 0, 0), 8 * STEP)
    places, followed = np.array([pose.position for pose in poses]), poses[90 * 8 - 1]
    assert followed.position == pytest.approx([1 + 0.3 * followed.time, 1.7, 1.9195], abs=0.003)
    assert np.linalg.norm(np.diff(places, axis=0), axis=1).max() < 0.04
    assert places[-1] == pytest.approx(followed.position, abs=0.03)
    assert poses[-1].tracked


def test_a_tracker_that_gives_orientation_stops_the_drift(dk2):
    with Rig("oculus.tracker") as rig:
        truth = Rotation.from_rotvec([0, 0.1, 0])
        for _ in range(150):
            rig.send("head", Pose(position=vec(0, 1.7, 0), orientation=truth.as_quat()))
            pose = turn(rig, dk2, (0, 0, 0), 0.1, bias=(0, -0.005, 0))[-1]
    assert degrees_between(pose, truth) < 1  # unaided, 10


def test_the_dummy_devices_never_pass_for_a_headset(dk2):
    dk2.unplug()
    with pytest.raises(NoDevice, match="no Oculus DK2"), Rig("oculus.tracker"):
        pass


def test_a_headset_that_may_not_be_opened_has_no_fallback(pipe, dk2):
    dk2.file.chmod(0)
    result = pipe("run", "oculus-rift.toml", "--headless", status=1, preexec_fn=as_a_user)
    assert "udev rule" in result.stderr
    assert "Traceback" not in result.stderr


@pytest.mark.wine
@windows_only("on Linux the real library is used")
def test_openhmd_is_found_on_the_path_and_faults_get_windows_advice(tmp_path, monkeypatch):
    with pytest.raises(NoDevice, match=r"openhmd\.dll.*PATH"), Rig("oculus.tracker"):
        pass
    build("openhmd_standin.c", tmp_path / "openhmd.dll")
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    with Rig("oculus.tracker") as rig:
        rig.run(STEP)
        assert degrees_between(rig.sent("pose")[0], Rotation.from_quat([0.6, 0, 0, 0.8])) < 0.1
    monkeypatch.setenv("DK2_BUSY", "1")
    with pytest.raises(DeviceError, match="net stop OVRService"), Rig("oculus.tracker"):
        pass


def test_a_monitor_that_does_not_exist(pipe, desktop):
    flags = ["--set=display.monitor=3", "--set=display.fullscreen=true"]
    assert "there is no monitor 3" in pipe("run", "oculus-rift.toml", *flags, status=1).stderr


def test_full_screen(pipe, desktop, dk2):
    pipe.write(PIPELINE)
    run = pipe.start("run", "p.toml", "--set=panel.fullscreen=true")
    picture = eventually(lambda: (red := is_red(desktop.screenshot())).any() and [red])[0]
    run.send_signal(signal.SIGINT)
    run.communicate()
    for half in np.hsplit(picture, 2):
        assert middle_of(half) == pytest.approx([350, 550], abs=12)
