"""Finds its way about an MCAP file that may be cut off, or may lie about its sizes.

The mcap library parses the records. Its own readers need the index at the file's end, or else
believe every size that they are told.
"""

import io
import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, BinaryIO

import zstandard
from isal import isal_zlib
from mcap import records
from mcap.data_stream import ReadDataStream
from mcap.exceptions import McapError
from mcap.opcode import Opcode

MAGIC = b"\x89MCAP0\r\n"
LARGEST = 160 << 20
"""Of a record: the largest message, in a chunk."""
DAMAGE = (ValueError, struct.error, McapError, zstandard.ZstdError)
_FRAME, _CHUNK_HEAD = struct.Struct("<BQ"), struct.Struct("<QQQ")
_MESSAGE, _FRAME_SIZE, _MESSAGE_HEAD_SIZE = int(Opcode.MESSAGE), _FRAME.size, 22


@dataclass
class Chunk:
    offset: int
    length: int
    last: float
    """When its last message was sent."""
    channels: set[int] = field(default_factory=set)


class Container:
    """Raises one of DAMAGE, or OSError."""

    def __init__(self, file: BinaryIO) -> None:
        self.profile: str | None = None
        self.metadata: list[records.Metadata] = []
        self.attachments: list[tuple[int, int]] = []
        self.chunks: list[Chunk] = []
        self.channels: dict[int, records.Channel] = {}
        self.schemas: dict[int, records.Schema] = {}
        self.is_whole = False
        self._scan(file)

    def messages(self, file: BinaryIO, chunk: Chunk) -> Iterator[tuple[int, bytes]]:
        """Each one's channel and data."""
        packed = _parse(records.Chunk, _read(file, chunk.offset, chunk.length))
        data = packed.data
        if packed.compression == "zstd":
            data = zstandard.ZstdDecompressor().stream_reader(data).read(packed.uncompressed_size)
        elif packed.compression:
            raise ValueError(f"it is compressed with {packed.compression[:20]!r}, and not zstd")
        if packed.uncompressed_crc not in (0, isal_zlib.crc32(data)):
            raise ValueError(f"the chunk at byte {chunk.offset} fails its checksum")
        end, size = 0, len(data)
        while end + _FRAME_SIZE <= size:  # not by the library, which takes 5 µs for a message
            opcode, length = _FRAME.unpack_from(data, end)
            start = end + _FRAME_SIZE
            if (end := start + length) > size:
                raise ValueError(f"a record runs past the end of the chunk at byte {chunk.offset}")
            if opcode == _MESSAGE and length < _MESSAGE_HEAD_SIZE:
                raise ValueError(f"a message is cut short in the chunk at byte {chunk.offset}")
            if opcode == _MESSAGE:
                yield data[start] | data[start + 1] << 8, data[start + _MESSAGE_HEAD_SIZE : end]
            elif opcode == Opcode.CHANNEL:
                channel = _parse(records.Channel, data[start:end])
                self.channels[channel.id] = channel
            elif opcode == Opcode.SCHEMA:
                schema = _parse(records.Schema, data[start:end])
                self.schemas[schema.id] = schema

    def attachment(self, file: BinaryIO, name: str) -> bytes | None:
        for place in self.attachments:
            if (found := _parse(records.Attachment, _read(file, *place))).name == name:
                return bytes(found.data)
        return None

    def _scan(self, file: BinaryIO) -> None:
        for opcode, offset, length in _frames(file, len(MAGIC)):
            if opcode == Opcode.HEADER:
                self.profile = _parse(records.Header, _read(file, offset, length)).profile
            elif opcode == Opcode.METADATA:
                self.metadata.append(_parse(records.Metadata, _read(file, offset, length)))
            elif opcode == Opcode.ATTACHMENT:
                self.attachments.append((offset, length))
            elif opcode == Opcode.CHUNK:
                _, last, size = _CHUNK_HEAD.unpack(_read(file, offset, _CHUNK_HEAD.size))
                _check_size(size, offset)
                self.chunks.append(Chunk(offset, length, last / 1e9))
            elif opcode == Opcode.MESSAGE_INDEX and self.chunks:
                self.chunks[-1].channels.add(int.from_bytes(_read(file, offset, 2), "little"))
            elif opcode == Opcode.DATA_END:
                self.is_whole = True
                return

    def learn_channels(self, file: BinaryIO) -> None:
        """Each is defined in the chunk of its first message."""
        if self.chunks and not self.is_whole:
            try:
                list(self.messages(file, self.chunks[-1]))
            except DAMAGE:  # a power cut has left zeros in it
                self.chunks.pop()
        for chunk in self.chunks:
            if not chunk.channels or not chunk.channels <= self.channels.keys():
                chunk.channels = {channel for channel, _ in self.messages(file, chunk)}


def _frames(file: BinaryIO, offset: int) -> Iterator[tuple[int, int, int]]:
    """Each whole record's opcode, and the offset and length of its body."""
    size = file.seek(0, io.SEEK_END)
    while offset + _FRAME.size <= size:
        opcode, length = _FRAME.unpack(_read(file, offset, _FRAME.size))
        _check_size(length, offset)
        offset += _FRAME.size
        if opcode == 0 or offset + length > size:  # a power cut may leave zeros
            return
        yield opcode, offset, length
        offset += length


def _check_size(size: int, offset: int) -> None:
    if size > LARGEST:
        raise ValueError(f"at byte {offset} it claims {size:,} bytes, and the limit is {LARGEST:,}")


def _read(file: BinaryIO, offset: int, length: int) -> bytes:
    file.seek(offset)
    return file.read(length)


def _parse(kind: Any, body: bytes) -> Any:
    try:
        return kind.read(ReadDataStream(io.BytesIO(body)))
    except OverflowError:
        raise ValueError("a record's size is absurd") from None
