"""This machine's conversation with one other."""

import math
import secrets
import threading
from collections import Counter
from collections.abc import Callable

import msgspec

from sensepipe import BadMessage, Filter
from sensepipe_plugins.network.clock import FarClock
from sensepipe_plugins.network.packets import BEAT, LARGE, Beat, Header, beat_in, opened, packed
from sensepipe_plugins.network.routes import Arrivals, Departures
from sensepipe_plugins.network.terms import Partner, Terms, digest, disagreement

CLOGGED_AFTER, GONE_AFTER = 0.5, 1.0
"""Seconds without an answer, after which no message is put; and the link counts as down."""


class Peer:
    """`hear` runs on the network's thread, and the rest on the link's."""

    def __init__(
        self, link: Filter, partner: Partner, terms: Terms, put: Callable[[bytes, bool], None]
    ) -> None:
        self.clock = FarClock()
        self.counts = Counter(dict.fromkeys(["sent", "received", "stale", "bad"], 0))
        self.last_fault = self.refusal = ""
        self.owes_beat = False
        self.departures = [Departures(route) for route in partner.sends]
        self.arrivals = [Arrivals(route, getattr(link, route.port)) for route in partner.takes]
        self._link, self._put, self._compress = link, put, partner.compress
        self._terms, self._digest = terms, digest(terms)
        self._life, self._far_life = secrets.randbits(63) + 1, 0
        self._agrees = False
        self._echo = self._heard = -1.0
        self._echo_at = 0.0
        self._heard_at = self._answered = -math.inf
        self._lock = threading.Lock()

    def is_heard(self, now: float) -> bool:
        return now < self._heard_at + GONE_AFTER

    def is_up(self, now: float) -> bool:
        return self._agrees and self.clock.is_known and self.is_heard(now)

    def events_on_their_way(self) -> int:
        return sum(own.unanswered for own in self.departures if own.keeps_all)

    def beat(self) -> None:
        with self._lock:
            self.owes_beat, now = False, self._link.now
            terms = self._terms if self._far_life and not self._agrees else None
            taken = [arrivals.taken for arrivals in self.arrivals]
            beat = Beat(self._digest, terms, self._echo, now - self._echo_at, self._heard, taken)
            header = Header(False, BEAT, self._life, self._far_life, 0, now, 0, 0)
        self._put(packed(header, msgspec.msgpack.encode(beat)), False)

    def flush(self) -> None:
        """Put what is waiting, if the other machine is taking it."""
        for route, departures in enumerate(self.departures):
            while self._put_next(route, departures):
                self.counts["sent"] += 1

    def hear(self, packet: bytes) -> None:
        now = self._link.now
        try:
            header, body = opened(packet)
            with self._lock:
                if header.route == BEAT:
                    self._hear_beat(header, beat_in(body), now)
                else:
                    self._hear_message(header, body, now)
        except BadMessage as error:
            self.counts["bad"] += 1
            self.last_fault = str(error)

    def _put_next(self, route: int, departures: Departures) -> bool:
        with self._lock:
            now, lives = self._link.now, (self._life, self._far_life)
            if self.owes_beat or not self._is_flowing(now):
                return False
            if not (leaving := departures.next_to_leave(now)):
                return False
        parcel, expires = leaving
        compress = self._compress and parcel.is_large
        header = Header(compress, route, *lives, parcel.sequence, now, expires, parcel.time)
        self._put(
            packed(header, parcel.compressed if compress else parcel.body), departures.keeps_all
        )
        return True

    def _is_flowing(self, now: float) -> bool:
        return self._agrees and now < self._answered + CLOGGED_AFTER + self.clock.round_trip

    def _hear_beat(self, header: Header, beat: Beat, now: float) -> None:
        agrees = beat.digest == self._digest
        if (agrees and len(beat.taken) != len(self.departures)) or not now:
            return
        if header.life != self._far_life:
            self._far_life, self.clock, self._answered = header.life, FarClock(), -math.inf
            self.refusal = ""
            for departures in self.departures:
                departures.begin_again()
            for arrivals in self.arrivals:
                arrivals.begin_again()
        self._agrees = agrees
        if not agrees and beat.terms is not None:
            self.refusal = disagreement(self._terms, beat.terms)
        self._echo = self._heard = header.put_at
        self._echo_at = self._heard_at = now
        # Until it flows, answer at once: that times the clocks, and tells the other to begin.
        self.owes_beat |= agrees and not self._is_flowing(now)
        if agrees and header.for_life == self._life and 0 <= beat.echo <= now:
            self.clock.note(beat.echo, header.put_at - beat.held, header.put_at, now)
            self._answered = min(beat.heard, now)
            for departures, taken in zip(self.departures, beat.taken, strict=True):
                departures.acknowledge(beat.heard, taken, now)
        self._link.wake()

    def _hear_message(self, header: Header, body: bytes | memoryview, now: float) -> None:
        if (header.life, header.for_life) != (self._far_life, self._life):
            self.counts["stale"] += 1  # from before one of the two started again
            return
        if not self._agrees or header.route >= len(self.arrivals):
            raise BadMessage("a message on no known route")
        self._heard, self._heard_at = header.put_at, now
        arrivals, clock = self.arrivals[header.route], self.clock
        is_fresh = clock.is_known and now <= clock.local(header.expires) + clock.round_trip
        try:
            if is_fresh and header.put_at >= arrivals.taken:
                time = clock.local(header.time)
                arrivals.deliver(
                    header, body, min(time, now) if header.time <= header.put_at else time
                )
                self.counts["received"] += 1
            else:
                arrivals.miss(header)
                self.counts["stale"] += 1
        finally:
            if len(body) > LARGE:
                self.owes_beat = True
                self._link.wake()
