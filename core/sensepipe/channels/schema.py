"""Describes a message type as JSON, and so finds fields that cannot be sent."""

import json
from functools import cache
from typing import Any

import msgspec.inspect as types
import numpy as np

from sensepipe.errors import BadMessage
from sensepipe.records import Message

_SCALARS: dict[type[types.Type], str] = {
    types.NoneType: "none",
    types.BoolType: "bool",
    types.IntType: "int",
    types.FloatType: "float",
    types.StrType: "str",
    types.BytesType: "bytes",
}


@cache
def schema_of(message: type[Message]) -> str:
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
        case types.StructType(cls=cls) if cls in seen:
            return {"record": cls.__name__}
        case types.StructType(cls=cls, fields=fields, tag_field=tag_field, tag=tag):
            seen.add(cls)
            described = {tag_field: {"literal": [tag]}} if tag_field else {}
            for field in fields:
                described[field.encode_name] = _describe(field.type, f"{place}.{field.name}", seen)
            return {"record": cls.__name__, "fields": described}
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
