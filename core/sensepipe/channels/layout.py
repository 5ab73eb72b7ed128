"""A message's bytes.

    large arrays, each at a multiple of 64 | the fields, as MessagePack | the fields' length, u32

An array is a MessagePack extension: its dtype as 4 bytes, such as "<u2 ", its number of
dimensions as u32, each dimension as u32, and then its data (type 1) or, if it is large, its
offset as u32 (type 2). Integers outside MessagePack are little-endian.
"""

import struct
import typing
from functools import cache, lru_cache
from typing import Any, Generic

import msgspec
import numpy as np
from numpy.typing import NDArray

from sensepipe.channels._ring import MAX_MESSAGE_BYTES, SMALL_BYTES
from sensepipe.errors import BadMessage
from sensepipe.ports import M
from sensepipe.records import Message

INLINE, APART = 1, 2
ALIGNMENT = 64
_U32 = struct.Struct("<I")
_NUMERIC = "biufc"


def refuse_oversize(size: int) -> None:
    if size > MAX_MESSAGE_BYTES:
        raise BadMessage(
            f"a message of {size / 2**20:.1f} MiB is past the limit of {MAX_MESSAGE_BYTES >> 20} MiB"
        )


class Encoder:
    """Turns messages into lists of buffers, without copying their large arrays."""

    def __init__(self) -> None:
        self._fields = msgspec.msgpack.Encoder(enc_hook=self._encode_other).encode
        self._parts: list[Any] = []
        self._size = 0
        self._in_place: NDArray[Any] | None = None
        self.used_in_place = False

    def encode(self, message: Message, in_place: NDArray[Any] | None = None) -> list[Any]:
        """The message's bytes or, if it holds the array `in_place`, those that follow it."""
        parts = self._parts = []
        self._size = 0 if in_place is None else in_place.nbytes
        self._in_place, self.used_in_place = in_place, False
        try:
            fields = self._fields(message)
        except (TypeError, ValueError, OverflowError) as error:
            raise BadMessage(f"{type(message).__name__} cannot be sent: {error}") from None
        finally:
            self._parts, self._in_place = [], None
        if in_place is not None and not self.used_in_place:
            return self.encode(message)
        refuse_oversize(self._size + len(fields) + _U32.size)
        parts.append(fields + _U32.pack(len(fields)))
        return parts

    def _encode_other(self, value: object) -> object:
        if not isinstance(value, np.ndarray):
            if isinstance(value, np.generic):
                return value.item()
            raise TypeError(f"it holds a {type(value).__name__}")
        header = _header(value.dtype, value.shape)
        if value is self._in_place:
            self.used_in_place = True
            return msgspec.msgpack.Ext(APART, header + _U32.pack(0))
        if value.nbytes <= SMALL_BYTES:
            return msgspec.msgpack.Ext(INLINE, header + value.tobytes())
        padding = -self._size % ALIGNMENT
        offset = self._size + padding
        self._size = offset + value.nbytes
        refuse_oversize(self._size)
        self._parts += bytes(padding), np.ascontiguousarray(value)
        return msgspec.msgpack.Ext(APART, header + _U32.pack(offset))


class Decoder(Generic[M]):
    """Checks bytes against a message type. Large arrays are read-only views of those bytes."""

    def __init__(self, message: type[M]) -> None:
        self._name = message.__name__
        self._fields = msgspec.msgpack.Decoder(
            message, ext_hook=self._decode_array, dec_hook=_as_annotated
        ).decode
        self._data: Any = None

    def decode(self, data: Any) -> M:
        view = memoryview(data)
        self._data = data
        try:
            (length,) = _U32.unpack(view[-4:])
            return self._fields(view[-4 - length : -4])
        except (msgspec.DecodeError, struct.error, TypeError, ValueError) as error:
            raise BadMessage(f"not a valid {self._name}: {error}") from None
        finally:
            self._data = None

    def _decode_array(self, code: int, extension: memoryview) -> NDArray[Any]:
        header_size = 8 + 4 * _U32.unpack_from(extension, 4)[0]
        dtype, shape = _parse_header(bytes(extension[:header_size]))
        if code == INLINE:
            return np.ndarray(shape, dtype, bytes(extension[header_size:]))
        return np.ndarray(shape, dtype, self._data, *_U32.unpack(extension[header_size:]))


@lru_cache(256)
def _header(dtype: np.dtype[Any], shape: tuple[int, ...]) -> bytes:
    if dtype.kind not in _NUMERIC:
        raise TypeError(f"it holds an array of {dtype}, and arrays must hold numbers or booleans")
    return struct.pack(f"<4sI{len(shape)}I", dtype.str.ljust(4).encode(), len(shape), *shape)


@lru_cache(256)
def _parse_header(header: bytes) -> tuple[np.dtype[Any], tuple[int, ...]]:
    name, _, *shape = struct.unpack(f"<4sI{len(header) // 4 - 2}I", header)
    if len(name.strip()) < 3 or chr(name[1]) not in _NUMERIC or not name[2:].strip().isdigit():
        raise TypeError("an array must hold numbers or booleans")
    return np.dtype(name.decode().strip()), tuple(shape)


@cache
def declared_dtype(annotation: Any) -> np.dtype[Any] | None:
    """The dtype in an annotation such as `NDArray[np.uint16]`, if it names exactly one."""
    for argument in typing.get_args(annotation):
        (scalar,) = typing.get_args(argument) if typing.get_origin(argument) is np.dtype else [argument]
        if scalar in np.sctypeDict.values():
            return np.dtype(scalar)
    return None


def _as_annotated(annotation: Any, value: Any) -> NDArray[Any]:
    """Give an array field its annotated dtype, where that keeps its values."""
    dtype = declared_dtype(annotation)
    if isinstance(value, np.ndarray) and (dtype is None or value.dtype == dtype):
        return value
    array = np.array(value)
    if array.dtype.kind not in _NUMERIC:
        raise TypeError(f"Expected an array, got {value!r}")
    if dtype is not None:
        with np.errstate(invalid="ignore"):
            given, array = array, array.astype(dtype)
        if dtype.kind not in "fc" and not np.array_equal(given, array):
            raise TypeError(f"Expected an array of {dtype}, got {given.dtype} values that don't fit")
    array.flags.writeable = False
    return array
