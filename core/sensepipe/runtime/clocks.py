"""The clock that a scheduler runs on: real, or virtual."""

import math
from typing import Protocol


class Clock(Protocol):
    def now(self) -> float: ...

    def sleep_until(self, deadline: float) -> None:
        """May return early, when there is news or an interruption."""

    def interrupt(self) -> None: ...


class VirtualClock:
    """Stands still during a step, and leaps over a sleep."""

    def __init__(self) -> None:
        self._now = 0.0
        self._interrupted = False

    def now(self) -> float:
        return self._now

    def sleep_until(self, deadline: float) -> None:
        if not self._interrupted and deadline < math.inf:
            self._now = max(self._now, deadline)
        self._interrupted = False

    def interrupt(self) -> None:
        self._interrupted = True
