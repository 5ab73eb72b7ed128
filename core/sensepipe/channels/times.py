"""Moves the times inside a message along with its own, when it changes clocks."""

import json
from functools import lru_cache
from typing import Any

import msgspec
import numpy as np

from sensepipe.channels.schema import schema_of
from sensepipe.messages.scene import Scene
from sensepipe.messages.things import is_known
from sensepipe.records import Record


@lru_cache(256)
def _records_in(schema: str) -> dict[str, Any]:
    """Each record's description, by name; or nothing, if none has times to move."""
    records: dict[str, Any] = {}

    def note(described: dict[str, Any]) -> dict[str, Any]:
        if isinstance(described.get("record"), str) and "fields" in described:
            records[described["record"]] = described
        return described

    json.loads(schema, object_hook=note)
    return records if any("times" in record for record in records.values()) else {}


@lru_cache(256)
def _timed_fields(schema: str) -> tuple[str, ...]:
    """The fields of its outermost record that may hold times, or all if an inner record has any."""
    if not (records := list(_records_in(schema).values())):
        return ()
    *inner, outer = records
    return tuple(outer["fields"] if any("times" in each for each in inner) else outer["times"])


def _are_unset(record: Record, fields: tuple[str, ...]) -> bool:
    """So that the many models that have no times are not copied."""
    for name in fields:  # noqa: SIM110, as a generator would cost more than the rest
        if getattr(record, name, True) is not None:
            return False
    return True


def with_inner_times_moved(message: Any, schema: str, offset: float) -> Any:
    """`message` is a `Message`, or its plain fields. Its own `time` is the caller's to set."""
    if not (offset and np.isfinite(offset)):
        return message
    if isinstance(message, Scene) and message.then:
        then = tuple(with_inner_times_moved(each, schema, offset) for each in message.then)
        return with_inner_times_moved(message.replace(then=()), schema, offset).replace(then=then)
    if isinstance(message, Scene) and message.objects:  # whose schema cannot list every kind
        things = message.objects
        kinds = filter(is_known, set(map(type, things.values())))
        if timed := {kind: own for kind in kinds if (own := _timed_fields(schema_of(kind)))}:
            things = things | {
                name: with_inner_times_moved(thing, schema_of(type(thing)), offset)
                for name, thing in things.items()
                if type(thing) in timed and not _are_unset(thing, timed[type(thing)])
            }
        # Without its things, or those of the kinds that it does list would be moved twice.
        rest = with_inner_times_moved(message.replace(objects={}), schema, offset)
        return rest.replace(objects=things)
    records = _records_in(schema)
    return (
        _moved(message, next(reversed(records.values())), records, offset) if records else message
    )


def _moved(value: Any, described: Any, records: dict[str, Any], offset: float) -> Any:
    match described, value:
        case {"record": name}, Record() | dict():
            return _moved_record(value, records[name], records, offset)
        case {"many": item}, tuple() | list():
            return type(value)(_moved(each, item, records, offset) for each in value)
        case {"tuple": items}, tuple() | list():
            pairs = zip(value, items, strict=False)
            return type(value)(_moved(each, item, records, offset) for each, item in pairs)
        case {"dict": item}, dict():
            return {key: _moved(each, item, records, offset) for key, each in value.items()}
        case {"either": choices}, _:
            for choice in choices:  # all but one pass it by
                value = _moved(value, choice, records, offset)
    return value


def _moved_record(value: Any, record: Any, records: dict[str, Any], offset: float) -> Any:
    fields, times = record["fields"], record.get("times", ())
    if isinstance(value, dict):
        match fields.get("type"):
            case {"literal": tags} if value.get("type") not in tags:
                return value
        given = value
    elif type(value).__name__ == record["record"]:
        given = msgspec.structs.asdict(value)
    else:
        return value
    changes = {
        key: _later(each, offset) if key in times else _moved(each, fields[key], records, offset)
        for key, each in given.items()
        if key in fields
    }
    return value | changes if isinstance(value, dict) else value.replace(**changes)


def _later(times: Any, offset: float) -> Any:
    if isinstance(times, tuple | list):
        return type(times)(_later(each, offset) for each in times)
    if isinstance(times, dict):
        return {key: _later(each, offset) for key, each in times.items()}
    if isinstance(times, np.ndarray):
        moved = times + offset
        moved.flags.writeable = False
        return moved
    return times + offset if isinstance(times, float | int) else times
