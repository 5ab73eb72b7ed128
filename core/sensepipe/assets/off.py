"""Reads Geomview's OFF files, whose keyword says what a vertex has: [ST][C][N][4][n]OFF."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sensepipe.assets.polygon_mesh import Colors, PolygonMesh, check_indices, whole_numbers
from sensepipe.assets.polygons import Indices, check_triangle_count, ranges
from sensepipe.assets.surface import PLAIN_GREY, Surface, srgb
from sensepipe.assets.text_lines import CUT_SHORT, Rows, TextLines, plain_text, without_comments
from sensepipe.geometry import Floats

# The keyword is optional, and ModelNet's files have no space between it and the counts.
_HEADER = re.compile(
    rb"""(?: \A\s*+(?=\d) | (?<![A-Za-z]) (?P<letters>(?:ST|C|N|4|n){0,5}) (?i:OFF) \s*+ )
    (?P<counts> \d{1,99} (?:[ \t]*\n\s*\d{1,99})? (?:[ \t]+\d{1,99})+ | BINARY ) [^\n]*""",
    re.VERBOSE,
)
_MAX_HEADER_BYTES = 1 << 16


def read_off(path: Path) -> Surface:
    """Raises ValueError if the file is faulty."""
    text = without_comments(plain_text(path.read_bytes()))
    if not (header := _HEADER.search(text, 0, _MAX_HEADER_BYTES)):
        raise ValueError('it does not begin with "OFF" and its counts of vertices and faces')
    if header["counts"] == b"BINARY":
        raise ValueError("it is binary OFF, which is not read. Save it as text")
    letters, counts = header["letters"] or b"", list(map(int, header["counts"].split()))
    if b"n" in letters and (counts.pop(0) != 3 or len(counts) < 2):
        raise ValueError("its vertices are not in three dimensions")
    vertex_count, face_count = counts[:2]
    if vertex_count + face_count > len(text):
        raise ValueError(CUT_SHORT)
    check_triangle_count(face_count)
    lines = TextLines(text[header.end() :], text.count(b"\n", 0, header.end()))
    if vertex_count + face_count > len(lines):
        raise ValueError(CUT_SHORT)
    if not vertex_count:
        raise ValueError("it has no vertices")
    remarks: list[str] = []
    mesh = _vertices(lines, np.arange(vertex_count), letters, remarks)
    if face_count:
        mesh = _with_faces(mesh, lines, vertex_count + np.arange(face_count), remarks)
    if vertex_count + face_count < len(lines):
        remarks.append("It has more lines than its header counts, and they are left out.")
    remarks = list(dict.fromkeys(remarks + mesh.remarks()))
    return Surface(mesh.parts(), remarks=tuple(remarks), points=mesh.points(), lines=mesh.lines())


def _vertices(text: TextLines, lines: Indices, letters: bytes, remarks: list[str]) -> PolygonMesh:
    """A vertex is its position, and then perhaps a normal, a colour and texture coordinates."""
    normal_at = 4 if b"4" in letters else 3
    color_at = normal_at + 3 * (b"N" in letters)
    rows = text.rows(lines, fewest=normal_at)
    vertices = rows.columns(0, 3)
    if b"4" in letters:
        vertices = vertices / rows.columns(3, 1)
    normals = rows.columns(normal_at, 3) if b"N" in letters else None
    colors = None
    if b"C" in letters:
        widths = rows.counts - color_at - 2 * (b"ST" in letters)
        colors = _colors(rows, color_at, widths, remarks)
    elif b"ST" not in letters and (rows.counts >= color_at + 3).any():
        remarks.append("Its vertices' extra numbers are left out. If colours, begin it with COFF.")
    none = np.empty(0, np.intp)
    return PolygonMesh(vertices, none, none, normals, colors=colors)


def _with_faces(
    mesh: PolygonMesh, text: TextLines, lines: Indices, remarks: list[str]
) -> PolygonMesh:
    """A face is its count of corners, their indices, and then perhaps a colour."""
    rows = text.rows(lines)
    written = rows.values[rows.starts]
    text.require(lines, (written >= 0) & (written < rows.counts))
    sides = whole_numbers(written)
    corners = whole_numbers(rows.values[ranges(rows.starts + 1, sides)])
    check_indices(corners, len(mesh.vertices))
    colors = _colors(rows, sides + 1, rows.counts - sides - 1, remarks)
    mesh = replace(mesh, corners=corners, sides=sides, face_colors=colors)
    if colors and not (mesh.colors or colors.vary) and colors.opacities is None:
        # One colour for all needs no vertex to be split.
        same = colors.at(np.zeros(len(mesh.vertices), np.intp))
        return replace(mesh, colors=same, face_colors=None)
    return mesh


def _colors(rows: Rows, first: int | Indices, widths: Indices, remarks: list[str]) -> Colors | None:
    """Each is 3 or 4 numbers, up to 255 or up to 1. Rows without one are grey."""
    if (widths == 1).any():
        remarks.append("Its colours that are indices into a colour map are not shown.")
    if not (colored := widths >= 3).any():
        return None
    rgba = rows.columns(first, 4)
    rgb = np.where(colored[:, None], _up_to_one(rgba[:, :3], colored), srgb(PLAIN_GREY))
    alpha = np.where(widths >= 4, _up_to_one(rgba[:, 3:], widths >= 4)[:, 0], 1)
    return Colors.decode(rgb, alpha)


def _up_to_one(values: Floats, given: NDArray[np.bool_]) -> Floats:
    if not (values[given] > 2).any():
        return values
    # Among bytes, a row may still be written in fractions.
    in_fractions = (values <= 1).all(axis=1) & (values % 1 > 0).any(axis=1)
    return values / np.where(in_fractions, 1, 255)[:, None]
