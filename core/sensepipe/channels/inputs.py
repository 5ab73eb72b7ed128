"""What stands behind an input port: an inlet that reads the right type, or nothing."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from sensepipe.channels._inlet import EdgeMetrics, Inlet
from sensepipe.channels._layout import Decoder
from sensepipe.channels._ring import Reader
from sensepipe.channels.raw import nearest_kind, unpacker
from sensepipe.messages.raw import Raw
from sensepipe.records import Message


def open_inlet(
    source: str,
    ring: Reader,
    messages: Sequence[type[Message]],
    schema: str | None,
    metrics: EdgeMetrics,
    running_schema: Callable[[], str | None] | None = None,
) -> Inlet:
    """Read any of `messages` from an output that sends `schema`, or `Raw` if that is None.

    `running_schema` says what is sent, where that depends on whether a fallback stands in.
    """
    stamp = Raw.replace if Raw in messages else None
    if stamp is None and len(messages) == 1:
        return Inlet(source, ring, _decoder(messages, schema), None, metrics)
    inlet = _InletWithSchema(source, ring, _decoder(messages, schema), stamp, metrics)
    inlet.schema = running_schema or (lambda: schema)
    return inlet


class _InletWithSchema(Inlet):
    schema: Callable[[], str | None]


def wired_schema(port: object) -> str | None:
    """The schema that an input of `Raw`, or of a union, will be given. None from a `Raw` source.

    Where a fallback would send another type than its node, a union's is settled by `warm_up`.
    """
    return port.schema() if isinstance(port, _InletWithSchema) else None


def _decoder(messages: Sequence[type[Message]], schema: str | None) -> Callable[[Any], Message]:
    if schema is None and Raw not in messages:
        unwrap = Decoder(Raw).decode
        unpacker_for = lru_cache(16)(lambda sent: unpacker(nearest_kind(messages, sent)))
        return lambda data: unpacker_for((raw := unwrap(data)).schema)(raw)
    if schema is not None and Raw in messages:
        return lambda data: Raw(schema=schema, data=np.frombuffer(data, np.uint8))
    if schema is not None and len(messages) > 1:
        return Decoder(nearest_kind(messages, schema)).decode
    return Decoder(messages[0]).decode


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
