"""Nodes, primitives, accessors and compression."""

import meshopt
import numpy as np
import pytest
import trimesh
from pytest import approx

from sensepipe.assets import load_surface
from sensepipe.geometry import rotation_matrix
from support.gltf import SQUARE, Gltf, turn


def area_vectors(part):
    a, b, c = np.moveaxis(part.vertices[part.triangles], 1, 0)
    return np.cross(b - a, c - a) / 2


@pytest.mark.parametrize(
    "name", ["InterpolationTest", "SpecGlossVsMetalRough", "TextureTransformTest", "UnlitTest"]
)
def test_plain_files_have_the_vertices_that_trimesh_finds_in_its_order(data, name):
    """Paintings recorded by release 0.1 hold their colours in that order."""
    path = data / "models" / name / f"{name}.gltf"
    scene = trimesh.load_scene(path, process=False, skip_materials=True)
    placed = [scene.graph[node] for node in scene.graph.nodes_geometry]
    parts = load_surface(str(path), textures=False).parts
    for part, (matrix, mesh) in zip(parts, placed, strict=True):
        theirs = trimesh.transform_points(scene.geometry[mesh].vertices, matrix)
        assert np.allclose(part.vertices, theirs, atol=1e-6)
        assert np.array_equal(part.triangles, scene.geometry[mesh].faces)


@pytest.mark.parametrize("name", ["a.glb", "a.gltf"])
def test_a_node_is_scaled_turned_and_moved_and_then_placed_by_its_parents(load, name):
    file = Gltf()
    child = file.node(mesh=file.mesh(), scale=[2, 1, 1], rotation=turn(90), translation=[1, 0, 0])
    file.node(children=[child], matrix=[1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 7, 1])
    assert load(file, name).bounds == approx(np.array([[0, -2, 7], [2, 2, 7]]))


def test_only_the_default_scene_is_shown_and_no_hidden_node(load):
    file = Gltf(scene=1, scenes=[{"nodes": [0]}, {"nodes": [1, 3]}])
    mesh = file.mesh()
    for depth in range(3):
        file.node(mesh=mesh, translation=[0, 0, depth])
    file.node(children=[2], extensions={"KHR_node_visibility": {"visible": False}})
    assert load(file).bounds[:, 2].tolist() == [1, 1]


@pytest.mark.parametrize("scale", [(3, 1, 0.5), (-3, 1, 0.5), (-1, -2, 1), (1, 1, -1)])
def test_normals_tangents_and_winding_follow_a_stretched_or_mirrored_mesh(load, scale):
    file, slope = Gltf(), [(0, 0, 0), (1, 0, 1), (0, 1, 0)]  # u runs to the second, v to the third
    half = 0.5**0.5
    frame = {"NORMAL": [(-half, 0, half)] * 3, "TANGENT": [(half, 0, half, 1)] * 3}
    file.node(mesh=file.mesh(None, POSITION=slope, **frame), scale=scale, rotation=turn(30))
    (part,) = load(file).parts
    (area,), (origin, along_u, along_v) = area_vectors(part), part.vertices
    assert part.normals[0] == approx(area / np.linalg.norm(area))
    assert part.tangents[0, :3] == approx((along_u - origin) / np.linalg.norm(along_u - origin))
    assert np.cross(part.normals[0], part.tangents[0, :3]) @ along_v * part.tangents[0, 3] > 0
    assert not part.flat


@pytest.mark.parametrize(
    ("mode", "indices"),
    [(4, (0, 1, 2, 0, 2, 3)), (5, (0, 1, 3, 2)), (5, (0, 1, 3, 3, 1, 1, 1, 2, 3)), (6, None)],
)
def test_triangles_strips_and_fans_make_one_square_that_faces_forward(load, mode, indices):
    (part,) = load(Gltf().shown(mode=mode, indices=indices)).parts
    assert area_vectors(part).tolist() == [[0, 0, 2]] * 2
    assert (part.flat, part.normals) == (True, None)


