"""Reads STL files, as text or binary. Their normals are each facet's own, so they are not kept."""

import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sensepipe.assets.polygon_mesh import PolygonMesh
from sensepipe.assets.polygons import check_triangle_count
from sensepipe.assets.surface import PLAIN_GREY, Part, Surface, linear
from sensepipe.assets.text_lines import CUT_SHORT, TextLines, plain_text
from sensepipe.geometry import Floats

_TITLE_BYTES, _HEADER_BYTES = 80, 84
_FACET = np.dtype([("normal", "V12"), ("corners", "V36"), ("attribute", "<u2")])


def read_stl(path: Path) -> Surface:
    """Raises ValueError if the file is faulty."""
    data = path.read_bytes()
    count = int.from_bytes(data[_TITLE_BYTES:_HEADER_BYTES], "little")
    size = _HEADER_BYTES + count * _FACET.itemsize
    # Many binary files begin with "solid" too. Text has no zero byte, and a count in range has.
    is_wide_text = data.startswith((BOM_UTF16_LE, BOM_UTF16_BE))
    if size != len(data) and (is_wide_text or b"\0" not in data[:512]):
        return _read_text(plain_text(data).lower())
    if size > len(data):
        raise ValueError(CUT_SHORT)
    if len(data) - size >= _FACET.itemsize and data[size:].strip(b"\0"):
        raise ValueError("it is damaged: it holds more than its header says")
    check_triangle_count(count)
    facets = np.frombuffer(data, _FACET, count, _HEADER_BYTES)
    vertices = facets["corners"].copy().view("<f4").reshape(-1, 3).astype(np.float64)
    colors = _facet_colors(data[:_TITLE_BYTES], facets["attribute"].copy())
    colors = None if colors is None else np.repeat(colors, 3, axis=0)
    return Surface((Part(vertices, np.arange(3 * count).reshape(-1, 3), colors=colors),))


def _read_text(text: bytes) -> Surface:
    lines = TextLines(text)
    vertex_lines = lines.beginning_with(b"vertex")
    if not len(vertex_lines):
        raise ValueError("it is damaged or cut short: no line gives a vertex")
    if not re.search(rb"end\s*solid", text[text.rfind(b"endfacet") + 1 :]):
        raise ValueError('it is cut short: it does not end with "endsolid"')
    vertices = lines.rows(vertex_lines, b"vertex", fewest=3).columns(0, 3)
    firsts = np.flatnonzero(np.diff(vertex_lines, prepend=-2) > 1)
    sides = np.diff(firsts, append=len(vertices))
    if sides.min() < 3:
        raise lines.fault(vertex_lines[firsts[sides.argmin()]], "is in a facet that is cut short")
    return Surface(PolygonMesh(vertices, np.arange(len(vertices)), sides).parts())


def _facet_colors(title: bytes, attributes: NDArray[np.uint16]) -> Floats | None:
    """Five bits a channel, by either of two conventions.

    VisCAM's has blue lowest, and sets the top bit of a facet that has a colour. Materialise's has
    red lowest, and sets the top bit of one that takes the colour after "COLOR=" in the title.
    """
    marked = attributes >= 1 << 15
    if match := re.search(rb"COLOR=(...)", title, re.DOTALL):
        shifts, default = [0, 5, 10], linear(np.array(list(match[1])) / 255)
        own = ~marked & attributes.any()
        if marked.all() and (attributes != attributes[:1]).any():  # MeshLab marks every facet
            own = marked
    elif marked.any():
        shifts, default, own = [10, 5, 0], np.full(3, PLAIN_GREY), marked
    else:
        return None
    levels = linear(np.arange(32) / 31)
    return np.where(own[:, None], levels[attributes[:, None] >> shifts & 31], default)
