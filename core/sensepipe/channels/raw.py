"""Between `Raw` messages and typed ones, or their plain fields."""

import json
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from sensepipe.channels._layout import Decoder, Encoder
from sensepipe.channels.schema import schema_of
from sensepipe.channels.times import with_inner_times_moved
from sensepipe.errors import BadMessage
from sensepipe.messages.raw import Raw
from sensepipe.messages.things import with_defaults
from sensepipe.records import M, Message


def pack(message: Message) -> Raw:
    """A message as its schema and bytes."""
    return _raw(message, message.time, schema_of(type(message)))


def unpack(raw: Raw, message: type[M]) -> M:
    """The message in `raw`, checked against its type, and moved to `raw`'s time."""
    return unpacker(message)(raw)


def unpacker(message: type[M]) -> Callable[[Raw], M]:
    """`unpack`, made ready for many messages of one type."""
    decode, schema = Decoder(message).decode, schema_of(message)
    fitting = {schema}

    def unpack(raw: Raw) -> M:
        if raw.schema not in fitting:
            if message.__name__ not in (kinds := kinds_in(raw.schema)):
                raise BadMessage(f"not a {message.__name__}, but a {kinds[0]}")
            fitting.add(raw.schema)
        decoded = decode(raw.data)
        moved: M = with_inner_times_moved(decoded, schema, raw.time - decoded.time)
        return moved.replace(time=raw.time)

    return unpack


def nearest_kind(messages: Sequence[type[M]], schema: str) -> type[M]:
    """Of these types, the schema's own, or else its nearest base. Raises BadMessage."""
    by_name, kinds = {message.__name__: message for message in messages}, kinds_in(schema)
    if (kind := next((kind for kind in kinds if kind in by_name), None)) is None:
        raise BadMessage(f"not a {' or '.join(by_name)}, but a {kinds[0]}")
    return by_name[kind]


def kinds_in(schema: str) -> list[str]:
    """The name of a schema's type, and then those of its bases."""
    try:
        described = json.loads(schema)
        return [str(name) for name in (described["record"], *described["extends"])]
    except (ValueError, TypeError, KeyError, RecursionError):
        raise BadMessage("of no known type: its schema is faulty") from None


def fields_in(raw: Raw) -> dict[str, Any]:
    """A message of any type as dicts, lists and arrays, without importing its class."""
    fields: dict[str, Any] = Decoder(dict).decode(raw.data)
    if '"open":true' in raw.schema:
        _fill_in_things(fields)
    if isinstance(packed_at := fields.get("time"), float | int):
        try:
            fields = with_inner_times_moved(fields, raw.schema, raw.time - packed_at)
        except (ValueError, TypeError, LookupError, AttributeError, RecursionError):
            raise BadMessage("of no known type: its schema is faulty") from None
    fields["time"] = raw.time
    return fields


def raw_from(fields: dict[str, Any], schema: str) -> Raw:
    """The inverse of `fields_in`. Its readers will check the fields."""
    return _raw(fields, fields["time"], schema)


def _fill_in_things(fields: Any) -> None:
    """Give the things of any scene among these the fields that were left at their defaults."""
    waiting = [fields]
    while waiting:
        if isinstance(value := waiting.pop(), list):
            waiting += value
        elif isinstance(value, dict):
            if isinstance(things := value.get("objects"), dict):
                value["objects"] = {name: with_defaults(thing) for name, thing in things.items()}
            waiting += [each for key, each in value.items() if key != "objects"]


def _raw(content: object, time: float, schema: str) -> Raw:
    data = np.frombuffer(b"".join(Encoder().encode(content)), np.uint8)
    return Raw(time=time, schema=schema, data=data)
