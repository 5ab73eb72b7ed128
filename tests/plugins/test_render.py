"""What is drawn, headless."""

import numpy as np
import pytest
import trimesh
from PIL import Image

from sensepipe import BadMessage, Lines, Mesh, Model, Points, Renderer, Scene, Text, vec
from sensepipe.testing import Rig
from sensepipe_plugins.drawing.shadows import TOWARD_SUN
from support.pictures import (
    draw,
    is_red,
    middle_of,
    pixel_where_line_meets_screen,
    views_of_camera,
    views_of_screen,
)
from support.standins import build
from support.system import linux_only

TABLE = [[-1, 0, 1], [1, 0, 1], [-1, 0, -1]]
SQUARE = np.array([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]], np.float32) / 3
FACES = np.array([[0, 1, 2], [0, 2, 3]], np.uint32)
RED, GREEN, BLUE = (255, 0, 0), (0, 255, 0), (0, 0, 255)


def strongest(picture):
    """Which channel leads near the top left, top right, and bottom left of the square."""
    return [
        "rgb"[picture[row, column].argmax()] for row, column in [(45, 45), (45, 155), (155, 45)]
    ]


@pytest.mark.parametrize("kind", ["obj", "glb", "gltf"])
def test_a_texture_is_the_right_way_up(tmp_path, kind):
    image = Image.fromarray(np.array([[RED, GREEN], [BLUE, BLUE]], np.uint8)).resize((64, 64), 0)
    visual = trimesh.visual.TextureVisuals(uv=SQUARE[:, :2] * 1.5 + 0.5, image=image)
    trimesh.Trimesh(SQUARE, FACES, visual=visual).export(tmp_path / f"square.{kind}")
    picture = draw({"a": Model(mesh=tmp_path / f"square.{kind}")}, views_of_camera())
    assert strongest(picture) == ["r", "g", "b"]


@pytest.mark.parametrize("kind", ["obj", "ply", "glb", "message"])
def test_vertex_colours_are_shown_unless_replaced(tmp_path, kind):
    colors = np.array([BLUE, BLUE, GREEN, RED], np.uint8)
    mesh = Mesh(vertices=SQUARE, triangles=FACES, colors=colors)
    if kind != "message":
        mesh = tmp_path / f"square.{kind}"
        trimesh.Trimesh(SQUARE, FACES, vertex_colors=colors).export(mesh)
    assert strongest(draw({"a": Model(mesh=mesh)}, views_of_camera())) == ["r", "g", "b"]
    assert strongest(draw({"a": Model(mesh=mesh, color="lime")}, views_of_camera())) == ["g"] * 3


def test_both_sides_of_a_face_are_lit_alike():
    front, back = (
        draw({"a": Model(mesh=Mesh(vertices=SQUARE, triangles=faces))}, views_of_camera())
        for faces in (FACES, FACES[:, ::-1])
    )
    assert front[100, 100].min() > 100 and abs(front - back).max() <= 1


def test_a_coarse_ball_is_smooth_and_a_box_keeps_its_edges(tmp_path):
    trimesh.creation.icosphere(2, 0.4).export(tmp_path / "ball.stl")
    ball = draw({"a": Model(mesh=tmp_path / "ball.stl", shadow=False)}, views_of_camera())
    assert abs(np.diff(ball[70, 50:110, 0])).max() <= 3 < np.ptp(ball[70, 50:110, 0])
    box = draw(
        {"a": Model(mesh="box", size=0.3, shadow=False)}, views_of_camera(position=[0.6, 0, 0.6])
    )
    assert np.ptp(box[100, 65:98, 0]) <= 3 and box[100, 97, 0] - box[100, 103, 0] > 20


