"""How long a node takes over a message, found by knowing that message again in what it sends."""

import math
from collections import Counter, deque
from dataclasses import dataclass
from functools import cached_property
from statistics import median
from typing import Any

from sensepipe import BadMessage, Raw, fields_in
from sensepipe_plugins.record import flattened

KEPT_FOR, RECENT = 25.0, 1.5
LARGEST_COMPARED, FEWEST_COMPARED = 2048, 3


def values_in(raw: Raw) -> list[tuple[str, Any]]:
    """Its numbers and texts by name, but for its time. Looking must never end the run."""
    try:
        return [(name, value) for name, value in flattened(fields_in(raw)) if name != "time"]
    except BadMessage as error:
        return [("unreadable", str(error))]


@dataclass
class SentMessage:
    sent: float
    time: float
    raw: Raw | None
    """Only if it is small."""

    @cached_property
    def content(self) -> tuple[object, ...] | None:
        """Its values. The bytes would not do: a 0 may be sent on as 0.0."""
        if self.raw is None:
            return None
        return tuple(values_in(self.raw))


class Trace:
    """What one output has sent lately. Times are in seconds."""

    def __init__(self, began: float) -> None:
        self.began = began
        self.schema = ""
        self.sendings: deque[SentMessage] = deque()

    def add(self, raw: Raw) -> None:
        self.schema = raw.schema
        own = raw.replace(data=raw.data.copy()) if raw.data.size <= LARGEST_COMPARED else None
        self.sendings.append(SentMessage(raw.sent, raw.time, own))
        while len(self.sendings) > 2 and self.sendings[0].sent < raw.sent - KEPT_FOR:
            self.sendings.popleft()

    def recent(self, now: float) -> list[SentMessage]:
        return [own for own in self.sendings if own.sent >= max(now - RECENT, self.began)]

    def news(self, now: float) -> list[SentMessage]:
        """The recent ones that were first to bear their time: sending it again is no delay."""
        first = self.first_by_time()
        return [own for own in self.recent(now) if first[own.time] is own]

    def first_by_time(self) -> dict[float, SentMessage]:
        return {own.time: own for own in reversed(self.sendings)}


def age_when_sent(trace: Trace, now: float) -> float:
    """A time in the future is a prediction, and counts as no age."""
    return max(median([own.sent - own.time for own in trace.news(now)] or [0]), 0)


def delay_between(before: Trace, after: Trace, now: float) -> float | None:
    """From a sending on a node's input to the one on its output with the same time or content.

    None if its messages cannot be known again, and NaN if it is too soon to tell.
    """
    news, causes = after.news(now), before.first_by_time()
    delays = [own.sent - causes[own.time].sent for own in news if own.time in causes]
    delays = [delay for delay in delays if delay >= 0]
    # In virtual time, a message that is stamped anew may share its time with a later input.
    if delays and median(delays) > 0:
        return median(delays)
    if (delay := _delay_by_content(before, after, now)) is not None or delays:
        return delay or 0
    oldest = min(causes, default=before.began)
    is_from_before = now < before.began + KEPT_FOR and any(own.time < oldest for own in news)
    return math.nan if is_from_before else None


def _delay_by_content(before: Trace, after: Trace, now: float) -> float | None:
    """For a node that passes messages on with a new time. A value that recurs proves nothing."""
    recent = after.recent(now)
    if before.schema != after.schema or len(recent) < FEWEST_COMPARED:
        return None
    counts = Counter(own.content for own in before.sendings)
    causes = {own.content: own.sent for own in before.sendings if counts[own.content] == 1}
    causes.pop(None, None)
    delays = [own.sent - causes[own.content] for own in recent if own.content in causes]
    return median(delays) if len(delays) > len(recent) / 2 and min(delays) >= 0 else None
