"""Reads the annotation of a setting: what sort of value it takes, and what to call that."""

import dataclasses
import inspect
import json
import types
import typing
from collections.abc import Mapping, Sequence
from enum import EnumType
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin

import msgspec
import numpy as np

from sensepipe.declarations import Setting
from sensepipe.settings import Check

UNIONS = (typing.Union, types.UnionType)
_NOUNS: dict[object, str] = {
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    str: "text in quotes",
    Path: "a path",
    np.ndarray: "a list of numbers",
    type: "a message type",
}


def is_record(cls: Any) -> bool:
    return isinstance(cls, type) and (
        issubclass(cls, msgspec.Struct) or dataclasses.is_dataclass(cls)
    )


def fields_of(record: type) -> dict[str, Setting]:
    hints = typing.get_type_hints(record, include_extras=True)
    parameters = inspect.signature(record).parameters
    return {name: Setting(hints[name], parameter.default) for name, parameter in parameters.items()}


def noun(annotation: Any) -> str:
    """What a value of this type is, for someone who writes TOML."""
    origin, arguments = origin_and_args(annotation)
    if origin is Annotated:
        labels = [mark.label for mark in arguments if isinstance(mark, Check) and mark.label]
        return labels[0] if labels else noun(arguments[0])
    if origin in UNIONS:
        return " or ".join(dict.fromkeys(noun(a) for a in arguments if a is not types.NoneType))
    if origin is Literal:
        return ", ".join(map(show, arguments))
    if isinstance(origin, EnumType):
        return ", ".join(show(name.lower()) for name in origin.__members__)
    if origin is tuple and arguments and arguments[-1] is not Ellipsis:
        return f"a list of {len(arguments)}"
    if origin in (list, tuple, Sequence):
        return "a list"
    if origin in (dict, Mapping) or is_record(origin):
        return "a table"
    return _NOUNS.get(origin) or f"a {getattr(origin, '__name__', origin)}"


def origin_and_args(annotation: Any) -> tuple[Any, tuple[Any, ...]]:
    origin = get_origin(annotation) or annotation
    if hasattr(origin, "__value__"):  # made by a `type` statement, as newer numpy's NDArray is
        return origin_and_args(origin.__value__)
    return origin, get_args(annotation)


def has_shape(value: Any, annotation: Any) -> bool:
    """Whether the value is the right sort of thing, whatever is inside it."""
    origin, arguments = origin_and_args(annotation)
    if origin is Annotated:
        return has_shape(value, arguments[0])
    if origin in UNIONS:
        return any(has_shape(value, choice) for choice in arguments)
    if origin is Literal:
        return type(value) in map(type, arguments)
    if origin in (list, tuple, Sequence, np.ndarray):
        return isinstance(value, list | tuple | np.ndarray)
    if origin in (dict, Mapping) or is_record(origin):
        return isinstance(value, dict | origin)
    if origin in (int, float):
        return isinstance(value, int | origin | np.number) and not isinstance(value, bool)
    if origin is Path:
        return isinstance(value, str | Path)
    if origin is type:
        return isinstance(value, str | type)
    return isinstance(value, origin) if origin in (str, bool, types.NoneType) else True


def show(value: Any) -> str:
    return json.dumps(value, default=str, ensure_ascii=False)[:60]
