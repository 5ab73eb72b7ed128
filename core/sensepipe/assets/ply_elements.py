"""The layout of a PLY file: its header, and its elements' properties as arrays."""

import codecs
import re
import struct
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sensepipe.assets.polygon_mesh import whole_numbers
from sensepipe.assets.polygons import Indices, check_triangle_count, ranges
from sensepipe.assets.surface import MAX_VERTICES
from sensepipe.assets.text_lines import CUT_SHORT, TextLines, plain_text

_MAX_HEADER_BYTES = 1 << 20
_BLOCK, _MOST_COLUMNS = 16384, 8
_BYTE_ORDERS = {"ascii": "", "binary_little_endian": "<", "binary_big_endian": ">"}
_TYPES = {
    name: code
    for code, names in {
        "b": "char int8",
        "B": "uchar uint8",
        "h": "short int16",
        "H": "ushort uint16",
        "i": "int int32",
        "I": "uint uint32",
        "q": "int64",
        "Q": "uint64",
        "e": "float16",
        "f": "float float32",
        "d": "double float64",
    }.items()
    for name in names.split()
}


class Lists(NamedTuple):
    """A list property: each record's length, and all the values end to end."""

    lengths: Indices
    values: NDArray[Any]


@dataclass(frozen=True)
class _Property:
    name: str
    kind: str
    """A type code that both `struct` and NumPy know."""
    length_kind: str | None = None
    """The type of its length, if it is a list."""


@dataclass
class Element:
    """A table in the file, such as its vertices or its faces."""

    name: str = ""
    count: int = 0
    properties: list[_Property] = field(default_factory=list)
    scalars: dict[str, NDArray[Any]] = field(default_factory=dict)
    lists: dict[str, Lists] = field(default_factory=dict)


@dataclass
class PlyFile:
    """Elements with no records are left out."""

    elements: dict[str, Element]
    comments: list[str]
    remarks: list[str]


def read_elements(data: bytes) -> PlyFile:
    """Raises ValueError if the file is faulty."""
    if not plain_text(data[:64]).lstrip().lower().startswith(b"ply"):
        raise ValueError('it does not begin with "ply"')
    end = re.compile(rb"[\r\n][ \t]*end_header[ \t]*(\r\n|\r|\n)").search(
        data, 0, _MAX_HEADER_BYTES
    )
    if not end:
        raise ValueError('it is damaged or cut short: its header has no "end_header"')
    header = data[: end.end()].removeprefix(codecs.BOM_UTF8).splitlines()
    order, elements, comments = _parse_header(header)
    elements = [element for element in elements if element.count and element.properties]
    for element in elements:
        if element.count > len(data):
            raise ValueError(CUT_SHORT)
        if element.name == "face":
            check_triangle_count(element.count)
        elif element.count > MAX_VERTICES:
            raise ValueError(f"its {element.name} count is past the limit of {MAX_VERTICES:,}")
    remarks = []
    if order:
        offset = end.end()
        for element in elements:
            offset = _read_binary(element, data, offset, order)
        if data[offset:].strip(b"\0\r\n "):
            raise ValueError("it is damaged: it holds more than its header says")
    else:
        lines, first = TextLines(plain_text(data[end.end() :]), len(header)), 0
        if len(lines) < sum(element.count for element in elements):
            raise ValueError(CUT_SHORT)
        for element in elements:
            _read_text(element, lines, np.arange(first, first + element.count))
            first += element.count
        if first < len(lines):
            remarks.append("It has more lines than its header counts, and they are left out.")
    return PlyFile({element.name: element for element in elements}, comments, remarks)


def _parse_header(lines: list[bytes]) -> tuple[str, list[Element], list[str]]:
    """The byte order, which text has none of, the elements, and the comments."""
    order, comments = None, []
    elements: list[Element] = []
    for number, raw in enumerate(lines, 1):
        line = raw.decode("utf-8", "surrogateescape").strip()
        match line.lower().split():
            case ["format", name, *_] if name in _BYTE_ORDERS:
                order = _BYTE_ORDERS[name]
            case ["element", name, count] if re.fullmatch(r"[0-9]{1,99}", count):
                elements.append(Element(name, int(count)))
            case ["property", kind, name] if elements and kind in _TYPES:
                elements[-1].properties.append(_Property(name, _TYPES[kind]))
            case ["property", "list", length, kind, name] if (
                elements and kind in _TYPES and _TYPES.get(length, "f") not in "efd"
            ):
                elements[-1].properties.append(_Property(name, _TYPES[kind], _TYPES[length]))
            case [keyword, *_] if re.search("format|element|property", keyword):
                raise ValueError(f"line {number} of its header is not PLY: {line[:60]!r}")
            case _:
                comments.append(line)
    if order is None:
        raise ValueError('its header has no "format" line')
    return order, elements, comments


