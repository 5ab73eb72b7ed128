"""The bases of nodes that send and receive datagrams."""

import socket
from typing import Annotated, Any

from sensepipe import DeviceError, Port, Sink, Source, between, platform
from sensepipe.serving import bind

MOST_IN_A_STEP = 256
BUFFER_BYTES = 1 << 20
"""Asked of the system. Windows' default of 64 KiB would lose most of a burst."""
Destination = Annotated[int, between(1, 65535)]


class UdpSource(Source):
    """Gives each datagram to `take`, and counts those that it refuses."""

    host: str = "127.0.0.1"
    """The address to listen on. Whoever can reach it can send: there is no key."""
    port: Port

    def take(self, packet: bytes) -> None:
        """Raises ValueError, to have it counted and dropped."""
        raise NotImplementedError

    def start(self) -> None:
        self._socket = bind(self.host, self.port, socket.SOCK_DGRAM)
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, BUFFER_BYTES)
        self._counts = {"received": 0, "bad": 0}
        self.say(f"listening on port {self._socket.getsockname()[1]} of {self.host}.")
        self.set_details({"packets": self._counts})

    def wait(self, timeout: float) -> bool:
        return platform.wait_for_socket(self._socket, timeout)

    def step(self) -> None:
        for _ in range(MOST_IN_A_STEP):
            try:
                self.take(self._socket.recv(1 << 16))
                self._counts["received"] += 1
            except BlockingIOError:
                break
            except ValueError as error:
                self.count_bad("a packet", str(error))
        self.set_details({"packets": self._counts})

    def stop(self) -> None:
        self._socket.close()

    def count_bad(self, what: str, why: str) -> None:
        self._counts["bad"] += 1
        if self._counts["bad"].bit_count() == 1:  # ever more rarely
            self.say(f"dropped {what} ({self._counts['bad']} so far): {why}")


class UdpSink(Sink):
    """In virtual time, and from a stranger's recording, it sends nothing."""

    host: str = "127.0.0.1"
    """The other program's."""
    port: Destination

    def start(self) -> None:
        self._socket: socket.socket | None = None
        self._counts = {"sent": 0, "failed": 0}
        if not self.run.has_devices:
            return
        try:
            found = socket.getaddrinfo(self.host, self.port, type=socket.SOCK_DGRAM)
        except (OSError, UnicodeError):
            raise DeviceError(f'it cannot send to "{self.host}", which is no address.') from None
        family, _, _, _, address = min(found)  # IPv4, which such programs listen on
        self._address: tuple[Any, ...] = address
        self._socket = socket.socket(family, socket.SOCK_DGRAM)
        self._socket.setblocking(False)
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, BUFFER_BYTES)

    def put(self, packet: bytes) -> None:
        if not self._socket:
            return
        try:
            self._socket.sendto(packet, self._address)
            self._counts["sent"] += 1
        except OSError as error:
            self._counts["failed"] += 1
            if self._counts["failed"] == 1:
                self.say(f"it cannot send to {self.host}: {error.strerror}. It goes on trying.")
        self.set_details({"packets": self._counts})

    def stop(self) -> None:
        if self._socket:
            self._socket.close()
