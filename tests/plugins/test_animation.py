"""Animated models: when they move, how they are drawn, and what a stylus feels of them."""

import math

import numpy as np
import pytest
from PIL import Image
from pytest import approx

from sensepipe import (
    BadFile,
    BadMessage,
    BadPipeline,
    Instances,
    Light,
    Model,
    RunStart,
    Scene,
    pack,
    unpack,
    vec,
)
from sensepipe.assets import PoseBounds, load_surface
from sensepipe.testing import Rig
from sensepipe_plugins.drawing import gpu_mesh, mesh_cache, rigged_batch
from support.canvas import write_video
from support.easel import SCREEN, SIZE, Easel
from support.gltf import SQUARE, SQUARE_UVS, Gltf, bending_arm, everything, picture, slider, turn
from support.pictures import views_of_screen
from support.touch import run_out, stylus_on

PIXEL = 2 / SIZE


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return str(slider().save(tmp_path_factory.mktemp("animation") / "slider.glb"))


@pytest.fixture(scope="module")
def easel():
    with Rig("render.window", size=(SIZE, SIZE), rate=100, samples=1) as rig:
        yield Easel(rig)


def x_of(picture, y=0.0):
    """Of the middle of what is drawn at a height."""
    columns = np.flatnonzero(picture[int((1 - y) * len(picture) / 2)].any(axis=1))
    return (columns.mean() + 0.5) * 2 / picture.shape[1] - 1


def seconds_in(picture, y=0.0):
    """How far into "slide" it is."""
    return approx((x_of(picture, y) + 0.8) / 1.6, abs=PIXEL / 2)


@pytest.mark.wine
@pytest.mark.parametrize(
    ("fields", "elapsed", "seconds"),
    [
        ({}, 0.25, 0.25),
        ({}, -3, 0),
        ({}, 86400.75, 0.75),
        ({"animation_loop": False}, 1.25, 1),
        ({"animation_speed": 0.5}, 2.5, 0.25),
        ({"animation_speed": -1}, 1.25, 0.75),
        ({"animation_speed": -1, "animation_loop": False}, 0.25, 0.75),
        ({"animation_speed": -1, "animation_loop": False}, 1.25, 0),
        ({"animation_time": 0.4}, 0.25, 0.4),
        ({"animation_time": 1}, 0.25, 1),
        ({"animation_time": 1.4}, 0.25, 0.4),
        ({"animation_time": 1.4, "animation_loop": False}, 0.25, 1),
    ],
)
def test_a_clip_goes_by_the_runs_clock(easel, file, fields, elapsed, seconds):
    start = easel.rig.now + 0.01 - elapsed
    model = Model(mesh=file, animation="slide", animation_start=start, **fields)
    assert seconds_in(easel(model=model)) == seconds


def test_both_eyes_see_the_moment_at_which_the_frame_is_shown(file):
    with Rig("render.window", size=(2 * SIZE, SIZE), rate=5) as rig:
        rig.send("views", views_of_screen(SCREEN, (0, 0, 20), stereo=True))
        rig.send("scene", Scene(objects={"a": Model(mesh=file, animation=0)}))  # only once
        for seen_at in (0.2, 0.4, 0.6):
            rig.run(0.199)
            left, right = np.hsplit(rig.node.display.picture(), 2)
            assert seconds_in(left) == seen_at == seconds_in(right)


def test_many_models_are_one_draw_each_at_its_own_time(easel, file, monkeypatch):
    draws, draw = [], gpu_mesh.GpuPart.draw
    monkeypatch.setattr(gpu_mesh.GpuPart, "draw", lambda *call: draws.append(draw(*call)))
    times = {-0.6: 0.9, -0.2: 0.1, 0.2: 0.5, 0.6: 0.3}
    one = Model(mesh=file, animation="slide", shadow=False, lit=False, color="lime")
    models = {"lost": one.replace(position=vec(math.nan, 0, 0))}
    models |= {
        f"{y}": one.replace(position=vec(0, y, 0), animation_time=t) for y, t in times.items()
    }
    drawn = easel(**models)
    assert len(draws) == 1 and [seconds_in(drawn, y) for y in times] == list(times.values())
    assert {tuple(color) for color in drawn.reshape(-1, 3).tolist()} == {(0, 0, 0), (0, 255, 0)}
    del models["-0.6"], times[-0.6]
    models["0.2"] = models["0.2"].replace(animation=None, animation_time=None)
    drawn = easel(**models)
    assert [seconds_in(drawn, y) for y in times] == [0.1, 0.5, 0.3] and not drawn[51].any()


