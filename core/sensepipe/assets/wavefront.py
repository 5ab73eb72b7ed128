"""Reads OBJ files: faces, lines and points."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sensepipe.assets.materials import Textures
from sensepipe.assets.mtl import MtlMaterial, read_materials
from sensepipe.assets.named_files import NamedFiles
from sensepipe.assets.polygon_mesh import check_indices, line_part, plain_grey, unit_normals
from sensepipe.assets.polygons import (
    Indices,
    check_triangle_count,
    polyline_segments,
    ranges,
    triangulate,
)
from sensepipe.assets.surface import LinePart, Part, PointPart, Surface, linear
from sensepipe.assets.text_lines import (
    TextLines,
    parse_numbers,
    plain_text,
    without_comments,
    word_starts,
)
from sensepipe.geometry import Floats

_ABSENT = 1 << 31  # past every index, so that corners without one sort last


def read_obj(path: Path, textures: Textures) -> Surface:
    """Raises ValueError if the file is faulty."""
    text = plain_text(path.read_bytes())
    text = without_comments(text.replace(b"\\\n", b" ") if b"\\" in text else text)
    lines, files = TextLines(text), NamedFiles(path)
    obj = _Obj(lines)
    faces, polylines, dots = obj.shapes(b"f", 3), obj.shapes(b"l", 2), obj.shapes(b"p", 1)
    check_triangle_count(int((faces.sides - 2).sum()))
    if not text.endswith(b"\n") and _seems_cut_short(faces, [polylines, dots], len(obj.positions)):
        raise ValueError("it seems to be cut short in its last line. If it is whole, end that line")
    face_groups, line_groups, dot_groups = map(obj.by_material, (faces, polylines, dots))
    used = {*face_groups, *line_groups, *dot_groups}
    materials = read_materials(_libraries(lines), used, files, textures)
    parts = tuple(obj.part(*shapes, materials[name]) for name, shapes in face_groups.items())
    segments = tuple(obj.lines(*shapes, materials[name]) for name, shapes in line_groups.items())
    points = tuple(obj.points(at[0], materials[name]) for name, (at, _) in dot_groups.items())
    if any(len(lines.beginning_with(keyword)) for keyword in (b"curv", b"surf")):
        obj.remarks.append("Its free-form curves and surfaces are not shown. Export polygons.")
    if not used and len(obj.positions):
        if len(obj.uvs):
            raise ValueError("it seems to be cut short: it has texture coordinates, but no faces")
        obj.remarks.append("It has no faces, so its vertices are shown as points.")
        points = (PointPart(obj.positions, obj.colors),)
    remarks = tuple(dict.fromkeys(obj.remarks + files.remarks))
    return Surface(parts, tuple(files.missing), tuple(files.found), remarks, points, segments)


@dataclass(frozen=True)
class _Shapes:
    """All the faces, or polylines, or points, of a file."""

    lines: Indices
    """The line of text that each is on."""
    sides: Indices
    indices: Indices
    """Rows of v, vt and vn from 0, with a column a corner."""


class _Obj:
    def __init__(self, lines: TextLines) -> None:
        self._text = lines
        self._table_lines = [lines.beginning_with(keyword) for keyword in (b"v", b"vt", b"vn")]
        v, vt, vn = self._table_lines
        rows = lines.rows(v, b"v", fewest=3)
        self.positions = rows.columns(0, 3)
        self.uvs = lines.rows(vt, b"vt", fewest=1).columns(0, 2, default=0)
        self._normals = lines.rows(vn, b"vn", fewest=3).columns(0, 3)
        self.colors: Floats | None = None
        if (colored := rows.counts >= 6).any():
            colors = np.nan_to_num(rows.columns(3, 3))
            colors /= 255 if colors[colored].max() > 2 else 1
            self.colors = linear(np.where(colored[:, None], colors, 1))
        self._switches = lines.beginning_with(b"usemtl")
        names = ["", *(" ".join(lines.words(line)[1:]) for line in self._switches.tolist())]
        numbers = {name: number for number, name in enumerate(dict.fromkeys(names))}
        self._names, self._materials = list(numbers), np.array([numbers[name] for name in names])
        self.remarks: list[str] = []

    def shapes(self, keyword: bytes, fewest: int) -> _Shapes:
        lines = self._text.beginning_with(keyword)
        sides = self._text.counts[lines] - 1
        if not len(lines):
            return _Shapes(lines, sides, np.empty((3, 0), np.intp))
        self._text.require(lines, sides >= fewest)
        written = _corner_fields(self._text.text(lines, keyword), int(sides.sum()))
        if written is None:
            raise self._text.not_a_number(lines, keyword, int)
        indices = np.full((3, sides.sum()), _ABSENT)
        for row, numbers, table_lines in zip(indices, written, self._table_lines, strict=False):
            if (backward := numbers < 0).any():  # counted back from the shape's own line
                before = np.repeat(np.searchsorted(table_lines, lines), sides)
                numbers[backward] += before[backward] + 1
            np.minimum(numbers - 1, _ABSENT, out=row, where=numbers > 0)
        owner = {b"f": "a face", b"l": "a line", b"p": "a point"}[keyword]
        check_indices(indices[0], len(self.positions), owner)
        return _Shapes(lines, sides, indices)

    def by_material(self, shapes: _Shapes) -> dict[str, tuple[Indices, Indices]]:
        """Each material's indices and sides, in the order in which the materials are first used."""
        if not len(shapes.lines):
            return {}
        materials = self._materials[np.searchsorted(self._switches, shapes.lines)]
        if materials.min() == materials.max():
            return {self._names[materials[0]]: (shapes.indices, shapes.sides)}
        order = np.argsort(materials, kind="stable")
        groups = np.split(order, np.flatnonzero(np.diff(materials[order])) + 1)
        starts = np.cumsum(shapes.sides) - shapes.sides
        return {
            self._names[materials[group[0]]]: (
                shapes.indices.take(ranges(starts[group], shapes.sides[group]), axis=1),
                shapes.sides[group],
            )
            for group in sorted(groups, key=lambda group: group[0])
        }

    def part(self, indices: Indices, sides: Indices, look: MtlMaterial) -> Part:
        (position, uv, normal), corners = _distinct_columns(indices)
        vertices = self.positions.take(position, axis=0)
        uvs: tuple[Floats, ...] = ()
        if (mapped := uv < len(self.uvs)).any():
            uvs = (self.uvs.take(uv, axis=0, mode="clip"),)
            uvs[0][~mapped] = 0
        if look.has_textures and not mapped.all():
            self.remarks.append("Some of its faces have a texture, but no texture coordinates.")
        normals = None
        if normal.max() < len(self._normals):
            normals = unit_normals(self._normals.take(normal, axis=0))
        material = look.material(with_textures=bool(uvs))
        colors = None if self.colors is None else self.colors.take(position, axis=0)
        # Kd goes in the vertices' colours, as those are what `Model.colors` takes the place of.
        if colors is None and not (uvs and look.has_color_map):
            colors = self._colors(len(vertices), look)
            colors = plain_grey(len(vertices)) if colors is None and material else colors
        return Part(vertices, triangulate(vertices, corners, sides), normals, colors, uvs, material)

    def lines(self, indices: Indices, lengths: Indices, look: MtlMaterial) -> LinePart:
        part = line_part(self.positions, polyline_segments(indices[0], lengths), self.colors)
        if part.colors is not None:
            return part
        return LinePart(part.vertices, part.segments, self._colors(len(part.vertices), look))

    def points(self, position: Indices, look: MtlMaterial) -> PointPart:
        colors = self._colors(len(position), look) if self.colors is None else self.colors[position]
        return PointPart(self.positions[position], colors)

    @staticmethod
    def _colors(count: int, look: MtlMaterial) -> Floats | None:
        return None if look.color is None else np.tile(look.color, (count, 1))