@pytest.mark.parametrize(("mode", "count"), [(1, 2), (2, 4), (3, 3)])
def test_lines_loops_and_strips(load, mode, count):
    surface = load(Gltf().shown(mode=mode, indices=None))
    ((start, end),) = [np.moveaxis(each.vertices[each.segments], 1, 0) for each in surface.lines]
    assert np.linalg.norm(end - start, axis=1).tolist() == [2] * count
    assert (surface.parts, surface.bounds.tolist()) == ((), [[-1, -1, 0], [1, 1, 0]])


def test_points_take_their_materials_colour(load):
    file = Gltf(materials=[{"pbrMetallicRoughness": {"baseColorFactor": [1, 0.5, 0, 1]}}])
    (cloud,) = load(file.shown(mode=0, indices=[2, 3], material=0, COLOR_0=[[0.5] * 3] * 4)).points
    assert cloud.vertices.tolist() == [[1, 1, 0], [-1, 1, 0]]
    assert cloud.colors.tolist() == [[0.5, 0.25, 0]] * 2


def test_interleaved_and_normalised_accessors(load):
    rows = np.zeros(4, [("place", "<4i2"), ("color", "4u1"), ("uv", "<2u2"), ("normal", "4i1")])
    rows["place"][:, :3], rows["color"], rows["uv"] = SQUARE, (255, 51, 0, 102), (65535, 13107)
    rows["normal"] = 0, 0, -128, 0
    file = Gltf()
    view = file.view(rows.tobytes(), byteStride=20)

    def column(width, dtype, offset):
        where = {"bufferView": view, "byteOffset": offset, "normalized": offset > 0}
        return file.accessor(np.zeros((4, width)), dtype, **where)

    file.shown(
        POSITION=column(3, "int16", 0),
        COLOR_0=column(4, "uint8", 8),
        TEXCOORD_0=[(0, 0)] * 4,
        TEXCOORD_1=column(2, "uint16", 12),
        NORMAL=column(3, "int8", 16),
    )
    (part,) = load(file).parts
    assert np.array_equal(part.vertices, SQUARE)
    assert [*part.colors[3], part.opacities[3]] == approx([1, 0.2, 0, 0.4])
    assert [*part.uvs[1][3], *part.normals[3]] == approx([1, 0.8, 0, 0, -1])


@pytest.mark.parametrize(("base", "first"), [({}, [-1, -1, 0]), ({"bufferView": None}, [0, 0, 0])])
def test_a_sparse_accessor_replaces_some_of_its_view_or_of_zeros(load, base, first):
    file = Gltf()
    sparse = {
        "count": 2,
        "indices": {"bufferView": file.view(bytes([1, 3])), "componentType": 5121},
        "values": {"bufferView": file.view(np.float32([5, 6, 7, 8, 9, 10]).tobytes())},
    }
    (part,) = load(file.shown(POSITION=file.accessor(SQUARE, sparse=sparse, **base))).parts
    assert part.vertices[[0, 1, 3]].tolist() == [first, [5, 6, 7], [8, 9, 10]]


def test_primitives_that_share_a_long_array_keep_only_their_own_vertices(load):
    file = Gltf()
    places = file.accessor(np.arange(3000).reshape(-1, 3))
    (part,) = load(file.shown(POSITION=places, indices=[900, 5, 70])).parts
    assert (len(part.vertices), part.vertices[part.triangles[0], 0].tolist()) == (
        3,
        [2700, 15, 210],
    )


def test_instances_are_placed_within_their_node_and_may_be_mirrored_or_tinted(load):
    file = Gltf()
    each = {
        "TRANSLATION": [(0, 0, 0), (5, 0, 0)],
        "SCALE": [(1, 1, 1), (-2, 1, 1)],
        "_COLOR_0": [(1, 0, 0), (0, 1, 0)],
    }
    extension = {"EXT_mesh_gpu_instancing": {"attributes": file.attributes(each)}}
    file.node(mesh=file.mesh(), rotation=turn(90), extensions=extension)
    surface = load(file)
    assert surface.bounds == approx(np.array([[-1, -1, 0], [1, 7, 0]]))
    assert area_vectors(surface.parts[0])[:, 2] == approx([2, 2, 4, 4])
    assert surface.parts[0].colors[:, 1].tolist() == [0] * 4 + [1] * 4


