"""`sim.head`, `sim.headset`, and the shipped pipelines with no headset."""

import math
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image
from scipy.spatial.transform import Rotation

from sensepipe import BadPipeline, Key, NoDevice, Pointer, Pose, Scene, vec
from sensepipe.testing import Rig
from sensepipe_plugins.openxr.headset import prepare_pyopenxr
from support.command import eventually
from support.painter import Script
from support.pictures import dot, is_red, middle_of, pixel_in_eye
from support.system import IS_WINDOWS

WATCH = """
class Watch(Sink):
    pose: In[Pose]
    hand: In[Controller]

    def step(self):
        if (pose := self.pose.latest()) and (hand := self.hand.latest()):
            log("notes", *pose.position, *pose.orientation, hand.trigger)
"""


def played(tmp_path, text, **settings):
    (tmp_path / "path.csv").write_text(text)
    with Rig("sim.head", path=str(tmp_path / "path.csv"), rate=10, **settings) as rig:
        rig.run()
        return rig.sent("pose")


def test_the_mouse_looks_and_the_keys_walk_that_way():
    with Rig("sim.head", position=[0, 1.6, 0], speed=2) as rig:
        rig.send("pointer", Pointer(x=0.5, y=0.25))
        rig.run(1)
        before, now, after = rig.sent("pose")[10:13]
        rig.send("keys", Key(name="w"))
        rig.run(1)
        rig.send("keys", Key(name="w", pressed=False))
        rig.run(1)
        last = rig.sent("pose")[-1]
    turned = Rotation.from_quat(after.orientation) * Rotation.from_quat(before.orientation).inv()
    assert now.angular_velocity == pytest.approx(turned.as_rotvec() * 125, abs=0.05)
    gaze = Rotation.from_quat(last.orientation).apply([0, 0, -1])
    assert gaze == pytest.approx([math.cos(math.pi / 9), math.sin(math.pi / 9), 0], abs=1e-3)
    assert last.position == pytest.approx([2, 1.6, 0], abs=0.01)


def test_a_path_is_played_in_the_room_and_then_it_finishes(tmp_path):
    poses = played(tmp_path, "time,x,y,z,yaw_deg\n5,0,0,0,0\n6,1,0,0,90\n", position=[0, 1.6, 0])
    assert len(poses) == 11
    assert poses[5].position == pytest.approx([0.5, 1.6, 0])
    assert poses[5].orientation == pytest.approx(Rotation.from_euler("y", np.pi / 4).as_quat())
    assert poses[5].velocity == pytest.approx([1, 0, 0])
    assert poses[5].angular_velocity == pytest.approx([0, np.pi / 2, 0])


def test_a_row_with_empty_cells_is_a_loss_of_tracking(tmp_path):
    poses = played(tmp_path, "time,x,y,z\n0,1,2,3\n0.15,,,\n0.35,4,5,6\n")
    assert [pose.tracked for pose in poses] == [True, True, False, False, True]
    assert poses[3].position.tolist() == [1, 2, 3]


def test_a_motion_capture_clip_is_a_path(data):
    clip = data / "skeletons/mocap/run.csv"
    rows = np.loadtxt(clip, delimiter=",", skiprows=1)
    with Rig("sim.head", path=str(clip), rate=10) as rig:
        rig.run()
        pose = rig.sent("pose")[5]
    assert [*pose.position, *pose.orientation] == pytest.approx(
        rows[60, [1, 2, 3, -4, -3, -2, -1]], abs=1e-3
    )


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("time,x,y\n0,0,0", "has no column z"),
        ("time,speed\n0,0", "needs x, y and z"),
        ("time,yaw\n0,0\n1,90", "line 3 has an angle of several turns"),
        ("time,yaw\n1,0\n0,0", "line 3 goes back in time"),
        ("time,x,y,z\n0,0,1600,0", "Units are metres"),
        ("time,qx,qy,qz,qw\n0,0,0,0,0", "length is not 1"),
        ("time,x,y,z\n0,,,", "no row without empty cells"),
    ],
)
def test_a_faulty_path_is_refused(tmp_path, text, words):
    with pytest.raises(BadPipeline, match=words):
        played(tmp_path, text)


def test_the_simulated_headset_draws_from_its_path(tmp_path):
    (tmp_path / "path.csv").write_text("time,x,y,z,yaw,pitch\n0,1,1.5,0,0.4,0.2\n9,1,1.5,0,0.4,0.2")
    turn, point = Rotation.from_euler("YX", [0.4, 0.2]), vec(0.7, 1.7, -0.5)
    with Rig("sim.headset", path=str(tmp_path / "path.csv"), size=[400, 200]) as rig:
        rig.node.run.snapshots = tmp_path
        rig.send("scene", Scene(objects={"dot": dot(point)}))
        rig.run(0.01)
    halves = np.hsplit(is_red(Image.open(tmp_path / "node.png")), 2)
    for half, side in zip(halves, (-1, 1), strict=True):
        eye = vec(1, 1.5, 0) + turn.apply([side * 0.0315, 0, 0])
        expected = pixel_in_eye(point, eye, turn, (-1, 1, -1, 1), (200, 200))
        assert middle_of(half) == pytest.approx(expected, abs=0.6)


