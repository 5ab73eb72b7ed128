"""What passes between two machines: a header, then a heartbeat or a message's bytes.

There are two connections, each of which keeps its packets in order. Large messages take the bulk
connection, so that no small one waits behind them.

All times are on the clock of the machine that took them.
"""

import math
import struct
import threading
from typing import Annotated, NamedTuple

import msgspec
import zstandard

from sensepipe import BadMessage, Raw, pack
from sensepipe_plugins.network.handshake import Handshake

MAGIC = b"sp2"
"""With the version of this protocol."""
HEARTBEAT = 0xFFFF
MAIN, BULK = 0, 1
LARGE, LONGEST_BODY = 16 << 10, 128 << 20
LONGEST_PACKET = LONGEST_BODY + (1 << 20)
_LAYOUT = struct.Struct("<3s??HQQQddd")
_COMPRESSING = threading.Lock()
Seconds = Annotated[float, msgspec.Meta(ge=-1, le=1e10)]


class Header(NamedTuple):
    """What every packet begins with."""

    compressed: bool
    connection: int
    """MAIN or BULK."""
    route: int
    """Its place in the receiver's list, or HEARTBEAT. On BULK that is a ping, with no body."""
    incarnation: int
    """A random number, which the sender draws each time that it starts."""
    peer_incarnation: int
    """The receiver's, as far as the sender knows."""
    sequence: int
    put_at: float
    expires: float
    time: float
    """The message's own."""


class HeartbeatPacket(msgspec.Struct, array_like=True):
    """Sent ten times a second, and in answer to a large packet."""

    digest: str
    handshake: Handshake | None
    """In full, while the digests differ."""
    echo: Seconds
    """When the last heartbeat that was heard had been put, or -1."""
    held: Seconds
    """How long ago that was heard."""
    heard: tuple[Seconds, Seconds]
    """For each connection, when the last packet that was heard had been put."""
    taken: list[Seconds]
    """For each route, the same of the last that was delivered."""


class OutgoingMessage:
    """A message on its way out, made ready once for all machines."""

    def __init__(self, raw: Raw, is_wrapped: bool) -> None:
        self.time, self.sent, self.sequence = raw.time, raw.sent, raw.sequence
        self.body = (pack(raw) if is_wrapped else raw).data
        self.is_large = len(self.body) > LARGE
        self._compressed = b""

    def packet(self, header: Header) -> bytes:
        if not header.compressed:
            return encode_packet(header, self.body.data)
        with _COMPRESSING:  # each machine's thread asks for it
            self._compressed = self._compressed or zstandard.compress(self.body.data, 1)
        return encode_packet(header, self._compressed)


def encode_packet(header: Header, body: bytes | memoryview) -> bytes:
    return _LAYOUT.pack(MAGIC, *header) + body


def decode_packet(packet: bytes) -> tuple[Header, bytes | memoryview]:
    """Raises BadMessage."""
    if len(packet) < _LAYOUT.size or not packet.startswith(MAGIC):
        raise BadMessage("not a packet of this version of sensepipe")
    header = Header._make(_LAYOUT.unpack_from(packet)[1:])
    body = memoryview(packet)[_LAYOUT.size :]
    if not (0 <= header.put_at < 1e10 and math.isfinite(header.expires + header.time)):
        raise BadMessage("a packet with faulty times")
    if not header.compressed:
        return header, body
    try:
        if not 0 <= zstandard.frame_content_size(body) <= LONGEST_BODY:
            raise BadMessage("an oversized packet")
        return header, zstandard.decompress(body)
    except zstandard.ZstdError:
        raise BadMessage("a packet that cannot be unpacked") from None


def decode_heartbeat(body: bytes | memoryview) -> HeartbeatPacket:
    try:
        return msgspec.msgpack.decode(body, type=HeartbeatPacket)
    except (ValueError, RecursionError, msgspec.DecodeError):
        raise BadMessage("a faulty heartbeat") from None
