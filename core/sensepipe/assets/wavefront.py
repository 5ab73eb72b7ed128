"""Reads OBJ files and their materials.

trimesh is not used for these: it misplaces negative indices that are mixed in among the
vertices, and fills in the hollows of concave faces, both without a word.
"""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sensepipe.assets.materials import Material, Texture
from sensepipe.assets.polygons import triangulate
from sensepipe.assets.surface import Part, Surface, linear
from sensepipe.geometry import Floats

_ABSENT = np.iinfo(np.intp).min
_FEWEST_WORDS = {"v": 3, "vn": 3, "f": 3, "vt": 1}
_TEXTURE_OPTIONS = re.compile(r"^(-[a-z]+(\s+([-+.\d]+|on|off|[rgbmlz])(?=\s))*\s+)*")


@dataclass
class _Faces:
    corners: list[str] = field(default_factory=list)
    sides: list[int] = field(default_factory=list)
    counts: list[tuple[int, int, int]] = field(default_factory=list)
    """How many v, vt and vn came before each face, for negative indices."""


@dataclass
class _Material:
    color: Floats | None = None
    texture: NDArray[np.uint8] | None = None


def read_obj(path: Path) -> Surface:
    """Raises ValueError if the file is faulty."""
    if "\0" in (text := _read(path))[:4]:
        raise ValueError("it is not UTF-8 text. Save it as UTF-8")
    rows: dict[str, list[list[str]]] = {"v": [], "vt": [], "vn": []}
    groups: dict[str, _Faces] = defaultdict(_Faces)
    materials: dict[str, _Material] = defaultdict(_Material)
    missing: list[str] = []
    found: list[Path] = []
    material = ""
    for number, line in enumerate(text.split("\n"), 1):
        keyword, *words = line.partition("#")[0].split() or [""]
        if len(words) < _FEWEST_WORDS.get(keyword, 0):
            raise ValueError(f"line {number} is cut short")
        if keyword in rows:
            rows[keyword].append(words)
        elif keyword == "f":
            faces = groups[material]
            faces.corners += words
            faces.sides.append(len(words))
            faces.counts.append((len(rows["v"]), len(rows["vt"]), len(rows["vn"])))
        elif keyword == "usemtl":
            material = " ".join(words)
        elif keyword == "mtllib":
            one_name = " ".join(words)
            for name in words if all(w.lower().endswith(".mtl") for w in words) else [one_name]:
                _read_materials(_beside(path, name), materials, missing, found)
    try:
        tables = _Tables(rows)
        parts = tuple(tables.part(faces, materials[name]) for name, faces in groups.items())
    except ValueError:
        _check_numbers(text)  # only now, as it would double the time to load
        raise
    # OBJ has no counts to check against, but a cut leaves signs.
    if (
        parts
        and not text.endswith("\n")
        and (tables.used.mean() < 0.95 or _stops_short(groups[material]))
    ):
        raise ValueError("it seems to be cut short in its last line. If it is whole, end that line")
    return Surface(parts, tuple(missing), tuple(found))


def _check_numbers(text: str) -> None:
    for number, line in enumerate(text.split("\n"), 1):
        keyword, *words = line.partition("#")[0].replace("/", " ").split() or [""]
        for word in words if keyword in _FEWEST_WORDS else ():
            try:
                (int if keyword == "f" else float)(word)
            except ValueError:
                hint = ". Write decimals with a point" if "," in word else ""
                raise ValueError(f"line {number} has {word[:20]!r} for a number{hint}") from None


def _stops_short(faces: _Faces) -> bool:
    """Whether the last face has fewer corners than any other, or a half-written one."""
    if len(faces.sides) < 2:
        return False
    before, last = ([bool(word) for word in corner.split("/")] for corner in faces.corners[-2:])
    return before != last or (len(faces.sides) > 4 and faces.sides[-1] < min(faces.sides[:-1]))