def _corner_fields(text: bytes, count: int) -> Indices | None:
    """The numbers of corners like 1, 1/2, 1//3 and 1/2/3, a row a field, with 0 where absent."""
    if b"/" not in text:
        numbers = parse_numbers(text, count, int)
        return None if numbers is None else numbers[None]
    spaced = text.replace(b"/", b" ")
    starts = word_starts(spaced)
    if (numbers := parse_numbers(spaced, len(starts), int)) is None:
        return None
    characters = np.frombuffer(text, np.uint8)
    follows = characters[starts - 1] == ord("/")
    if len(starts) - np.count_nonzero(follows) != count or follows[:1].any():
        return None
    third = follows & ((characters[starts - 2] == ord("/")) | np.roll(follows, 1))
    fields = follows.view(np.uint8) + third.view(np.uint8)
    written = np.zeros((3, count), np.intp)
    width = len(starts) // count
    if len(starts) == width * count and (fields[width:] == fields[:-width]).all():
        written[fields[:width]] = numbers.reshape(count, width).T
    else:
        written[fields, np.cumsum(~follows) - 1] = numbers
    return written


def _distinct_columns(indices: Indices) -> tuple[Indices, Indices]:
    """A vertex is a distinct v, vt and vn. Gives them in order, and which each corner is."""
    ranks = _ranks(indices[0])
    for row in indices[1:]:
        of_rank = np.empty(ranks.max() + 1, np.intp)
        of_rank[ranks] = row
        if (of_rank[ranks] != row).any():
            ranks = np.unique((ranks << 32) + row, return_inverse=True)[1]
    a_corner = np.empty(ranks.max() + 1, np.intp)
    a_corner[ranks] = np.arange(len(ranks))
    return indices.take(a_corner, axis=1), ranks


def _ranks(values: Indices) -> Indices:
    """Each value's place among the distinct ones. Counting is faster than sorting, if dense."""
    offsets = values - values.min()
    if offsets.max() > 8 * len(values):
        return np.unique(values, return_inverse=True)[1]
    return np.asarray(np.cumsum(np.bincount(offsets) > 0).take(offsets) - 1)


def _libraries(lines: TextLines) -> list[str]:
    """The names after mtllib, which may be several, or one with spaces."""
    names = []
    for line in lines.beginning_with(b"mtllib").tolist():
        words = lines.words(line)[1:]
        names += words if all(w.lower().endswith(".mtl") for w in words) else [" ".join(words)]
    return list(dict.fromkeys(names))


def _seems_cut_short(faces: _Shapes, others: list[_Shapes], vertex_count: int) -> bool:
    """OBJ has no counts to check against, but a cut leaves signs."""
    sides = faces.sides
    if not len(sides):
        return vertex_count > 0 and not any(len(shapes.sides) for shapes in others)
    used = np.zeros(vertex_count, bool)
    for shapes in (faces, *others):
        used[shapes.indices[0]] = True
    before, last = (faces.indices[:, -2:] == _ABSENT).T
    half_written = len(sides) > 1 and (before != last).any()
    too_few_corners = len(sides) > 4 and sides[-1] < sides[:-1].min()
    return bool(used.mean() < 0.95 or half_written or too_few_corners)
