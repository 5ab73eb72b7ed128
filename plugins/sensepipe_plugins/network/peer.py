"""The protocol between this machine and one other."""

import math
import secrets
import threading
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import Protocol

import msgspec

from sensepipe import BadMessage, Filter
from sensepipe_plugins.network.clock import ClockEstimator
from sensepipe_plugins.network.handshake import Handshake, Partner, digest, disagreement
from sensepipe_plugins.network.packets import (
    BULK,
    HEARTBEAT,
    LARGE,
    MAIN,
    Header,
    HeartbeatPacket,
    decode_heartbeat,
    decode_packet,
    encode_packet,
)
from sensepipe_plugins.network.routes import RouteReceiver, RouteSender

STALLED_AFTER, DOWN_AFTER = 0.5, 1.0
"""Seconds without an answer, after which no message is put; and the link counts as down."""
INLINE_BYTES = 1024
"""States up to this size are too few bytes to fill a connection before it counts as stalled."""


class Connection(Protocol):
    """Carries packets in the order in which they were put, or loses them."""

    def put(self, packet: bytes) -> None: ...

    def put_in_background(self, encode: Callable[[], bytes]) -> None: ...


class Peer:
    """`receive` runs on the network's thread, and the rest on the link's."""

    def __init__(
        self,
        link: Filter,
        partner: Partner,
        handshake: Handshake,
        connections: Sequence[Connection],
    ) -> None:
        self.clock = ClockEstimator()
        self.counts = Counter(dict.fromkeys(["sent", "received", "stale", "bad"], 0))
        self.last_fault = self.refusal = ""
        self.heartbeat_due = False
        self.senders = [RouteSender(route) for route in partner.sends]
        self.receivers = [
            RouteReceiver(route, getattr(link, route.port)) for route in partner.takes
        ]
        self._link, self._connections, self._compress = link, connections, partner.compress
        self._handshake, self._digest = handshake, digest(handshake)
        self._incarnation, self._peer_incarnation = secrets.randbits(63) + 1, 0
        self._agrees = False
        self._echo, self._echo_at = -1.0, 0.0
        self._heard, self._heard_at = [-1.0, -1.0], -math.inf
        self._stalls_at = [-math.inf, -math.inf]
        self._lock = threading.Lock()

    def is_heard(self, now: float) -> bool:
        return now < self._heard_at + DOWN_AFTER

    def is_up(self, now: float) -> bool:
        return self._agrees and self.clock.is_known and self.is_heard(now)

    def unacknowledged_events(self) -> int:
        return sum(own.unacknowledged for own in self.senders if own.keeps_all)

    def send_heartbeat(self) -> None:
        with self._lock:
            self.heartbeat_due, now = False, self._link.now
            handshake = self._handshake if self._peer_incarnation and not self._agrees else None
            held, heard = now - self._echo_at, (self._heard[MAIN], self._heard[BULK])
            taken = [receiver.taken for receiver in self.receivers]
            heartbeat = HeartbeatPacket(self._digest, handshake, self._echo, held, heard, taken)
            header = self._heartbeat_header(MAIN, now)
        self._connections[MAIN].put(encode_packet(header, msgspec.msgpack.encode(heartbeat)))

    def ping_bulk(self) -> None:
        """The other's heartbeats will then tell whether that connection carries anything."""
        self._connections[BULK].put(
            encode_packet(self._heartbeat_header(BULK, self._link.now), b"")
        )

    def flush(self) -> None:
        """Put what is waiting, if the other machine is taking it."""
        for route, sender in enumerate(self.senders):
            while sender.has_waiting and self._put_next(route, sender):
                self.counts["sent"] += 1

    def receive(self, packet: bytes) -> None:
        now = self._link.now
        try:
            header, body = decode_packet(packet)
            with self._lock:
                if header.route != HEARTBEAT:
                    self._on_message(header, body, now)
                elif header.connection == MAIN:
                    self._on_heartbeat(header, decode_heartbeat(body), now)
                else:
                    self._on_ping(header)
        except BadMessage as error:
            self.counts["bad"] += 1
            self.last_fault = str(error)

    def _heartbeat_header(self, connection: int, now: float) -> Header:
        incarnations = self._incarnation, self._peer_incarnation
        return Header(False, connection, HEARTBEAT, *incarnations, 0, now, 0, 0)

    def _put_next(self, route: int, sender: RouteSender) -> bool:
        with self._lock:
            now, incarnations = self._link.now, (self._incarnation, self._peer_incarnation)
            if self.heartbeat_due or not self._agrees:
                return False
            if not (leaving := sender.next_to_send(now, self._stalls_at)):
                return False
        (outgoing, expires), connection = leaving, sender.connection
        compress, sequence = self._compress and outgoing.is_large, outgoing.sequence
        header = Header(
            compress, connection, route, *incarnations, sequence, now, expires, outgoing.time
        )
        if sender.keeps_all or len(outgoing.body) > INLINE_BYTES:
            self._connections[connection].put_in_background(partial(outgoing.packet, header))
        else:
            self._connections[connection].put(outgoing.packet(header))
        return True

    def _on_heartbeat(self, header: Header, heartbeat: HeartbeatPacket, now: float) -> None:
        agrees = heartbeat.digest == self._digest
        if (agrees and len(heartbeat.taken) != len(self.senders)) or not now:
            return
        if header.incarnation != self._peer_incarnation:
            self._start_afresh(header.incarnation)
        self._agrees = agrees
        if not agrees and heartbeat.handshake is not None:
            self.refusal = disagreement(self._handshake, heartbeat.handshake)
        self._echo = self._heard[MAIN] = header.put_at
        self._echo_at = self._heard_at = now
        # Until it flows, answer at once: that times the clocks, and tells the other to begin.
        self.heartbeat_due |= agrees and now >= self._stalls_at[MAIN]
        if agrees and header.peer_incarnation == self._incarnation and 0 <= heartbeat.echo <= now:
            self.clock.note(heartbeat.echo, header.put_at - heartbeat.held, header.put_at, now)
            timeout = STALLED_AFTER + self.clock.round_trip
            self._stalls_at = [min(heard, now) + timeout for heard in heartbeat.heard]
            for sender, taken in zip(self.senders, heartbeat.taken, strict=True):
                sender.acknowledge(heartbeat.heard, taken, now)
        if self.heartbeat_due or any(sender.has_waiting for sender in self.senders):
            self._link.wake()

    def _start_afresh(self, peer_incarnation: int) -> None:
        self._peer_incarnation, self.clock, self.refusal = peer_incarnation, ClockEstimator(), ""
        self._heard, self._stalls_at = [-1.0, -1.0], [-math.inf, -math.inf]
        for sender in self.senders:
            sender.reset()
        for receiver in self.receivers:
            receiver.reset()

    def _on_ping(self, header: Header) -> None:
        # Not before the clock is known, or a frame might overtake the heartbeat that tells it.
        if header.incarnation == self._peer_incarnation and self.clock.is_known:
            ends_silence = header.put_at > self._heard[BULK] + STALLED_AFTER
            self._heard[BULK] = header.put_at
            if ends_silence:
                self._answer_at_once()

    def _on_message(self, header: Header, body: bytes | memoryview, now: float) -> None:
        if (
            header.incarnation != self._peer_incarnation
            or header.peer_incarnation != self._incarnation
        ):
            self.counts["stale"] += 1  # from before one of the two started again
            return
        if not self._agrees or header.route >= len(self.receivers):
            raise BadMessage("a message on no known route")
        self._heard[header.connection], self._heard_at = header.put_at, now
        receiver, clock = self.receivers[header.route], self.clock
        is_fresh = clock.is_known and now <= clock.local(header.expires) + clock.round_trip
        try:
            if is_fresh and header.put_at >= receiver.taken:
                time = clock.local(header.time)
                receiver.deliver(
                    header, body, min(time, now) if header.time <= header.put_at else time
                )
                self.counts["received"] += 1
            else:
                receiver.miss(header)
                self.counts["stale"] += 1
        finally:
            if len(body) > LARGE:
                self._answer_at_once()

    def _answer_at_once(self) -> None:
        self.heartbeat_due = True
        self._link.wake()
