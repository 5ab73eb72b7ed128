"""A worker's sign of life, in shared memory, so that any other process can tell when it hangs."""

from collections.abc import Callable
from functools import partial
from operator import setitem

from sensepipe.platform import SharedMemory

_DUE, _WATCHED = 0, 1
PERIOD, WATCHED_PERIOD = 1.0, 0.05
"""The longest that a worker sleeps, in seconds: normally, and once a reader depends on it."""


class Heartbeat:
    """Written by its worker, and read by anyone."""

    SIZE = 16

    def __init__(self, memory: SharedMemory) -> None:
        self._words = memory.map().cast("d")
        self.expect_at: Callable[[float], None] = partial(setitem, self._words, _DUE)
        """Sets `due`. It is on every message's path, so it runs no Python."""

    @property
    def due(self) -> float:
        """When the worker last began a pass over its nodes or, if it sleeps, will begin one."""
        return self._words[_DUE]

    @property
    def period(self) -> float:
        return WATCHED_PERIOD if self._words[_WATCHED] else PERIOD

    def watch(self) -> None:
        """Have the worker beat often, so that it is soon missed even if it stops while asleep."""
        self._words[_WATCHED] = 1
