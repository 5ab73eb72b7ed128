"""Skins, morph targets and clips."""

import numpy as np
import pytest
from pytest import approx
from scipy.interpolate import CubicHermiteSpline
from scipy.spatial.transform import Rotation, Slerp

from sensepipe.assets import load_surface
from support.gltf import SQUARE, Gltf, bending_arm, everything, turn

KEYS, TIMES = [0.5, 1, 3], [0, 0.5, 0.7, 1, 2.9, 3, 9]
HELD = np.clip(TIMES, 0.5, 3)
RANDOM = np.float32(np.random.default_rng(0).normal(size=(3, 3, 4)))


def at(surface, time, clip=0):
    return surface.posed(surface.rig.clip(clip), time).joined()[0]


def matrices(load, path, values, interpolation):
    file = Gltf().shown()
    file.clip("a", (0, path, KEYS, values, interpolation), (0, "scale", [0, 4], [(1, 1, 1)] * 2))
    rig = load(file).rig
    assert rig.clip("a").duration == 4
    return rig.pose(rig.clip("a"), TIMES).joint_matrices[:, 0]


def test_steps_lines_and_splines(load):
    arriving, places, leaving = np.moveaxis(RANDOM[..., :3], 1, 0)
    stepped = matrices(load, "translation", places, "STEP")[:, :3, 3]
    assert np.allclose(stepped, places[[0, 0, 0, 1, 1, 2, 2]])
    straight = matrices(load, "translation", places, "LINEAR")[:, :3, 3]
    assert np.allclose(straight.T, [np.interp(TIMES, KEYS, axis) for axis in places.T])
    curved = matrices(load, "translation", RANDOM[..., :3].reshape(-1, 3), "CUBICSPLINE")[:, :3, 3]
    for time, place in zip(HELD, curved, strict=True):
        i = int(time >= 1)
        spline = CubicHermiteSpline(
            KEYS[i : i + 2], places[i : i + 2], [leaving[i], arriving[i + 1]]
        )
        assert place == approx(spline(time), abs=1e-6)


@pytest.mark.parametrize("signs", [(1, 1, 1), (1, -1, 1)])
def test_rotations_turn_evenly_by_the_shorter_way(load, signs):
    turns = Rotation.from_quat(RANDOM[:, 0])
    found = matrices(load, "rotation", turns.as_quat() * np.c_[list(signs)], "LINEAR")
    assert np.allclose(found[:, :3, :3], Slerp(KEYS, turns)(HELD).as_matrix(), atol=1e-6)


def test_a_skin_follows_its_joints_and_not_its_own_node(load):
    arm = load(bending_arm())
    assert arm.bounds.tolist() == [[0, 0, 0], [2, 0, 1]]
    (bent,) = arm.posed(arm.rig.clip("bend"), 2).parts
    assert np.allclose(bent.vertices[::2], [(0, 0, 0), (1, 0, 0), (1, 1, 0)], atol=1e-6)
    assert np.allclose(
        bent.normals[::2], [(0, 1, 0), (-(0.5**0.5), 0.5**0.5, 0), (-1, 0, 0)], atol=1e-6
    )
    elbow = arm.rig.pose().node_matrices[arm.rig.names.index("elbow")]
    assert elbow[:3, 3].tolist() == [1, 0, 0]


def test_at_rest_a_skin_is_posed_by_its_joints(load):
    file = bending_arm()
    file.json["nodes"][0]["rotation"] = turn(-90)
    assert load(file).parts[0].vertices[4] == approx([1, -1, 0])


@pytest.mark.parametrize(("count", "depth", "remarks"), [(3, 1, 0), (7, 3, 0), (9, 4.5, 1)])
def test_up_to_eight_joints_move_a_vertex(load, count, depth, remarks):
    file = Gltf()
    weights = np.zeros(12)
    weights[:count] = [0.99 if count > 8 else 1, *[1] * (count - 1)]
    sets = {}
    for n in range(3):
        sets[f"JOINTS_{n}"] = file.accessor([np.arange(12)[n::3]] * 4, "uint16")
        sets[f"WEIGHTS_{n}"] = [weights[n::3] / weights.sum()] * 4
    skin = file.add("skins", joints=[file.node(translation=[0, 0, z]) for z in range(count)])
    file.node(mesh=file.mesh(**sets), skin=skin)
    surface = load(file)
    assert (surface.bounds[0, 2], len(surface.remarks)) == (approx(depth), remarks)
    assert surface.rig.skins[0].joints.shape == (4, 4 if count <= 4 else 8)


def test_morph_weights_come_from_the_mesh_the_node_and_then_a_clip(load):
    file = Gltf()
    targets = [{"POSITION": [(0, 0, 1)] * 4}, {"POSITION": [(0, 0, 10)] * 4}]
    mesh = file.mesh(targets=targets, weights=[0.5, 0])
    file.node(mesh=mesh)
    file.clip(
        "a", (file.node(mesh=mesh, weights=[0, 1], scale=[2] * 3), "weights", [0, 1], [0, 0, 1, 4])
    )
    surface = load(file)
    assert surface.bounds[:, 2].tolist() == [0.5, 20]
    assert sorted(at(surface, 0.5)[::4, 2]) == [0.5, 41]


@pytest.mark.parametrize("count", [1, 5000])
def test_all_that_hangs_from_an_animated_node_is_one_joint(load, count):
    file = Gltf()
    mesh = file.mesh()
    below = [file.node(mesh=mesh, translation=[5, 0, 0]) for _ in range(count)]
    hub = file.node(children=[file.node(children=below, scale=[2] * 3)], scale=[0] * 3)
    file.node(children=[hub], translation=[0, 0, 3])
    file.node(mesh=mesh)
    file.clip("a", (hub, "rotation", [0], [turn(90)]), (hub, "scale", [0], [(1, 1, 1)]))
    surface = load(file)
    still, moved = surface.posed(surface.rig.clip(0), 0).parts
    assert (len(surface.rig.joint_nodes), surface.rig.skins[0]) == (1, None)
    assert np.array_equal(still.vertices, SQUARE)
    assert np.allclose(moved.vertices, [(2, 8, 3), (2, 12, 3), (-2, 12, 3), (-2, 8, 3)] * count)


@pytest.mark.wine
def test_the_rest_pose_of_the_skins_is_the_parts(load):
    surface = load(everything())
    for part, skin in zip(surface.parts, surface.rig.skins, strict=True):
        if skin:
            vertices, normals, tangents = skin.posed(surface.rig.pose())
            assert np.allclose(np.c_[vertices, normals], np.c_[part.vertices, part.normals])
            assert tangents is None or np.allclose(tangents, part.tangents)
    assert sum(map(bool, surface.rig.skins)) == 2


def test_the_fox_has_its_clips_and_lifts_its_feet_in_turn(data):
    fox = load_surface(str(data / "models/Fox/Fox.gltf"), textures=False)
    walk = fox.rig.clip("Walk")
    assert fox.rig.clip(1) is walk
    with pytest.raises(LookupError, match=r"'Trot'\. It has 'Survey', 'Walk', 'Run'"):
        fox.rig.clip("Trot")
    times = np.linspace(0, walk.duration, 9)
    x, y, z = fox.parts[0].vertices.T
    strides = np.array([at(fox, time, "Walk") for time in times])
    left, right = (
        strides[:, (y < 3) & (z > 0) & (side * x > 0), 2].mean(axis=1) for side in (1, -1)
    )
    assert np.corrcoef(left, right)[0, 1] < -0.7
    assert np.ptp(left) > 20
    assert np.allclose(strides[0], strides[-1], atol=0.01)
