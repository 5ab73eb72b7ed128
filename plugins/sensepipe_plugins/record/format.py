"""What a recording holds within its MCAP file. docs/recordings.md describes it for other readers.

This is apart from the layout in the rings, so that that may change while recordings last.
"""

import io
import math
import warnings
from collections.abc import Iterable
from typing import Annotated, Any, NamedTuple

import msgspec
import numpy as np

from sensepipe import kinds_in

FORMAT = 2
"""Format 2 adds JPEG arrays. A recording that can hold none is still marked as format 1."""
PROFILE = "sensepipe"
ARRAY, JPEG = 1, 2
JPEG_QUALITY = 92
LARGEST_JPEG_SIDE = 8192
UNDECODABLE = (
    msgspec.DecodeError,
    ValueError,
    TypeError,
    SyntaxError,
    OverflowError,
    RecursionError,
)

Topic = Annotated[str, msgspec.Meta(pattern=r"^[\w-]{1,80}\.[\w-]{1,200}\Z")]
"""A channel's name: "node.port"."""
Seconds = Annotated[float, msgspec.Meta(ge=0, le=1e9)]
"""The type of a time in seconds, which is not negative."""


class AttachedFile(msgspec.Struct):
    """A file that a setting named. It is attached, under its digest."""

    place: tuple[str | int, ...]
    """The keys that lead to the setting."""
    path: str
    """What the setting named, with `~` for the home folder."""
    digests: dict[str, str]
    """By the path from its folder: its own first, then those of the files that it refers to."""


class RecordingHeader(msgspec.Struct):
    """What was run, and what was recorded of it."""

    name: str
    """The pipeline's."""
    pipeline: dict[str, Any]
    """Its seed and nodes, after every override and rewrite, with each source written in full."""
    kinds: dict[str, str]
    """Of the nodes, in order of flow."""
    channels: dict[Topic, str | None]
    """Their schemas, where those were known beforehand."""
    texts: list[tuple[tuple[str | int, ...], str]] = []
    """The place and text of each `--set`."""
    files: list[AttachedFile] = []
    """Those that settings named, which the recording carries."""
    versions: dict[str, str] = {}
    """Of the software that ran, by name."""
    began: str = ""
    """The date and time at which it began."""
    starts_at: Seconds = 0
    """On the run's clock. A file that an edit began starts after 0."""
    devices: list[str] = []
    """The nodes that were taken to read the world."""


class Gap(msgspec.Struct):
    """Messages that the recorder was too late for."""

    channel: str
    """As "node.port"."""
    lost: int
    """How many."""
    before: float
    """When the next message that was kept was sent."""


class WallClock(msgspec.Struct):
    """Ties the run's clock to the time of day."""

    zero_us: Annotated[int, msgspec.Meta(ge=0, le=10**17)]
    """When the run's clock stood at 0, in microseconds since 1970 in UTC."""


class End(msgspec.Struct):
    """How a run ended."""

    seconds: Seconds
    """When, on the run's clock."""
    timed_out: bool
    """Whether the run's time was up, so that nothing stepped at that instant."""


class RecordedMessage(NamedTuple):
    """One message, as plain fields."""

    sent: float
    """When it was sent, on the run's clock."""
    early: bool
    """Whether it was sent before the clock began, or before the file did."""
    fields: dict[str, Any]
    """The message's, by name."""


class _Stored(msgspec.Struct, omit_defaults=True):
    sent: Seconds
    message: dict[str, Any]
    early: bool = False


def _pack_array(array: np.ndarray) -> msgspec.msgpack.Ext:
    flat = np.ascontiguousarray(array).reshape(-1).view(np.uint8)
    return msgspec.msgpack.Ext(ARRAY, _encode((array.dtype.str, array.shape, flat.data)))


