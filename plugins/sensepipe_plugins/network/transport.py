"""One connection to another machine. Packets keep their order, or are lost."""

import math
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress

from sensepipe_plugins.network.fragments import Reassembler, fragments_of
from sensepipe_plugins.network.session import close_in_background, keep_thread_state, zenoh

DRAINS_WITHIN, REDIAL_AFTER = 1.0, 1.0


class Transport:
    """Over the session that this machine listens on."""

    def __init__(self, session: zenoh.Session, topic: str, here: str, there: str) -> None:
        self._outward, self._inward = f"{topic}/{here}/{there}", f"{topic}/{there}/{here}"
        self._send_thread = ThreadPoolExecutor(1, f"link to {there}")
        self._pending: Future[None] | None = None
        self._loaded_until = 0.0
        self._use(session)

    def listen(self, receive: Callable[[bytes], None]) -> None:
        """`receive` runs on Zenoh's own thread, which saves waking another."""
        self._receive, reassembler = receive, Reassembler()
        lock = threading.Lock()  # as a dying connection may speak beside its successor

        def take(sample: zenoh.Sample) -> None:
            with lock:
                self._heard_at = time.monotonic()
                if (packet := reassembler.add(sample.payload.to_bytes())) is not None:
                    receive(packet)
            keep_thread_state()

        self.session.declare_subscriber(self._inward, zenoh.handlers.Callback(take, indirect=False))

    def put(self, packet: bytes) -> None:
        """From this thread, unless it might find the connection full."""
        if time.monotonic() < self._loaded_until or (self._pending and not self._pending.done()):
            self._pending = self._send_thread.submit(self._publish, packet)
        else:
            self._pending = None
            self._publish(packet)

    def put_in_background(self, encode: Callable[[], bytes]) -> None:
        """For what may fill the connection, or is slow to encode."""
        self._loaded_until = time.monotonic() + DRAINS_WITHIN
        self._pending = self._send_thread.submit(lambda: self._publish(encode()))

    def keep_alive(self) -> None:
        """It is for the machine that dials to replace a silent connection."""

    def close(self) -> None:
        self._send_thread.shutdown(wait=False, cancel_futures=True)

    def _use(self, session: zenoh.Session) -> None:
        self.session, self._heard_at = session, math.inf
        self._publisher = session.declare_publisher(
            self._outward, congestion_control=zenoh.CongestionControl.DROP, express=True
        )

    def _publish(self, packet: bytes) -> None:
        with suppress(zenoh.ZError):
            for fragment in fragments_of(packet):
                self._publisher.put(fragment)


class DiallingTransport(Transport):
    """Over a session of its own, which it replaces when the other machine falls silent.

    After a cut, TCP waits ever longer between tries. Zenoh would dial again by itself, but under
    the same name; and if the old connection was full, the new is joined to its remains and is mute.
    """

    def __init__(
        self, dial: Callable[[], zenoh.Session], topic: str, here: str, there: str
    ) -> None:
        super().__init__(dial(), topic, here, there)
        self._dial = dial

    def keep_alive(self) -> None:
        if time.monotonic() > self._heard_at + REDIAL_AFTER:
            close_in_background(self.session)
            self._use(self._dial())
            self.listen(self._receive)