@pytest.mark.parametrize("unseen", [0, 1000])
def test_each_copy_has_its_phase(easel, file, unseen):
    heights, phases = [-0.5, 0, 0.5] + [9] * unseen, [0, 0.3, 0.9, *np.linspace(-5, 5, unseen)]
    copies = Instances(
        mesh=file,
        positions=[(0, y, 0) for y in heights],
        animation="slide",
        animation_time=0.2,
        animation_phases=phases,
    )
    drawn = easel(copies=copies)
    assert [seconds_in(drawn, y) for y in heights[:3]] == [0.2, 0.5, 0.1]
    assert not easel(copies=copies.replace(positions=[], animation_phases=[])).any()


def test_size_goes_by_the_rest_pose_and_nothing_in_view_is_culled(easel, file):
    far_off = Model(mesh=file, size=0.6, position=vec(2.4, 0, 0), animation=0, animation_time=0)
    drawn = easel(model=far_off)
    assert x_of(drawn) == approx(0, abs=PIXEL)
    assert drawn[SIZE // 2].any(axis=1).sum() == approx(0.6 / PIXEL, abs=1)
    mirrored = far_off.replace(size=(-0.6, 0.6, 0.6), position=vec(-2.4, 0, 0))
    assert (easel(model=mirrored).any(axis=2) == drawn.any(axis=2)).all()


def test_a_brief_dart_into_view_is_not_culled(easel, tmp_path):
    file = Gltf().shown()
    places = [(9, 0, 0), (9, 0, 0), (0, 0, 0), (9, 0, 0), (9, 0, 0)]
    file.clip("dart", (0, "translation", [0, 3, 3.001, 3.002, 100], places))
    model = Model(mesh=file.save(tmp_path / "a.glb"), animation="dart", animation_time=3.001)
    assert easel(model=model)[SIZE // 2, SIZE // 2].any()


def crumpled(joints=6):
    """A sheet with a normal map, three morph targets, a lamp on a joint, and a still part."""
    random, file = np.random.default_rng(1), Gltf()
    bumps = {"index": file.texture(picture([[(200, 90, 200), (60, 160, 220)]]))}
    weights = np.pad(random.dirichlet(np.ones(joints), 4), [(0, 0), (0, 8 - joints)])
    numbers = np.tile(np.arange(8) % joints, (4, 1))
    names = ("POSITION", "NORMAL", "TANGENT")
    mesh = file.mesh(
        POSITION=np.multiply(SQUARE, 0.6),
        NORMAL=[(0, 0, 1)] * 4,
        TANGENT=[(1, 0, 0, 1)] * 4,
        TEXCOORD_0=SQUARE_UVS,
        **{f"JOINTS_{n}": file.accessor(numbers[:, 4 * n :][:, :4], "uint8") for n in (0, 1)},
        **{f"WEIGHTS_{n}": weights[:, 4 * n :][:, :4] for n in (0, 1)},
        targets=[{name: random.normal(0, 0.15, (4, 3)) for name in names} for _ in range(3)],
        material=file.add(
            "materials", normalTexture=bumps, pbrMetallicRoughness={"metallicFactor": 0}
        ),
    )
    file.json["extensions"] = {"KHR_lights_punctual": {"lights": [{"type": "point"}]}}
    lamp = file.node(translation=[0, 0, 1], extensions={"KHR_lights_punctual": {"light": 0}})
    nodes = [file.node(children=[lamp])] + [file.node() for _ in range(joints - 1)]
    sheet = file.node(mesh=mesh, skin=file.add("skins", joints=nodes))
    file.node(mesh=file.mesh(), translation=[0, 0, -1])
    ends = {"rotation": lambda: [turn(0), turn(70, (0.6, 0.8, 0))]}
    ends["scale"] = lambda: [(1, 1, 1), random.uniform(0.4, 1.6, 3)]
    ends["translation"] = lambda: [(0, 0, 0), random.normal(0, 0.3, 3)]
    channels = [(node, path, [0, 2], end()) for node in nodes for path, end in ends.items()]
    file.clip("crumple", *channels, (sheet, "weights", [0, 2], [0, 0, 0, 1, 0, -1]))
    return file


@pytest.mark.parametrize("make", [bending_arm, everything, crumpled])
def test_the_gpu_shades_and_shadows_a_pose_as_if_it_were_a_still_mesh(
    easel, tmp_path, monkeypatch, make
):
    surface = load_surface(path := str(make().save(tmp_path / "a.glb")))
    poses = {f"{path}{time}": surface.posed(surface.rig.clip(0), time) for time in (1.7, 0.5)}
    monkeypatch.setattr(
        mesh_cache, "load_surface", lambda name: poses.get(name) or load_surface(name)
    )
    views = views_of_screen(np.multiply(SCREEN, 3), (1, 6, 9))
    others = {"floor": Model(mesh="plane", size=5, position=vec(0, -1, 0), shadow=False)}
    if surface.lights:
        others["sun"] = Light(kind="sun", orientation=turn(-60, (1, 0, 0)), intensity=1)
    model = Model(mesh=path, animation=0, animation_loop=False)
    moving = [easel(views, model=model.replace(animation_time=t), **others) for t in (1.7, 0.5)]
    for name, drawn in zip(poses, moving, strict=True):
        still = easel(views, model=Model(mesh=name), **others)
        assert (abs(drawn - still).max(axis=2) > 3).mean() < 0.015  # their shadow maps differ
    assert (abs(moving[0] - moving[1]).max(axis=2) > 3).mean() > 0.015


def test_a_shadow_follows_with_no_new_scene(easel, file):
    wall = Model(mesh="box", size=(4, 4, 0.01), position=vec(0, 0, -0.1), shadow=False)
    model = Model(mesh=file, animation="slide", animation_start=easel.rig.now)
    first = easel(model=model, wall=wall)
    easel.rig.run(0.2)
    later = easel.rig.node.display.picture().astype(int)
    easel()
    held = easel(model=model.replace(animation_time=0.21), wall=wall)
    unshadowed = easel(model=model.replace(animation_time=0.21, shadow=False), wall=wall)
    assert (later == held).all() and (later != first).any() and (later != unshadowed).any()


@pytest.mark.parametrize("make", [bending_arm, everything, crumpled])
def test_a_poses_box_holds_every_vertex(tmp_path, make):
    surface = load_surface(str(make().save(tmp_path / "a.glb")))
    bounds, clip = PoseBounds(surface), surface.rig.clip(0)
    for time in np.linspace(0, 2, 9):
        low, high = bounds.around(surface.rig.pose(clip, [time]))
        true = surface.posed(clip, time).bounds
        assert (low <= true[0] + 1e-6).all() and (true[1] - 1e-6 <= high).all()
        assert np.linalg.norm(high - low) < 3 * np.linalg.norm(true[1] - true[0])


def test_a_renderer_names_the_clips_that_there_are_and_its_limit(file, monkeypatch):
    monkeypatch.setattr(rigged_batch, "MAX_POSED_NODES", 5)
    many = {f"{n}": Model(mesh=file, animation=0, animation_time=n / 9) for n in range(9)}
    for objects, error, words in [
        ({"a": Model(mesh=file, animation="Slide")}, BadFile, "It has 'slide', 'rise'"),
        ({"a": Model(mesh="box", animation=0)}, BadFile, "It has none"),
        (many, BadMessage, "9 poses of .* are past the limit of 2"),
    ]:
        with pytest.raises(error, match=words), Rig("render.window", size=(8, 8)) as rig:
            Easel(rig)(**objects)


@pytest.mark.parametrize(
    "fields",
    [
        {"animation_time": math.nan},
        {"animation_speed": math.nan},
        {"animation_speed": 1e300},
        {"animation_start": -math.inf},
        {"animation": 1.0},
        {"animation": True},
        {"animation": None, "animation_time": 0},
        {"animation_phases": [math.nan]},
        {"animation_phases": [0, 1]},
    ],
)
def test_a_bad_field_is_refused_where_it_is_made(fields):
    with pytest.raises(ValueError, match="animation"):
        Instances(**{"mesh": "a.glb", "positions": [(0, 0, 0)], "animation": 0} | fields)


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ({"animation": "Slide"}, "a.animation: .* no animation 'Slide'. It has 'slide', 'rise'"),
        ({"animation": 2}, "no animation 2. It has 'slide', 'rise'"),
        ({"animation": 0, "mesh": "box"}, "It has none"),
        ({"animation": 0, "animation_time": math.nan}, "animation_time"),
        ({"animation": 0, "animation_speed": math.nan}, "animation_speed"),
        ({"animation_speed": 2}, "needs an `animation`"),
        ({"animation_time": 2}, "needs an `animation`"),
        ({"animation": 0, "animation_time": 0, "animation_start": 1}, "holds it still"),
        ({"animation": 0, "animation_phases": [0]}, "needs `positions`"),
    ],
)
def test_a_slip_in_an_entry_is_named(file, entry, words):
    with pytest.raises(BadPipeline, match=words):
        Rig("scene.objects", objects={"a": {"mesh": file} | entry}).__enter__()


