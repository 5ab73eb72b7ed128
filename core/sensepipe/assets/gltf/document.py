"""A glTF file's binary data: buffers, views and accessors, each read when it is first wanted."""

import binascii
from collections.abc import Collection
from pathlib import Path
from typing import Any
from urllib.parse import unquote, unquote_to_bytes

import numpy as np
from numpy.typing import NDArray

from sensepipe.assets.gltf.container import parse
from sensepipe.assets.gltf.schema import Accessor, Meshopt, Sparse, item
from sensepipe.assets.named_files import NamedFiles, is_remote
from sensepipe.geometry import Floats

MAX_DECODED_BYTES = 2 << 30
WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT2": 4, "MAT3": 9, "MAT4": 16}
_DTYPES = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5124: "<i4", 5125: "<u4", 5126: "<f4"}


class Document:
    """Every method raises ValueError if the file is faulty, or past a limit."""

    def __init__(self, path: Path) -> None:
        self.files = NamedFiles(path)
        self.gltf, self._binary = parse(path.read_bytes(), self.files.remarks)
        self._folder = path.parent
        self._buffers: dict[int, memoryview] = {}
        self._views: dict[int, memoryview] = {}
        self._arrays: dict[int, NDArray[Any]] = {}
        self._decoded_bytes = 0

    def remark(self, sentence: str) -> None:
        if sentence not in self.files.remarks:
            self.files.remarks.append(sentence)

    def reserve(self, size: int) -> None:
        """Count so many bytes against the limit, before they are allocated."""
        self._decoded_bytes += size
        if self._decoded_bytes > MAX_DECODED_BYTES:
            raise ValueError(f"once decoded, it is past the limit of {MAX_DECODED_BYTES >> 30} GiB")

    def accessor(self, index: int) -> Accessor:
        return item(self.gltf.accessors, index, "accessor")

    def array(self, index: int) -> NDArray[Any]:
        """An accessor's elements as they are stored, one a row. It must not be written to."""
        if index not in self._arrays:
            accessor = self.accessor(index)
            shape = accessor.count, WIDTHS[accessor.type]
            dtype = np.dtype(_DTYPES[accessor.component_type])
            if accessor.buffer_view is None or accessor.sparse:
                self.reserve(shape[0] * shape[1] * dtype.itemsize)
            if accessor.buffer_view is None:
                array = np.zeros(shape, dtype)
            else:
                array = self._strided(accessor.buffer_view, accessor.byte_offset, shape, dtype)
            self._arrays[index] = self._sparse(array, accessor.sparse) if accessor.sparse else array
        return self._arrays[index]

    def floats(self, index: int, widths: Collection[int], what: str) -> Floats:
        """An accessor's values, all finite."""
        array = self.array(index)
        self.reserve(8 * array.size)
        values = as_floats(array, self.accessor(index).normalized)
        if array.shape[1] not in widths or not np.isfinite(values).all():
            raise ValueError(f"it is damaged: accessor {index} does not hold {what}")
        return values

    def view(self, index: int) -> memoryview:
        if index not in self._views:
            view = item(self.gltf.buffer_views, index, "buffer view")
            packed = view.extensions.khr_meshopt or view.extensions.ext_meshopt
            stored = packed or view
            data = self._buffer(stored.buffer)[stored.byte_offset :][: stored.byte_length]
            if len(data) < stored.byte_length:
                uri = self.gltf.buffers[stored.buffer].uri or "data:"
                raise ValueError(f"{'it' if is_embedded(uri) else unquote(uri)} is cut short")
            self._views[index] = self._unpack(data, packed) if packed else data
        return self._views[index]

    def find(self, uri: str) -> Path | None:
        """Some exporters do not escape a name, so one with a per cent sign may mean itself."""
        return self.files.find(unquote(uri), spelt=uri)

    def _buffer(self, index: int) -> memoryview:
        if index not in self._buffers:
            uri = item(self.gltf.buffers, index, "buffer").uri
            if uri is not None:
                data = memoryview(embedded(uri) if is_embedded(uri) else self._read(uri))
            elif index == 0 and self._binary is not None:
                data = self._binary
            else:
                raise ValueError(f"it is damaged or cut short: buffer {index} has no data")
            self._buffers[index] = data
        return self._buffers[index]

    def _read(self, uri: str) -> bytes:
        if not (path := self.find(uri)):
            why = "is never fetched" if is_remote(unquote(uri)) else "is not found"
            raise ValueError(f"it needs {unquote(uri)}, which {why}. Put a copy beside it")
        # Any bytes will pass for a buffer, and a recording would then carry them away.
        if path.suffix.lower() != ".bin" and self._folder.resolve() not in path.resolve().parents:
            raise ValueError(f"its buffer {unquote(uri)} is outside its folder, and no .bin file")
        self.reserve(path.stat().st_size)
        return path.read_bytes()

    def _unpack(self, data: memoryview, packed: Meshopt) -> memoryview:
        from meshopt import decode_gltf_buffer

        self.reserve(packed.count * packed.byte_stride)
        try:
            rows = decode_gltf_buffer(
                bytes(data), packed.count, packed.byte_stride, packed.mode, packed.filter
            )
        except (ValueError, RuntimeError) as error:
            raise ValueError(f"its meshopt data is damaged ({error})") from None
        return memoryview(rows.reshape(-1).view(np.uint8))

    def _strided(
        self, view: int, offset: int, shape: tuple[int, int], dtype: np.dtype[Any]
    ) -> NDArray[Any]:
        data, row = self.view(view), shape[1] * dtype.itemsize
        stride = self.gltf.buffer_views[view].byte_stride or row
        if not shape[0]:
            return np.empty(shape, dtype)
        if stride < row or offset + stride * (shape[0] - 1) + row > len(data):
            raise ValueError(f"it is damaged: an accessor does not fit in buffer view {view}")
        return np.ndarray(shape, dtype, data, offset, (stride, dtype.itemsize))

    def _sparse(self, base: NDArray[Any], sparse: Sparse) -> NDArray[Any]:
        where, what, array = sparse.indices, sparse.values, base.copy()
        dtype = np.dtype(_DTYPES[where.component_type])
        rows = self._strided(where.buffer_view, where.byte_offset, (sparse.count, 1), dtype)[:, 0]
        if ((rows < 0) | (rows >= len(array))).any():
            raise ValueError("it is damaged: a sparse accessor names an element that is not there")
        shape = sparse.count, array.shape[1]
        array[rows] = self._strided(what.buffer_view, what.byte_offset, shape, array.dtype)
        return array


def as_floats(array: NDArray[Any], normalized: bool) -> Floats:
    """A new array. Normalised integers run from 0 or -1 to 1."""
    if not normalized or array.dtype.kind == "f":
        return array.astype(np.float64)
    values: Floats = array / np.iinfo(array.dtype).max
    return np.maximum(values, -1) if array.dtype.kind == "i" else values


def is_embedded(uri: str) -> bool:
    return uri[:5].lower() == "data:"


def embedded(uri: str) -> bytes:
    """What a data URI holds."""
    kind, _, text = uri.partition(",")
    data = unquote_to_bytes(text)
    try:
        return binascii.a2b_base64(data + b"==") if kind.lower().endswith(";base64") else data
    except binascii.Error:
        raise ValueError("it is damaged: a data URI is not base64") from None
