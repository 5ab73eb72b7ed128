"""The TCP connection to a VRPN server."""

import socket
from contextlib import suppress

from sensepipe import Disconnected, NoDevice, platform
from sensepipe_plugins.vrpn.protocol import GREETING, Report, StreamDecoder

CONNECT_TIMEOUT = 1.0


class ServerConnection:
    def __init__(self, host: str, port: int) -> None:
        self.decoder = StreamDecoder()
        try:
            # VRPN's servers listen on IPv4 alone.
            found = socket.getaddrinfo(host, port, socket.AF_INET, socket.SOCK_STREAM)
            self._socket = socket.create_connection((str(found[0][4][0]), port), CONNECT_TIMEOUT)
        except (OSError, UnicodeError) as error:
            reason = str(getattr(error, "strerror", None) or error).rstrip(".")
            raise NoDevice(f"no VRPN server answers at {host}:{port} ({reason}).") from None
        platform.keep_alive(self._socket)  # as a client sends nothing after its greeting
        with suppress(OSError):  # which `receive` will meet too
            self._socket.sendall(GREETING)

    def receive(self, timeout: float) -> list[Report]:
        """What has come, or comes first within that time."""
        try:
            if not platform.wait_for_socket(self._socket, timeout):
                return []
            data = self._socket.recv(1 << 16)
        except OSError:
            data = b""
        if not data:
            raise Disconnected("the VRPN server has gone")
        return list(self.decoder.feed(data))

    def close(self) -> None:
        self._socket.close()