def test_a_start_moves_to_another_clock_and_a_still_model_carries_none():
    still, playing = Model(mesh="box"), Model(mesh="a.glb", animation=0)
    raw = pack(Scene(time=1, objects={"still": still, "playing": playing}))
    things = unpack(raw.replace(time=11), Scene).objects
    assert things == {"still": still, "playing": playing.replace(animation_start=10)}
    assert b"anim" not in pack(Scene(objects={"still": things["still"]})).data.tobytes()


def test_a_pipelines_times_count_from_the_runs_start(file, tmp_path):
    film = {"video": str(write_video(tmp_path / "a.gif", [0], "gif"))}
    objects = {"a": {"mesh": file, "animation": 0, "animation_start": 2}}
    with Rig("scene.objects", objects=objects | {"b": film}) as rig:
        rig.send("run_start", RunStart(at=-7))
        rig.run(0.5)
        model, video = rig.sent("scene")[-1].objects.values()
    assert (model.animation_start, video.start_time) == (-5, -7)


EXHIBIT = """
[nodes.head]
type = "sim.head"
position = [0, 0, 5]

[nodes.screen]
type = "project.screen"
in.eye = "head"
lower_left = [-1, -1, 0]
lower_right = [1, -1, 0]
upper_left = [-1, 1, 0]

[nodes.things]
type = "scene.objects"
objects.square = { mesh = "a.glb", animation = "slide" }

[nodes.window]
type = "render.window"
size = [64, 64]
rate = 10
in.views = "screen"
in.scene = "things"
"""


