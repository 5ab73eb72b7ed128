"""The proxy, against libigl's distances and winding numbers, and against plain geometry."""

import igl
import numpy as np
import pytest
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from sensepipe import BadFile, BadMessage, Model, Scene, vec
from sensepipe.assets import load_surface
from support.soak import SWEEP
from support.touch import (
    as_model,
    at_speed,
    bumpy_ball,
    feel,
    real_meshes,
    run_out,
    stylus_on,
)

seeds = st.integers(0, 2**32)
speeds = st.sampled_from([0.2, 0.7, 2.0])
tips = st.fixed_dictionaries(
    {"radius": st.sampled_from([0, 0.001, 0.004]), "friction": st.sampled_from([0, 0.5])}
)


def distances(points, vertices, triangles):
    return np.sqrt(igl.point_mesh_squared_distance(points, np.float64(vertices), triangles)[0])


def is_inside(points, vertices, triangles):
    return abs(igl.winding_number(np.float64(vertices), np.int64(triangles), points)) > 0.5


def there_and_back(points):
    return np.concatenate([points, points[-2::-1], points[:1] * 1.01])


def unit_vectors(rng, count):
    vectors = rng.normal(size=(count, 3))
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


@settings(max_examples=20 * SWEEP)
@given(seeds, speeds, tips, st.sampled_from([0.0002, 0]))
def test_it_never_crosses_a_thin_plate(seed, speed, tip, thickness):
    rng = np.random.default_rng(seed)
    turn = Rotation.random(rng=rng)
    shape = {"mesh": "box", "size": (1, thickness, 1)} if thickness else {"mesh": "plane"}
    points = np.vstack([(0, 0.02, 0), rng.uniform(-0.03, 0.03, (6, 3)), (0, -0.01, 0)])
    rows = at_speed(turn.apply(there_and_back(points)), speed)
    touch = feel(rows, {"plate": Model(**shape, orientation=turn.as_quat())}, **tip)
    heights = turn.inv().apply(touch.proxy)[:, 1]
    assert heights.min() >= thickness / 2 + tip["radius"] * 0.999
    assert touch.touching.any()
    assert not touch.touching[-1]


def funnel(sides, half_angle):
    """Planes through the origin that open toward +y: two make a crease, and more a corner."""
    around = 2 * np.pi * np.arange(sides) / sides
    normals = np.column_stack(
        [-np.cos(around), np.full(sides, np.tan(half_angle)), -np.sin(around)]
    )
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    if sides == 2:
        x = np.tan(half_angle) / 2
        vertices = [(0, 0, -1), (0, 0, 1), (x, 0.5, 0), (-x, 0.5, 0)]
        return np.array(vertices), [(0, 1, 2), (1, 0, 3)], normals
    edges = np.cross(normals, np.roll(normals, 1, axis=0))
    vertices = np.vstack([(0, 0, 0), edges / edges[:, 1:2] / 2])
    return vertices, [(0, 1 + n, 1 + (n + 1) % sides) for n in range(sides)], normals


@settings(max_examples=40 * SWEEP)
@given(seeds, speeds, tips, st.sampled_from([2, 3, 4, 9]), st.sampled_from([4, 20, 45, 80]))
def test_it_never_crosses_a_crease_or_corner_and_comes_free(seed, speed, tip, sides, degrees):
    rng = np.random.default_rng(seed)
    vertices, triangles, normals = funnel(sides, np.radians(degrees))
    turn = Rotation.random(rng=rng)
    points = np.vstack([(0, 0.08, 0), rng.uniform(-0.015, 0.015, (5, 3)), (0, -0.01, 0)])
    rows = at_speed(turn.apply(there_and_back(points)), speed)
    touch = feel(rows, {"it": as_model(vertices, triangles, orientation=turn.as_quat())}, **tip)
    assert (turn.inv().apply(touch.proxy) @ normals.T).min() >= tip["radius"] * 0.999
    assert touch.touching.any()
    assert not touch.touching[-1]


@settings(max_examples=13 * SWEEP)
@given(
    seeds, st.sampled_from([2, 3, 5]), st.sampled_from([10, 45, 70]), st.sampled_from([0, 0.002])
)
def test_it_rests_at_the_nearest_point_of_a_corner(seed, sides, degrees, radius):
    from scipy.optimize import nnls

    rng = np.random.default_rng(seed)
    vertices, triangles, normals = funnel(sides, np.radians(degrees))
    tip = rng.uniform(-0.01, 0.01, 3)
    rows = [*at_speed([(0, 0.05, 0), tip], 1), (0.1, *tip)]
    touch = feel(rows, {"it": as_model(vertices, triangles)}, radius=radius)
    apex = vec(0, radius / normals[0, 1], 0)
    # A point less its nearest point in a cone is its nearest point in the polar cone.
    nearest = tip + normals.T @ nnls(normals.T, apex - tip)[0]
    assert np.linalg.norm(touch.proxy[-1] - nearest) < 5e-5


