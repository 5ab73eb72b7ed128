"""The two ends of a route: what waits to be put, and what is delivered."""

import math
from collections import deque
from collections.abc import Sequence
from typing import Any

import numpy as np

from sensepipe import BadMessage, LocalMessage, Out, Raw, kinds_in, schema_of, unpacker
from sensepipe_plugins.network.handshake import Route
from sensepipe_plugins.network.packets import BULK, MAIN, Header, OutgoingMessage

STATE_TTL, EVENT_TTL, LONGEST_TTL = 0.25, 1.0, 30.0
"""Seconds, after which a message that is still on its way is dropped."""
MOST_LARGE_IN_FLIGHT, MOST_WAITING_BYTES = 2, 64 << 20


class RouteSender:
    """The network is never given more than it carries, so any backlog stays here, to be thinned."""

    def __init__(self, route: Route) -> None:
        self.skipped, self.connection = 0, MAIN
        self._mode, self.keeps_all = route.mode, route.mode != "newest"
        self._waiting: deque[OutgoingMessage] = deque()
        self._newest: OutgoingMessage | None = None
        self._in_flight: deque[float] = deque()
        self._large_in_flight: deque[float] = deque()
        self._ttl = STATE_TTL

    @property
    def has_waiting(self) -> bool:
        return bool(self._waiting)

    @property
    def unacknowledged(self) -> int:
        return len(self._waiting) + len(self._in_flight)

    def add(self, outgoing: OutgoingMessage, now: float) -> None:
        (waiting := self._waiting).append(outgoing)
        self._newest = outgoing  # only now, or the network's thread might repeat it
        room = 1 if self._mode == "newest" else max(1, MOST_WAITING_BYTES // len(outgoing.body))
        # A large one that waited all its time would then expire on the way, as would every next.
        oldest = now - EVENT_TTL / (4 if outgoing.is_large else 1)
        while len(waiting) > room or (len(waiting) > 1 and waiting[0].sent < oldest):
            waiting.popleft()
            self.skipped += 1

    def next_to_send(
        self, now: float, stalls_at: Sequence[float]
    ) -> tuple[OutgoingMessage, float] | None:
        """With when it expires. It takes `connection`, and will be acknowledged by `now`."""
        while self._waiting and self._make_way_for(self._waiting[0]):
            if now >= stalls_at[self.connection]:
                break
            outgoing = self._waiting.popleft()
            expires = now + self._ttl if self._mode == "newest" else outgoing.sent + EVENT_TTL
            if self._mode == "both" and outgoing is self._newest:
                expires = max(expires, now + self._ttl)
            if expires < now:
                self.skipped += 1
                continue
            self._in_flight.append(now)
            if outgoing.is_large:
                self._large_in_flight.append(now)
            return outgoing, expires
        return None

    def acknowledge(self, heard: Sequence[float], taken: float, now: float) -> None:
        """A connection keeps order, so all that was put by `heard` has arrived, or never will."""
        last = None
        while self._in_flight and self._in_flight[0] <= heard[self.connection]:
            last = self._in_flight.popleft()
        while self._large_in_flight and self._large_in_flight[0] <= heard[BULK]:
            self._large_in_flight.popleft()
        if last is not None and taken < last:
            if self._newest and self._newest.is_large:  # the link may be that slow
                self._ttl = min(2 * self._ttl, LONGEST_TTL)
            self._repeat_newest()
        elif last is not None and now < last + STATE_TTL:
            self._ttl = STATE_TTL

    def reset(self) -> None:
        """The other machine has started afresh."""
        self._in_flight.clear()
        self._large_in_flight.clear()
        self._repeat_newest()

    def _make_way_for(self, outgoing: OutgoingMessage) -> bool:
        """Choose its connection. Returns whether it may go yet.

        A state may overtake an older one. A queue must keep its order, so it changes connection
        only once, with nothing in flight.
        """
        if outgoing.is_large and self.connection == MAIN:
            if self.keeps_all and self._in_flight:
                return False
            self._change_to(BULK)
        elif not (outgoing.is_large or self.keeps_all) and self.connection == BULK:
            self._change_to(MAIN)
        return not outgoing.is_large or len(self._large_in_flight) < MOST_LARGE_IN_FLIGHT

    def _change_to(self, connection: int) -> None:
        self.connection = connection
        self._in_flight.clear()

    def _repeat_newest(self) -> None:
        if self._mode != "every" and self._newest and not (self._waiting or self._in_flight):
            self._waiting.append(self._newest)


class RouteReceiver:
    """Sends on what arrives by one route, and counts what was lost."""

    def __init__(self, route: Route, outlet: Out[Any]) -> None:
        self.port, self.lost, self.taken = route.port, 0, -1.0
        self._counts_gaps, self._outlet = route.mode != "newest", outlet
        self._schema, self._unpack = schema_of(route.message), unpacker(route.message)
        self._sequence: int | None = None
        self._last_times = (math.inf, -math.inf)

    def deliver(self, header: Header, body: bytes | memoryview, time: float) -> None:
        """`time` is the message's, on this clock. Raises BadMessage."""
        if header.time > self._last_times[0]:  # a better guess at the clock must not reverse them
            time = max(time, self._last_times[1] + 1e-6)
        data = np.frombuffer(body, np.uint8)
        message = self._unpack(Raw(time=time, schema=self._schema, data=data))
        if isinstance(message, Raw) and LocalMessage.__name__ in kinds_in(message.schema):
            raise BadMessage(f"a {kinds_in(message.schema)[0]}, which never crosses the network")
        self._outlet.send(message)
        self._count_up_to(header.sequence, missed=False)
        self.taken, self._last_times = header.put_at, (header.time, time)

    def miss(self, header: Header) -> None:
        if header.sequence != self._sequence:
            self._count_up_to(header.sequence, missed=True)

    def _count_up_to(self, sequence: int, missed: bool) -> None:
        if self._counts_gaps and self._sequence is not None:
            self.lost += max(0, sequence - self._sequence - 1) + missed
        self._sequence = sequence

    def reset(self) -> None:
        self._sequence, self.taken, self._last_times = None, -1.0, (math.inf, -math.inf)
