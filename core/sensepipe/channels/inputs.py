"""What stands behind an input port: an inlet that reads the right type, or nothing."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from sensepipe.channels._inlet import EdgeMetrics, Inlet
from sensepipe.channels._layout import Decoder
from sensepipe.channels._ring import Reader
from sensepipe.channels.raw import unpacker
from sensepipe.messages.raw import Raw
from sensepipe.records import Message


def open_inlet(
    source: str, ring: Reader, message: type[Message], schema: str | None, metrics: EdgeMetrics
) -> Inlet:
    """Read `message`s from an output that sends `schema`, or `Raw` if that is None."""
    stamp = Raw.replace if message is Raw else None
    return Inlet(source, ring, _decoder(message, schema), stamp, metrics)


def _decoder(message: type[Message], schema: str | None) -> Callable[[Any], Message]:
    if schema is None and message is not Raw:
        unwrap, unpack = Decoder(Raw).decode, unpacker(message)
        return lambda data: unpack(unwrap(data))
    if schema is not None and message is Raw:
        return lambda data: Raw(schema=schema, data=np.frombuffer(data, np.uint8))
    return Decoder(message).decode


class Unwired:
    """An optional input with no source."""

    withdrawn = False

    def latest(self) -> None:
        return None

    def fresh(self) -> None:
        return None

    def at(self, time: float) -> None:
        return None

    def __iter__(self) -> Iterator[Any]:
        return iter(())

    def want(self, wanted: bool) -> None:
        pass
