"""Lights and environments as users write them, their limits, and what each display shows."""

import re

import numpy as np
import pytest
from PIL import Image

from sensepipe import (
    BadFile,
    Environment,
    Group,
    Light,
    Model,
    Picture,
    Scene,
    fields_in,
    pack,
    vec,
)
from sensepipe.assets import load_panorama
from sensepipe.geometry import facing, rotation_matrix
from sensepipe.testing import Rig
from support.command import ROOT, eventually
from support.easel import SCREEN, Easel, at, light_of
from support.pictures import dot, draw, views_of_camera, views_of_screen

GREY_ROOM = {
    "room": Model(mesh="box", size=20.0, color="#808080", lit=False),
    "lamp": Light(kind="point", intensity=1000),
}
BACKDROP = """
nodes.case = { type = "scene.objects", environment = { source = "sky.hdr", background = true } }
nodes.eye.type = "project.camera"
nodes.window = { type = "render.window", in.scene = "case", in.views = "eye", size = [16, 16] }
"""


def write_hdr(file, light):
    cv2 = pytest.importorskip("cv2")
    file.write_bytes(cv2.imencode(".hdr", np.float32(light)[..., ::-1])[1].tobytes())


def sent_by(**settings):
    with Rig("scene.objects", **settings) as rig:
        return rig.sent("scene")[-1].objects


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"samples": 4},
        {"stereo": "side_by_side"},
        {"stereo": "top_bottom"},
        {"stereo": "anaglyph"},
    ],
    ids=str,
)
def test_unlit_grey_is_128_on_a_screen(settings):
    views = views_of_camera((16, 16), stereo="stereo" in settings)
    assert (draw(GREY_ROOM, views, (16, 16), **settings) == 128).all()


@pytest.mark.parametrize("node", ["oculus.display", "sim.headset"])
def test_unlit_grey_is_128_in_a_headset(node, tmp_path):
    with Rig(node, size=(192, 108)) as rig:
        rig.node.run.snapshots = tmp_path
        if node == "oculus.display":
            rig.send("views", views_of_camera(stereo=True))
        rig.send("scene", Scene(objects=GREY_ROOM))
        rig.run(0.001)
    for eye in np.hsplit(np.asarray(Image.open(tmp_path / "node.png")), 2):
        assert eye.max() == 128 and (eye[44:64, 38:58] == 128).all()


def test_unlit_grey_is_128_in_a_window(pipe, desktop):
    pipe.write(
        """
        nodes.case.type = "scene.objects"
        nodes.case.objects.room = { mesh = "box", size = 20, color = "#808080", lit = false }
        nodes.eye.type = "project.camera"
        nodes.window = { type = "render.window", in.scene = "case", in.views = "eye" }
        """
    )
    pipe.start("run", "p.toml", "--set=window.size=[90, 60]")
    eventually(lambda: (desktop.screenshot() == 128).all(axis=2).sum() > 0.9 * 90 * 60)


def test_a_thing_for_one_eye_takes_its_children_with_it():
    pixels = np.full((1, 1, 3), 255, np.uint8)
    things = {
        "model": Model(mesh="box", size=0.2, lit=False, parent="inner", position=vec(-0.5, 0, 0)),
        "dot": dot((0, 0, 0)).replace(parent="inner"),
        "picture": Picture(pixels=pixels, parent="inner", position=vec(0.5, 0, 0)),
        "own": dot((0, 0.5, 0)).replace(parent="inner", eye="right"),
        "inner": Group(parent="outer"),
    }
    views = views_of_screen(SCREEN, (0, 0, 2), stereo=True)
    with Rig("render.window", size=(128, 64), stereo="side_by_side", rate=100) as rig:
        for eye in ("left", "right", None):
            halves = np.hsplit(Easel(rig)(views, **things, outer=Group(eye=eye)), 2)
            for side, half in zip(("left", "right"), halves, strict=True):
                assert [at(half, x).any() for x in (-0.5, 0, 0.5)] == [eye in (side, None)] * 3
                assert at(half, 0, 0.5).any() == (side == "right")
    assert not rig.said


def test_a_thing_for_one_eye_is_pointed_out_once_if_the_display_is_not_stereo():
    with Rig("render.window", size=(8, 8), rate=100) as rig:
        for _ in range(2):
            Easel(rig)(rival=Model(mesh="box", eye="left"))
    assert rig.said == ['"rival" is for the left eye, but both see it, as this is not stereo.']


def test_each_eye_may_have_an_environment_of_its_own():
    sky = Environment(source="uniform", background=True)
    skies = {"a": sky.replace(eye="right", color="red"), "b": sky.replace(eye="left", color="blue")}
    picture = draw(skies, views_of_camera((8, 8), stereo=True), (8, 8), stereo="side_by_side")
    assert picture[0, [0, -1]].tolist() == [[0, 0, 255], [255, 0, 0]]


def test_lights_past_the_limits_are_named_once():
    lights = {f"sun {n}": Light(kind="sun") for n in range(17)}
    skies = {"first": Environment(), "second": Environment()}
    with Rig("render.window", size=(8, 8), rate=100) as rig:
        for _ in range(2):
            Easel(rig)(**lights, **skies)
    said = rig.said
    assert len(said) == 3
    assert said[0] == 'At most 16 lights shine, and not "sun 16".'
    assert said[1].startswith('At most 4 lights cast shadows, and not "sun 4", "sun 5"')
    assert said[2].endswith('not "second".')


