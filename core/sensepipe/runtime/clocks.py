"""The clock that a scheduler runs on: real, or virtual."""

import math
from typing import Protocol


class Clock(Protocol):
    """What a scheduler needs of time."""

    @property
    def speed(self) -> float:
        """Its seconds in each real second."""

    def now(self) -> float: ...

    def sleep_until(self, deadline: float) -> None:
        """May return early, when a message arrives or it is interrupted."""

    def interrupt(self) -> None: ...


class NothingDue(Exception):
    """A virtual clock was asked to sleep for ever."""


class VirtualClock:
    """Stands still during a step, and skips each sleep."""

    speed = math.inf

    def __init__(self) -> None:
        self._now = 0.0
        self._interrupted = False

    def now(self) -> float:
        return self._now

    def sleep_until(self, deadline: float) -> None:
        if self._interrupted:
            self._interrupted = False
        elif deadline == math.inf:
            raise NothingDue
        else:
            self._now = max(self._now, deadline)

    def advance(self, seconds: float) -> None:
        self._now += seconds

    def interrupt(self) -> None:
        self._interrupted = True