def wander_through(rng, speed, strokes=8):
    """In from outside, about within the ball, and out."""
    start, end = 0.07 * unit_vectors(rng, 2)
    return at_speed(
        [start, *unit_vectors(rng, strokes) * rng.uniform(0.03, 0.052, (strokes, 1)), end], speed
    )


@settings(max_examples=10 * SWEEP)
@given(seeds, speeds, tips)
def test_it_stays_out_of_a_bumpy_ball(seed, speed, tip):
    vertices, triangles = bumpy_ball(4)
    rows = wander_through(np.random.default_rng(seed), speed, 4)
    touch = feel(rows, {"ball": as_model(vertices, triangles)}, **tip)
    assert touch.touching.any()
    assert not is_inside(touch.proxy, np.float32(vertices), triangles).any()
    assert distances(touch.proxy, np.float32(vertices), triangles).min() >= 0.999 * tip["radius"]


def with_holes(vertices, triangles, rng):
    return vertices, triangles[rng.random(len(triangles)) > 0.02]


def flipped(vertices, triangles, rng):
    return vertices, np.where(rng.random((len(triangles), 1)) < 0.5, triangles, triangles[:, ::-1])


def doubled(vertices, triangles, rng):
    return vertices, np.vstack([triangles, triangles[::2, ::-1], triangles[::3]])


def with_slivers(vertices, triangles, rng):
    return vertices, np.vstack([triangles, triangles[:, [0, 0, 1]], triangles[:, [2, 2, 2]]])


def unwelded(vertices, triangles, rng):
    corners = vertices[triangles].reshape(-1, 3)
    return corners + rng.normal(0, 1e-8, corners.shape), np.arange(len(corners)).reshape(-1, 3)


def in_millimetres(vertices, triangles, rng):
    return vertices * 1000 + 5000, triangles


@pytest.mark.parametrize("radius", [0, 0.001])
@pytest.mark.parametrize("spoil", [flipped, doubled, with_slivers, unwelded, in_millimetres])
def test_a_spoilt_mesh_feels_like_the_clean_one(spoil, radius):
    rng, ball = np.random.default_rng(1), trimesh.creation.icosphere(3, 0.05)
    around = np.linspace(0, 7, 50)
    circle = 0.048 * np.column_stack([np.cos(around), np.sin(around) * 0.6, np.sin(around) * 0.8])
    rows = at_speed([(0.06, 0, 0), *circle, circle[-1] * 1.3], 0.25)
    clean, spoilt = (
        feel(rows, {"ball": as_model(*mesh, size=0.1)}, radius=radius)
        for mesh in [(ball.vertices, ball.faces), spoil(ball.vertices, ball.faces, rng)]
    )
    assert clean.touching.sum() > 1000
    assert np.linalg.norm(spoilt.proxy - clean.proxy, axis=1).max() < 4e-4
    assert not spoilt.touching[-1]


@settings(max_examples=10 * SWEEP)
@given(seeds, speeds)
def test_a_hole_neither_lets_it_in_nor_traps_it(seed, speed):
    rng, ball = np.random.default_rng(seed), trimesh.creation.icosphere(3, 0.05)
    vertices, triangles = with_holes(ball.vertices, ball.faces, rng)
    hole = next(face for face in ball.faces if not (triangles == face).all(axis=1).any())
    way_in = vertices[hole].mean(axis=0)
    rows = at_speed([1.5 * way_in, 0.1 * way_in, 1.5 * way_in], speed)
    touch = feel(rows, {"ball": as_model(vertices, triangles)})
    assert np.linalg.norm(touch.proxy, axis=1).min() > 0.048
    assert not touch.touching[-1]


@pytest.mark.parametrize("gap", [1e-6, 1e-5, 1e-4])
def test_it_walks_out_of_a_ball_whose_seams_do_not_meet(gap):
    rng, ball = np.random.default_rng(0), trimesh.creation.icosphere(3, 0.03)
    corners = ball.triangles.reshape(-1, 3) + rng.normal(0, gap, (ball.faces.size, 3))
    cracked = as_model(corners, np.arange(len(corners)).reshape(-1, 3))
    for start, way in zip(rng.uniform(-0.012, 0.012, (6, 3)), unit_vectors(rng, 6), strict=True):
        assert not feel(at_speed([start, 0.06 * way], 0.2), {"ball": cracked}).touching.any()