def _unpack_array(code: int, body: memoryview) -> np.ndarray:
    if code == JPEG:
        return _unpack_jpeg(body)
    dtype, shape, data = _decode_array(body)
    if code != ARRAY or dtype[1:2] not in ("b", "i", "u", "f", "c"):
        raise ValueError("an array is not of numbers")
    return np.frombuffer(data, dtype).reshape(shape)


def _pack_jpeg(pixels: Any) -> Any:
    """What is no picture that JPEG can hold stays as it is."""
    is_picture = isinstance(pixels, np.ndarray) and pixels.shape[2:] == (3,) and pixels.size
    if not is_picture or pixels.dtype != np.uint8 or max(pixels.shape) > LARGEST_JPEG_SIDE:
        return pixels
    from PIL import Image

    Image.fromarray(pixels).save(file := io.BytesIO(), "JPEG", quality=JPEG_QUALITY)
    return msgspec.msgpack.Ext(JPEG, file.getvalue())


def _unpack_jpeg(body: memoryview) -> np.ndarray:
    from PIL import Image

    try:
        with warnings.catch_warnings(action="ignore"):
            image = Image.open(io.BytesIO(body), formats=["JPEG"])
        if max(image.size) > LARGEST_JPEG_SIDE or image.mode != "RGB":
            raise ValueError("a picture is too large, or is not RGB")
        return np.asarray(image)
    except (OSError, Image.DecompressionBombError):
        raise ValueError("a picture cannot be decoded") from None


_encode = msgspec.msgpack.Encoder(enc_hook=_pack_array).encode
_decode = msgspec.msgpack.Decoder(_Stored, ext_hook=_unpack_array).decode
_decode_array = msgspec.msgpack.Decoder(tuple[str, tuple[int, ...], bytes]).decode


def packed_entries_in(stored: list[bytes], message: Any = dict[str, Any]) -> list[Any]:
    """With each `message` as that type, and its arrays still packed."""
    entry = msgspec.defstruct("Entry", [("message", message)], bases=(_Stored,), gc=False)
    return list(map(msgspec.msgpack.Decoder(entry).decode, stored))


def vectors_in(packed: list[msgspec.Raw]) -> np.ndarray:
    """A row for each. Raises ValueError unless all are floats, of one type and one length."""
    first: np.ndarray = msgspec.msgpack.decode(packed[0], ext_hook=_unpack_array)
    if first.dtype.kind != "f" or first.ndim != 1 or len(set(map(len, packed))) != 1:
        raise ValueError("they differ")
    rows = np.frombuffer(b"".join(packed), np.uint8).reshape(len(packed), -1)
    headers, numbers = np.hsplit(rows, [rows.shape[1] - first.nbytes])
    if (headers != headers[0]).any():
        raise ValueError("they differ")
    return np.ascontiguousarray(numbers).view(first.dtype).astype(float)


def is_color_frame(schema: str) -> bool:
    return '"ColorFrame"' in schema and "ColorFrame" in kinds_in(schema)


def format_for(schemas: Iterable[str | None]) -> int:
    """The earliest that can hold these channels, of which None may bring anything."""
    return FORMAT if any(own is None or is_color_frame(own) for own in schemas) else 1


def stored(entry: RecordedMessage, schema: str = "") -> bytes:
    fields = entry.fields
    if is_color_frame(schema) and "pixels" in fields:
        fields = fields | {"pixels": _pack_jpeg(fields["pixels"])}
    return _encode(_Stored(entry.sent, fields, entry.early))


def entry_in(data: bytes) -> RecordedMessage:
    """Raises ValueError."""
    try:
        found = _decode(data)
    except UNDECODABLE as error:
        raise ValueError(error) from None
    if not isinstance(found.message.get("time"), float | int):
        raise ValueError("a message has no time")
    return RecordedMessage(found.sent, found.early, found.message)


def nanoseconds(seconds: float) -> int:
    return round(min(max(seconds, 0), 1e9) * 1e9) if math.isfinite(seconds) else 0
