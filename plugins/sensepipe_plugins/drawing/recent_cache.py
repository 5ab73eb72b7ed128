"""A cache that keeps all that is in use, and a bounded amount besides."""

import math
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

T = TypeVar("T")


class RecentCache(Generic[T]):
    """Of what the last frame did not use, it keeps the latest `spare`, up to `spare_size`."""

    def __init__(
        self,
        spare: int,
        spare_size: float = math.inf,
        size_of: Callable[[T], int] = lambda _: 0,
        release: Callable[[T], None] = lambda _: None,
    ) -> None:
        self._most, self._largest = spare, spare_size
        self._size_of, self._release = size_of, release
        self._used: dict[Hashable, T] = {}
        self._used_before: dict[Hashable, T] = {}
        self._spare: OrderedDict[Hashable, T] = OrderedDict()
        self._spare_size = 0

    def get(self, key: Hashable, make: Callable[[], T]) -> T:
        if key in self._used:
            return self._used[key]
        if key in self._used_before:
            value = self._used_before.pop(key)
        elif key in self._spare:
            value = self._spare.pop(key)
            self._spare_size -= self._size_of(value)
        else:
            value = make()
        self._used[key] = value
        return value

    def values(self) -> list[T]:
        return [*self._used.values(), *self._used_before.values(), *self._spare.values()]

    def next_frame(self) -> None:
        self._spare.update(self._used_before)
        self._spare_size += sum(map(self._size_of, self._used_before.values()))
        self._used_before, self._used = self._used, {}
        while len(self._spare) > self._most or self._spare_size > self._largest:
            _, oldest = self._spare.popitem(last=False)
            self._spare_size -= self._size_of(oldest)
            self._release(oldest)
