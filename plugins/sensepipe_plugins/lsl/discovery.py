"""Finds streams, and lets them be found, with no packet leaving this computer.

A reader sends a query to the discovery port: to 127.0.0.1, and by broadcast and multicast. Every
outlet listens there, and answers to the port that the query names. But a packet for 127.0.0.1
reaches only one of them, so on a computer with no network the others would stay unseen. So the one
that gets it passes it on, by loopback's own broadcast and to liblsl's range of service ports.
"""

import socket
import uuid
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from sensepipe import platform
from sensepipe_plugins.lsl.config import Config
from sensepipe_plugins.lsl.description import as_xml, with_values
from sensepipe_plugins.lsl.library import Library

LOOPBACK, LOOPBACK_BROADCAST = "127.0.0.1", "127.255.255.255"
PASSED_ON = b"passed on"
"""A last line, which liblsl does not read."""
LARGEST_PACKET = 1 << 16


class Query(NamedTuple):
    """A reader's question."""

    xpath: bytes
    port: int
    id: bytes
    is_passed_on: bool = False

    def packet(self) -> bytes:
        """As it is sent."""
        lines = [b"LSL:shortinfo", self.xpath, b"%d %s" % (self.port, self.id)]
        return b"\r\n".join([*lines, *[PASSED_ON] * self.is_passed_on, b""])


def query_in(packet: bytes) -> Query:
    """Raises ValueError."""
    method, xpath, return_to, *rest = packet.splitlines()
    port, id = return_to.split()
    if method.strip() != b"LSL:shortinfo" or not 0 < int(port) < 2**16:
        raise ValueError("it is no query")
    return Query(xpath.strip(), int(port), id, rest == [PASSED_ON])


def loopback_socket() -> socket.socket:
    """For UDP, on any free port."""
    end = socket.socket(type=socket.SOCK_DGRAM)
    end.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, True)
    end.bind((LOOPBACK, 0))
    end.setblocking(False)
    return end


def ask_all(end: socket.socket, query: Query, config: Config) -> None:
    """Put a query to each outlet of this computer."""
    packet = query._replace(is_passed_on=True).packet()
    targets = [(host, config.discovery_port) for host in (LOOPBACK, LOOPBACK_BROADCAST)]
    for target in [*targets, *((LOOPBACK, port) for port in config.service_ports)]:
        with suppress(OSError):
            end.sendto(packet, target)


def local_streams(lsl: Library, seconds: float) -> list[Any]:
    """The `pylsl.StreamInfo` of each stream of this computer that answers within that time."""
    found = {}
    with loopback_socket() as end:
        xpath = f"session_id='{lsl.config.session}'".encode()
        query = Query(xpath, end.getsockname()[1], b"%d" % (uuid.uuid4().int >> 65))
        ask_all(end, query, lsl.config)
        until = platform.monotonic() + seconds
        while (left := until - platform.monotonic()) > 0 and platform.wait_for_socket(end, left):
            with suppress(OSError, ValueError):  # Windows reports each closed port here
                id, _, xml = end.recv(LARGEST_PACKET).partition(b"\r\n")
                if id == query.id:
                    root = with_values(xml, v4address=LOOPBACK, v6address="")
                    if (info := lsl.info_from(as_xml(root))).uid():
                        found[info.uid()] = info
    return list(found.values())


class Responder:
    """Answers the queries of this computer's readers, to 127.0.0.1 alone."""

    def __init__(self, config: Config, answer_to: Callable[[bytes], bytes | None]) -> None:
        self._config, self._answer_to = config, answer_to
        self._sender = loopback_socket()
        self.sockets: list[socket.socket] = []
        """To be given to `take` when they have something."""
        try:
            # The first wins packets for 127.0.0.1 from liblsl, which would not pass them on. The
            # second hears broadcasts, and so other computers too, but it never sends.
            for host in (LOOPBACK, "0.0.0.0"):
                self.sockets.append(end := socket.socket(type=socket.SOCK_DGRAM))
                platform.share_port(end)
                end.bind((host, config.discovery_port))
                end.setblocking(False)
        except OSError:
            self.close()
            raise

    def take(self, end: socket.socket) -> None:
        """Raises OSError or ValueError for a packet that is to be passed over."""
        packet, (host, _) = end.recvfrom(LARGEST_PACKET)
        if not _is_own_address(host):
            return
        query = query_in(packet)
        if host == LOOPBACK and not query.is_passed_on:
            ask_all(self._sender, query, self._config)
        if (answer := self._answer_to(query.xpath)) is not None:
            self._sender.sendto(query.id + b"\r\n" + answer, (LOOPBACK, query.port))

    def close(self) -> None:
        """Stop listening."""
        for end in [self._sender, *self.sockets]:
            end.close()


def _is_own_address(host: str) -> bool:
    """A computer reaches an address of its own from that same address. Nothing is sent."""
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.connect((host, 9))
        return bool(probe.getsockname()[0] == host)
