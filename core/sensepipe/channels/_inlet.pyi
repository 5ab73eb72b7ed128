from collections.abc import Callable, Iterator
from typing import Any

from sensepipe.channels._ring import Reader

SKIPPED: int
LOST: int

class EdgeMetrics:
    def __init__(
        self,
        add_age: Callable[[float], None],
        counters: memoryview,
        now: Callable[[], float],
        add_wait: Callable[[float], None] | None = None,
    ) -> None: ...

class InheritedTime:
    def __init__(self, now: Callable[[], float]) -> None: ...
    def begin_step(self, is_timed: bool) -> None: ...
    def get(self) -> float: ...

class Inlet:
    source: str
    inherited_time: InheritedTime | None
    is_sender_hung: Callable[[], bool] | None
    @property
    def withdrawn(self) -> bool: ...
    def __init__(
        self,
        source: str,
        ring: Reader,
        decode: Callable[[Any], Any],
        stamp: Callable[..., Any] | None,
        metrics: EdgeMetrics,
    ) -> None: ...
    def latest(self) -> Any: ...
    def fresh(self) -> Any: ...
    def at(self, time: float) -> Any: ...
    @property
    def sent_so_far(self) -> int: ...
    def skipped(self, most: int) -> list[Any]: ...
    def __iter__(self) -> Iterator[Any]: ...
    def want(self, wanted: bool) -> None: ...
