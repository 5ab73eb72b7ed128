"""Decodes a Draco primitive, once its header shows that it is no larger than the file says."""

import io
from importlib.util import find_spec
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sensepipe.assets.gltf.schema import Draco
from sensepipe.platform import install_command

_HAS_METADATA = 0x80
_DAMAGED = "its Draco data is damaged"


def decode_draco(
    data: bytes, draco: Draco, most_vertices: int, most_triangles: int
) -> tuple[dict[str, NDArray[Any]], NDArray[np.intp] | None]:
    """The attributes by glTF's names, and the triangles' corners if it has any."""
    if not find_spec("DracoPy"):
        raise ValueError(f"it is compressed with Draco (run: {install_command('dracopy')})")
    import DracoPy

    vertices, triangles = _counts(data)
    if vertices > most_vertices or triangles > most_triangles:
        raise ValueError(f"{_DAMAGED}: it holds more than its accessors say")
    try:
        mesh = DracoPy.decode(data)
    except Exception as error:  # it has no common base for its errors
        raise ValueError(f"{_DAMAGED} ({error})") from None
    by_id = {attribute["unique_id"]: attribute["data"] for attribute in mesh.attributes}
    if any(by_id.get(number) is None for number in draco.attributes.values()):
        raise ValueError(f"{_DAMAGED}: it lacks an attribute")
    corners = np.asarray(mesh.faces, np.intp).ravel() if triangles else None
    return {name: by_id[number] for name, number in draco.attributes.items()}, corners


def _counts(data: bytes) -> tuple[int, int]:
    """Of vertices and triangles, by the Draco bitstream specification."""
    stream = io.BytesIO(data)
    header = stream.read(11)
    if len(header) < 11 or not header.startswith(b"DRACO"):
        raise ValueError(_DAMAGED)
    major, minor, is_mesh, is_edgebreaker, _, flags = header[5:]
    if (major, minor) < (2, 2):
        raise ValueError(f"its Draco data is of version {major}.{minor}, and glTF's is 2.2")
    if flags & _HAS_METADATA:
        for _ in range(_varint(stream)):
            _varint(stream)
            _skip_metadata(stream)
        _skip_metadata(stream)
    if not is_mesh:
        return int.from_bytes(stream.read(4), "little"), 0
    if is_edgebreaker:
        stream.read(1)
        return _varint(stream), _varint(stream)
    triangles = _varint(stream)
    return _varint(stream), triangles


def _skip_metadata(stream: io.BytesIO) -> None:
    elements = 1
    while elements:
        for _ in range(_varint(stream)):
            stream.read(_byte(stream))
            stream.read(_varint(stream))
        elements += _varint(stream) - 1
        if elements:
            stream.read(_byte(stream))  # the next one's name


def _byte(stream: io.BytesIO) -> int:
    if not (byte := stream.read(1)):
        raise ValueError(_DAMAGED)
    return byte[0]


def _varint(stream: io.BytesIO) -> int:
    value = 0
    for shift in range(0, 35, 7):
        byte = _byte(stream)
        value |= (byte & 0x7F) << shift
        if byte < 0x80:
            return value
    raise ValueError(_DAMAGED)
