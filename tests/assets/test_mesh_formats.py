"""PLY, OFF, STL and OBJ files in their many variants, written here byte by byte."""

import struct

import numpy as np
import pytest
import trimesh
from PIL import Image

from sensepipe import BadFile
from sensepipe.assets import load_surface, srgb

ENCODINGS = ["ascii", "binary_little_endian", "binary_big_endian"]
CODES = {"uchar": "B", "ushort": "H", "int": "i", "float": "f", "double": "d"}
XYZ = ["float x", "float y", "float z"]
INDICES = "list uchar int vertex_indices"
SQUARE = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)]
# Each with its area, worked out on paper.
OUTLINES = {
    "U": ([(0, 0), (3, 0), (3, 3), (2, 3), (2, 1), (1, 1), (1, 3), (0, 3)], 7),
    "dart": ([(0, 0), (2, 1), (4, 0), (2, 3)], 4),
    "house": ([(0, 0), (2, 0), (2, 2), (1, 3), (0, 2)], 5),
}


def ply(encoding, *elements, comments=()):
    """Each element is its name, its properties as in a header, and its records."""
    header, body = ["ply", f"format {encoding} 1.0", *(f"comment {c}" for c in comments)], b""
    for name, properties, records in elements:
        header += [f"element {name} {len(records)}", *(f"property {p}" for p in properties)]
        for record in records:
            codes, values = "", []
            for words, value in zip(map(str.split, properties), record, strict=True):
                is_list = words[0] == "list"
                codes += CODES[words[1]] + CODES[words[2]] * len(value) if is_list else ""
                codes += "" if is_list else CODES[words[0]]
                values += [len(value), *value] if is_list else [value]
            if encoding == "ascii":
                body += " ".join(map(str, values)).encode() + b"\n"
            else:
                body += struct.pack((">" if "big" in encoding else "<") + codes, *values)
    return "\n".join([*header, "end_header\n"]).encode() + body


def rows(records, prefix=""):
    return "".join(prefix + " ".join(map(str, record)) + "\n" for record in records)


def stl(triangles, title=b"", attributes=None):
    facets = [
        struct.pack("<12fH", 0, 0, 0, *np.ravel(triangle), attribute)
        for triangle, attribute in zip(triangles, attributes or [0] * len(triangles), strict=True)
    ]
    return title.ljust(80) + struct.pack("<I", len(facets)) + b"".join(facets)


@pytest.fixture
def load(tmp_path):
    def load(suffix, content):
        path = tmp_path / f"mesh.{suffix}"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return load_surface(str(path))

    return load


def vector_areas(surface):
    vertices, triangles = surface.joined()
    a, b, c = np.moveaxis(vertices[triangles], 1, 0)
    return np.cross(b - a, c - a) / 2


def as_bytes(light):
    return np.rint(255 * srgb(light)).tolist()


def corner_colors(part):
    return as_bytes(part.colors[part.triangles])


