"""Reads PLY files: meshes, with colours or texture pages, and point clouds."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sensepipe.assets.materials import Texture, Textures
from sensepipe.assets.named_files import NamedFiles
from sensepipe.assets.ply_elements import Element, Lists, read_elements
from sensepipe.assets.polygon_mesh import (
    Colors,
    PolygonMesh,
    check_indices,
    line_part,
    whole_numbers,
)
from sensepipe.assets.polygons import Indices, strip_triangles
from sensepipe.assets.surface import LinePart, Part, Surface, linear
from sensepipe.geometry import Floats

_NORMALS = ("nx ny nz", "normal_x normal_y normal_z")
_UVS = ("texture_u texture_v", "u v", "s t", "texture_s texture_t")
_COLORS = ("red green blue", "diffuse_red diffuse_green diffuse_blue", "r g b")
_ALPHAS = ("alpha", "diffuse_alpha", "a")
_SPLAT_COLORS = "f_dc_0 f_dc_1 f_dc_2"
_FIRST_HARMONIC = 0.5 / np.sqrt(np.pi)
_NO_LISTS = Lists(np.empty(0, np.intp), np.empty(0, np.intp))


def read_ply(path: Path, textures: Textures) -> Surface:
    """Raises ValueError if the file is faulty."""
    ply, files = read_elements(path.read_bytes()), NamedFiles(path)
    vertex, face, strips, edge = (
        ply.elements.get(name, Element()) for name in ("vertex", "face", "tristrips", "edge")
    )
    mesh = _mesh(vertex, face, strips)
    names = [
        match[1]
        for comment in ply.comments
        if (match := re.fullmatch(r"(?i)(?:comment|obj_info)\s+TextureFile\s+(.+)", comment))
    ]
    has_uvs = len(mesh.corners) > 0 and (mesh.uvs is not None or "texcoord" in face.lists)
    paths = {name: found for name in names if (found := files.find(name))}
    pictures = files.decode(paths if has_uvs and textures is True else {})
    remarks = ply.remarks + _remarks(ply.elements, mesh, bool(pictures))
    if paths and not has_uvs:
        remarks.append("Its texture is not shown, as it has no faces with texture coordinates.")
    if has_uvs and (paths or not names):
        pages = [Texture(pictures[n][..., :3]) if n in pictures else None for n in names]
        parts = _textured_parts(mesh, face, pages)
    else:
        parts = mesh.parts()
    edges = _edges(mesh, edge)
    return Surface(
        parts,
        tuple(files.missing),
        tuple(files.found),
        tuple(remarks + files.remarks),
        points=() if edges and not len(mesh.corners) else mesh.points(),
        lines=mesh.lines() + edges,
    )


def _mesh(vertex: Element, face: Element, strips: Element) -> PolygonMesh:
    vertices = _table(vertex, "x y z", kind=np.float64)
    if vertices is None:
        raise ValueError("it has no vertices with an x, a y and a z")
    sides, corners = _vertex_lists(face)
    if strips.count:
        lengths, joined = _vertex_lists(strips)
        triangles = strip_triangles(joined, lengths)
        corners = np.append(corners, triangles)
        sides = np.append(sides, np.full(len(triangles), 3))
    check_indices(corners, len(vertices))
    face_colors = _colors(face) if face.count == len(sides) else None
    normals = _table(vertex, *_NORMALS, kind=np.float64) if len(corners) else None
    uvs = _table(vertex, *_UVS, kind=np.float64)
    return PolygonMesh(vertices, corners, sides, normals, uvs, _colors(vertex), face_colors)


def _vertex_lists(element: Element) -> tuple[Indices, Indices]:
    lists = element.lists
    found = lists.get("vertex_indices") or lists.get("vertex_index")
    if not found and element.count and len(lists) != 1:
        raise ValueError(f"its {element.name} element has no list called vertex_indices")
    found = found or next(iter(lists.values()), _NO_LISTS)
    return found.lengths, whole_numbers(found.values)


def _table(element: Element, *spellings: str, kind: Any = None) -> NDArray[Any] | None:
    """Some properties side by side, by the first list of names that the element has all of."""
    for names in map(str.split, spellings):
        if all(name in element.scalars for name in names):
            return np.stack([element.scalars[name] for name in names], axis=1, dtype=kind)
    return None


def _colors(element: Element) -> Colors | None:
    if (rgb := _table(element, *_COLORS)) is not None:
        alpha = next((element.scalars[name] for name in _ALPHAS if name in element.scalars), None)
        return Colors.decode(rgb.view(np.uint8) if rgb.dtype == np.int8 else rgb, alpha)
    if (harmonics := _table(element, _SPLAT_COLORS)) is not None:
        return Colors(linear(np.nan_to_num(0.5 + _FIRST_HARMONIC * harmonics)))
    return None


def _textured_parts(
    mesh: PolygonMesh, face: Element, pages: list[Texture | None]
) -> tuple[Part, ...]:
    """A part for each texture page. Faces with no page, or a missing one, keep their colours."""
    numbers = np.zeros(len(mesh.sides), np.intp)
    if "texnumber" in face.scalars:
        numbers[: face.count] = whole_numbers(face.scalars["texnumber"])
    if texcoord := face.lists.get("texcoord"):
        lengths = np.pad(texcoord.lengths, (0, len(mesh.sides) - face.count))
        mapped = lengths > 0
        if (lengths != 2 * mesh.sides * mapped).any():
            raise ValueError("a face does not have two texture coordinates for each corner")
        uvs = texcoord.values.reshape(-1, 2).astype(np.float64)
        if not mapped.all():
            given, uvs = uvs, np.zeros((len(mesh.corners), 2))
            uvs[np.repeat(mapped, mesh.sides)] = given
            numbers[~mapped] = -1
        mesh = _split_at_seams(mesh, uvs)
    numbers[(numbers < 0) | (numbers >= len(pages))] = len(pages)
    used = np.flatnonzero(np.bincount(numbers))
    parts: tuple[Part, ...] = ()
    for number in used:
        page = mesh if len(used) == 1 else mesh.with_faces(numbers == number)
        parts += page.without_unused_vertices().parts([*pages, None][number])
    return parts


def _split_at_seams(mesh: PolygonMesh, uvs: Floats) -> PolygonMesh:
    """A vertex for each of the texture coordinates that its corners give it.

    `Model.colors` in recordings follows this order, down to how the last sort breaks its ties.
    """
    u, v = np.rint(uvs.T * 1e8 - 1e-6).astype(np.int64)
    if max(abs(u).max(), abs(v).max()) >= 1 << 31:
        u, v = (np.unique(each, return_inverse=True)[1] for each in (u, v))
    uv_ranks = np.unique((v << 32) + u, return_inverse=True)[1]
    keys, copies = np.unique(uv_ranks * len(mesh.vertices) + mesh.corners, return_inverse=True)
    origins = keys % len(mesh.vertices)
    order = np.argsort(origins)
    new_index = np.empty_like(order)
    new_index[order] = np.arange(len(order))
    corners = new_index[copies]
    a_corner = np.empty_like(order)
    a_corner[corners] = np.arange(len(corners))
    return replace(mesh.with_vertices(origins[order], corners), uvs=uvs.take(a_corner, axis=0))


def _edges(mesh: PolygonMesh, edge: Element) -> tuple[LinePart, ...]:
    if (ends := _table(edge, "vertex1 vertex2")) is None:
        return ()
    segments = whole_numbers(ends)
    if colors := _colors(edge):
        check_indices(segments, len(mesh.vertices), "a line")
        sides = np.full(len(segments), 2)
        return PolygonMesh(mesh.vertices, segments.ravel(), sides, face_colors=colors).lines()
    return (line_part(mesh.vertices, segments, mesh.colors.light if mesh.colors else None),)


def _remarks(elements: dict[str, Element], mesh: PolygonMesh, is_textured: bool) -> list[str]:
    remarks = mesh.remarks()
    if is_textured and any(colors and colors.vary for colors in (mesh.colors, mesh.face_colors)):
        remarks = ["Its texture is shown in place of the colours of its vertices or faces."]
    if "f_dc_0" in elements["vertex"].scalars:
        remarks.append("Its Gaussian splats are shown as plain points.")
    if "material" in elements:
        remarks.append("Its material element is not shown.")
    if "face" in elements and "color" in elements["face"].lists:
        remarks.append("The colours of its faces' corners are not shown.")
    if "edge" in elements and not {"vertex1", "vertex2"} <= elements["edge"].scalars.keys():
        remarks.append("Its edges are not shown, as they have no vertex1 and vertex2.")
    return remarks
