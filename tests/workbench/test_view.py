"""`pipe view`, and the node that fits and turns its model."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from sensepipe import BadPipeline, Key, Pointer, platform
from sensepipe.geometry import rotation_matrix
from sensepipe.graph.check import check
from sensepipe.testing import Rig
from sensepipe.tools import RunOptions, read
from sensepipe_plugins.workbench import checks
from support.pictures import is_red, middle_of, views_of_screen

# A red square, kilometres wide and far from the origin.
SQUARE = "".join(f"v {x} {y} 700 1 0 0\n" for x in (5e3, 7e3) for y in (1e3, 3e3)) + "f 1 3 4 2\n"
SCREEN = [[1, 1, 0], [1.4, 1, 0], [1, 1.2, 0]]


@pytest.mark.wine
def test_a_model_of_any_size_is_fitted_to_a_window_of_any_shape(pipe):
    (pipe.folder / "my é.obj").write_text(SQUARE)
    settings = ["--set=window.size=[200,300]", "--set=model.rotation_deg=[0,0,0]"]
    pipe(
        "view", "my é.obj", "--headless", "--virtual-time", "--for=0.05", "--snapshot=.", *settings
    )
    red = is_red(Image.open(pipe.folder / "window.png"))
    assert middle_of(red) == pytest.approx([100, 150], abs=1)
    width, height = red.any(axis=0).sum(), red.any(axis=1).sum()
    assert abs(width - height) <= 1 and 150 < np.hypot(width, height) < 200


@pytest.mark.parametrize(
    "name, complaint", [("bad.glb", "cannot be used"), ("bod.glb", "mean bad")]
)
def test_a_bad_file_gets_one_line(pipe, name, complaint):
    (pipe.folder / "bad.glb").write_text("not a model")
    (line,) = pipe("view", name, status=2).stderr.splitlines()
    assert name in line and complaint in line


def shown(rig, *pointers):
    for pointer in pointers:
        rig.send("pointer", pointer)
    rig.send("views", views_of_screen(SCREEN, [1.2, 1.1, 0.6]))
    rig.frame()
    scenes = rig.sent("scene")
    return scenes[-1].objects["model"] if scenes else None


def test_the_mouse_turns_and_zooms_and_r_undoes_it():
    with Rig("scene.showcase", mesh="box", rotation_deg=[0, 0, 0]) as rig:
        first = shown(rig)
        assert first.position == pytest.approx([1.2, 1.1, 0])
        assert shown(rig, Pointer(x=-0.5, y=0), Pointer(x=0, y=0)) is None
        turned = shown(rig, Pointer(x=0, y=0, buttons=1), Pointer(x=0.5, y=0, buttons=1))
        assert rotation_matrix(turned.orientation)[:, 2] == pytest.approx([1, 0, 0], abs=1e-6)
        turned = shown(rig, Pointer(x=0.5, y=1, buttons=1))
        assert rotation_matrix(turned.orientation)[:, 0] == pytest.approx([0, -1, 0], abs=1e-6)
        near = shown(rig, Pointer(x=0, y=0, wheel=1e6))
        assert near.size > 10 * first.size and near.position[2] + near.size / 2 < 0.3
        rig.send("keys", Key(name="r"))
        assert shown(rig) == first


def test_the_first_clip_plays_unless_another_is_named(data):
    for settings, clip in [({}, 0), ({"animation": "Run"}, "Run")]:
        with Rig("scene.showcase", mesh=data / "models/Fox/Fox.gltf", **settings) as rig:
            assert shown(rig).animation == clip


@pytest.mark.parametrize(
    "ids, overrides, camera",
    [
        ([], [], "realsense"),
        (["045e:02ae"], [], "kinect"),
        (["045e:02ae", "8086:0b07"], [], "realsense"),
        (["8086:0b07"], ["camera.type=kinect.camera"], "kinect"),
    ],
)
def test_it_takes_the_camera_that_is_plugged_in(monkeypatch, ids, overrides, camera):
    monkeypatch.setattr(checks, "usb_devices", lambda: [platform.UsbDevice(i, True) for i in ids])
    nodes = check(read(Path("view.toml"), overrides)).nodes
    assert [node.spec.type for node in nodes if node.name == "camera"] == [f"{camera}.camera"]


def test_a_kiosk_does_not_guess_which_camera_to_wait_for(monkeypatch):
    monkeypatch.setattr(checks, "usb_devices", list)
    unnamed, named = (read(Path("view.toml"), own) for own in ([], ["camera.type=kinect.camera"]))
    unnamed.options = named.options = RunOptions(kiosk=True)
    check(named)
    with pytest.raises(BadPipeline, match=r"add --set camera\.type"):
        check(unnamed)
