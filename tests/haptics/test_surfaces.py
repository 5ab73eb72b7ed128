"""Bumps from normal maps, against the heights that they were made from; and stick-slip friction."""

import numpy as np
import pytest
from PIL import Image

from sensepipe import Model, vec
from sensepipe.geometry import yaw_pitch_roll
from support.gltf import SQUARE_UVS, Gltf, picture
from support.touch import FLOOR, at_speed, feel

SIDE = 0.08
FACE_UP = yaw_pitch_roll([0, -np.pi / 2, 0])  # the file's x is the room's, and its y the room's -z


def normals_of(slope_x, slope_y):
    """A map of a surface with these slopes, which are given in rows from the top."""
    normals = np.dstack(np.broadcast_arrays(-slope_x, -slope_y, 1.0))
    return np.rint(127.5 + 127.5 * normals / np.linalg.norm(normals, axis=2, keepdims=True))


def grid(texels=256):
    across = (np.arange(texels) + 0.5) / texels * SIDE - SIDE / 2
    return np.meshgrid(across, -across)


def hills(x, y):
    return 3e-4 * np.sin(2 * np.pi * x / 0.02) + 4e-4 * np.cos(2 * np.pi * y / 0.04 + 1)


def slopes(height, x, y, step=1e-6):
    along_x, along_y = height(x + step, y), height(x, y + step)
    return (along_x - height(x, y)) / step, (along_y - height(x, y)) / step


def tile(folder, normals, uvs=SQUARE_UVS, info=None, **fields):
    gltf = Gltf()
    texture = {"index": gltf.texture(picture(normals)), **(info or {})}
    gltf.shown(TEXCOORD_0=uvs, material=gltf.add("materials", normalTexture=texture))
    return Model(mesh=gltf.save(folder / "tile.glb"), size=SIDE, orientation=FACE_UP, **fields)


def stroke(model, depth=0.002, **settings):
    """The slopes that the force tells of, and where on the tile."""
    path = [(-0.03, 0.002, 0.025), (-0.03, -depth, 0.025), (0.03, -depth, -0.01)]
    touch = feel(at_speed(path, 0.1), {"tile": model}, **settings)
    force, proxy = touch.force[350:], touch.proxy[350:]
    return np.array([-force[:, 0], force[:, 2]]) / force[:, 1], (proxy[:, 0], -proxy[:, 2]), touch


@pytest.mark.wine
def test_the_force_leans_as_the_surface_that_the_map_was_made_from(tmp_path):
    felt, places, touch = stroke(tile(tmp_path, normals_of(*slopes(hills, *grid()))))
    assert felt == pytest.approx(np.array(slopes(hills, *places)), abs=0.012)
    assert np.ptp(felt, axis=1).min() > 0.08
    assert not touch.limited[350:].any()


def test_bumps_follow_the_textures_transform_and_strength(tmp_path):
    normals = normals_of(*slopes(hills, *grid()))
    twice = {"scale": 2, "extensions": {"KHR_texture_transform": {"scale": [2, 2]}}}
    felt, (x, y), _ = stroke(tile(tmp_path, normals, info=twice, bumps=0.75), depth=0.001)
    expected = 1.5 * np.array(slopes(hills, 2 * x + SIDE / 2, 2 * y - SIDE / 2))
    assert felt == pytest.approx(expected, abs=0.025)
    assert abs(stroke(tile(tmp_path, normals, bumps=0))[0]).max() < 1e-6


def test_an_obj_files_grey_bump_map_is_felt_with_white_high(tmp_path):
    x, _ = grid()
    Image.fromarray(np.uint8(128 + 127 * np.cos(2 * np.pi * x / 0.04))).save(tmp_path / "h.png")
    (tmp_path / "a.mtl").write_text("newmtl a\nbump h.png\n")
    corners = "v -1 0 1\nv 1 0 1\nv 1 0 -1\nv -1 0 -1\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\n"
    (tmp_path / "a.obj").write_text(f"mtllib a.mtl\n{corners}usemtl a\nf 1/1 2/2 3/3 4/4\n")
    felt, (x, _), _ = stroke(Model(mesh=tmp_path / "a.obj", size=SIDE))
    assert np.corrcoef(felt[0], -np.sin(2 * np.pi * x / 0.04))[0, 1] > 0.95


