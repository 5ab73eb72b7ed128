"""`tuio.out`: TUIO 1.1, as https://www.tuio.org/?specification gives it."""

import itertools
import math
import socket
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sensepipe import Blob, Blobs, In, SurfaceTouch, SurfaceTouches, optional
from sensepipe_plugins.exchange.osc_packets import bundle_of, message_of
from sensepipe_plugins.exchange.time_tags import IMMEDIATELY
from sensepipe_plugins.exchange.udp import Destination, UdpSink

SETS_A_BUNDLE = 10
"""So that a bundle of blobs fits in one Ethernet frame."""
REPEATS_EVERY = 0.25
"""Seconds. UDP may lose the packet that says a finger has lifted, and a client may come late."""
LARGEST_INT = 2**31 - 1


class Session(NamedTuple):
    """One touch or blob as TUIO has it: by the surface's width and height, in turns and seconds."""

    id: int
    time: float
    place: tuple[float, float]
    angle: float = 0
    velocity: tuple[float, float] = (0, 0)
    acceleration: float = 0
    turn_rate: float = 0
    turn_acceleration: float = 0

    def moved(self, time: float, place: tuple[float, float], angle: float) -> "Session":
        # An ellipse is the same after half a turn, so the angle takes the nearer way.
        turn = math.remainder(angle - self.angle, math.pi)
        moved = self._replace(time=time, place=place, angle=(self.angle + turn) % math.tau)
        if not (seconds := time - self.time) > 1e-6:
            return moved
        velocity = (place[0] - self.place[0]) / seconds, (place[1] - self.place[1]) / seconds
        turn_rate = turn / math.tau / seconds
        return moved._replace(
            velocity=velocity,
            acceleration=(math.hypot(*velocity) - math.hypot(*self.velocity)) / seconds,
            turn_rate=turn_rate,
            turn_acceleration=(turn_rate - self.turn_rate) / seconds,
        )


class Profile:
    """The state of the cursors, or of the blobs."""

    def __init__(self, address: str, ids: Iterator[int]) -> None:
        self.address, self._ids = address, ids
        self._sessions: dict[int, Session] = {}
        self.sets: dict[int, list[float]] = {}
        """For each session id, the numbers of its `set` message."""

    def update(self, things: Sequence[SurfaceTouch | Blob], time: float) -> None:
        before, self._sessions, self.sets = self._sessions, {}, {}
        for thing in things:
            place = _within_one(thing.uv[0]), _within_one(thing.uv[1])
            angle = thing.uv_angle if isinstance(thing, Blob) else 0.0
            if thing.id in before:
                session = before[thing.id].moved(time, place, angle)
            else:
                session = Session(next(self._ids), time, place, angle)
            self._sessions[thing.id] = session
            self.sets[session.id] = [float(number) for number in _numbers(thing, session)]


def _numbers(thing: SurfaceTouch | Blob, session: Session) -> list[float]:
    if isinstance(thing, SurfaceTouch):
        return [*session.place, *session.velocity, session.acceleration]
    return [
        *session.place,
        session.angle,
        *map(_within_one, (*thing.uv_size, thing.uv_area)),
        *session.velocity,
        session.turn_rate,
        session.acceleration,
        session.turn_acceleration,
    ]


def _within_one(number: float) -> float:
    return min(number, 1) if number > 0 else 0


def _counting() -> Iterator[int]:
    """From 1, and round again before an int32 overflows."""
    return (number % LARGEST_INT + 1 for number in itertools.count())


class TuioOut(UdpSink):
    """Sends touches as TUIO 1.1 cursors, and blobs as its blobs.

    All are released when their tracker fails, and when the run ends.
    """

    touches: In[SurfaceTouches] = optional()
    """Sent as /tuio/2Dcur."""
    blobs: In[Blobs] = optional()
    """Sent as /tuio/2Dblb."""
    port: Destination = 3333
    source: str = "sensepipe"
    """The name by which a client tells this tracker from others."""

    def start(self) -> None:
        super().start()
        ids, self._frame_ids = _counting(), _counting()
        self._cursors, self._shapes = Profile("/tuio/2Dcur", ids), Profile("/tuio/2Dblb", ids)
        self._source = f"{self.source}@{socket.gethostname()}"
        self._repeats_at = self.now
        self.wake_at(self.now)

    def step(self) -> None:
        if is_due := self.now >= self._repeats_at:
            self._repeats_at = self.now + REPEATS_EVERY
            self.wake_at(self._repeats_at)
        for port, profile in (self.touches, self._cursors), (self.blobs, self._shapes):
            news = port.fresh()
            if port.withdrawn:
                profile.update((), self.now)
            elif news is not None:
                profile.update(news.blobs if isinstance(news, Blobs) else news.touches, news.time)
            if news is not None or (is_due and port.latest() is not None):
                self._send(profile)

    def stop(self) -> None:
        for profile in self._cursors, self._shapes:
            profile.update((), self.now)
            for _ in range(3):  # as nothing will repeat it
                self._send(profile)
        super().stop()

    def _send(self, profile: Profile) -> None:
        sets = [["set", session, *numbers] for session, numbers in profile.sets.items()]
        for first in range(0, len(sets) or 1, SETS_A_BUNDLE):
            messages: list[Sequence[object]] = [
                ["source", self._source],
                ["alive", *profile.sets],
                *sets[first : first + SETS_A_BUNDLE],
                ["fseq", next(self._frame_ids)],
            ]
            encoded = [message_of(profile.address, [*each]).dgram for each in messages]
            self.put(bundle_of(encoded, IMMEDIATELY))