def test_the_simulated_headset_follows_its_own_window(pipe, desktop):
    pipeline = """
        nodes.headset = { type = "sim.headset", size = [400, 200] }
        nodes.watch.type = "mine:Watch"
        nodes.watch.in = { pose = "headset.left_hand", hand = "headset.right_hand" }
    """
    pipe.write(pipeline, WATCH)
    run = pipe.start("run", "p.toml")
    eventually(pipe.lines)
    window = desktop.xdotool("search", "--name", "^p$")
    desktop.xdotool("mousemove", "--window", window, 100, 100, "mousedown", 1, "keydown", "w")

    def has_walked_left():
        x, _, _, _, qy, _, _, trigger = map(float, pipe.lines()[-2:][0].split())
        return x < -1 and abs(qy - 0.707) < 0.01 and trigger == 1

    eventually(has_walked_left)
    desktop.xdotool("key", "Escape")
    run.communicate()
    assert run.returncode == 0


@pytest.mark.parametrize(
    ("name", "display", "reason"),
    [
        ("oculus-rift", "display", "openhmd.dll" if IS_WINDOWS else "no Oculus DK2 is plugged in"),
        ("openvr", "headset", "SteamVR is not installed"),
        ("openxr", "headset", "no OpenXR runtime is running"),
    ],
)
def test_each_shipped_headset_shows_the_garden_with_no_device(pipe, name, display, reason):
    pipe.environment |= {"XR_RUNTIME_JSON": "none", "VR_PATHREG_OVERRIDE": "none"}
    flags = ["--headless", "--for=0.2", "--snapshot=.", f"--set={display}.size=[640, 360]"]
    assert reason in pipe.run(*flags, file=f"{name}.toml").stderr
    for half in np.hsplit(np.asarray(Image.open(pipe.folder / f"{display}.png"), int), 2):
        (_, sky_green, sky_blue), (wood_red, _, wood_blue) = half[50, 160], half[310, 160]
        assert sky_blue > sky_green > 150
        assert wood_red > 2 * wood_blue


@pytest.mark.parametrize(("node", "module"), [("openvr", "openvr"), ("openxr", "xr")])
def test_a_missing_library_is_an_absent_device(monkeypatch, node, module):
    monkeypatch.setitem(sys.modules, module, None)
    monkeypatch.delitem(sys.modules, f"sensepipe_plugins.{node}.runtime", raising=False)
    with pytest.raises(NoDevice, match="pip install"), Rig(f"{node}.headset"):
        pass


def test_an_openxr_frustum_that_is_asymmetric_both_ways():
    """Monado's simulated one is symmetric."""
    prepare_pyopenxr()
    import xr

    from sensepipe_plugins.openxr.spaces import eye_from

    turn = Rotation.from_euler("y", np.pi / 2).as_quat()
    fov = xr.Fovf(angle_left=-0.9, angle_right=0.7, angle_up=0.5, angle_down=-0.8)
    pose = xr.Posef(xr.Quaternionf(*turn), xr.Vector3f(1, 2, 3.03))
    eye = eye_from(
        SimpleNamespace(pose=pose, fov=fov), Pose(position=vec(1, 2, 3), orientation=turn)
    )
    assert eye.tangents == pytest.approx(np.tan([-0.9, 0.7, -0.8, 0.5]))
    assert [*eye.pose.position, *eye.pose.orientation] == pytest.approx(
        [-0.03, 0, 0, 0, 0, 0, 1], abs=1e-6
    )


def test_painting_in_vr(own_folders, pipe):
    Script().stroke((-0.02, -0.02), (0.02, -0.02), seconds=0.5).write(pipe.folder / "path.csv")
    settings = ["stylus.type=sim.stylus", "stylus.path=path.csv", "studio.color=lime"]
    settings += ["display.rate=1", "studio.mesh=sphere", "display.size=[960, 540]"]
    flags = ["--virtual-time", "--snapshot=.", *(f"--set={setting}" for setting in settings)]
    pipe.run(*flags, file="vr-paint.toml")
    picture = np.asarray(Image.open(pipe.folder / "display.png"), int)
    for half in np.hsplit(picture, 2):
        assert (half[280:360, 200:280, 1] > half[280:360, 200:280, 0] + 60).sum() > 20
    assert (pipe.folder / "painting-unsaved.ply").exists()


def test_angles_go_all_the_way_round_under_any_usual_heading(tmp_path):
    poses = played(tmp_path, "Time (s),Head yaw (deg)\n0,0\n1,360\n1.1,\n1.2,0")
    assert abs(poses[5].orientation[1]) == pytest.approx(1)
    assert poses[5].angular_velocity == pytest.approx([0, 2 * np.pi, 0])
    assert not poses[11].tracked
