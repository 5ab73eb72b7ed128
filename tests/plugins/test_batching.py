"""Parents, instances, and a renderer that works only on what has changed."""

import re

import moderngl
import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

from sensepipe import Group, Instances, Lines, Mesh, Model, Picture, Points, Scene, Text, Thing, vec
from sensepipe.testing import Rig
from support.command import ROOT, eventually
from support.pictures import draw, is_red, middle_of, pixel_where_line_meets_screen, views_of_screen

SCREEN, EYE, SIZE = [[-1, -1, 0], [1, -1, 0], [-1, 1, 0]], [0.3, 0.6, 2.5], (200, 200)
WALL = Model(mesh="box", size=(1.8, 1.8, 0.02), position=vec(0, 0, -0.5), color="white")
SQUARE = np.array([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]], np.float32) / 9


@pytest.fixture(scope="module")
def views():
    return views_of_screen(SCREEN, EYE)


def differing(one, other):
    return (abs(one - other).max(axis=-1) > 2).sum()


@pytest.mark.parametrize(
    "thing",
    [
        Model(mesh="sphere", size=0.06, color="red"),
        Instances(mesh="sphere", size=0.06, color="red", positions=[[0, 0, 0]]),
        Points(positions=np.zeros((1, 3), np.float32), color="red", size=6),
        Lines(ends=np.array([[[-0.04, 0, 0], [0.04, 0, 0]]], np.float32), color="red"),
        Picture(pixels=np.full((2, 2, 3), (255, 0, 0), np.uint8), size=0.06),
        Text(text="■", color="red", size=0.08),
    ],
    ids=lambda thing: type(thing).__name__,
)
def test_each_kind_is_drawn_where_its_ancestors_put_it(views, thing):
    arm, hand = Rotation.from_rotvec([0, 0, 1.0]), Rotation.from_rotvec([0.4, -0.7, 0])
    objects = {
        "held": thing.replace(parent="hand", position=vec(0.1, 0.2, 0)),
        "hand": Group(parent="arm", position=vec(0.4, 0, 0), orientation=hand.as_quat()),
        "arm": Group(position=vec(-0.5, -0.2, 0.1), orientation=arm.as_quat()),
    }
    point = vec(-0.5, -0.2, 0.1) + arm.apply(vec(0.4, 0, 0) + hand.apply([0.1, 0.2, 0]))
    expected = pixel_where_line_meets_screen(SCREEN, EYE, point, SIZE)
    assert middle_of(is_red(draw(objects, views))) == pytest.approx(expected, abs=1.2)


@pytest.mark.parametrize("opacity", [1, 0.5])
@pytest.mark.parametrize("sides", [(), (3,)])
def test_instances_look_as_the_same_models_do(views, opacity, sides):
    rng = np.random.default_rng(1)
    whole, origin = Rotation.from_rotvec([0.1, 0.2, 0.5]), vec(0.1, 0, 0)
    positions, turns = rng.uniform(-0.6, 0.6, (30, 3)) * (1, 1, 0.3), Rotation.random(30, rng)
    sizes, colors = rng.uniform(0.1, 0.3, (30, *sides)), rng.integers(256, size=(30, 3))
    many = Instances(
        mesh="cone",
        position=origin,
        orientation=whole.as_quat(),
        positions=positions,
        orientations=turns.as_quat(),
        sizes=sizes,
        colors=colors,
        opacity=opacity,
    )
    models = {
        str(i): Model(
            mesh="cone",
            position=origin + whole.apply(positions[i]),
            orientation=(whole * turns[i]).as_quat(),
            size=sizes[i] if sides else float(sizes[i]),
            color=colors[i] / 255,
            opacity=opacity,
        )
        for i in range(30)
    }
    expected = draw({"wall": WALL} | models, views)
    assert differing(expected, draw({"wall": WALL}, views)) > 2000
    assert differing(expected, draw({"wall": WALL, "many": many}, views)) < 10


