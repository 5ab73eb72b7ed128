"""A message that is filled in field by field, from lists of plain values."""

import math
import types
import typing
from collections.abc import Mapping
from functools import cache
from typing import Annotated, Any, get_args, get_origin

import msgspec
import numpy as np

from sensepipe import MAIN_JOINTS, BadMessage, Body, Check, Message, Record, pack, unpack

MOST_RECORDS, MOST_KEYS = 64, 256


class _MissingField(Exception):
    """Names a field that has no default, and has yet to come."""


class MessageBuilder:
    """A path leads to a field, as "position", "bodies/0/head" or "bodies/0/joints/neck" does."""

    def __init__(self, message: type[Message]) -> None:
        self.message: Message | None = None
        """None while a field that has no default has yet to come."""
        self.missing = ""
        """The path of that field."""
        self._type = message
        self._values: dict[str, Any] = {}

    def has(self, path: str) -> bool:
        """Whether the path leads to a field."""
        return self._annotation_at(path) is not None

    def fill(self, entries: Mapping[str, list[Any]]) -> list[str]:
        """Keep each entry that fits, and say of each other one why it does not."""
        values, errors = dict(self._values), {}
        for path, arguments in entries.items():
            try:
                self._enter(values, path, arguments)
            except (ValueError, TypeError, OverflowError) as error:
                errors[path] = _field_error(path, error)
        fitting = [path for path in entries if path not in errors]
        try:
            if fitting:
                self._keep(values)
        except (BadMessage, ValueError, TypeError) as error:  # the type's own checks refuse one
            if len(fitting) == 1:
                return [*errors.values(), _field_error(fitting[0], error)]
            singly = (why for path in fitting for why in self.fill({path: entries[path]}))
            return [*errors.values(), *singly]
        return [*errors.values()]

    def _enter(self, values: dict[str, Any], path: str, arguments: list[Any]) -> None:
        declared = self._annotation_at(path)
        annotation = _without_none(declared)
        parent, _, key = path.rpartition("/")
        if key in MAIN_JOINTS and _is_body(self._declared_at(parent)):
            # It is kept once, among the joints, so that the latest counts at either address.
            path = path.removesuffix(key) + f"joints/{key}"
            parent = path.rpartition("/")[0]
        is_entry = bool(_values_in(_without_none(self._declared_at(parent))))
        if _records_in(annotation):  # how many there now are
            count = _value(arguments, Annotated[int, msgspec.Meta(ge=0, le=MOST_RECORDS)])
            gone = tuple(f"{path}/{index}/" for index in range(count, MOST_RECORDS))
            for key in [key for key in values if key.startswith(gone)]:
                del values[key]
        elif _values_in(annotation):  # the keys that there now are
            kept = msgspec.convert(arguments, list[str])
            for key in _keys_under(values, path):
                if key not in kept:
                    del values[f"{path}/{key}"]
        elif is_entry and arguments == [None]:
            values.pop(path, None)
        elif is_entry and path not in values and len(_keys_under(values, parent)) >= MOST_KEYS:
            raise ValueError(f"is past the limit of {MOST_KEYS} keys")
        elif arguments == [None] and types.NoneType in get_args(declared):
            values[path] = None
        else:
            values[path] = _value(arguments, annotation)

    def _keep(self, values: dict[str, Any]) -> None:
        try:
            self.message = unpack(pack(_built(self._type, values, "")), self._type)
        except _MissingField as error:
            self.message, self.missing = None, str(error)
        self._values = values

    def _annotation_at(self, path: str) -> Any:
        """None unless the path leads to something that takes arguments."""
        declared = self._declared_at(path)
        return None if _is_record(_without_none(declared)) else declared

    def _declared_at(self, path: str) -> Any:
        declared: Any = self._type
        for key in path.split("/") if path else ():
            parent = _without_none(declared)
            if record := _records_in(parent):
                declared = record if key in map(str, range(MOST_RECORDS)) else None
            elif value := _values_in(parent):
                declared = value if key else None
            else:
                declared = _fields_of(parent).get(key) if _is_record(parent) else None
        return declared