def test_many_nodes_become_one_part_for_each_material(load):
    file = Gltf(materials=[{}, {"doubleSided": True}])
    meshes = [file.mesh(material=number) for number in (0, 1)]
    for depth in range(200):
        file.node(mesh=meshes[depth % 2], translation=[0, 0, depth])
    parts = load(file).parts
    assert len(parts) == 2
    for part in parts:
        depths = part.vertices[part.triangles, 2].mean(axis=1)
        assert sorted(depths[::2]) == list(range(part.material.double_sided, 200, 2))


@pytest.mark.parametrize("metadata", [False, True])
def test_draco_gives_every_attribute_by_its_id(load, metadata):
    ball, file = trimesh.creation.icosphere(2), Gltf()
    places = np.float32(ball.vertices)
    extra = {
        "TEXCOORD_0": places[:, :2],
        "TEXCOORD_1": places[:, 1:],
        "NORMAL": -places,
        "COLOR_0": np.uint8(255 * (places > 0.01)),
    }
    file.node(mesh=file.draco(places, ball.faces, metadata, **extra))
    (part,) = load(file).parts
    x, y, z = part.vertices.T
    assert trimesh.Trimesh(part.vertices, part.triangles).volume == approx(ball.volume, 1e-4)
    assert np.allclose(np.hstack(part.uvs), np.c_[x, 1 - y, y, 1 - z], atol=1e-4)
    assert np.allclose(part.normals, -part.vertices, atol=1e-4)
    assert np.array_equal(part.colors, part.vertices > 0.01)


def test_a_draco_file_from_dracos_own_tools(data):
    (part,) = load_surface(str(data / "models/Box_Draco.glb")).parts
    assert trimesh.Trimesh(part.vertices, part.triangles).volume == approx(1, 1e-3)
    assert np.allclose(part.normals[part.triangles[:, 0]], 2 * area_vectors(part), atol=0.02)


@pytest.mark.parametrize("name", ["EXT_meshopt_compression", "KHR_meshopt_compression"])
def test_meshopt_and_its_filters(load, name):
    ball, file = trimesh.creation.icosphere(2), Gltf(extensionsRequired=[name])
    places = meshopt.encode_filter_exp(ball.vertices, 20)
    normals = meshopt.encode_filter_oct(np.c_[ball.vertices, np.ones(162)], 8, 12)
    file.shown(
        POSITION=file.accessor(
            ball.vertices, bufferView=file.meshopt(places, name=name, filter="EXPONENTIAL")
        ),
        NORMAL=file.accessor(
            ball.vertices, "int16", bufferView=file.meshopt(normals, name=name, filter="OCTAHEDRAL")
        ),
    )
    corners = np.uint16(ball.faces.ravel())
    packed = file.accessor(corners, "uint16", bufferView=file.meshopt(corners, "TRIANGLES", name))
    file.json["meshes"][0]["primitives"][0]["indices"] = packed
    (part,) = load(file).parts
    assert trimesh.Trimesh(part.vertices, part.triangles).volume == approx(ball.volume, 1e-4)
    assert np.allclose(part.normals, ball.vertices, atol=2e-3)


def test_lights_are_placed_by_their_nodes_with_gltfs_defaults(load):
    lights = [{"type": "spot", "spot": {}}, {"type": "directional", "color": [1, 0.2140, 0]}]
    file = Gltf(extensions={"KHR_lights_punctual": {"lights": lights}}).shown()
    lamps = [
        file.node(translation=[0, 0, 1], extensions={"KHR_lights_punctual": {"light": number}})
        for number in (0, 1)
    ]
    file.node(children=lamps, rotation=turn(-90, (1, 0, 0)), scale=[3, 3, 3])
    spot, sun = sorted(load(file).lights, key=lambda light: light.kind)
    assert (spot.intensity, spot.inner_cone, spot.outer_cone) == approx((1, 0, np.pi / 4))
    assert spot.position == approx([0, 3, 0])
    assert rotation_matrix(spot.orientation) @ (0, 0, -1) == approx([0, -1, 0], abs=1e-6)
    assert (sun.kind, sun.color) == ("sun", approx((1, 0.5, 0), abs=1e-3))
