"""The reading end of a ring, as an input port."""

from collections.abc import Callable, Iterator
from typing import Any, Protocol

import numpy as np

from sensepipe.channels import _ring
from sensepipe.channels.layout import Decoder
from sensepipe.channels.raw import unpack
from sensepipe.errors import BadMessage
from sensepipe.messages.raw import Raw
from sensepipe.ports import M, Reader

Parcel = tuple[float, float, Any]
"""A message's time, when it was sent, and its bytes."""


class Tally(Protocol):
    """Is told what an input reads and misses."""

    def received(self, time: float) -> None: ...
    def skipped(self, count: int) -> None: ...
    def lost(self, count: int) -> None: ...


def opener(message: type[M], schema: str | None) -> Callable[[int, Parcel], Any]:
    """How to read parcels as `message`, from an output with `schema`: None if it sends `Raw`."""
    if schema is not None and message is Raw:
        return lambda sequence, parcel: Raw(
            time=parcel[0],
            sent=parcel[1],
            data=np.frombuffer(parcel[2], np.uint8),
            schema=schema,
            sequence=sequence,
        )
    if schema is not None:
        decode = Decoder(message).decode
        return lambda _, parcel: decode(parcel[2])
    wrapped = Decoder(Raw).decode
    if message is Raw:
        return lambda sequence, parcel: wrapped(parcel[2]).replace(sequence=sequence, sent=parcel[1])
    return lambda _, parcel: unpack(wrapped(parcel[2]), message)


class Inlet(Reader[M]):
    def __init__(
        self, source: str, ring: _ring.Reader, open_parcel: Callable[[int, Parcel], M], tally: Tally
    ) -> None:
        self.source = source
        self._ring = ring
        self._open_parcel = open_parcel
        self._tally = tally
        self._message: M | None = None
        self._sequence = 0

    def latest(self) -> M | None:
        self.fresh()
        return self._message

    def fresh(self) -> M | None:
        ring = self._ring
        tried = self._sequence
        while (head := ring.head) != tried:  # again only if the writer overtook this read
            if parcel := ring.read(head):
                if (skipped := head - ring.cursor - 1) > 0:
                    self._tally.skipped(skipped)
                return self._take(head, parcel)
            tried = head
        return None

    def at(self, time: float) -> M | None:
        newest = self.latest()
        if newest is None or not time < newest.time:
            return newest
        sequence = self._sequence
        while (earlier := self._ring.time_of(sequence - 1)) is not None and earlier > time:
            sequence -= 1
        after, before = self._peek(sequence) or newest, self._peek(sequence - 1)
        if before is None:
            return after
        return before.toward(after, (time - before.time) / (after.time - before.time))

    def __iter__(self) -> Iterator[M]:
        ring = self._ring
        head = ring.head
        while (sequence := ring.cursor + 1) <= head:
            if parcel := ring.read(sequence):
                yield self._take(sequence, parcel)
            else:
                ring.cursor = max(sequence, head - _ring.DEPTH)
                self._tally.lost(ring.cursor - sequence + 1)

    def _peek(self, sequence: int) -> M | None:
        parcel = self._ring.read(sequence)
        return self._open_parcel(sequence, parcel) if parcel else None

    def _take(self, sequence: int, parcel: Parcel) -> M:
        self._ring.cursor = sequence
        try:
            self._message = self._open_parcel(sequence, parcel)
        except BadMessage as error:
            raise BadMessage(f"from {self.source} came {error}") from None
        self._sequence = sequence
        self._tally.received(parcel[0])
        return self._message


class Unwired(Reader[Any]):
    """An optional input with no source."""

    source = ""

    def latest(self) -> None:
        return None

    def fresh(self) -> None:
        return None

    def at(self, time: float) -> None:
        return None

    def __iter__(self) -> Iterator[Any]:
        return iter(())
