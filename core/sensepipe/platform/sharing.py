"""What processes share. Neither has a name: each vanishes with the last reference to it."""

import os
from typing import Self

from sensepipe.platform import _native
from sensepipe.platform._native import Handle


class SharedMemory:
    """Memory that other processes can map, once a `Connection` has brought them its handle."""

    def __init__(self, handle: Handle, size: int, id: str) -> None:
        self.handle = handle
        """What to send to another process, for it to map the same memory."""
        self.size = size
        """How many bytes were committed at the start."""
        self.id = id
        """The same in every process, and for every handle to this memory."""

    @classmethod
    def create(cls, label: str, size: int, limit: int | None = None) -> Self:
        """`size` bytes of zeros. Native code may commit more later, up to `limit`."""
        handle = _native.create_memory(label.encode(errors="replace"), limit or size)
        _native.Mapping(handle, size)
        return cls(handle, size, os.urandom(8).hex())

    def map(self) -> memoryview:
        """The first `size` bytes. The view keeps the memory alive."""
        return memoryview(_native.Mapping(self.handle, self.size))


class Wakeup:
    """An auto-reset event, which one thread waits for and any process may signal."""

    def __init__(self, handle: Handle) -> None:
        self.handle = handle
        """What to send to another process, for it to signal the same event."""

    @classmethod
    def create(cls) -> Self:
        """One that is not signalled."""
        return cls(_native.create_wakeup())

    def signal(self) -> None:
        """End the current wait, or else the next. It never blocks, and signals do not add up."""
        _native.signal_wakeup(self.handle)

    def wait(self, seconds: float) -> bool:
        """Whether it was signalled in that time."""
        return _native.wait_for_wakeup(self.handle, seconds)
