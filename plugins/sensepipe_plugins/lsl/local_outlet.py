"""An LSL outlet that only this computer can reach.

liblsl's own cannot be one. Its settings narrow only where it listens for queries: it binds its data
and time servers to every address, and whoever connects to them is given the stream. So this one
serves the same protocol from sockets that are bound to 127.0.0.1.
"""

import selectors
import socket
import threading
import time
import uuid
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing, suppress
from functools import partial
from queue import SimpleQueue
from typing import Any

from sensepipe import platform
from sensepipe_plugins.lsl import wire
from sensepipe_plugins.lsl.description import Description, as_xml, stream_info, with_values
from sensepipe_plugins.lsl.discovery import LARGEST_PACKET, LOOPBACK, Responder, loopback_socket
from sensepipe_plugins.lsl.library import Library

MOST_CONNECTIONS = 64
MOST_BACKLOG = 64 << 20
"""Bytes kept for a reader that has stalled, after which it is cut off."""
REQUEST_TIMEOUT = 10
"""Seconds for a connection to say what it wants."""


class _Feed:
    """One reader's samples, on their way."""

    def __init__(self, connection: socket.socket) -> None:
        self.connection = connection
        self.chunks: SimpleQueue[bytes | None] = SimpleQueue()
        self.queued = self.sent = 0

    def run(self) -> None:
        while (chunk := self.chunks.get()) is not None:
            self.connection.sendall(chunk)
            self.sent += len(chunk)

    def has_left(self) -> bool:
        """A reader says nothing after its request, so anything to read is its leaving."""
        try:
            return platform.wait_for_socket(self.connection, 0)
        except (OSError, ValueError):  # it has been closed
            return True

    def end(self) -> None:
        self.chunks.put(None)
        with suppress(OSError):
            self.connection.shutdown(socket.SHUT_RDWR)


class LocalOutlet:
    """Raises OSError if it cannot listen. Pushing never waits for a reader."""

    def __init__(self, lsl: Library, about: Description, say: Callable[[str], None]) -> None:
        self._lsl, self._about, self._say = lsl, about, say
        self._uid = str(uuid.uuid4())
        self._feeds: list[_Feed] = []
        self._lock = threading.Lock()
        self._free_connections = threading.Semaphore(MOST_CONNECTIONS)
        self._is_closed = False
        with ExitStack() as opened:
            self._server = opened.enter_context(socket.create_server((LOOPBACK, 0)))
            self._server.setblocking(False)
            self._time_server = opened.enter_context(loopback_socket())
            self._describe()
            responder = opened.enter_context(closing(Responder(lsl.config, self._answer_to)))
            self._selector = opened.enter_context(selectors.DefaultSelector())
            handlers = {end: partial(responder.take, end) for end in responder.sockets}
            for end, handler in handlers.items():
                self._selector.register(end, selectors.EVENT_READ, handler)
            self._selector.register(self._server, selectors.EVENT_READ, self._accept)
            self._selector.register(self._time_server, selectors.EVENT_READ, self._tell_time)
            self._opened = opened.pop_all()
        self._thread = threading.Thread(target=self._serve, name="lsl.out", daemon=True)
        self._thread.start()

    def has_readers(self) -> bool:
        """Whether any program is being sent the samples."""
        with self._lock:
            for feed in [feed for feed in self._feeds if feed.has_left()]:
                self._remove(feed)
            return bool(self._feeds)

    def push(self, stamps: Sequence[float], rows: Sequence[Sequence[Any]]) -> None:
        """Send a sample for each stamp."""
        if not self._feeds:
            return
        encode = partial(wire.encoded, is_text=self._about.is_text)
        chunk = b"".join(map(encode, stamps, rows))
        with self._lock:
            for feed in list(self._feeds):
                if feed.queued - feed.sent > MOST_BACKLOG:
                    self._remove(feed)
                    self._say("a reader has stopped reading, and is cut off. It has lost samples.")
                else:
                    feed.queued += len(chunk)
                    feed.chunks.put(chunk)

    def close(self, timeout: float) -> None:
        """Give the readers that long to take what is left."""
        until = platform.monotonic() + timeout
        while any(feed.sent < feed.queued for feed in list(self._feeds)):
            if platform.monotonic() > until:
                self._say("a reader had not taken the last samples when the stream ended.")
                break
            time.sleep(0.005)
        self._is_closed = True
        self._time_server.sendto(b"wake up", self._time_server.getsockname())
        self._thread.join()
        self._opened.close()
        with self._lock:
            for feed in list(self._feeds):
                self._remove(feed)

    def _describe(self) -> None:
        root = with_values(
            stream_info(self._lsl.pylsl, self._about).as_xml().encode(),
            version=wire.VERSION / 100,
            created_at=self._lsl.now(),
            uid=self._uid,
            session_id=self._lsl.config.session,
            hostname=socket.gethostname(),
            v4data_port=self._server.getsockname()[1],
            v4service_port=self._time_server.getsockname()[1],
        )
        self._full_info = as_xml(root)
        self._info = self._lsl.info_from(self._full_info)
        for details in root.findall("desc"):
            details.clear()
        self._short_info = as_xml(root)

    def _answer_to(self, xpath: bytes) -> bytes | None:
        return self._short_info if self._lsl.matches(self._info, xpath) else None

    def _serve(self) -> None:
        while not self._is_closed:
            for key, _ in self._selector.select():
                with suppress(OSError, ValueError):  # a stray packet, or a reader that has gone
                    key.data()

    def _tell_time(self) -> None:
        packet, sender = self._time_server.recvfrom(LARGEST_PACKET)
        self._time_server.sendto(wire.time_answer(packet, self._lsl.now()), sender)

    def _accept(self) -> None:
        connection, _ = self._server.accept()
        self.has_readers()  # which frees the connections of those that have left
        if self._free_connections.acquire(blocking=False):
            threading.Thread(target=self._answer, args=[connection], daemon=True).start()
        else:
            connection.close()

    def _answer(self, connection: socket.socket) -> None:
        with connection, connection.makefile("rb") as lines, suppress(OSError, ValueError):
            connection.settimeout(REQUEST_TIMEOUT)
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
            next_line = partial(lines.readline, LARGEST_PACKET)
            request = next_line().strip()
            if request == b"LSL:fullinfo":
                connection.sendall(self._full_info)
            elif request == b"LSL:shortinfo":
                connection.sendall(self._answer_to(next_line().strip()) or b"")
            elif request.startswith(b"LSL:streamfeed"):
                while b"/" in request and next_line().strip():
                    pass  # the reader's wishes: it must convert whatever the answer says
                if refusal := wire.refusal(request, self._uid):
                    connection.sendall(refusal)
                else:
                    self._feed(connection)
        self._free_connections.release()

    def _feed(self, connection: socket.socket) -> None:
        connection.settimeout(None)
        feed = _Feed(connection)
        # The header is queued, so that a reader that has it can miss no sample.
        header = wire.feed_header(self._uid, len(self._about.channels), self._about.is_text)
        feed.queued = len(header)
        feed.chunks.put(header)
        with self._lock:
            if self._is_closed:
                return
            self._feeds.append(feed)
        try:
            feed.run()
        finally:
            with self._lock:
                self._remove(feed)

    def _remove(self, feed: _Feed) -> None:
        if feed in self._feeds:
            self._feeds.remove(feed)
            feed.end()