def test_a_stretched_model_is_lit_as_a_mesh_of_that_shape_is(views):
    ball = trimesh.creation.icosphere(3, 0.5)
    round_one, long_one = (
        Mesh(vertices=ball.vertices * sides, triangles=ball.faces, normals=ball.vertices / sides)
        for sides in (vec(1, 1, 1), vec(1.6, 0.3, 0.6))
    )
    stretched = draw({"a": Model(mesh=round_one, size=(1.6, 0.3, 0.6))}, views)
    assert differing(stretched, draw({"a": Model(mesh=long_one)}, views)) < 10


def random_thing(rng, names):
    place = {
        "position": rng.uniform(-0.4, 0.4, 3) * (1, 1, 0.4) if rng.random() < 0.9 else [np.nan] * 3,
        "parent": "frame" if "frame" in names and rng.random() < 0.4 else None,
    }
    look = {
        "mesh": ["box", "cone", Mesh(vertices=SQUARE, triangles=np.array([[0, 1, 2]]))][
            rng.integers(3)
        ],
        "size": rng.uniform(0.1, 0.3),
        "color": tuple(rng.random(3).tolist()),
        "shadow": rng.random() < 0.8,
        "opacity": 1 if rng.random() < 0.8 else 0.5,
    }
    match rng.integers(6):
        case 0:
            return Instances(
                positions=rng.uniform(-0.3, 0.3, (rng.integers(3), 3)), **place, **look
            )
        case 1:
            return Points(positions=SQUARE, **place)
        case 2 if isinstance(look["mesh"], Mesh):
            return Model(colors=rng.integers(256, size=(4, 3), dtype=np.uint8), **place, **look)
    return Model(**place, **look)


def test_after_any_changes_the_picture_is_that_of_the_last_scene_alone(views):
    rng, objects = np.random.default_rng(2), {"wall": WALL, "frame": Group()}
    scenes, pictures = [], []
    with Rig("render.window", size=SIZE, rate=100) as rig:
        rig.send("views", views)
        for turn in range(120):
            name = str(rng.integers(10))
            if turn % 10 == 9:
                objects["frame"] = Group(position=rng.uniform(-0.1, 0.1, 3))
            elif rng.random() < 0.2:
                objects.pop(name, None)
            else:
                objects[name] = random_thing(rng, objects)
            rig.send("scene", Scene(objects=objects))
            rig.run(0.01)
            if turn % 12 == 11:
                scenes.append(dict(objects))
                pictures.append(rig.node.display.picture().astype(int))
    assert [differing(draw(s, views), p) for s, p in zip(scenes, pictures, strict=True)] == [0] * 10


def test_models_of_one_mesh_are_one_draw_of_those_in_view(views, monkeypatch):
    draws, render = [], moderngl.VertexArray.render

    def counted(array, *arguments, instances=-1, **options):
        draws.append(instances)
        render(array, *arguments, instances=instances, **options)

    monkeypatch.setattr(moderngl.VertexArray, "render", counted)
    objects = {
        f"{x} {z}": Model(mesh="box", size=0.02, position=vec(x / 30, 0, z))
        for x in range(-20, 20)
        for z in (0, 4)  # the second row is behind the eye
    }
    with Rig("render.window", size=SIZE, rate=100) as rig:
        rig.send("views", views)
        counts = []
        for lift in (0, 0, 0.001):
            objects["3 0"] = objects["3 0"].replace(position=vec(0.1, lift, 0))
            rig.send("scene", Scene(objects=objects))
            rig.run(0.01)
            counts.append(draws.copy())
            draws.clear()
    first, unchanged, one_moved = counts
    assert first == [80, 40] and unchanged == [40]
    assert one_moved[1:] == [40] and one_moved[0] <= 3  # its shadow, and its neighbours'


def test_a_kind_that_a_renderer_does_not_know_is_passed_over(views):
    class Scent(Thing):
        strength: float = 1

    ball = Model(mesh="sphere", size=0.2, color="red")
    scented = {"scent": Scent(position=vec(0.5, 0, 0)), "ball": ball.replace(parent="scent")}
    expected = draw({"ball": ball.replace(position=vec(0.5, 0, 0))}, views)
    assert is_red(expected).any() and differing(draw(scented, views), expected) == 0


