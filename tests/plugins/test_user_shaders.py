"""Shaders of one's own, on models and as a last pass."""

import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from sensepipe import BadFile, Instances, Model, Pointer, Scene, Uniforms, vec
from sensepipe.assets import shader_problems
from sensepipe.geometry import rotation
from sensepipe.testing import Rig
from sensepipe_plugins.drawing import user_shaders
from sensepipe_plugins.drawing.compiling import explained
from sensepipe_plugins.render import Shading, open_shaded
from sensepipe_plugins.render.window import Window
from support.command import ROOT, eventually
from support.pictures import draw, is_red, middle_of, views_of_screen

SCREEN, EYE, SIZE = [[-1, -1, 0], [1, -1, 0], [-1, 1, 0]], [0, 0, 3], (40, 40)
UPRIGHT = rotation(vec(np.pi / 2, 0, 0))


@pytest.fixture
def write(tmp_path):
    def save(color, head="", name="own.glsl"):
        text = f"{head}\nout vec4 pixel;\nvoid main() {{\n    pixel = {color};\n}}\n"
        (tmp_path / name).write_text(text, "utf-8")
        return tmp_path / name

    return save


@pytest.fixture
def examples(tmp_path):
    """The manual's files."""
    page = (ROOT / "docs/shaders.md").read_text("utf-8")
    for text, name in re.findall(r"```\w+\n((?:#|//) (\w+\.\w+)\n.*?)```", page, re.DOTALL):
        (tmp_path / name).write_text(text, "utf-8")
    return tmp_path


def plane(shader, uniforms=None, **fields):
    fields = {"size": 2, "orientation": UPRIGHT, **fields}
    return Model(mesh="plane", shader=shader, uniforms=uniforms, **fields)


def drawn(*things, **settings):
    objects = {f"thing {n}": thing for n, thing in enumerate(things)}
    return draw(objects, views_of_screen(SCREEN, EYE, "stereo" in settings), SIZE, **settings)


def frame(rig, *things):
    rig.send("views", views_of_screen(SCREEN, EYE))
    rig.send("scene", Scene(objects={f"thing {n}": thing for n, thing in enumerate(things)}))
    rig.run(0.1)
    return rig.node.display.picture().astype(int)


@pytest.mark.wine
def test_the_manuals_gabor_drifts_with_exact_grey_levels(pipe, examples):
    flags = ["--set=window.size=[200,150]", "--set=window.rate=10", "--snapshot=."]
    pipe.run("--virtual-time", "--headless", "--for=0.15", *flags, file="gabor.toml")
    picture = np.asarray(Image.open(examples / "window.png"))[..., 1]
    y, x = (np.mgrid[:150, :200] + 0.5 - [[[75]], [[100]]]) / 100
    seen_at = 0.25  # the last frame is drawn as the run ends, and is seen a frame later
    gabor = np.exp(-(x**2 + y**2) / 0.0288) * np.sin(2 * np.pi * (5 * x - 2 * seen_at))
    assert abs(picture - 128 * (1 + 0.8 * gabor)).max() < 0.6


def test_the_manuals_spot_follows_the_mouse(examples, monkeypatch):
    monkeypatch.syspath_prepend(examples)
    with Rig(__import__("gaze").Gaze) as rig:
        rig.send("pointer", Pointer(x=0.5, y=0.5))
        rig.run(0.01)
        (moved,) = rig.sent("values")
    settings = {"middle": [0.5, 0.5], "radius": 6, "fog": "gray"}
    with Rig(Window, size=SIZE, rate=10, shader=examples / "spot.glsl", uniforms=settings) as rig:
        wall = Model(mesh="box", size=2, color="red", lit=False)
        assert middle_of(is_red(frame(rig, wall))) == pytest.approx([20, 20])
        rig.send("uniform_values", moved)
        picture = frame(rig, wall)
        assert middle_of(is_red(picture)) == pytest.approx([30, 10])
        assert picture[-1, 0].tolist() == [128, 128, 128]


def test_the_manuals_pulse_moves_vertices(examples):
    shader, far = examples / "pulse.glsl", views_of_screen(SCREEN, [0, 0, 50])
    ball = Model(mesh="sphere", size=1, color="red", shader=shader, uniforms={"swell": 0.3})
    area = is_red(draw({"ball": ball}, far, SIZE)).sum()
    assert area == pytest.approx(np.pi * (0.8 * 20) ** 2, rel=0.03)


