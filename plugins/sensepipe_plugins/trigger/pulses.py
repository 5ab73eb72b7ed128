"""Turns markers into pulses that never merge, whatever carries them."""

import heapq
import math
from collections import Counter
from collections.abc import Callable
from itertools import count
from typing import Annotated

from sensepipe import Marker, Out, Queue, Sink, between, external
from sensepipe_plugins.trigger.messages import Pulse

LATE = 0.002
"""Seconds after its marker's time, from which a pulse is reported as late."""
MOST_WAITING = 1000


class PulseTrain(Sink):
    """Holds a line at each marker's code for `width`, and then at 0 for as long again."""

    markers: Queue[Marker]
    pulses: Out[Pulse] = external()
    """When each really went."""
    width: Annotated[float, between(0.0005, 0.5, "seconds")] = 0.01
    """Of a pulse, and of the least gap after it. Make it two of the recorder's samples or more."""

    def set_line(self, code: int) -> None:
        """Put a byte on the line."""
        raise NotImplementedError

    def is_line_ready(self) -> bool:
        """Whether the last byte has left."""
        return True

    def tail_time(self) -> float:
        return 4 * self.width

    def start(self) -> None:
        if not hasattr(self, "_counts"):  # which outlast a reconnection
            self._counts = Counter(sent=0, late=0, dropped=0)
            self._said: Counter[str] = Counter()
            self._most_late = 0.0
        self._waiting: list[tuple[float, int, Marker]] = []
        self._order = count()
        self._alarm = -math.inf
        self.set_line(0)
        self._is_high = False
        self._free_at = self.now + self.width if self.now else 0
        if self.now:
            # A pulse long after its event would mark the wrong moment of the recording.
            self._take_markers(stale_before=self.now)
        self._report()

    def step(self) -> None:
        self._take_markers()
        self._advance(lambda: self.now)
        if (due := self._next_change()) < math.inf:
            self._wake_by(due)

    def stop(self) -> None:
        self._take_markers()
        if self._waiting:
            self._counts["dropped"] += len(self._waiting)
            self.say(f"it stopped with markers still waiting: {len(self._waiting)} got no pulse.")
        self._report()

    def _wake_by(self, time: float) -> None:
        """Ask for a step by then, unless one has been asked for already."""
        if not self.now < self._alarm <= time:
            self._alarm = time
            self.wake_at(time)

    def _next_change(self) -> float:
        if self._is_high:
            return self._free_at
        return max(self._free_at, self._waiting[0][0]) if self._waiting else math.inf

    def _take_markers(self, stale_before: float = -math.inf) -> None:
        for marker in self.markers:
            if marker.code is None:
                self._drop(marker, "it has no code")
            elif not 1 <= marker.code <= 255:
                self._drop(marker, "its code is not from 1 to 255")
            elif marker.time < stale_before:
                self._drop(marker, "the port was away at its time")
            elif len(self._waiting) >= MOST_WAITING:
                self._drop(marker, f"{MOST_WAITING} are waiting already")
            else:
                heapq.heappush(self._waiting, (marker.time, next(self._order), marker))

    def _advance(self, clock: Callable[[], float]) -> Pulse | None:
        """Make the change that is due. Returns the pulse that it began, if any."""
        if clock() < self._next_change():
            return None
        if not self.is_line_ready():
            self._free_at = clock() + self.width
        elif self._is_high:
            self.set_line(0)
            self._is_high, self._free_at = False, clock() + self.width
        else:
            marker = self._waiting[0][-1]
            self.set_line(marker.code or 0)
            went = clock()
            heapq.heappop(self._waiting)
            self._is_high, self._free_at = True, went + self.width
            pulse = Pulse(time=went, due=marker.time, text=marker.text, code=marker.code)
            self.pulses.send(pulse)
            self._count_sent(marker, went - marker.time)
            return pulse
        return None

    def _count_sent(self, marker: Marker, late: float) -> None:
        self._counts["sent"] += 1
        self._most_late = max(self._most_late, late)
        if late > LATE:
            self._counts["late"] += 1
            self._warn("late", f"the pulse for {_named(marker)} was {1000 * late:.1f} ms late")
        self._report()

    def _drop(self, marker: Marker, why: str) -> None:
        self._counts["dropped"] += 1
        self._warn(why, f"no pulse for {_named(marker)}, as {why}")
        self._report()

    def _warn(self, topic: str, text: str) -> None:
        self._said[topic] += 1
        if self._said[topic].bit_count() == 1:  # ever more rarely
            self.say(f"{text} ({self._said[topic]} so far).")

    def _report(self) -> None:
        most_late = round(1000 * self._most_late, 3)
        self.set_details({"pulses": {**self._counts, "most_late_ms": most_late}})


class SimulatedTrigger(PulseTrain):
    """Times pulses as `trigger.serial` does, and sends them nowhere."""

    def set_line(self, code: int) -> None:
        pass


def _named(marker: Marker) -> str:
    code = "" if marker.code is None else f"code {marker.code}"
    return ", ".join(filter(None, [marker.text and repr(marker.text[:40]), code])) or "a marker"
