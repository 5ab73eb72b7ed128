"""The protocol between this machine and one other."""

import math
import secrets
import threading
from collections import Counter
from collections.abc import Callable

import msgspec

from sensepipe import BadMessage, Filter
from sensepipe_plugins.network.clock import ClockEstimator
from sensepipe_plugins.network.handshake import Handshake, Partner, digest, disagreement
from sensepipe_plugins.network.packets import (
    HEARTBEAT,
    LARGE,
    Header,
    HeartbeatPacket,
    decode_heartbeat,
    decode_packet,
    encode_packet,
)
from sensepipe_plugins.network.routes import RouteReceiver, RouteSender

STALLED_AFTER, DOWN_AFTER = 0.5, 1.0
"""Seconds without an answer, after which no message is put; and the link counts as down."""


class Peer:
    """`receive` runs on the network's thread, and the rest on the link's."""

    def __init__(
        self,
        link: Filter,
        partner: Partner,
        handshake: Handshake,
        put: Callable[[bytes, bool], None],
    ) -> None:
        self.clock = ClockEstimator()
        self.counts = Counter(dict.fromkeys(["sent", "received", "stale", "bad"], 0))
        self.last_fault = self.refusal = ""
        self.heartbeat_due = False
        self.senders = [RouteSender(route) for route in partner.sends]
        self.receivers = [
            RouteReceiver(route, getattr(link, route.port)) for route in partner.takes
        ]
        self._link, self._put, self._compress = link, put, partner.compress
        self._handshake, self._digest = handshake, digest(handshake)
        self._incarnation, self._peer_incarnation = secrets.randbits(63) + 1, 0
        self._agrees = False
        self._echo = self._heard = -1.0
        self._echo_at = 0.0
        self._heard_at = self._answered = -math.inf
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
            taken = [receiver.taken for receiver in self.receivers]
            heartbeat = HeartbeatPacket(
                self._digest, handshake, self._echo, now - self._echo_at, self._heard, taken
            )
            header = Header(
                False, HEARTBEAT, self._incarnation, self._peer_incarnation, 0, now, 0, 0
            )
        self._put(encode_packet(header, msgspec.msgpack.encode(heartbeat)), False)

    def flush(self) -> None:
        """Put what is waiting, if the other machine is taking it."""
        for route, sender in enumerate(self.senders):
            while self._put_next(route, sender):
                self.counts["sent"] += 1

    def receive(self, packet: bytes) -> None:
        now = self._link.now
        try:
            header, body = decode_packet(packet)
            with self._lock:
                if header.route == HEARTBEAT:
                    self._on_heartbeat(header, decode_heartbeat(body), now)
                else:
                    self._on_message(header, body, now)
        except BadMessage as error:
            self.counts["bad"] += 1
            self.last_fault = str(error)

    def _put_next(self, route: int, sender: RouteSender) -> bool:
        with self._lock:
            now, incarnations = self._link.now, (self._incarnation, self._peer_incarnation)
            if self.heartbeat_due or not self._is_flowing(now):
                return False
            if not (leaving := sender.next_to_send(now)):
                return False
        outgoing, expires = leaving
        compress = self._compress and outgoing.is_large
        header = Header(
            compress, route, *incarnations, outgoing.sequence, now, expires, outgoing.time
        )
        self._put(
            encode_packet(header, outgoing.compressed if compress else outgoing.body),
            sender.keeps_all,
        )
        return True

    def _is_flowing(self, now: float) -> bool:
        return self._agrees and now < self._answered + STALLED_AFTER + self.clock.round_trip

    def _on_heartbeat(self, header: Header, heartbeat: HeartbeatPacket, now: float) -> None:
        agrees = heartbeat.digest == self._digest
        if (agrees and len(heartbeat.taken) != len(self.senders)) or not now:
            return
        if header.incarnation != self._peer_incarnation:
            self._peer_incarnation, self.clock, self._answered = (
                header.incarnation,
                ClockEstimator(),
                -math.inf,
            )
            self.refusal = ""
            for sender in self.senders:
                sender.reset()
            for receiver in self.receivers:
                receiver.reset()
        self._agrees = agrees
        if not agrees and heartbeat.handshake is not None:
            self.refusal = disagreement(self._handshake, heartbeat.handshake)
        self._echo = self._heard = header.put_at
        self._echo_at = self._heard_at = now
        # Until it flows, answer at once: that times the clocks, and tells the other to begin.
        self.heartbeat_due |= agrees and not self._is_flowing(now)
        if agrees and header.peer_incarnation == self._incarnation and 0 <= heartbeat.echo <= now:
            self.clock.note(heartbeat.echo, header.put_at - heartbeat.held, header.put_at, now)
            self._answered = min(heartbeat.heard, now)
            for sender, taken in zip(self.senders, heartbeat.taken, strict=True):
                sender.acknowledge(heartbeat.heard, taken, now)
        self._link.wake()

    def _on_message(self, header: Header, body: bytes | memoryview, now: float) -> None:
        if (header.incarnation, header.peer_incarnation) != (
            self._peer_incarnation,
            self._incarnation,
        ):
            self.counts["stale"] += 1  # from before one of the two started again
            return
        if not self._agrees or header.route >= len(self.receivers):
            raise BadMessage("a message on no known route")
        self._heard, self._heard_at = header.put_at, now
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
                self.heartbeat_due = True
                self._link.wake()
