"""Meshes, as real tools export them."""

import csv
import math
import re

import numpy as np
import pytest
import trimesh

from sensepipe import BadFile, BadPipeline
from sensepipe.assets import load_surface, model_matrix
from sensepipe.testing import Rig

# Where trimesh is wrong: the first two by the data's own notes, the third by the shoelace formula.
KNOWN_AREAS = {"cornell_box.obj": 1_989_605, "missing_material_file.obj": 1_989_605}
SQUARE = "v 0 0 0\nv 2 0 0\nv 2 2 0\nv 0 2 0\nf 1 2 3 4\n"


def corners(surface):
    return np.concatenate([part.vertices[part.triangles] for part in surface.parts])


def area(surface):
    return trimesh.triangles.area(corners(surface)).sum()


def shoelace_area(path):
    lines = [line.split() for line in path.read_text().splitlines() if line.strip()]
    vertices = np.array([line[1:4] for line in lines if line[0] == "v"], float)
    (face,) = [line[1:] for line in lines if line[0] == "f"]
    ring = vertices[[int(corner.split("/")[0]) - 1 for corner in face]]
    return np.linalg.norm(np.cross(ring, np.roll(ring, -1, axis=0)).sum(axis=0)) / 2


def test_every_shared_mesh_has_its_triangles_and_shape(data):
    rows = list(csv.DictReader((data / "meshes/manifest.csv").read_text().splitlines()))
    assert len(rows) == 31
    for row in rows:
        path = data / "meshes" / row["file"]
        surface, reference = load_surface(str(path)), trimesh.load_mesh(path)
        assert len(corners(surface)) == int(row["triangles_trimesh"]), path.name
        if path.name == "concave_polygon.obj":
            assert area(surface) == pytest.approx(shoelace_area(path))
        elif path.name == "suzanne.ply":  # trimesh covers the hollows of its few concave quads
            assert 0.999 * reference.area < area(surface) < reference.area
        elif path.name in KNOWN_AREAS:
            assert area(surface) == pytest.approx(KNOWN_AREAS[path.name], rel=1e-6), path.name
        else:
            assert area(surface) == pytest.approx(reference.area, rel=1e-6), path.name
            assert surface.bounds == pytest.approx(reference.bounds), path.name


@pytest.mark.parametrize("kind", ["obj", "ply", "ascii.ply", "stl", "ascii.stl", "off", "glb"])
@pytest.mark.parametrize("share", [0, 0.2, 0.5, 0.8])
def test_a_truncated_mesh_is_named_by_the_check(tmp_path, kind, share):
    options = {"ascii.ply": {"encoding": "ascii"}, "ascii.stl": {"file_type": "stl_ascii"}}
    path = tmp_path / f"ball.{kind}"
    trimesh.creation.icosphere().export(path, **options.get(kind, {}))
    assert len(corners(load_surface(str(path)))) == 1280
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * share)])
    with pytest.raises(BadPipeline, match=re.escape(f"objects.ball.mesh: {path}")):
        Rig("scene.objects", objects={"ball": {"mesh": path}})


@pytest.mark.parametrize(
    "content",
    [
        SQUARE.encode("utf-8-sig"),
        SQUARE.replace("\n", "\r\n").encode(),
        SQUARE.replace(" ", "\t").rstrip().encode(),
        SQUARE.replace("f 1 2", "f 1 \\\n2").encode(),
        f"# modèle\n{SQUARE}".encode("latin-1"),
        SQUARE.replace("1 2 3 4", "-4 -3 -2 -1 # last").encode() + b"v 9 9 9\n",
    ],
    ids=range(6),
)
def test_an_obj_as_people_save_it(tmp_path, content):
    (tmp_path / "é a.OBJ").write_bytes(content)
    assert area(load_surface(str(tmp_path / "é a.OBJ"))) == 4


@pytest.mark.parametrize(
    "old, new, cause",
    [
        ("3 4", "3 5", "not there"),
        ("f 1", "f 0", "not there"),
        ("2 2 0", "nan 2 0", ""),
        ("2 2 0", "2,5 2 0", "line 3 has '2,5' for a number. Write decimals with a point"),
        ("f 1", "f 1.5", "line 5 has '1.5'"),
    ],
)
def test_a_faulty_obj_is_refused(tmp_path, old, new, cause):
    (tmp_path / "bad.obj").write_text(SQUARE.replace(old, new))
    with pytest.raises(BadFile, match=rf"bad\.obj.*{cause}"):
        load_surface(str(tmp_path / "bad.obj"))


@pytest.mark.parametrize(
    "shape, volume",
    [
        ("box", 1),
        ("sphere", math.pi / 6),
        ("cylinder", math.pi / 4),
        ("cone", math.pi / 12),
        ("torus", 2 * math.pi**2 * 0.375 / 64),
        ("rabbit", None),
    ],
)
def test_solid_shapes_are_watertight_face_out_and_are_one_metre_long(shape, volume):
    (part,) = load_surface(shape).parts
    mesh = trimesh.Trimesh(part.vertices, part.triangles)
    assert mesh.is_volume and mesh.extents.max() == pytest.approx(1)
    assert volume is None or mesh.volume == pytest.approx(volume, rel=0.02)


def test_size_scales_about_the_middle_and_without_it_a_file_keeps_its_own(tmp_path):
    (tmp_path / "square.obj").write_text(SQUARE)
    placed = {"mesh": tmp_path / "square.obj", "position": [0, 0, 5]}
    objects = {
        "own": placed,
        "sized": placed | {"size": 1},
        "turned": placed | {"size": [4, 2, 1], "rotation_deg": [90, 0, 0]},
    }
    with Rig("scene.objects", objects=objects) as rig:
        (scene,) = rig.sent("scene")
    far_corners = {
        name: model_matrix(model, load_surface(model.mesh).bounds) @ [2, 2, 0, 1]
        for name, model in scene.objects.items()
    }
    assert far_corners["own"] == pytest.approx([2, 2, 5, 1])
    assert far_corners["sized"] == pytest.approx([0.5, 0.5, 5, 1])
    assert far_corners["turned"] == pytest.approx([0, 1, 3, 1])


def test_the_pond_is_one_small_mesh_that_reaches_above_and_below_the_water():
    with Rig("scene.pond") as rig:
        rig.run(0.01)
        (pond,) = rig.sent("scene")[-1].objects.values()
    heights = pond.mesh.vertices[:, 1]
    assert heights.min() < -0.05 and heights.max() > 0.08
    assert len(pond.mesh.triangles) < 1200 and not (pond.lit or pond.shadow)
