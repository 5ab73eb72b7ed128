"""Each extra works alone, and its absence is told with a command that mends it."""

import json
import os
import tomllib

import pandas
import pytest
from PIL import Image

from sensepipe import Pose
from sensepipe_plugins.record import Recording
from support.command import ROOT
from support.installing import Refused
from support.standins import Panel, build
from support.steamvr import SteamVR, build_runtime
from support.systems import assert_drawn

pytestmark = pytest.mark.timeout(900)

RECORDING = ROOT / "tests/workbench/format-1-scenes.mcap"
VIRTUAL = ["--virtual-time", "--for=0.5"]
LSL = """
nodes.head = { type = "sim.head" }
nodes.out = { type = "lsl.out", in.stream = "head", name = "Head" }
nodes.back = { type = "lsl.in", name = "Head" }
"""
TWO_MACHINES = """
machines = { a = "127.0.0.1:7447", b = "127.0.0.1:7448" }
nodes.head = { type = "sim.head" }
nodes.late = { type = "filter.impair", in.stream = "head.pose", machine = "b" }
"""
USES = {}


def use_of_extra(function):
    """It has the extra's name, and puts that to work."""
    USES[function.__name__] = function
    return function


@use_of_extra
def draco(user, data):
    user.run("view.toml", *VIRTUAL, "--snapshot=.", f"--set=model.mesh={data}/models/Box_Draco.glb")
    assert_drawn(ROOT / "pipelines/view.toml", user.folder)


def finds_a_face(user, file):
    flags = [f"--set=camera.file={file}", "--record=eye.mcap", "--channel=eye.pose"]
    user.run("webcam-window.toml", *VIRTUAL, *flags, "--set=window.rate=2")
    poses = Recording(max(user.folder.glob("eye*.mcap"), key=os.path.getmtime))
    assert any(pose.tracked for pose in poses.messages("eye.pose", Pose))


@use_of_extra
def face(user, data):
    with Image.open(data / "video/turning-head.gif") as clip:
        clip.convert("RGB").save(user.folder / "face.png")
    finds_a_face(user, "face.png")


@use_of_extra
def webcam(user, data):
    finds_a_face(user, data / "video/sign-book.mkv")


def plays(user, camera, file):
    (user.folder / "p.toml").write_text(f'nodes.camera = {{ type = "{camera}", file = "{file}" }}')
    assert user.run("p.toml", *VIRTUAL)["camera"]["outputs"]["frame"]["sent"]


@use_of_extra
def kinect(user, data):
    plays(user, "kinect.camera", data / "recordings/wave.oni")


@use_of_extra
def realsense(user, data):
    plays(user, "realsense.camera", data / "recordings/d435.db3")


@use_of_extra
def lsl(user, data):
    (user.folder / "p.toml").write_text(LSL)
    assert user.run("p.toml", "--for=3")["back"]["outputs"]["samples"]["sent"]


@use_of_extra
def network(user, data):
    (user.folder / "p.toml").write_text(TWO_MACHINES)
    both = """
        [ -d p.keys ] || $0 keys p.toml
        $0 run p.toml --machine a --for 6 &
        $0 run p.toml --machine b --for 6 --report report.json
        wait $!
    """
    user.call("/bin/sh", "-ec", both, user.installation.programs / "pipe")
    assert user.nodes()["late"]["inputs"]["stream"]["received"]


@use_of_extra
def openvr(user, data):
    steamvr = SteamVR(build_runtime(user.folder), user.folder)
    user.variables |= steamvr.environment
    user.run("openvr.toml", "--no-fallback", "--for=1")
    assert steamvr.frames


@use_of_extra
def openxr(user, data):
    runtime = {"library_path": str(build("openxr_standin.c", user.folder / "libruntime.so"))}
    manifest, panel = user.folder / "runtime.json", user.folder / "panel"
    manifest.write_text(json.dumps({"file_format_version": "1.0.0", "runtime": runtime}))
    fields = [("name", "S32"), ("unused", "4i4"), ("sessions", "i4"), ("rest", "S200")]
    standin = Panel(panel, fields)
    standin.set(name=b"Another")
    user.variables |= {"XR_RUNTIME_JSON": str(manifest), "XR_STANDIN": str(panel)}
    user.run("openxr.toml", "--no-fallback", "--for=0.2")
    assert standin.sessions == 1


@use_of_extra
def parquet(user, data):
    user.call("pipe", "export", RECORDING, "--format=parquet", "--to=out")
    assert len(pandas.read_parquet(user.folder / "out/people.bodies.parquet")) == 4


@use_of_extra
def physics(user, data):
    user.run("blocks.toml", *VIRTUAL, "--snapshot=.", "--set=window.rate=4")
    assert_drawn(ROOT / "pipelines/blocks.toml", user.folder)


@use_of_extra
def video(user, data):
    user.call("pipe", "export", RECORDING, "--video=window", "--to=out")
    assert (user.folder / "out/window.mp4").stat().st_size > 1000


def test_every_extra_for_users_is_tried_and_is_in_all():
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"][
        "optional-dependencies"
    ]
    assert extras.keys() - {"all", "bench", "dev", "test", "training"} == USES.keys()
    assert extras["all"] == [f"sensepipe[{','.join(sorted(USES))}]"]


@pytest.mark.parametrize("extra", USES)
def test_it_works_alone(extra, wheel, new_installation, models, user_of, data):
    USES[extra](user_of(new_installation.add(f"{wheel}[{extra}]")), data)


@pytest.mark.parametrize("extra", USES)
def test_its_absence_is_told_with_the_cure(extra, wheel, new_installation, models, user_of, data):
    user = user_of(new_installation.add(wheel, "pip"))
    with pytest.raises(Refused) as refusal:
        USES[extra](user, data)
    user.follow_advice(str(refusal.value))
    USES[extra](user, data)


def test_they_work_together(wheel, new_installation, models, user_of, data):
    user = user_of(new_installation.add(f"{wheel}[all]"))
    for use in (webcam, physics, video):
        use(user, data)
