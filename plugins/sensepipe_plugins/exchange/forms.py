"""A message that is filled in field by field, from lists of plain values."""

import math
import types
import typing
from collections.abc import Mapping
from functools import cache
from typing import Annotated, Any, get_args, get_origin

import msgspec
import numpy as np

from sensepipe import BadMessage, Check, Message, Record, pack, unpack

MOST_RECORDS = 64


class Unfilled(Exception):
    """Names a field that has no default, and has yet to come."""


class Form:
    """A path leads to a field, as "position" or "bodies/0/head" does."""

    def __init__(self, message: type[Message]) -> None:
        self._message = message
        self._values: dict[str, Any] = {}

    def has(self, path: str) -> bool:
        return self._annotation_at(path) is not None

    def filled(self, entries: Mapping[str, list[Any]]) -> Message:
        """Raises ValueError, and then keeps none of the entries; or Unfilled."""
        values = dict(self._values)
        for path, arguments in entries.items():
            try:
                if _records_in(annotation := self._annotation_at(path)):  # how many there now are
                    count = _value(arguments, Annotated[int, msgspec.Meta(ge=0, le=MOST_RECORDS)])
                    gone = tuple(f"{path}/{index}/" for index in range(count, MOST_RECORDS))
                    values = {
                        key: value for key, value in values.items() if not key.startswith(gone)
                    }
                else:
                    values[path] = _value(arguments, annotation)
            except (ValueError, TypeError, OverflowError) as error:
                raise ValueError(f"{path}: {str(error).rstrip('.')}.") from None
        try:
            message: Message = unpack(pack(_built(self._message, values, "")), self._message)
        except Unfilled:
            self._values = values
            raise
        except (BadMessage, TypeError) as error:
            raise ValueError(f"{error}.") from None
        self._values = values
        return message

    def _annotation_at(self, path: str) -> Any:
        annotation: Any = self._message
        for key in path.split("/"):
            if record := _records_in(annotation):
                annotation = record if key in map(str, range(MOST_RECORDS)) else None
            else:
                annotation = _fields_of(annotation).get(key) if _is_record(annotation) else None
        return None if _is_record(annotation) else annotation


def _built(record: type[Record], values: Mapping[str, Any], prefix: str) -> Any:
    def has_any(path: str) -> bool:
        return any(key.startswith(f"{path}/") for key in values)

    fields = {}
    for field in msgspec.structs.fields(record):
        path, annotation = prefix + field.name, _fields_of(record)[field.name]
        if path in values:
            fields[field.name] = values[path]
        elif (item := _records_in(annotation)) and (has_any(path) or field.required):
            places = filter(has_any, (f"{path}/{index}" for index in range(MOST_RECORDS)))
            fields[field.name] = tuple(_built(item, values, f"{place}/") for place in places)
        elif has_any(path):
            fields[field.name] = _built(annotation, values, f"{path}/")
        elif field.required:
            raise Unfilled(path)
    return record(**fields)


def _value(arguments: list[Any], annotation: Any) -> Any:
    if not all(math.isfinite(value) for value in arguments if isinstance(value, float)):
        raise ValueError("needs finite numbers")
    inner, *marks = get_args(annotation) if get_origin(annotation) is Annotated else [annotation]
    kind = get_origin(inner) or inner
    value: Any
    if kind in (tuple, list):
        value = msgspec.convert(arguments, annotation, strict=False)
    elif kind is np.ndarray or kind.__name__ == "NDArray":
        value = np.array(msgspec.convert(arguments, list[float]))
    elif len(arguments) != 1:
        raise ValueError(f"needs one value, not {len(arguments)}")
    elif kind is bool and isinstance(arguments[0], int | float):
        value = bool(arguments[0])
    else:
        value = msgspec.convert(arguments[0], annotation, strict=False)
    for check in marks:
        if isinstance(check, Check):
            check.test(value)
    return value


@cache
def _fields_of(record: type[Record]) -> dict[str, Any]:
    """An optional field counts as what it holds."""
    fields = typing.get_type_hints(record, include_extras=True)
    for name, annotation in fields.items():
        if get_origin(annotation) in (typing.Union, types.UnionType):
            fields[name] = next(a for a in get_args(annotation) if a is not types.NoneType)
    return fields


def _is_record(annotation: Any) -> bool:
    return isinstance(annotation, type) and issubclass(annotation, Record)


def _records_in(annotation: Any) -> Any:
    """Their type, if this is a tuple or list of records."""
    is_many = get_origin(annotation) in (tuple, list)
    return get_args(annotation)[0] if is_many and _is_record(get_args(annotation)[0]) else None