def _field_error(path: str, error: Exception) -> str:
    return f"{path}: {str(error).rstrip('.')}."


def _built(record: type[Record], values: Mapping[str, Any], prefix: str) -> Any:
    def has_any(path: str) -> bool:
        return any(key.startswith(f"{path}/") for key in values)

    fields = {}
    for field in msgspec.structs.fields(record):
        path, annotation = prefix + field.name, _without_none(_fields_of(record)[field.name])
        if path in values:
            fields[field.name] = values[path]
        elif (item := _records_in(annotation)) and (has_any(path) or field.required):
            indices = sorted({int(key.partition("/")[0]) for key in _keys_under(values, path)})
            places = (f"{path}/{index}" for index in indices)
            fields[field.name] = tuple(_built(item, values, f"{place}/") for place in places)
        elif _values_in(annotation) and (has_any(path) or field.required):
            fields[field.name] = {key: values[f"{path}/{key}"] for key in _keys_under(values, path)}
        elif has_any(path):
            fields[field.name] = _built(annotation, values, f"{path}/")
        elif field.required:
            raise _MissingField(path)
    return record(**fields)


def _keys_under(values: Mapping[str, Any], path: str) -> list[str]:
    return [key.removeprefix(f"{path}/") for key in values if key.startswith(f"{path}/")]


def _value(arguments: list[Any], annotation: Any) -> Any:
    arguments = [int(value) if isinstance(value, bool) else value for value in arguments]
    inner, *marks = get_args(annotation) if get_origin(annotation) is Annotated else [annotation]
    kind = get_origin(inner) or inner
    value: Any
    if kind in (tuple, list):
        value = msgspec.convert(arguments, annotation, strict=False)
    elif kind is np.ndarray or kind.__name__ == "NDArray":
        value = np.array(msgspec.convert(arguments, list[float]))
    elif len(arguments) != 1:
        raise ValueError(f"needs one value, not {len(arguments)}")
    elif kind is bool and isinstance(arguments[0], int | float) and math.isfinite(arguments[0]):
        value = bool(arguments[0])
    else:
        value = msgspec.convert(arguments[0], annotation, strict=False)
    for number in value if isinstance(value, tuple | list | np.ndarray) else [value]:
        if isinstance(number, float) and not math.isfinite(number):
            raise ValueError("needs finite numbers")
        if isinstance(number, int) and not -(2**63) <= number < 2**64:
            raise ValueError("is too large")
    for check in marks:
        if isinstance(check, Check):
            check.test(value)
    return value


@cache
def _fields_of(record: type[Record]) -> dict[str, Any]:
    return typing.get_type_hints(record, include_extras=True)


def _without_none(annotation: Any) -> Any:
    """What an optional field holds."""
    if get_origin(annotation) in (typing.Union, types.UnionType):
        return next(option for option in get_args(annotation) if option is not types.NoneType)
    return annotation


def _is_record(annotation: Any) -> bool:
    return isinstance(annotation, type) and issubclass(annotation, Record)


def _is_body(annotation: Any) -> bool:
    record = _without_none(annotation)
    return isinstance(record, type) and issubclass(record, Body)


def _values_in(annotation: Any) -> Any:
    """Their type, if this is a dict of values that each take one OSC message."""
    if get_origin(annotation) is not dict:
        return None
    value = _without_none(get_args(annotation)[1])
    is_nested = _is_record(value) or _records_in(value) or get_origin(value) is dict
    return None if is_nested else get_args(annotation)[1]


def _records_in(annotation: Any) -> Any:
    """Their type, if this is a tuple or list of records."""
    is_many = get_origin(annotation) in (tuple, list)
    return get_args(annotation)[0] if is_many and _is_record(get_args(annotation)[0]) else None