def test_a_pipeline_writes_groups_and_copies():
    objects = {
        "shelf": {"position": [0, 1, 0], "rotation_deg": [90, 0, 0]},
        "cups": {"mesh": "cone", "parent": "shelf", "positions": [[0, 0, 0], [1, 0, 0]]},
        "label": {"text": "Cups", "parent": "cups"},
    }
    with Rig("scene.objects", objects=objects) as rig:
        things = rig.sent("scene")[0].objects
    assert [type(thing) for thing in things.values()] == [Group, Instances, Text]
    assert things["shelf"].orientation == pytest.approx([0, 0.5**0.5, 0, 0.5**0.5])
    assert things["cups"].parent == "shelf" and things["cups"].positions[1, 0] == 1


@pytest.mark.parametrize(
    ("objects", "words"),
    [
        ('a = { mesh = "box", parent = "shlef" }, shelf = { mesh = "box" }', "Did you mean shelf?"),
        ('a = { mesh = "box", parent = "b" }, b = { parent = "a" }', "each other's parents"),
        ("a = { position = [0, 1, 0] }", "objects.a: has no mesh or text"),
    ],
)
def test_faulty_parents_are_found_by_the_check(pipe, objects, words):
    pipe.write(f'nodes.things = {{ type = "scene.objects", objects = {{ {objects} }} }}')
    assert words in pipe("check", "p.toml", status=2).stderr


def test_a_saved_mesh_is_drawn_anew_under_watch(pipe):
    def save(color):
        mesh = trimesh.Trimesh(SQUARE * 9, [[0, 1, 2], [0, 2, 3]], vertex_colors=[color] * 4)
        mesh.export(pipe.folder / "new.ply")
        (pipe.folder / "new.ply").replace(pipe.folder / "square.ply")

    pipe.write(
        """
        nodes.things = { type = "scene.objects", objects.a.mesh = "square.ply" }
        nodes.eye.type = "project.camera"
        nodes.window = { type = "render.window", in.scene = "things", in.views = "eye" }
        nodes.look = { type = "mine:Look", in.photos = "window.photos" }
        """,
        """
        class Look(Sink):
            photos: Queue[Photo]
            def step(self):
                for photo in self.photos:
                    log("notes", "rgb"[photo.pixels[32, 32].argmax()])
        """,
    )
    save((0, 255, 0))
    pipe.start("run", "p.toml", "--watch", "--headless", "--set=window.size=[64, 64]")
    eventually(lambda: "g" in pipe.lines())
    save((0, 0, 255))
    eventually(lambda: "b" in pipe.lines())


def test_the_manuals_examples_run(pipe):
    page = (ROOT / "docs/scenes.md").read_text()
    (case,), nodes = (re.findall(f"```{kind}\n(.*?)```", page, re.S) for kind in ("toml", "python"))
    stove = """
class Stove(Source):
    scene: Out[Scene]
    def step(self):
        things = {"room": Group(position=vec(1, 0, 0)), "stove": Heater(watts=5, parent="room")}
        self.scene.send(Scene(objects=things))
"""
    others = """
nodes.hand.type = "scene.turntable"
nodes.sword = { type = "mine:Sword", in.hand = "hand" }
nodes.snow.type = "mine:Snow"
nodes.stove.type = "mine:Stove"
nodes.warmth = { type = "mine:Warmth", in.scene = "stove" }
nodes.eye.type = "project.camera"
nodes.window.type = "render.window"
nodes.window.in = { views = "eye", scene = ["case", "sword", "snow", "stove"] }
"""
    pipe.write(others + case, "\n".join(nodes) + stove)
    result = pipe.run("--virtual-time", "--headless", "--for=0.03", "--set=window.size=[64, 64]")
    assert "stove gives 5 W at [1. 0. 0.]" in result.stderr
    assert result.nodes["window"]["inputs"]["scene"]["received"] >= 4
