"""Describes a message type as JSON, and so finds fields that cannot be sent."""

import json
from typing import Any
from weakref import WeakKeyDictionary

import msgspec.inspect as types
import numpy as np

from sensepipe.errors import BadMessage
from sensepipe.messages.things import Thing
from sensepipe.records import Message, Record

_SCALARS: dict[type[types.Type], str] = {
    types.NoneType: "none",
    types.BoolType: "bool",
    types.IntType: "int",
    types.FloatType: "float",
    types.StrType: "str",
    types.BytesType: "bytes",
}

_SCHEMAS: WeakKeyDictionary[type, str] = WeakKeyDictionary()  # or reloaded modules would pile up


def schema_of(message: type[Record]) -> str:
    """JSON that names a type of message and its fields, as `Raw.schema` has it."""
    if message not in _SCHEMAS:
        _SCHEMAS[message] = _schema_of(message)
    return _SCHEMAS[message]


def _schema_of(message: type[Record]) -> str:
    try:
        info = types.type_info(message)
    except (TypeError, NameError) as error:
        hint = " Use an optional field for each choice." if "union" in str(error) else ""
        raise BadMessage(f"{message.__name__} cannot be sent: {error}.{hint}") from error
    bases = [base.__name__ for base in message.__mro__[1:] if issubclass(base, Message)]
    schema = _describe(info, message.__name__, set()) | {"extends": bases}
    return json.dumps(schema, separators=(",", ":"))


def _describe(info: types.Type, place: str, seen: set[type]) -> Any:
    match info:
        case types.StructType(cls=cls) if cls is Thing:
            raise BadMessage(f"{place} cannot be a Thing of any kind. Make it a Scene of things.")
        case types.StructType(cls=cls) if cls in seen:
            return {"record": cls.__name__}
        case types.StructType(cls=cls, fields=fields, tag_field=tag_field, tag=tag):
            seen.add(cls)
            described = {tag_field: {"literal": [tag]}} if tag_field else {}
            for field in fields:
                described[field.encode_name] = _describe(field.type, f"{place}.{field.name}", seen)
            times = [field.encode_name for field in fields if _holds_times(field.type)]
            if issubclass(cls, Message) and "." in place:
                times.insert(0, "time")
            return {"record": cls.__name__, "fields": described} | (
                {"times": times} if times else {}
            )
        case types.Metadata(extra={"kinds": shipped}):
            return {"dict": _describe(types.type_info(shipped), place, seen) | {"open": True}}
        case types.Metadata(type=types.CustomType(cls=np.ndarray), extra={"axes": axes}):
            return {"array": axes}
        case types.CustomType(cls=np.ndarray):
            return {"array": None}
        case types.VarTupleType(item_type=item) | types.ListType(item_type=item):
            return {"many": _describe(item, place, seen)}
        case types.TupleType(item_types=items):
            return {"tuple": [_describe(item, place, seen) for item in items]}
        case types.DictType(key_type=types.StrType(), value_type=value):
            return {"dict": _describe(value, place, seen)}
        case types.UnionType(types=choices):
            return {"either": [_describe(choice, place, seen) for choice in choices]}
        case types.LiteralType(values=values):
            return {"literal": values}
        case types.Metadata(type=inner):
            return _describe(inner, place, seen)
    if type(info) not in _SCALARS:
        raise BadMessage(
            f"{place} cannot be sent. A field may be a number, bool, str, bytes, numpy array or "
            "Record, or a tuple[...], dict[str, ...] or optional of those."
        )
    return _SCALARS[type(info)]


def _holds_times(info: types.Type) -> bool:
    match info:
        case types.Metadata(extra={"time": True}):
            return True
        case types.UnionType(types=parts) | types.TupleType(item_types=parts):
            wanted = [part for part in parts if not isinstance(part, types.NoneType)]
            return bool(wanted) and all(map(_holds_times, wanted))
        case types.VarTupleType(item_type=item) | types.ListType(item_type=item):
            return _holds_times(item)
        case types.DictType(value_type=item):
            return _holds_times(item)
    return False