def grooves():
    x, _ = grid(512)
    return normals_of(np.sign(np.sin(2 * np.pi * x / 0.005)), 0)


def whirlpools():
    x, y = (2 * np.pi / 0.02 * each for each in grid())
    return normals_of(0.7 * np.sin(y), -0.7 * np.sin(x))


def test_sharp_grooves_are_no_stiffer_than_the_surface_and_the_stylus_says_so(tmp_path):
    _, (x, _), touch = stroke(tile(tmp_path, grooves()), depth=0.003, stiffness=400)
    across = touch.force[350:, 0]
    assert np.ptp(across) > 0.3
    assert abs(np.diff(across) / np.diff(x)).max() < 1.05 * 400
    assert np.mean(touch.limited_by[350:] == "stiffness") > 0.8
    assert np.ptp(touch.requested[350:, 0]) > 2 * np.ptp(across)


@pytest.mark.parametrize("normals", [grooves, whirlpools])
@pytest.mark.parametrize("grip", [1, 0])
def test_a_stylus_that_is_pressed_or_left_on_bumps_comes_to_rest(tmp_path, normals, grip):
    rows = [(0, 0.001, 0.003, 0, 1), (0.4, 0.002, -0.003, 0, 1), (0.5, 0.002, -0.003, 0, grip)]
    rows.append((2, *rows[-1][1:]))
    model, columns = tile(tmp_path, normals(), bumps=3), "time,x,y,z,grip"
    touch = feel(rows, {"tile": model}, columns=columns, hand="soft", stiffness=800)
    assert touch.touching[-300:].all()
    assert np.ptp(touch.position[-300:], axis=0).max() < 1.2e-4  # two of an encoder's steps


def drag(speed, pause=0.0, **fields):
    """The coefficient that is felt in each tick of two pulls along a floor."""
    rows = [(0, 0, 0.001, 0), (0.1, 0, -0.003, 0), (0.4, 0, -0.003, 0)]
    for x, seconds in [(0.006, 0.006 / speed), (0.006, pause + 0.001), (0.012, 0.006 / speed)]:
        rows.append((rows[-1][0] + seconds, x, -0.003, 0))
    force = feel(rows, {"floor": FLOOR.replace(**fields)}).force[400:]
    return -force[:, 0] / force[:, 1]


def test_it_breaks_away_at_the_static_coefficient_and_slides_at_the_kinetic():
    first, second = np.array_split(drag(0.02, pause=0.2, friction=0.3, static_friction=0.8), 2)
    for pull in (first, second):
        assert pull.max() == pytest.approx(0.8, abs=0.02)
    assert first[220:300] == pytest.approx(0.3, abs=0.02)
    assert drag(0.02, friction=0.3).max() == pytest.approx(0.3, abs=0.02)


def test_a_slow_pull_sticks_and_slips_again_and_again():
    felt = drag(0.004, friction=0.3, static_friction=0.6)[600:]
    assert np.sum(np.diff(np.int8(felt > 0.5)) == 1) >= 6
    assert felt.min() > 0.28 and felt.max() < 0.62


def test_a_static_coefficient_under_the_kinetic_is_refused(pipe):
    with pytest.raises(ValueError, match="no less than friction"):
        Model(mesh="box", friction=0.5, static_friction=0.2, position=vec(0, 0, 0))
    box = '{ mesh = "box", friction = 0.5, static_friction = 0.2 }'
    pipe.write(f'nodes.a = {{ type = "scene.objects", objects.box = {box} }}')
    assert "objects.box.static_friction: cannot be" in pipe("check", "p.toml", status=2).stderr
