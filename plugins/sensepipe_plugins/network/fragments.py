"""Cuts long packets up, so that Zenoh's limit on waiting applies to each fragment alone."""

import secrets
import struct
from collections.abc import Iterator

from sensepipe_plugins.network.packets import LONGEST_PACKET

FRAGMENT_BYTES = 128 << 10
_MAGIC = b"sp+"
_LAYOUT = struct.Struct(
    "<3sQII"
)  # then the packet's own number, its length, and the fragment's start


def fragments_of(packet: bytes) -> Iterator[bytes]:
    if len(packet) <= FRAGMENT_BYTES:
        yield packet
        return
    number, view = secrets.randbits(64), memoryview(packet)
    for start in range(0, len(packet), FRAGMENT_BYTES):
        yield (
            _LAYOUT.pack(_MAGIC, number, len(packet), start) + view[start : start + FRAGMENT_BYTES]
        )


class Reassembler:
    """Fragments come in order. A packet that lacks one is lost."""

    def __init__(self) -> None:
        self._parts: list[memoryview] = []
        self._awaited: tuple[int, int, int] | None = None

    def add(self, fragment: bytes) -> bytes | None:
        """Returns the packet that this ends. What is no sound fragment is returned as it is."""
        if len(fragment) < _LAYOUT.size or not fragment.startswith(_MAGIC):
            return fragment
        _, number, length, start = _LAYOUT.unpack_from(fragment)
        part = memoryview(fragment)[_LAYOUT.size :]
        if not start < length <= LONGEST_PACKET or len(part) != min(FRAGMENT_BYTES, length - start):
            return fragment
        if start == 0:
            self._parts = []
        elif (number, length, start) != self._awaited:
            return None
        self._parts.append(part)
        self._awaited = (number, length, start + FRAGMENT_BYTES)
        if start + FRAGMENT_BYTES < length:
            return None
        parts, self._parts = self._parts, []
        return b"".join(parts)
