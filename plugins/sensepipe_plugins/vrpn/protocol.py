"""VRPN's stream over TCP: a greeting, then big-endian messages that are padded to 8 bytes."""

import re
import struct
from collections.abc import Iterator
from typing import NamedTuple

from sensepipe import DeviceError

GREETING = b"vrpn: ver. 07.38  0".ljust(24, b"\0")
"""A client that sends only this is sent everything, over the same connection."""
POSE = "vrpn_Tracker Pos_Quat"
BUTTON, ALL_BUTTONS = "vrpn_Button Change", "vrpn_Button States"
ANALOGS = "vrpn_Analog Channel"

_HEADER = struct.Struct(">6i")
_SENDER_NAME, _TYPE_NAME = -1, -2
_LONGEST_MESSAGE, _LONGEST_NAME, _MOST_NAMES = 1 << 16, 100, 10_000
_SERVERS_OWN = {"VRPN Control", "vrpn_Forwarder_Brain"}


class Report(NamedTuple):
    device: str
    type: str
    stamp: float
    """Seconds on the server's clock."""
    body: bytes

    def numbers(self, layout: str) -> tuple[float, ...]:
        """The first of the body, as `struct` lays them out."""
        try:
            return struct.unpack_from(f">{layout}", self.body)
        except struct.error:
            raise DeviceError(f'the server\'s "{self.type}" message is too short.') from None

    def counted(self, code: str) -> tuple[float, ...]:
        """Numbers of one kind, after a count of them in that kind."""
        count, *numbers = self.numbers(f"{max(len(self.body) // struct.calcsize(code), 1)}{code}")
        if not 0 <= count <= len(numbers):
            raise DeviceError(f'the server\'s "{self.type}" message miscounts its numbers.')
        return tuple(numbers[: int(count)])


class StreamDecoder:
    """Takes a server's bytes in pieces of any size. Raises DeviceError at what is not VRPN."""

    def __init__(self) -> None:
        self.is_greeted = False
        self._unread = bytearray()
        self._names: dict[int, dict[int, str]] = {_SENDER_NAME: {}, _TYPE_NAME: {}}

    @property
    def devices(self) -> set[str]:
        """Those that the server has named so far."""
        return set(self._names[_SENDER_NAME].values()) - _SERVERS_OWN

    def feed(self, data: bytes) -> Iterator[Report]:
        unread = self._unread
        unread += data
        if not self.is_greeted:
            _check_greeting(bytes(unread[: len(GREETING)]))
            if len(unread) < len(GREETING):
                return
            del unread[: len(GREETING)]
            self.is_greeted = True
        while len(unread) >= _HEADER.size:
            length, seconds, microseconds, sender, kind, _ = _HEADER.unpack_from(unread)
            if not _HEADER.size <= length <= _LONGEST_MESSAGE:
                raise DeviceError(f"the server sent a length of {length} bytes, which is not VRPN.")
            if len(unread) < (padded := length + -length % 8):
                return
            body = bytes(unread[_HEADER.size : length])
            del unread[:padded]
            if kind in self._names:
                self._learn(self._names[kind], sender, body)
            elif name := self._names[_TYPE_NAME].get(kind):
                device = self._names[_SENDER_NAME].get(sender, "")
                yield Report(device, name, seconds + microseconds / 1e6, body)

    @staticmethod
    def _learn(names: dict[int, str], number: int, body: bytes) -> None:
        if not 0 <= number < _MOST_NAMES:
            raise DeviceError(f"the server gave a name the number {number}, which is not VRPN.")
        name = body[4 : 4 + _LONGEST_NAME].partition(b"\0")[0].decode(errors="replace")
        names[number] = "".join(filter(str.isprintable, name))


def _check_greeting(start: bytes) -> None:
    if not start.startswith(b"vrpn: ver. "[: len(start)]):
        raise DeviceError(f"what answers there is no VRPN server: it began with {start!r}.")
    if len(start) == len(GREETING) and not re.match(rb"vrpn: ver\. 07\.", start):
        raise DeviceError(f"the server speaks VRPN {str(start[11:16])[2:-1]}, and this needs 07.")
