"""Ring ends for virtual time, where all is in one process and no queue may overflow."""

from collections.abc import Callable
from typing import Any

from sensepipe.channels._ring import Lease, Reader, Writer
from sensepipe.platform import SharedMemory

Entry = tuple[float, float, bytes | Lease]


class LosslessReader(Reader):
    """Holds every message until the cursor has passed it."""

    def __init__(self, memory: SharedMemory, index: int) -> None:
        super().__init__(memory, index)
        self._unread: dict[int, Entry | None] = {}
        self._oldest = 1

    def collect(self) -> None:
        while self._oldest <= self.cursor:
            self._unread.pop(self._oldest, None)
            self._oldest += 1
        self._unread[self.head] = super().read(self.head)

    def read(self, sequence: int) -> Entry | None:
        return self._unread.get(sequence) or super().read(sequence)


class LosslessWriter(Writer):
    """Hands each message to its `LosslessReader`s at once, and calls `wake`."""

    def __init__(
        self, memory: SharedMemory, readers: list[LosslessReader], wake: Callable[[], None]
    ) -> None:
        super().__init__(memory)
        self._readers = readers
        self._wake = wake

    def write(self, parts: list[Any], time: float, sent: float, start: Lease | None = None) -> None:
        super().write(parts, time, sent, start)
        self._wake()
        for reader in self._readers:
            if self.keeps_backlog(reader.index):
                reader.collect()