def test_a_lamp_points_where_it_looks_or_else_at_the_origin():
    place = {"light": "spot", "position": [0, 2, 0]}
    lamps = {
        "a": place | {"look_at": [3, 2, 4]},
        "b": place,
        "c": place | {"rotation_deg": [0] * 3},
    }
    things = sent_by(objects=lamps)
    ways = [-rotation_matrix(things[name].orientation)[:, 2] for name in lamps]
    assert np.array(ways) == pytest.approx(np.array([(0.6, 0, 0.8), (0, -1, 0), (0, 0, -1)]))


def test_a_spot_casts_a_shadow_on_a_real_table():
    table = views_of_screen([[-1, 0, 1], [1, 0, 1], [-1, 0, -1]], (0, 9, 0))
    spot = Light(kind="spot", position=vec(-1, 2, 0), orientation=facing(vec(1, -2, 0)))
    ball = Model(mesh="sphere", size=0.2, position=vec(-0.25, 1, 0))
    picture = draw({"spot": spot, "ball": ball}, table, (64, 64), background="white")
    assert at(picture, 0.5)[0] < 140 and at(picture, 0, 0.6)[0] == at(picture, 0.9, 0.9)[0] == 255


def test_check_names_each_fault(pipe):
    (pipe.folder / "sky.hdr").write_bytes(b"#?RADIANCE\n\n-Y 8 +X 16\n\2\2\0\x10\x90")
    pipe.write(
        """
        nodes.a = { type = "scene.objects", environment = "sky.hdr" }
        nodes.b = { type = "scene.objects", environment = "studo" }
        [nodes.c]
        type = "scene.objects"
        objects.a = { light = "spott" }
        objects.b = { light = "point", shadow = true }
        objects.c = { mesh = "box", roughness = 40 }
        objects.d = { light = "spot", inner_cone_deg = 45 }
        """
    )
    said = pipe("check", "p.toml", status=2).stderr
    for words in ("cut short", "mean studio", "mean spot", "no shadow", "0 to 1", "past outer"):
        assert words in said


@pytest.mark.parametrize("width", [6, 300])  # a narrow one is stored with no runs
def test_an_hdr_is_read_as_opencv_wrote_it(tmp_path, width):
    light = np.exp(np.random.default_rng(1).uniform(-8, 12, (5, width, 1))) * (1, 0.7, 0.5)
    light[:, 2:200] = light[:, 2:3]
    write_hdr(tmp_path / "a.hdr", light)
    assert load_panorama(str(tmp_path / "a.hdr")) == pytest.approx(light, rel=0.02)


@pytest.mark.parametrize(
    ("data", "words"),
    [(b"#?RGBE\n\n-Y 99999 +X 99999\n", "limit"), (b"\x89PNG", "not a Radiance"), (b"", "not a")],
)
def test_a_bad_hdr_is_refused(tmp_path, data, words):
    (tmp_path / "a.hdr").write_bytes(data)
    with pytest.raises(BadFile, match=words):
        load_panorama(str(tmp_path / "a.hdr"))


def test_a_small_bright_sun_in_an_hdr_keeps_all_its_light(tmp_path):
    light = np.zeros((512, 1024, 3))
    light[255:257, :2] = 12288  # on the horizon toward +z, at the picture's seam
    write_hdr(tmp_path / "a.hdr", light)
    things = {"sky": Environment(source=tmp_path / "a.hdr"), "a": Model(mesh="box", color="white")}
    picture = draw(things, views_of_screen(SCREEN, (0, 0, 9)), (64, 64))
    lux = 4 * 12288 * (np.pi / 512) ** 2
    assert light_of(at(picture, 0)) == pytest.approx(lux / np.pi, rel=0.05)


def test_a_recording_holds_its_environment(pipe, own_folders):
    write_hdr(pipe.folder / "sky.hdr", np.full((4, 8, 3), (0.5, 0.25, 0)))
    pipe.write(BACKDROP)
    pipe.run("--virtual-time", "--for=0.02", "--record=a.mcap")
    (pipe.folder / "sky.hdr").unlink()
    pipe("replay", "a.mcap", "--virtual-time", "--headless", "--snapshot=.")
    assert np.asarray(Image.open(pipe.folder / "window.png"))[8, 8].tolist() == [188, 137, 0]


def test_a_saved_environment_is_drawn_anew_under_watch(pipe):
    write_hdr(pipe.folder / "sky.hdr", np.full((4, 8, 3), (0, 0.5, 0)))
    pipe.write(
        BACKDROP + 'nodes.look = { type = "mine:Look", in.photos = "window.photos" }',
        """
        class Look(Sink):
            photos: Queue[Photo]
            def step(self):
                for photo in self.photos:
                    log("notes", "rgb"[photo.pixels[8, 8].argmax()])
        """,
    )
    pipe.start("run", "p.toml", "--watch", "--headless")
    eventually(lambda: "g" in pipe.lines())
    write_hdr(pipe.folder / "sky.hdr", np.full((4, 8, 3), (0, 0, 0.5)))
    eventually(lambda: "b" in pipe.lines())


def test_fields_at_their_defaults_are_not_sent_but_are_recorded():
    raw = pack(Scene(objects={"a": Model(mesh="box")}, time=0))
    assert b"metallic" not in raw.data.tobytes()
    assert fields_in(raw)["objects"]["a"].keys() == {"type", *Model.__struct_fields__}


def test_the_manuals_examples_pass_check(pipe):
    page = (ROOT / "docs/lighting.md").read_text(encoding="utf-8")
    for name in set(re.findall(r'"(\w+\.jpg)"', page)):
        Image.new("RGB", (8, 4)).save(pipe.folder / name)
    write_hdr(pipe.folder / "courtyard.hdr", np.ones((4, 8, 3)))
    pipe.write("\n".join(re.findall("```toml\n(.*?)```", page, re.S)))
    pipe("check", "p.toml")
