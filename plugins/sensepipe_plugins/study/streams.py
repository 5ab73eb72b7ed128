"""What a trial sees of an input: its messages since the trial began, up to the trial's own time."""

import bisect
import math
from collections.abc import Callable, Iterator, Sequence
from operator import attrgetter
from typing import Any

from sensepipe import Message

MOST_KEPT = 120_000
"""Two minutes of a stylus."""
MOST_PICTURES_KEPT = 30
_TIME = attrgetter("time")


def holds_pictures(kind: Any) -> bool:
    """Whether its messages are a camera's or a renderer's frames, which are too large to keep."""
    return not {"depth", "pixels"}.isdisjoint(getattr(kind, "__struct_fields__", ()))


class Stream:
    """Stands in for an `In` or a `Queue` of a study. `clock` gives the trial's time."""

    def __init__(
        self, port: str, source: str, kinds: Sequence[type[Message]], clock: Callable[[], float]
    ) -> None:
        """`source` is empty if nothing is wired to it."""
        self.port, self.source, self.kinds, self.kind = port, source, kinds, kinds[0]
        self.withdrawn = False
        self._clock = clock
        self._kept: list[Any] = []
        self._dropped = 0
        self._iterated = 0
        self._fresh: Message | None = None
        self.stand_in: Message | None = None
        """What it holds before its first message."""

    # As a port.

    def latest(self) -> Any:
        place = bisect.bisect_right(self._kept, self._clock(), key=_TIME)
        return self._kept[max(place - 1, 0)] if self._kept else self.stand_in

    def fresh(self) -> Any:
        before, self._fresh = self._fresh, self.latest()
        return None if self._fresh is before else self._fresh

    def at(self, time: float) -> Any:
        place = bisect.bisect_right(self._kept, time, key=_TIME)
        if not 0 < place < len(self._kept):
            return self._kept[max(place - 1, 0)] if self._kept else self.stand_in
        before, after = self._kept[place - 1 : place + 1]
        return before.toward(after, (time - before.time) / (after.time - before.time))

    def __iter__(self) -> Iterator[Any]:
        for number, message in self.numbered(self._iterated):
            if message.time > self._clock():
                return
            self._iterated = number + 1
            yield message

    def want(self, wanted: bool) -> None:
        pass

    # For the study.

    @property
    def count(self) -> int:
        """How many it has ever had."""
        return self._dropped + len(self._kept)

    @property
    def newest_time(self) -> float:
        return self._kept[-1].time if self._kept else -math.inf

    def add(self, message: Message) -> None:
        self._kept.append(message)
        most = MOST_PICTURES_KEPT if holds_pictures(type(message)) else MOST_KEPT
        if len(self._kept) > most * 1.25:
            self._drop(len(self._kept) - most)

    def numbered(self, start: int) -> Iterator[tuple[int, Any]]:
        """The messages from that number on, of those that are kept."""
        for number in range(max(start, self._dropped), self.count):
            yield number, self._kept[number - self._dropped]

    def number_at(self, time: float) -> int:
        """Of the first message from that time on."""
        return self._dropped + bisect.bisect_left(self._kept, time, key=_TIME)

    def begin_trial(self, time: float) -> None:
        """Forget what came before, but for the state that still holds."""
        self._iterated = self.number_at(time)
        self._drop(max(self._iterated - self._dropped - 1, 0))

    def _drop(self, count: int) -> None:
        del self._kept[:count]
        self._dropped += count