@pytest.mark.wine
@pytest.mark.parametrize("kind", [*ENCODINGS, "off", "obj"])
def test_mixed_and_concave_faces_are_covered_exactly_from_any_first_corner(load, kind):
    turn = trimesh.transformations.rotation_matrix(2, [1, 2, 3])[:3, :3]
    vertices, faces, area = [(0, 0, 0), (2, 0, 0), (0, 1, 0)], [[0, 1, 2]], 1
    for outline, its_area in OUTLINES.values():
        ring = np.arange(len(outline)) + len(vertices)
        vertices += [(x, y, 0) for x, y in outline]
        faces += [np.roll(ring, shift).tolist() for shift in range(len(ring))]
        area += its_area * len(ring)
    vertices = (vertices @ turn.T).tolist()
    if kind == "obj":
        surface = load("obj", rows(vertices, "v ") + rows((np.add(f, 1) for f in faces), "f "))
    elif kind == "off":
        counted = rows([len(face), *face] for face in faces)
        surface = load("off", f"OFF\n{len(vertices)} {len(faces)} 0\n{rows(vertices)}{counted}")
    else:
        records = [(7, face, 0.5) for face in faces]
        face = ("face", ["uchar flags", INDICES, "double quality"], records)
        notes = ("notes", ["list ushort float some", "int more"], [([1, 2], 3), ([], 4)])
        surface = load("ply", ply(kind, notes, ("vertex", XYZ, vertices), face))
    facing = vector_areas(surface) @ turn[:, 2]
    assert facing.min() > -1e-5 and facing.sum() == pytest.approx(area)
    assert surface.joined()[0] == pytest.approx(np.array(vertices), abs=1e-6)


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_strips_face_one_way_across_restarts_and_stitches(load, encoding):
    vertices = [(x, y, 0) for x in range(6) for y in (1, 0)]
    strips = [([0, 1, 2, 3, 4, -1, 4, 3, 5, -1],), ([4, 5, 6, 7, 7, 8, 8, 9, 10, 11],)]
    element = ("tristrips", ["list int int vertex_indices"], strips)
    areas = vector_areas(load("ply", ply(encoding, ("vertex", XYZ, vertices), element)))
    assert areas.tolist() == [[0, 0, 0.5]] * 8


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize(
    "names, kind, full",
    [
        ("red green blue alpha", "uchar", 255),
        ("diffuse_red diffuse_green diffuse_blue diffuse_alpha", "uchar", 255),
        ("r g b a", "float", 1),
        ("red green blue alpha", "float", 255),
        ("red green blue alpha", "ushort", 65535),
        ("red green blue alpha", "int", 255),
    ],
)
def test_ply_colours_by_any_name_and_scale(load, encoding, names, kind, full):
    rgba = [full * fifths / 5 if kind == "float" else full * fifths // 5 for fifths in (5, 1, 0, 2)]
    properties = XYZ + [f"{kind} {name}" for name in names.split()]
    vertex = ("vertex", properties, [(*place, *rgba) for place in SQUARE])
    (part,) = load("ply", ply(encoding, vertex, ("face", [INDICES], [([0, 1, 2, 3],)]))).parts
    assert as_bytes(part.colors) == [[255, 51, 0]] * 4
    assert part.opacities == pytest.approx([0.4] * 4) and part.material.alpha_mode == "blend"


@pytest.mark.parametrize("alpha", [0, 255])
def test_ply_normals_are_kept_and_an_unset_alpha_hides_nothing(load, alpha):
    properties = [*XYZ, "float nx", "float ny", "float nz", *(f"uchar {c}" for c in "rgba")]
    vertex = ("vertex", properties, [(*place, 0, 3, 4, 9, 9, 9, alpha) for place in SQUARE])
    (part,) = load("ply", ply("ascii", vertex, ("face", [INDICES], [([0, 1, 2],)]))).parts
    assert part.normals == pytest.approx(np.tile([0, 0.6, 0.8], (4, 1)))
    assert part.opacities is None and part.material is None


def test_ply_face_colours_keep_the_order_of_vertices_that_recordings_have(load, tmp_path):
    vertices = [*SQUARE, (2, 0, 0), (2, 1, 0), (3, 0.5, 0)]
    faces = [([0, 1, 2, 3], 255, 0, 0), ([4, 6, 5], 0, 255, 0), ([1, 4, 6, 5, 2], 0, 0, 255)]
    face = ("face", [INDICES, "uchar red", "uchar green", "uchar blue"], faces + faces[:1])
    (part,) = load("ply", ply("ascii", ("vertex", XYZ, vertices), face)).parts
    reference = trimesh.load_mesh(tmp_path / "mesh.ply", process=False)
    assert part.vertices.tolist() == reference.triangles.reshape(-1, 3).tolist()
    assert as_bytes(part.colors[::3]) == reference.visual.face_colors[:, :3].tolist()


def test_ply_seams_keep_the_order_of_vertices_that_recordings_have(load, tmp_path):
    ball, rng = trimesh.creation.icosphere(1), np.random.default_rng(0)
    faces = [(face, rng.integers(-2, 3, 6) / 2) for face in ball.faces]
    face = ("face", [INDICES, "list uchar float texcoord"], faces)
    (part,) = load("ply", ply(ENCODINGS[1], ("vertex", XYZ, ball.vertices), face)).parts
    reference = trimesh.load_mesh(tmp_path / "mesh.ply", process=False)
    assert part.triangles.tolist() == reference.faces.tolist()
    assert part.uvs[0].tolist() == reference.visual.uv.tolist()


@pytest.mark.wine
@pytest.mark.parametrize("encoding", ENCODINGS)
def test_each_texture_page_covers_its_own_faces(load, tmp_path, encoding):
    Image.new("RGB", (2, 2), "red").save(tmp_path / "page one.png")
    Image.new("RGB", (2, 2), "lime").save(tmp_path / "two.png")
    faces = [
        ([0, 1, 2], [0, 0, 1, 0, 1, 1], 1),
        ([0, 1, 2, 3], [0.5, 0.25] * 4, 0),
        ([0, 2, 3], [0] * 6, 2),
        ([1, 2, 3], [], -1),
    ]
    face = ("face", [INDICES, "list uchar float texcoord", "int texnumber"], faces)
    pages = [f"TextureFile {name}.png" for name in ("page one", "two", "lost")]
    surface = load("ply", ply(encoding, ("vertex", XYZ, SQUARE), face, comments=pages))
    red, green, *bare = surface.parts
    assert red.material.color_texture.pixels[0, 0].tolist() == [255, 0, 0]
    assert red.uvs[0].tolist() == [[0.5, 0.25]] * 4
    assert green.material.color_texture.pixels[0, 0].tolist() == [0, 255, 0]
    assert green.uvs[0].tolist() == green.vertices[:, :2].tolist()
    assert [(len(part.triangles), part.material) for part in bare] == [(1, None)] * 2
    assert surface.missing_files == ("lost.png",) and len(surface.other_files) == 2


def test_files_of_only_points(load):
    records = [(*place, 0, 128, 255) for place in SQUARE]
    unseen = (float("nan"),) * 3 + (0, 0, 0)
    vertex = ("vertex", XYZ + [f"uchar {c}" for c in "rgb"], [*records, unseen])
    for surface in [
        load("ply", ply(ENCODINGS[2], vertex, ("face", [], []))),
        load("off", "COFF 4 0 0\n" + rows(records)),
        load("obj", rows(records, "v ")),
        load("obj", rows(records, "v ") + "v 9 9 9\np 1 2\np -3 -2"),
    ]:
        (points,) = surface.points
        assert not surface.parts and points.vertices.tolist() == np.array(SQUARE).tolist()
        assert as_bytes(points.colors) == [[0, 128, 255]] * 4


def test_files_of_only_lines(load):
    edge = ("edge", ["int vertex1", "int vertex2"], [(0, 1), (1, 2), (3, 0)])
    for surface in [
        load("ply", ply("ascii", ("vertex", XYZ, SQUARE), edge)),
        load("off", f"OFF\n4 3 0\n{rows(SQUARE)}2 0 1\n2 1 2\n2 3 0\n"),
        load("obj", rows(SQUARE, "v ") + "l 1 2 3\nl -1/1 1/1\n"),
    ]:
        (lines,) = surface.lines
        assert not surface.parts and not surface.points
        expected = np.array(SQUARE)[[[0, 1], [1, 2], [3, 0]]]
        assert lines.vertices[lines.segments].tolist() == expected.tolist()


@pytest.mark.parametrize(
    "start, extra",
    [
        ("OFF\n4 1 0", ""),
        ("OFF 4 1 0", ""),
        ("OFF4 1 0", ""),
        ("4 1 0", ""),
        ("\ufeff# OFF 9 9 9\r\nOFF # a square\r\n\r\n4 1", " # a corner"),
        ("nOFF\n3\n4 1 0", ""),
        ("4OFF\n4 1 0", " 1"),
        ("STOFF\n4 1 0", " 0.5 0.5"),
        ("NOFF\n4 1 0", " 0 1 0"),
        ("COFF\n4 1 0", " 255 51 0"),
        ("COFF\n4 1 0", " 255 51 0 1.0"),
        ("CNOFF\n4 1 0", " 0 1 0 1.0 0.2 0.0 1.0"),
        ("STCNOFF\n4 1 0", " 0 1 0 255 51 0 0.5 0.5"),
    ],
)
def test_off_variants(load, start, extra):
    body = rows(SQUARE).replace("\n", f"{extra}\n")
    surface = load("off", f"{start}\n{body}4 0 1 2 3")
    (part,) = surface.parts
    assert vector_areas(surface).sum(axis=0).tolist() == [0, 0, 1] and not surface.remarks
    assert part.opacities is None
    assert as_bytes(part.colors) == [[255, 51, 0]] * 4 if "C" in start else part.colors is None
    assert part.normals.tolist() == [[0, 1, 0]] * 4 if "N" in start else part.normals is None


@pytest.mark.parametrize(
    "first, second", [("255 0 0", "0 51 255"), ("1 0 0 1", "0 .2 1"), ("255 0 0", "0 0.2 1.0 1")]
)
def test_off_face_colours(load, first, second):
    (part,) = load("off", f"OFF\n4 2 0\n{rows(SQUARE)}3 0 1 2 {first}\n3 0 2 3 {second}\n").parts
    assert corner_colors(part) == [[[255, 0, 0]] * 3, [[0, 51, 255]] * 3]
    assert part.opacities is None


@pytest.mark.parametrize("title", [b"", b"solid part", b"solid x\nfacet normal 0 0 1\nendsolid"])
def test_a_binary_stl_may_begin_with_solid(load, title):
    whole = stl([SQUARE[:3], SQUARE[1:]], title)
    for content in (whole, whole + b"\r\n"):
        assert load("stl", content).joined()[0].tolist() == [*map(list, SQUARE[:3] + SQUARE[1:])]
    with pytest.raises(BadFile, match="cut short"):
        load("stl", whole[:-50])


def test_a_text_stl_of_several_solids_is_whole_only_if_the_last_ends(load):
    facet = (
        f"facet normal -1.#IND 0 0\nouter loop\n{rows(SQUARE[:3], '  vertex ')}endloop\nendfacet"
    )
    solid = f"solid vertex 1\n{facet}\nendsolid vertex 1\n"
    surface = load("stl", solid + solid.upper().replace("\n", "\r\n"))
    assert vector_areas(surface).tolist() == [[0, 0, 0.5]] * 2
    with pytest.raises(BadFile, match="cut short"):
        load("stl", f"{solid}solid b\n{facet}\n")


@pytest.mark.parametrize(
    "title, attributes",
    [(b"VisCAM", [0xFC00, 0x801F]), (b"COLOR=\0\0\xff\xff", [0x001F, 0x8000])],
)
def test_stl_colours(load, title, attributes):
    (part,) = load("stl", stl([SQUARE[:3], SQUARE[1:]], title, attributes)).parts
    assert corner_colors(part) == [[[255, 0, 0]] * 3, [[0, 0, 255]] * 3]


def test_obj_corners_of_every_form_in_one_file(load):
    tables = rows(SQUARE, "v ") + "vt 0.25 0.5\nvt 1\nvn 0 0 1\nvn 0 2 0\n"
    faces = ["1 2 3", "1/1 2/2/ 3/-2", "1//2 2//2 3//-1", "1/2/1 2/1/2 -1/1/1"]
    text = "".join(f"usemtl m{number}\n f {face}\n" for number, face in enumerate(faces))
    bare, mapped, shaded, both = load("obj", tables + text).parts
    assert not bare.uvs and bare.normals is None and mapped.normals is None and not shaded.uvs
    assert mapped.uvs[0].tolist() == [[0.25, 0.5], [1, 0], [0.25, 0.5]]
    assert shaded.normals.tolist() == [[0, 1, 0]] * 3
    assert both.normals[:, 2].tolist() == [1, 0, 1] and both.uvs[0][:, 0].tolist() == [
        1,
        0.25,
        0.25,
    ]


TRIANGLE = ("vertex", XYZ, SQUARE[:3]), ("face", [INDICES], [([0, 1, 2],)])
TEXT, BINARY = ply("ascii", *TRIANGLE), ply(ENCODINGS[1], *TRIANGLE)
OFF = f"OFF\n3 1 0\n{rows(SQUARE[:3])}3 0 1 2\n"


@pytest.mark.parametrize(
    "suffix, content, cause",
    [
        ("ply", TEXT.replace(b"vertex 3", b"vertex " + b"9" * 30), "cut short"),
        ("ply", BINARY.replace(b"face 1", b"face 4000000000"), "cut short"),
        ("ply", BINARY.replace(b"\x03\0\0\0\0", b"\xff\0\0\0\0"), "cut short"),
        ("ply", BINARY + b"more", "more than its header says"),
        ("ply", TEXT.replace(b"3 0 1 2", b"3 0 1"), "line 13 is cut short"),
        ("ply", TEXT.replace(b"3 0 1 2", b"3 0 1 -1"), "not there"),
        ("ply", TEXT.replace(b"3 0 1 2", b"3 0 1 1.5"), "1.5 for a count or an index"),
        ("ply", TEXT.replace(b"1 1 0", b"1,5 1 0"), "line 12 has '1,5'.*with a point"),
        ("ply", TEXT.replace(b"float y", b"real y"), "line 5 of its header"),
        ("ply", TEXT.decode().encode("utf-16"), "Save it as UTF-8"),
        ("off", OFF.replace("3 1 0", "3 99999999999 0"), "cut short"),
        ("off", OFF.replace("3 0 1 2", "1e9 0 1 2"), "line 6 is cut short"),
        ("off", OFF.replace("3 0 1 2", "3 0 1 3"), "not there"),
        ("off", "OFF BINARY\n\0\0\0\3", "binary OFF"),
        ("stl", bytes(80) + b"\xff\xff\xff\x7f" + bytes(50), "cut short"),
        ("obj", rows(SQUARE, "v ") + "l 1 5\n", "a line names a vertex that is not there"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 25 else "",
)
def test_a_faulty_file_is_refused_with_its_cause(load, suffix, content, cause):
    with pytest.raises(BadFile, match=cause):
        load(suffix, content)


@pytest.mark.parametrize(
    "suffix, content, remark",
    [
        ("ply", TEXT + b"3 2 1 0\n", "more lines than its header counts"),
        ("ply", ply("ascii", *TRIANGLE, ("material", ["int a"], [(1,)])), "material element"),
        ("off", OFF.replace("3 0 1 2", "3 0 1 2 7"), "colour map"),
        ("obj", rows(SQUARE, "v ") + "f 1 2 3\ncurv 0 1 1 2 3 4\n", "free-form"),
    ],
    ids=range(4),
)
def test_what_is_not_shown_is_mentioned(load, suffix, content, remark):
    (said,) = load(suffix, content).remarks
    assert remark in said


def test_a_concave_face_of_too_many_corners_is_refused(load):
    turns = np.linspace(0, 2 * np.pi, 50_001, endpoint=False)
    star = np.c_[np.cos(turns), np.sin(turns), 0 * turns] * (1 + np.arange(50_001) % 2)[:, None]
    with pytest.raises(BadFile, match="limit of 50,000 corners"):
        load("obj", rows(star.round(6).tolist(), "v ") + rows([range(1, 50_002)], "f "))