def test_a_model_is_given_its_surface(write):
    place = {"position": vec(0.5, 0, 0), "size": 1, "color": "#336699"}
    for declaration, color, expected in [
        ("vec3 position", "vec4(position, 1)", [0.775, 0.225, 0]),
        ("vec3 local_position", "vec4(local_position + 0.5, 1)", [0.775, 0.5, 0.275]),
        ("vec3 normal", "vec4(normal, 1)", [0, 0, 1]),
        ("vec2 uv", "vec4(uv, 0, 1)", [0.775, 0.725, 0]),
        ("vec4 color", "color", [0.2, 0.4, 0.6]),
    ]:
        picture = drawn(plane(write(color, f"in {declaration};"), **place))
        assert picture[15, 35] == pytest.approx(255 * np.array(expected), abs=0.6), declaration


def test_a_model_is_given_its_own_texture_and_coordinates(write, tmp_path):
    Image.new("RGB", (2, 2), (0, 0, 100)).save(tmp_path / "blue.png")
    (tmp_path / "own.mtl").write_text("newmtl blue\nmap_Kd blue.png\n")
    triangle = "v -3 -3 0\nv 3 -3 0\nv 0 3 0\nvt 0.2 0.4\nf 1/1 2/1 3/1\n"
    shader = write("vec4(uv, texture(picture, uv).b, 1)", "in vec2 uv; uniform sampler2D picture;")
    for head, blue in [("mtllib own.mtl\nusemtl blue\n", 100), ("", 255)]:
        (tmp_path / "own.obj").write_text(head + triangle)
        picture = drawn(Model(mesh=tmp_path / "own.obj", shader=shader))
        assert picture[20, 20].tolist() == [51, 102, blue]


def test_each_thing_has_its_own_values_and_a_change_compiles_nothing(write, monkeypatch):
    shader = write("vec4(color, 1)", "uniform vec3 color = vec3(0, 0, 1);")
    left, right = ({"size": 1, "position": vec(x, 0, 0)} for x in (-0.5, 0.5))
    with Rig(Window, size=SIZE, rate=10) as rig:
        picture = frame(rig, plane(shader, {"color": "red"}, **left), plane(shader, **right))
        assert picture[20, [10, 30]].tolist() == [[255, 0, 0], [0, 0, 255]]
        monkeypatch.delattr(user_shaders, "compile_program")
        picture = frame(rig, plane(shader, **left), plane(shader, {"color": vec(0, 1, 0)}, **right))
        assert picture[20, [10, 30]].tolist() == [[0, 0, 255], [0, 255, 0]]


def test_every_kind_of_value_arrives(write):
    head = """#define N 2
    uniform highp mat3x2 turn; uniform bool on; uniform ivec2 steps; uniform uint count;
    uniform vec4 inks[N]; uniform float unused, levels[3];"""
    color = "vec4(turn[2][0], on ? (steps.y + int(count)) / 255. : 0., inks[1].b * levels[1], 1)"
    values = {"turn": np.array([[0, 0, 0.2], [1, 1, 1]]), "on": True, "steps": [9, -3], "count": 10}
    values |= {"inks": ["red", "blue"], "unused": 1, "levels": [1, 0.4, 1]}
    assert drawn(plane(write(color, head), values))[20, 20].tolist() == [51, 7, 102]


def test_alpha_blends_over_what_is_behind_whatever_the_order(write):
    veil = plane(write("vec4(color.rgb, 0.5)", "in vec4 color;"), color="red")
    copies = Instances(
        mesh="box",
        size=0.5,
        positions=[(0, 0, -1)],
        colors=[(0, 0, 200)],
        shader=write("color", "in vec4 color;", "solid.glsl"),
    )
    assert drawn(veil, copies)[20, 20] == pytest.approx([127.5, 0, 100], abs=1)


@pytest.mark.parametrize("samples", [1, 4])
def test_a_last_pass_runs_for_each_eye(write, samples):
    head = "uniform int eye_side; uniform sampler2D picture; uniform vec2 resolution; in vec2 uv;"
    shader = write("vec4(texture(picture, uv).b, eye_side, uv.x * resolution.x / 255., 1)", head)
    wall = Model(mesh="box", size=(4, 4, 0.1), color="#000064", lit=False)
    picture = drawn(wall, shader=shader, stereo="side_by_side", samples=samples)
    assert picture[20, [10, 30]] == pytest.approx(
        np.array([[100, 0, 10.5], [100, 255, 10.5]]), abs=0.6
    )
    picture = drawn(wall, node="sim.headset", shader=shader, samples=samples)
    assert picture[20, [10, 30], 1].tolist() == [0, 255]


