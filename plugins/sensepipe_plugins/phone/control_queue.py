"""The order in which phones get the controls."""

import math
from collections.abc import Iterable

from sensepipe.serving import MOST_CONNECTIONS

KEPT_FOR = 10.0
"""How long a place is kept for a phone that is not connected, in seconds."""


class ControlQueue:
    """Phones' ids, in order of arrival. The controls belong to the first."""

    def __init__(self, absent: Iterable[str], now: float) -> None:
        self._kept_until = dict.fromkeys(absent, now + KEPT_FOR)

    @property
    def ids(self) -> list[str]:
        return list(self._kept_until)

    def join(self, id: str) -> bool:
        """A phone whose place is still kept gets it back. False if the queue is full."""
        if id not in self._kept_until and len(self._kept_until) >= MOST_CONNECTIONS:
            return False
        self._kept_until[id] = math.inf
        return True

    def leave(self, id: str, now: float) -> None:
        self._kept_until[id] = now + KEPT_FOR

    def expire(self, now: float) -> None:
        self._kept_until = {id: until for id, until in self._kept_until.items() if until > now}
