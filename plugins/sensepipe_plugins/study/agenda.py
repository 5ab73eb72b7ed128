"""Things to be done at given times."""

import heapq
import itertools
import math
from collections.abc import Callable


class Agenda:
    """Those of one time are done in the order in which they were added."""

    def __init__(self) -> None:
        self._items: list[tuple[float, int, Callable[[], None]]] = []
        self._numbers = itertools.count()

    @property
    def next_time(self) -> float:
        return self._items[0][0] if self._items else math.inf

    def add(self, time: float, do: Callable[[], None]) -> None:
        heapq.heappush(self._items, (time, next(self._numbers), do))

    def do_until(self, time: float) -> None:
        while self.next_time <= time:
            heapq.heappop(self._items)[2]()

    def clear(self) -> None:
        self._items.clear()