@pytest.mark.parametrize("ground", ["the tabletop", "a model"])
def test_a_shadow_falls_away_from_the_sun(ground):
    eye, place = vec(0, 2, 1), vec(-0.3, 0.5, 0.2)
    objects = {"ball": Model(mesh="sphere", size=0.2, position=place, color="red")}
    if ground == "a model":
        objects["floor"] = Model(mesh="plane", size=3, color="white", shadow=False)
    background = "white" if ground == "the tabletop" else "black"
    picture = draw(objects, views_of_screen(TABLE, eye), (400, 400), background=background)
    shadow = place - TOWARD_SUN * place[1] / TOWARD_SUN[1]
    expected = pixel_where_line_meets_screen(TABLE, eye, shadow, (400, 400))
    assert middle_of(~is_red(picture) & (picture[..., 0] < 180)) == pytest.approx(expected, abs=2)


def test_a_scene_replaces_the_last_and_a_lost_model_spoils_nothing():
    ball = Model(mesh="sphere", size=0.2, color="red")
    with Rig("render.window", size=(200, 200)) as rig:
        rig.send("views", views_of_camera())
        for x in (-0.2, 0.2):
            lost = ball.replace(position=vec(np.nan, 0, 0))
            rig.send("scene", Scene(objects={"a": ball.replace(position=vec(x, 0, 0)), "b": lost}))
            rig.run(0.1)
        assert middle_of(is_red(rig.node.display.picture()))[0] == pytest.approx(143, abs=1.5)


def test_text_lies_where_it_is_put_and_an_overlay_covers_the_scene():
    wall = Model(mesh="box", size=[9, 9, 0.1], position=vec(0, 0, 0.3), color="blue")
    words = Text(text="HOH", position=vec(0.2, 0.2, 0), size=0.2, color="red")
    assert middle_of(is_red(draw({"t": words}, views_of_camera()))) == pytest.approx(
        [143, 57], abs=3
    )
    assert not is_red(draw({"t": words, "w": wall}, views_of_camera())).any()
    covered = draw({"t": words.replace(overlay=True), "w": wall}, views_of_camera())
    assert middle_of(is_red(covered)) == pytest.approx([120, 80], abs=3)