def _read_text(element: Element, text: TextLines, lines: Indices) -> None:
    rows = text.rows(lines)
    places = rows.starts.copy()
    ends = places + rows.counts
    for each in element.properties:
        text.require(lines, places < ends)
        values = rows.values[places]
        places += 1
        if each.length_kind:
            text.require(lines, (values >= 0) & (values <= ends - places))
            lengths = whole_numbers(values)
            element.lists[each.name] = Lists(lengths, rows.values[ranges(places, lengths)])
            places += lengths
        else:
            # Whether a colour is an integer tells its scale.
            as_integers = values.astype(each.kind) if each.kind in "BH" else values
            element.scalars[each.name] = as_integers if (as_integers == values).all() else values


def _read_binary(element: Element, data: bytes, start: int, order: str) -> int:
    """Gives the offset of the element's end."""
    least = sum(np.dtype(each.length_kind or each.kind).itemsize for each in element.properties)
    if start + least * element.count > len(data):
        raise ValueError(CUT_SHORT)
    stride = _record_offsets(element, data, start, order, 1)[1] - start
    end = start + stride * element.count
    if end <= len(data) and _read_alike(element, data, start, order, stride):
        return end
    *offsets, end = _record_offsets(element, data, start, order, element.count)
    _read_unlike(element, data, np.array(offsets), order)
    return end


def _read_alike(element: Element, data: bytes, offset: int, order: str, stride: int) -> bool:
    """View the records in place. False if their lists are not all as long as the first one's."""
    for each in element.properties:
        kind = np.dtype(order + (each.length_kind or each.kind))
        values: NDArray[Any] = np.ndarray(element.count, kind, data, offset, (stride,))
        offset += kind.itemsize
        if not each.length_kind:
            element.scalars[each.name] = values
            continue
        length, kind = int(values[0]), np.dtype(order + each.kind)
        if (values != length).any():
            return False
        shape, strides = (element.count, length), (stride, kind.itemsize)
        items: NDArray[Any] = np.ndarray(shape, kind, data, offset, strides)
        element.lists[each.name] = Lists(np.broadcast_to(length, element.count), _packed(items))
        offset += length * kind.itemsize
    return True


def _packed(items: NDArray[Any]) -> NDArray[Any]:
    """A table's rows end to end. NumPy copies short rows fastest by columns, in cached blocks."""
    packed = np.empty(items.shape, np.float64 if items.dtype.kind == "f" else np.intp)
    if items.shape[1] > _MOST_COLUMNS:
        packed[:] = items
        return packed.ravel()
    for start in range(0, len(items), _BLOCK):
        rows = slice(start, start + _BLOCK)
        for column in range(items.shape[1]):
            packed[rows, column] = items[rows, column]
    return packed.ravel()


def _read_unlike(element: Element, data: bytes, offsets: Indices, order: str) -> None:
    def at(offsets: Indices, code: str) -> NDArray[Any]:
        kind = np.dtype(order + code)
        every: NDArray[Any] = np.ndarray(len(data) - kind.itemsize + 1, kind, data, 0, (1,))
        return every[offsets]

    for each in element.properties:
        values = at(offsets, each.length_kind or each.kind)
        offsets = offsets + values.itemsize
        if not each.length_kind:
            element.scalars[each.name] = values
            continue
        lengths, size = values.astype(np.intp), np.dtype(each.kind).itemsize
        within = ranges(np.zeros_like(lengths), lengths)
        items = at(np.repeat(offsets, lengths) + size * within, each.kind)
        element.lists[each.name] = Lists(lengths, items)
        offsets += size * lengths


def _record_offsets(element: Element, data: bytes, at: int, order: str, count: int) -> list[int]:
    """Where each record begins, and then where the last ends. Each depends on the one before."""
    steps, skip = [], 0
    for each in element.properties:
        size = np.dtype(each.kind).itemsize
        if each.length_kind:
            layout = struct.Struct(f"{order}{skip}x{each.length_kind.upper()}")  # never negative
            steps.append((layout.unpack_from, layout.size, size))
        skip = 0 if each.length_kind else skip + size
    offsets = [at]
    try:
        for _ in range(count):
            for read_length, before, size in steps:
                at += before + size * read_length(data, at)[0]
            at += skip
            offsets.append(at)
    except (struct.error, OverflowError):
        raise ValueError(CUT_SHORT) from None
    if at > len(data):
        raise ValueError(CUT_SHORT)
    return offsets
