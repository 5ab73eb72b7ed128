"""Cuts long packets up, so that Zenoh's limit on waiting applies to each piece, not to them all."""

import secrets
import struct
from collections.abc import Iterator

from sensepipe_plugins.network.packets import LONGEST_PACKET

PIECE = 128 << 10
_MARK = b"sp+"
_LAYOUT = struct.Struct("<3sQII")  # then the packet's own number, its length, and the piece's start


def pieces_of(packet: bytes) -> Iterator[bytes]:
    if len(packet) <= PIECE:
        yield packet
        return
    number, view = secrets.randbits(64), memoryview(packet)
    for start in range(0, len(packet), PIECE):
        yield _LAYOUT.pack(_MARK, number, len(packet), start) + view[start : start + PIECE]


class Joiner:
    """Pieces come in order. A packet that lacks one is lost."""

    def __init__(self) -> None:
        self._parts: list[memoryview] = []
        self._awaited: tuple[int, int, int] | None = None

    def add(self, piece: bytes) -> bytes | None:
        """Returns the packet that this ends. What is no sound piece is returned as it is."""
        if len(piece) < _LAYOUT.size or not piece.startswith(_MARK):
            return piece
        _, number, length, start = _LAYOUT.unpack_from(piece)
        part = memoryview(piece)[_LAYOUT.size :]
        if not start < length <= LONGEST_PACKET or len(part) != min(PIECE, length - start):
            return piece
        if start == 0:
            self._parts = []
        elif (number, length, start) != self._awaited:
            return None
        self._parts.append(part)
        self._awaited = (number, length, start + PIECE)
        if start + PIECE < length:
            return None
        parts, self._parts = self._parts, []
        return b"".join(parts)