def test_a_missing_texture_is_mentioned(tmp_path):
    (tmp_path / "a.obj").write_text("mtllib gone.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    with Rig("render.window") as rig:
        rig.send("views", views_of_camera())
        rig.send("scene", Scene(objects={"a": Model(mesh=tmp_path / "a.obj")}))
        rig.run(0.1)
    (said,) = rig.said
    assert "gone.mtl" in said


def test_a_users_renderer_needs_only_draw():
    class Flash(Renderer):
        def draw(self, ctx, view):
            ctx.clear(0, 0, 1)

    with Rig(Flash, size=(4, 2)) as rig:
        rig.run(0.1)
        assert rig.node.display.picture().tolist() == [[[0, 0, 255]] * 4] * 2


def test_two_renderers_share_a_virtual_run(pipe):
    pipe.write(
        """
        nodes.ball.type = "scene.objects"
        nodes.ball.objects.a = { mesh = "sphere", size = 0.3, color = "red" }
        nodes.near = { type = "project.camera" }
        nodes.far = { type = "project.camera", position = [0, 0, 2] }
        nodes.a = { type = "render.window", in.views = "near", in.scene = "ball", size = [99, 99] }
        nodes.b = { type = "render.window", in.views = "far", in.scene = "ball", size = [99, 99] }
        """
    )
    pipe.run("--virtual-time", "--headless", "--for", 0.1, "--snapshot", ".")
    near, far = (is_red(Image.open(pipe.folder / f"{name}.png")).sum() for name in "ab")
    assert near / far == pytest.approx(4, rel=0.1)


@linux_only("it takes away EGL's drivers")
def test_no_opengl_is_one_line_on_how_to_get_it(pipe):
    pipe.environment["__EGL_VENDOR_LIBRARY_FILENAMES"] = str(pipe.folder / "none.json")
    result = pipe.run(
        "--headless", "--set", "camera.type=sim.camera", file="kinect-table.toml", status=1
    )
    (line,) = result.stderr.splitlines()
    assert "OpenGL 3.3 is not available" in line and "apt-get install" in line


@linux_only("only EGL lists devices")
@pytest.mark.parametrize(
    ("devices", "chosen"),
    [("bs", "llvmpipe 1"), ("bbgs", "GPU 2"), ("sbgg", "GPU 2"), ("sb", "llvmpipe 0")],
)
def test_headless_drawing_takes_the_first_gpu_that_works_or_else_software(pipe, devices, chosen):
    library = str(
        build("egl_standin.c", pipe.folder / "libegl.so", "-Wl,--no-as-needed,-l:libEGL.so.1")
    )
    pipe.environment |= dict.fromkeys(["GLCONTEXT_LINUX_LIBEGL", "GLCONTEXT_LINUX_LIBGL"], library)
    pipe.environment["EGL_STANDIN"] = devices
    telling = """
    class Window(Renderer):
        def draw(self, ctx, view):
            log("notes", ctx.info["GL_RENDERER"])
    """
    pipe.write('nodes.w = { type = "mine:Window", size = [2, 2], background = "red" }', telling)
    pipe.run("--headless", "--virtual-time", "--for=0.01", "--snapshot=.")
    assert pipe.lines()[0] == chosen
    assert is_red(Image.open(pipe.folder / "w.png")).all()


def test_points_and_lines_lie_where_they_are_put():
    dots = Points(positions=np.float32([(0.2, 0.2, 0)]), colors=np.uint8([RED]), size=6)
    line = Lines(ends=np.float32([[(-0.2, -0.2, 0), (0.2, -0.2, 0)]]), color="lime")
    nothing = Points(positions=np.empty((0, 3), np.float32))
    picture = draw({"dots": dots, "line": line, "nothing": nothing}, views_of_camera())
    assert is_red(picture).sum() == 36
    assert middle_of(is_red(picture)) == pytest.approx([143, 57], abs=1)
    assert middle_of(picture[..., 1] > 0) == pytest.approx([100, 143], abs=1)


def test_a_models_own_colours_replace_its_meshs_and_may_change(tmp_path):
    trimesh.Trimesh(SQUARE, FACES, vertex_colors=[GREEN] * 4).export(tmp_path / "square.ply")
    with Rig("render.window", size=(200, 200)) as rig:
        rig.send("views", views_of_camera())
        for colors, expected in [([BLUE, BLUE, GREEN, RED], "rgb"), ([RED] * 4, "rrr"), (0, "ggg")]:
            model = Model(mesh=tmp_path / "square.ply", colors=np.uint8(colors) if colors else None)
            rig.send("scene", Scene(objects={"a": model}))
            rig.run(0.02)
            assert "".join(strongest(rig.node.display.picture())) == expected


def test_the_wrong_number_of_colours_is_refused():
    with pytest.raises(BadMessage, match="colors"):
        draw({"a": Model(mesh="box", colors=np.zeros((3, 3), np.uint8))}, views_of_camera())


def test_what_is_behind_a_translucent_model_shows_through_it():
    square = Mesh(vertices=SQUARE, triangles=FACES)
    glass = Model(mesh=square, color="blue", position=vec(0, 0, 0.1), opacity=0.5, shadow=False)
    picture = draw({"a": glass, "b": Model(mesh=square, color="red")}, views_of_camera())
    red, green, blue = picture[100, 100]
    assert min(red, blue) > green + 50


def test_a_meshs_own_normals_light_it():
    toward, aside = (
        draw({"a": Model(mesh=Mesh(vertices=SQUARE, triangles=FACES, normals=normals))}, views)
        for views in [views_of_camera()]
        for normals in np.float32([[TOWARD_SUN] * 4, [(0.7, -0.7, 0.1)] * 4])
    )
    assert toward[100, 100].min() > aside[100, 100].max() + 30