class _Tables:
    def __init__(self, rows: dict[str, list[list[str]]]) -> None:
        def table(lines: list[list[str]], width: int) -> Floats:
            return np.array(lines, dtype=np.float64).reshape(-1, width)

        self._positions = table([row[:3] for row in rows["v"]], 3)
        self._uv = table([[*row, "0"][:2] for row in rows["vt"]], 2)
        self._normals = table([row[:3] for row in rows["vn"]], 3)
        self._colors = None
        if any(len(row) >= 6 for row in rows["v"]):
            colors = table([row[3:6] if len(row) >= 6 else ["1"] * 3 for row in rows["v"]], 3)
            self._colors = linear(colors / 255 if colors.max() > 2 else colors)
        self.used = np.zeros(len(self._positions), bool)

    def part(self, faces: _Faces, material: _Material) -> Part:
        # A vertex is a distinct combination of position, texture point and normal. Big-endian
        # bytes sort as their numbers do, which keeps the file's order.
        indices = _indices(faces)
        _, first, corners = np.unique(
            indices.astype(">i8").view("V24").ravel(), return_index=True, return_inverse=True
        )
        position, uv, normal = indices[first].T
        vertices = _lookup(self._positions, position)
        if vertices is None:
            raise ValueError("a face names a vertex that is not there")
        self.used[position] = True
        triangles = corners[triangulate(vertices[corners], np.array(faces.sides))]
        colors = None if self._colors is None else self._colors[position]
        points = _lookup(self._uv, uv)
        texture = None if points is None else material.texture
        if colors is None and texture is None and material.color is not None:
            colors = np.tile(material.color, (len(vertices), 1))
        look = None if texture is None else Material(color_texture=Texture(texture))
        uvs = () if points is None else (points,)
        return Part(vertices, triangles, _lookup(self._normals, normal), colors, uvs, look)


def _indices(faces: _Faces) -> NDArray[np.intp]:
    """Each corner's v, vt and vn, counting from 0."""
    distinct = {corner: number for number, corner in enumerate(set(faces.corners))}
    fields = [int(word or 0) for corner in distinct for word in f"{corner}//".split("/")[:3]]
    written = np.array(fields, np.intp).reshape(-1, 3)[
        list(map(distinct.__getitem__, faces.corners))
    ]
    before = np.repeat(faces.counts, faces.sides, axis=0)
    return np.asarray(
        np.select([written > 0, written < 0], [written - 1, before + written], _ABSENT)
    )


def _lookup(table: Floats, indices: NDArray[np.intp]) -> Floats | None:
    return table[indices] if indices.min() >= 0 and indices.max() < len(table) else None


def _read_materials(
    path: Path, materials: dict[str, _Material], missing: list[str], found: list[Path]
) -> None:
    from PIL import Image

    if not path.is_file():
        missing.append(path.name)
        return
    found.append(path)
    material = _Material()
    for line in _read(path).split("\n"):
        keyword, rest, *_ = [*line.strip().split(maxsplit=1), "", ""]
        if keyword == "newmtl":
            material = materials[" ".join(rest.partition("#")[0].split())]
        elif keyword == "Kd":
            material.color = linear(np.resize(np.array(rest.partition("#")[0].split(), float), 3))
        elif keyword == "map_Kd":
            picture = _beside(path, _TEXTURE_OPTIONS.sub("", rest))
            try:
                with Image.open(picture) as image:
                    material.texture = np.asarray(image.convert("RGB"))
                found.append(picture)
            except (OSError, SyntaxError, Image.DecompressionBombError):
                missing.append(picture.name)


def _beside(path: Path, name: str) -> Path:
    """A file that `path` names. Exporters often leave in a folder from their own machine."""
    named = path.parent / name.replace("\\", "/")
    return named if named.exists() else path.parent / named.name


def _read(path: Path) -> str:
    # Only names can be other than ASCII, and this keeps their bytes whatever their encoding.
    return path.read_text("utf-8-sig", "surrogateescape").replace("\\\n", " ")