@pytest.mark.parametrize(
    "start", [b"\xef\xbb\xbf#version 330 core", b"// \xe9\r\n #version 300 es", b"#version 400"]
)
def test_a_file_as_people_save_it_works(tmp_path, start):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/grey.glsl").write_text("#version 330\nconst float GREY = 0.2;")
    rest = """
    /* größe 灰色
    #include "gone.glsl" */
    #include "lib\\grey.glsl" // µ
    #include "lib/grey.glsl"
    #include "srgb"
    out vec4 pixel; void main() { pixel = vec4(to_srgb(from_srgb(vec3(GREY))), 1); }"""
    (tmp_path / "é.glsl").write_bytes(start + rest.replace("\n", "\r\n").encode())
    assert drawn(plane(tmp_path / "é.glsl"))[20, 20].tolist() == [51] * 3


@pytest.mark.parametrize(
    "color, head, included, place, word",
    [
        ("vec4(colr)", "#version 330\n/*\n*/", "", "own.glsl:6", "colr"),
        ("vec4(color)", '#include "srgb"\n#include "lib.glsl"', "\n\n", "own.glsl:5", "`color'"),
        ("vec4(1)", '\n#include "lib.glsl"', "\n\nfloat a = slip;", "lib.glsl:3", "slip"),
        ("vec4(1)", "#ifdef VERTEX\nfloat a = slip;\n#endif", "", "own.glsl:2", "slip"),
        ("vec4(1)", '\n#include "gone.glsl"', "", "own.glsl:2", "gone.glsl"),
        ("vec4(1)", "#version 990", "", "own.glsl:1", "9.90"),
        ("vec4(\N{MINUS SIGN}1)", "", "", "own.glsl:4", "\N{MINUS SIGN}"),
    ],
)
def test_an_error_is_at_the_files_own_line(write, tmp_path, color, head, included, place, word):
    (tmp_path / "lib.glsl").write_text(included)
    with pytest.raises(BadFile) as raised:
        drawn(plane(write(color, head)))
    first = str(raised.value).splitlines()[0]
    assert f"{place}: " in first and word in first


@pytest.mark.parametrize(
    "log",
    [
        "0:1(3): warning: unused\n0:2(16): error: slip\n",
        "0(1) : warning C7011: implicit cast\n0(2) : error C1008: slip\n",
        "Fragment shader failed to compile with the following errors:\n"
        "ERROR: 0:2: error(#143) slip\nERROR: error(#273) 1 compilation errors.  No code generated",
        "WARNING: 0:1: old\r\nERROR: 0:2: slip \r\n\0",
    ],
    ids=["Mesa", "NVIDIA", "AMD", "Intel"],
)
def test_each_drivers_log_is_understood(log):
    assert explained(log, [None, "lib.glsl:7"], "own.glsl") == "lib.glsl:7: slip"


@pytest.mark.parametrize(
    "head, values, place, words",
    [
        ("uniform float speed = 1.;", {"sped": 1}, "uniforms.sped", "Did you mean speed?"),
        ("uniform float speed;", {}, "shader", "own.glsl:1: the uniform speed has no value"),
        ("uniform vec3 tint;", {"tint": (1, 0)}, "uniforms.tint", "needs 3 numbers, not [1, 0]"),
        ("uniform vec3 tint;", {"tint": "rde"}, "uniforms.tint", 'Try "red"'),
        ("uniform float speed;", {"speed": "fast"}, "uniforms.speed", "needs one number"),
        ("uniform int count;", {"count": 1.5}, "uniforms.count", "cannot hold 1.5"),
        ("uniform vec2 at[2];", {"at": ((1, 2),)}, "uniforms.at", "a list of 2, each 2 numbers"),
        ("uniform vec2 time;", {}, "shader", "time is a float"),
        ("uniform sampler2D noise;", {}, "shader", "cannot be given a value"),
        ("float f(in vec2 a) { return a.x; }\nin vec2 st;", {}, "shader", ":2: there is no input"),
    ],
)
def test_a_value_that_does_not_fit_is_named(write, head, values, place, words):
    (problem,) = shader_problems(write("vec4(1)", head), values, "model")
    assert problem.place == place and words in problem.text


def test_values_from_a_node_are_checked_too(write):
    with pytest.raises(BadFile, match=r'"thing 0": own\.glsl: it declares no uniform "a"'):
        drawn(plane(write("vec4(1)"), {"a": 1}))
    with pytest.raises(ValueError, match="finite"):
        Uniforms(values={"a": vec(0, np.nan, 0)})
    with pytest.raises(ValueError, match="without a shader"):
        Model(mesh="box", uniforms={"a": 1})


