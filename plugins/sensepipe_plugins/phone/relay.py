"""`phone.relay` and `phone.relay_client`."""

import asyncio
import socket
from collections.abc import Callable
from contextlib import closing, suppress

from sensepipe import In, Out, Port, Source, external, optional
from sensepipe.serving import EventLoopThread, Server
from sensepipe_plugins.phone.messages import Place, Relayed
from sensepipe_plugins.phone.relay_protocol import READ_SIZE, answer_in, apply_messages

POLL_EVERY, TIMEOUT, RETRY_EVERY = 0.03, 2.0, 0.5
IDLE_FOR = 600.0
SECONDS_A_READ, SECONDS_A_BYTE = 0.001, 1e-5
"""What each connection waits, so that a flood costs little."""


class _RelayBase(Source):
    place: In[Place] = optional()
    """Sets the position, as a desktop's `c|` message does."""
    values: Out[Relayed] = external()
    """Whenever they change."""
    rate = 50
    host: str = "127.0.0.1"
    port: Port = 13001

    _values = Relayed()
    _thread: EventLoopThread | None = None

    def stop(self) -> None:
        if self._thread:
            self._thread.close()

    def _take(self, values: Relayed) -> None:
        if values != self._values:
            self._values = values
            self.values.send(values)


class Relay(_RelayBase):
    """The relay of the original Bunnyhop, for its clients. It holds an angle and a position.

    The protocol has no authentication. With `host = "0.0.0.0"`, the whole network may use it.
    """

    def start(self) -> None:
        self.values.send(self._values)
        if self.run.has_devices:
            self._thread = server = Server(self.host, self.port, self._serve)
            self.say(f"listening on port {server.port} of {self.host}.")

    def step(self) -> None:
        if not (place := self.place.fresh()):
            return
        if self._thread:
            self._thread.call(self._move_to, place.index)
        else:
            self._move_to(place.index)

    def _move_to(self, index: int) -> None:
        self._take(self._values.replace(position=index))

    async def _serve(self, peer: socket.socket, mark_trusted: Callable[[], None]) -> None:
        loop, begun = asyncio.get_running_loop(), b""
        with peer:
            while data := await asyncio.wait_for(loop.sock_recv(peer, READ_SIZE), IDLE_FOR):
                parsed = apply_messages(self._values, begun + data) or apply_messages(
                    self._values, data
                )
                values, answers, begun = parsed or (self._values, [], b"")
                self._take(values)
                if answers:
                    mark_trusted()
                elif not parsed:  # a client that waits for an answer must not hang
                    answers = [b"%d|%d" % (values.angle, values.position)]
                await asyncio.wait_for(loop.sock_sendall(peer, b"".join(answers)), TIMEOUT)
                await asyncio.sleep(SECONDS_A_READ + SECONDS_A_BYTE * len(data))


class RelayClient(_RelayBase):
    """The desktop's side of a relay elsewhere. It waits for one that is not there yet."""

    def start(self) -> None:
        self._position, self._is_up = 0, True
        if self.run.has_devices:
            self._thread = EventLoopThread(self._poll_forever())

    def step(self) -> None:
        if place := self.place.fresh():
            self._position = place.index

    async def _poll_forever(self) -> None:
        while True:
            with suppress(OSError, UnicodeError):
                await self._poll()
            self._note(is_up=False)
            await asyncio.sleep(RETRY_EVERY)

    async def _poll(self) -> None:
        opening = asyncio.open_connection(self.host, self.port)
        reader, writer = await asyncio.wait_for(opening, TIMEOUT)
        with closing(writer):
            while True:
                writer.write(b"c|%d" % self._position)
                if not (values := answer_in(await asyncio.wait_for(reader.read(64), TIMEOUT))):
                    return
                self._note(is_up=True)
                self._take(values)
                await asyncio.sleep(POLL_EVERY)

    def _note(self, is_up: bool) -> None:
        if is_up != self._is_up:
            self._is_up, where = is_up, f"port {self.port} of {self.host}"
            self.say(f"connected to {where}." if is_up else f"waiting for a relay on {where}.")