def test_no_real_mesh_holds_a_proxy_that_starts_deep_inside_it(data):
    rng, tried, held = np.random.default_rng(0), 0, []
    for file in real_meshes(data):
        vertices, triangles = load_surface(str(file)).joined()
        low, high = vertices[triangles].min(axis=(0, 1)), vertices[triangles].max(axis=(0, 1))
        vertices = (vertices - (low + high) / 2) * 0.08 / (high - low).max()
        starts = rng.uniform(-0.5, 0.5, (300, 3)) * 0.08 * (high - low) / (high - low).max()
        deep = starts[abs(igl.winding_number(vertices, np.int64(triangles), starts)) > 0.95][
            : 4 * SWEEP
        ]
        for start, way in zip(deep, unit_vectors(rng, len(deep)), strict=True):
            rows = at_speed([start, 0.09 * way], 0.3)
            touch, tried = feel(rows, {"it": Model(mesh=file, size=0.08)}), tried + 1
            winding = igl.winding_number(vertices, np.int64(triangles), touch.proxy[-1:])[0]
            held += [file.name] * bool(abs(winding) > 0.8)
    assert tried > 30
    # Both are the Cornell box: a room, whose walls are meant to be felt from within.
    assert set(held) <= {"cornell_box.obj", "missing_material_file.obj"}


@pytest.mark.parametrize("size", [1e-3, 0.05, 100])
def test_tolerances_follow_the_size_of_the_mesh(size):
    ball = as_model(*bumpy_ball(4), size=size, position=vec(0, -size / 2, 0))
    far = min(size, 3)
    rows = at_speed([(0, far / 10, 0), (0, -far / 5, 0), (0, far / 10, 0)], min(size, 2))
    touch = feel(rows, {"ball": ball})
    assert touch.touching.any()
    assert np.linalg.norm(touch.proxy - ball.position, axis=1).min() > 0.45 * size
    assert not touch.touching[-1]


@pytest.mark.parametrize("radius", [0, 0.001])
def test_no_real_mesh_lets_it_through_or_traps_it(data, radius):
    files, rng = real_meshes(data), np.random.default_rng(0)
    assert len(files) > 30
    for file in files:
        vertices, triangles = load_surface(str(file)).joined()
        used = vertices[triangles].reshape(-1, 3)
        low, high = used.min(axis=0), used.max(axis=0)
        vertices = (vertices - (low + high) / 2) * 0.1 / (high - low).max()
        mesh = trimesh.Trimesh(vertices, triangles, process=False)
        targets, _ = trimesh.sample.sample_surface(mesh, 3 * SWEEP, seed=0)
        for target, way in zip(targets, unit_vectors(rng, len(targets)), strict=True):
            start = target + 0.2 * way
            hits = _hits(start, -way, vertices[triangles])
            beyond = start - way * (hits.min() + 0.002)
            rows = at_speed([start, beyond, start], 2)
            touch = feel(rows, {"it": Model(mesh=file, size=0.1)}, radius=radius)
            if np.sum(hits < hits.min() + 0.002) == 1:
                assert touch.touching.any(), file
            assert distances(touch.proxy, vertices, triangles).min() >= 0.99 * radius, file
            assert not touch.touching[-1], file


def _hits(start, way, corners):
    """How far along a ray it meets each triangle that it does, by brute force."""
    a, b, c = np.moveaxis(corners - start, 1, 0)
    sides = np.column_stack([np.cross(p, q) @ way for p, q in [(b, c), (c, a), (a, b)]])
    pierced = (sides > 0).all(axis=1) | (sides < 0).all(axis=1)
    return np.einsum("ij,ij->i", a, np.cross(b, c))[pierced] / sides[pierced].sum(axis=1)


def test_a_mesh_with_nans_is_refused(tmp_path):
    rows = [(0, 0, 0, 0), (1, 0, 0, 0)]
    with pytest.raises(BadMessage, match="not finite"):
        feel(rows, {"it": as_model([(0, 0, 0), (1, 0, 0), (0, np.nan, 0)], [(0, 1, 2)])})
    (tmp_path / "nan.obj").write_text("v 0 0 0\nv 1 0 0\nv nan 1 0\nf 1 2 3\n")
    with pytest.raises(BadFile, match="not finite"):
        feel(rows, {"it": Model(mesh=tmp_path / "nan.obj")})


@settings(max_examples=10 * SWEEP)
@given(seeds, tips, st.sampled_from([0.05, 0.5, 1.2]))
def test_a_moving_plate_pushes_it_along(seed, tip, speed):
    rng = np.random.default_rng(seed)
    drift, tilt = rng.normal(0, 0.05, 3) * (1, 0, 1), rng.normal(0, 0.2, 3)
    poses = {}

    def move(time):
        turn = Rotation.from_rotvec(tilt * time)
        position = vec(0, -0.01 + min(speed * time, 0.06), 0) + drift * time
        poses[round(np.ceil(time * 1000 - 1e-6))] = (turn, position)
        plate = Model(mesh="box", size=(1, 2e-4, 1), position=position, orientation=turn.as_quat())
        rig.send("scene", Scene(objects={"plate": plate}))

    with stylus_on([(0, 0, 0, 0), (0.7, 0.01, 0, 0)], **tip) as rig:
        touch = run_out(rig, move)
    for tick, (turn, position) in poses.items():
        assert turn.inv().apply(touch.proxy[tick] - position)[1] >= 1e-4 + 0.999 * tip["radius"]
    assert touch.touching[-1]
    assert touch.steps.max() < 0.05
