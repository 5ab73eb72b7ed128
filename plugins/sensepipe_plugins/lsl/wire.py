"""The bytes of LSL's data protocol 1.10, on the outlet's side."""

import struct
from collections.abc import Sequence
from typing import Any

VERSION = 110
_WITH_STAMP = 2
_TEST_STAMP = 123456.789


def encoded(stamp: float, values: Sequence[Any], is_text: bool) -> bytes:
    """One sample, of strings or of doubles."""
    if not is_text:
        return struct.pack(f"<Bd{len(values)}d", _WITH_STAMP, stamp, *values)
    parts = [struct.pack("<Bd", _WITH_STAMP, stamp)]
    for text in (value.encode() for value in values):
        size = len(text)
        parts += [bytes([1, size]) if size < 256 else struct.pack("<BI", 4, size), text]
    return b"".join(parts)


def feed_header(uid: str, count: int, is_text: bool) -> bytes:
    """The answer to a reader, which ends with two known samples by which it checks the format."""
    lines = [f"LSL/{VERSION} 200 OK", f"UID: {uid}", "Byte-Order: 1234", "Suppress-Subnormals: 0"]
    header = "\r\n".join([*lines, f"Data-Protocol-Version: {VERSION}", "", ""]).encode()
    for offset in (4, 2):
        first = 10 if is_text else 2**24 + 1 + offset
        numbers = [(first + index) * (-1) ** index for index in range(count)]
        header += encoded(_TEST_STAMP, list(map(str, numbers)) if is_text else numbers, is_text)
    return header


def refusal(request: bytes, uid: str) -> bytes | None:
    """The answer to a request for a feed that cannot be met, or None. Raises ValueError."""
    method, *wanted = request.decode().split()
    if not VERSION <= int(method.partition("/")[2] or 100) < 200:
        return f"LSL/{VERSION} 505 Version not supported\r\n".encode()
    return None if wanted in ([], [uid]) else f"LSL/{VERSION} 404 Not found\r\n".encode()


def time_answer(packet: bytes, now: float) -> bytes:
    """The answer to a probe of the clock. Raises ValueError."""
    method, wave, sent = packet.split()
    if method != b"LSL:timedata":
        raise ValueError("it is no probe")
    # The reader takes the two ways to be equally long, but the way here includes a wait for the
    # GIL. A probe that was stamped just now is by this same clock, so that wait can be left out.
    received = float(sent) if 0 <= now - float(sent) < 1 else now
    return b" %d %r %r %r" % (int(wave), float(sent), received, now)