def test_a_replay_that_skips_ahead_shows_the_same_moment(pipe):
    slider().save(pipe.folder / "a.glb")
    pipe.write(EXHIBIT)
    options = ("--headless", "--virtual-time", "--snapshot")
    pipe("run", "p.toml", *options, "live", "--for", 0.65, "--record", "a.mcap")
    pipe("replay", "a.mcap", "--start", 0.2, *options, "again", "--record", "b.mcap")
    pipe("replay", "b.mcap", "--start", 0.1, "--for", 0.05, *options, "first")
    live, again, first = (
        np.asarray(Image.open(pipe.folder / f"{name}/window.png"))
        for name in ("live", "again", "first")
    )
    assert (seconds_in(live), seconds_in(again), seconds_in(first)) == (0.75, 0.75, 0.45)


def pressed_at(x, thing):
    """The force at the end of a press into the plane z = 0, and what was said."""
    with stylus_on([(0, x, 0, 0.002), (0.1, x, 0, -0.002), (0.3, x, 0, -0.002)], thing) as rig:
        return run_out(rig).force[-1, 2], rig.said


def test_a_held_pose_is_felt_where_it_is_shown(file):
    # It is a tenth of its own size, so 0.02 wide, and 0.04 to the right of where it rests.
    held = {"a": Model(mesh=file, size=0.02, animation="slide", animation_time=1.75)}
    assert pressed_at(0.048, held) == (approx(0.8, abs=0.01), [])
    assert pressed_at(0.055, held)[0] == pressed_at(0, held)[0] == 0


def test_a_playing_clip_is_not_felt_and_that_is_said_once(file):
    playing = Model(mesh=file, size=0.02, animation="rise", animation_speed=0.01)
    force, said = pressed_at(0, {"fox": playing, "vixen": playing})
    assert force == 0 and len(said) == 1 and '"fox" is not felt' in said[0]
    assert pressed_at(0, {"fox": playing.replace(solid=False)}) == (0, [])
