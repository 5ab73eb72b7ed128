"""Reads and writes OSC 1.0 and 1.1.

python-osc's reader does not serve: it refuses a whole bundle for one message, loses its place
after a character or a symbol, pads a float that is cut short, and loops on a negative size.
"""

import struct
from collections.abc import Iterator
from typing import Any

import numpy as np
from pythonosc.osc_message import OscMessage
from pythonosc.osc_message_builder import OscMessageBuilder

LARGEST_FLOAT = float(np.finfo(np.float32).max)
_BUNDLE, _BUNDLE_HEADER = b"#bundle\0", 16
_LAYOUTS = {"i": ">i", "h": ">q", "f": ">f", "d": ">d", "c": ">I", "t": ">Q", "r": "4B", "m": "4B"}
_CONSTANTS = {"T": True, "F": False, "I": True, "N": None}


def message_of(address: str, arguments: list[Any]) -> OscMessage:
    """In OSC 1.0's own types, which every program reads: a boolean is 0 or 1."""
    builder = OscMessageBuilder(address)
    for value in arguments:
        if isinstance(value, int) and -(2**31) <= value < 2**31:
            builder.add_arg(int(value), "i")
        elif isinstance(value, int | float):
            builder.add_arg(float(min(max(value, -LARGEST_FLOAT), LARGEST_FLOAT)), "f")
        elif isinstance(value, str):
            builder.add_arg(value.replace("\0", ""), "s")
        elif value:
            builder.add_arg(value, "b")
    return builder.build()


def bundle_of(messages: list[bytes], tag: int) -> bytes:
    """python-osc takes a tag as a float, which keeps neither its last bits nor any after 2036."""
    return _BUNDLE + tag.to_bytes(8) + b"".join(len(each).to_bytes(4) + each for each in messages)


def messages_in(packet: bytes) -> Iterator[tuple[bytes, int]]:
    """Each message, from bundles of any depth, with the time tag of its own bundle or else 0.

    Raises ValueError where a bundle is cut short.
    """
    if not packet.startswith(_BUNDLE):
        yield packet, 0
        return
    start, ends = _BUNDLE_HEADER, [len(packet)]
    tags = [int.from_bytes(packet[start - 8 : start])]
    while ends:
        if start == ends[-1]:
            ends.pop()
            tags.pop()
            continue
        end = start + 4 + int.from_bytes(packet[start : start + 4])
        if end > ends[-1]:
            raise ValueError("a bundle is cut short.")
        if packet.startswith(_BUNDLE, start + 4, end):
            start += 4 + _BUNDLE_HEADER
            ends.append(end)
            tags.append(max(tags[-1], int.from_bytes(packet[start - 8 : start])))
        else:
            yield packet[start + 4 : end], tags[-1]
            start = end


def address_of(message: bytes) -> str:
    """An OSC message's address. Raises ValueError."""
    if not message.startswith(b"/") or b"\0" not in message or len(message) % 4:
        raise ValueError("it is not OSC.")
    return message[: message.index(0)].decode(errors="replace")


def arguments_of(message: bytes) -> list[Any]:
    """Plain values, in one flat list. Raises ValueError.

    A colour or a MIDI message is its four bytes, an impulse is true, and a time tag is seconds.
    """
    try:
        _, start = _string_at(message, 0)
        tags, start = _string_at(message, start)
        if not tags.startswith(b","):
            raise ValueError("has no type tags.")
        arguments = []
        for tag in tags[1:].translate(None, b"[]").decode("latin-1"):
            values, start = _argument_at(message, start, tag)
            arguments += values
    except struct.error:
        raise ValueError("is cut short.") from None
    except UnicodeError:
        raise ValueError("has text that is not UTF-8.") from None
    return arguments


def _argument_at(message: bytes, start: int, tag: str) -> tuple[list[Any], int]:
    """Its values, and where the next argument starts."""
    if tag in _CONSTANTS:
        return [_CONSTANTS[tag]], start
    if tag in "sS":
        text, end = _string_at(message, start)
        return [text.decode()], end
    if tag == "b":
        (size,) = struct.unpack_from(">I", message, start)
        return [*struct.unpack_from(f"{size}s", message, start + 4)], _aligned(start + 4 + size)
    if tag not in _LAYOUTS:
        raise ValueError(f"has the type tag {tag!r}, which OSC does not define.")
    values = [*struct.unpack_from(_LAYOUTS[tag], message, start)]
    if tag == "c":
        values = [chr(values[0] & 0xFF)]
    elif tag == "t":
        values = [values[0] / 2**32]
    return values, start + struct.calcsize(_LAYOUTS[tag])


def _string_at(message: bytes, start: int) -> tuple[bytes, int]:
    if (end := message.find(0, start)) < 0:
        raise ValueError("is cut short.")
    return message[start:end], _aligned(end + 1)


def _aligned(offset: int) -> int:
    return offset + -offset % 4
