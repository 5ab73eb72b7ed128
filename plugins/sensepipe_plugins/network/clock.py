"""Another machine's clock, estimated from round trips."""

from collections import deque
from typing import NamedTuple

WINDOW = 60
"""Seconds, of each of which the quickest round trip is kept."""
NOISE, LIKELY_DRIFT = 50e-6, 300e-6


class RoundTrip(NamedTuple):
    """One exchange of heartbeats."""

    seconds: float
    at: float
    offset: float
    """If it took as long each way. So it is wrong by half of its `seconds` at most."""


class ClockEstimator:
    """Cristian's algorithm: a line through the offsets, weighted against the slow trips."""

    def __init__(self) -> None:
        self.is_known = False
        self.round_trip = self.offset = self.drift = 0.0
        self._trips: deque[RoundTrip] = deque(maxlen=WINDOW)
        self._at = 0.0

    def note(self, left: float, arrived: float, answered: float, returned: float) -> None:
        """The middle two are on the far clock."""
        seconds = returned - left - (answered - arrived)
        trip = RoundTrip(max(seconds, 0), returned, (arrived + answered - left - returned) / 2)
        if self._trips and int(self._trips[-1].at) == int(trip.at):
            if trip > self._trips[-1]:
                return
            self._trips.pop()
        if self.is_known and abs(self._offset_at(trip.at) - trip.offset) > trip.seconds + 0.05:
            self._trips.clear()  # one of the two has been suspended
        self._trips.append(trip)
        self._fit()

    def local(self, far_time: float) -> float:
        return far_time - self._offset_at(far_time - self.offset)

    def _offset_at(self, time: float) -> float:
        return self.offset + self.drift * (time - self._at)

    def _fit(self) -> None:
        quickest = min(self._trips).seconds
        weighed = [((NOISE + (t.seconds - quickest) / 2) ** -2, t) for t in self._trips]
        total = sum(weight for weight, _ in weighed)
        at = sum(weight * trip.at for weight, trip in weighed) / total
        offset = sum(weight * trip.offset for weight, trip in weighed) / total
        spread = sum(weight * (trip.at - at) ** 2 for weight, trip in weighed)
        rise = sum(weight * (trip.at - at) * (trip.offset - offset) for weight, trip in weighed)
        self._at, self.offset, self.drift = at, offset, rise / (spread + LIKELY_DRIFT**-2)
        self.is_known, self.round_trip = True, quickest