BOTH = """
[nodes.wall]
type = "scene.objects"
objects.wall = { mesh = "box", size = 0.9, shader = "model.glsl", uniforms = { level = 0.2 } }
[nodes.view]
type = "project.camera"
[nodes.window]
type = "render.window"
size = [8, 8]
rate = 20
shader = "pass.glsl"
in = { views = "view", scene = "wall" }
"""
WATCHER = """
[nodes.watcher]
type = "mine:Watcher"
in.photos = "window.photos"
"""
WATCH = """
class Watcher(Sink):
    photos: Queue[Photo]
    def step(self):
        for photo in self.photos:
            log("seen", *photo.pixels[4, 4])
"""
MODEL = '#include "lib/green.glsl"\nuniform float level;'
PASS = "vec4(texture(picture, uv).rg, {}, 1)", "uniform sampler2D picture; in vec2 uv;"


@pytest.fixture
def both(pipe, write):
    (pipe.folder / "lib").mkdir()
    (pipe.folder / "lib/green.glsl").write_text("const float GREEN = 0.4;")
    write("vec4(level, GREEN, 0, 1)", MODEL, "model.glsl")
    write(PASS[0].format(0.6), PASS[1], "pass.glsl")
    pipe.write(BOTH)


def test_watch_reloads_and_keeps_the_last_good_one(pipe, write, both):
    pipe.write(BOTH + WATCHER, WATCH)
    with (pipe.folder / "said").open("w") as said:
        pipe.start("run", "p.toml", "--watch", "--headless", stderr=said)
    eventually(lambda: "51 102 153" in pipe.lines("seen"))
    for words, color, head, name in [
        ("pass.glsl:4: ", PASS[0].format("slip"), PASS[1], "pass.glsl"),
        ("model.glsl:5: ", "vec4(slip)", MODEL, "model.glsl"),
        ("extra has no value", "vec4(extra)", MODEL + "uniform float extra;", "model.glsl"),
    ]:
        write(color, head, name)
        eventually(lambda: any("window: " in s and words in s for s in pipe.lines("said")))  # noqa: B023
    write(PASS[0].format(1), PASS[1], "pass.glsl")
    eventually(lambda: "51 102 255" in pipe.lines("seen"))
    write("vec4(GREEN, level, 0, 1)", MODEL, "model.glsl")
    eventually(lambda: "102 51 255" in pipe.lines("seen"))
    (pipe.folder / "lib/green.glsl").write_text("const float GREEN = 1.0;")
    eventually(lambda: "255 51 255" in pipe.lines("seen"))
    seen = list(dict.fromkeys(pipe.lines("seen")))
    assert seen[seen.index("51 102 153") :] == [
        "51 102 153",
        "51 102 255",
        "102 51 255",
        "255 51 255",
    ]
    assert not any("Traceback" in line for line in pipe.lines("said"))


def test_a_recording_holds_the_shaders_and_a_fault_ends_a_run_in_one_line(pipe, write, both):
    pipe.run("--virtual-time", "--headless", "--for=0.1", "--record=a.mcap")
    (pipe.folder / "lib/green.glsl").write_text("\nconst float GREEN = 0.4; float a = slip;")
    (pipe.folder / "pass.glsl").rename(pipe.folder / "moved.glsl")
    pipe.environment["XDG_STATE_HOME"] = str(pipe.folder / "state")
    pipe("replay", "a.mcap", "--virtual-time", "--headless", "--snapshot=.")
    assert Image.open(pipe.folder / "window.png").getpixel((4, 4)) == (51, 102, 153)
    flags = ["--virtual-time", "--headless", "--for=0.1", "--set=window.shader=moved.glsl"]
    said = pipe("run", "p.toml", *flags, status=2).stderr
    assert len(said.splitlines()) == 1 and "green.glsl:2: " in said


def test_open_shaded_takes_a_version_and_sets_uniforms_for_each_frame(write):
    head = "#version 330 core\nuniform float time, changed, called;"
    shader, plans, values = write("vec4(changed, called, time, 1)", head), [], {"changed": 0}

    class Own(Window):
        def open_display(self):
            values["called"] = lambda: self.now
            return open_shaded(self, Path(shader), lambda *s: plans.append(s) or Shading(s, values))

    with Rig(Own, size=SIZE, rate=10) as rig:
        first = frame(rig)[0, 0]
        values["changed"] = 1
        assert frame(rig)[0, 0] - first == pytest.approx([255, 25.5, 25.5], abs=1)
    assert plans == [SIZE]
