"""A recorded schema as a tree, for working with messages whose classes are not at hand."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from sensepipe import MAIN_JOINTS

SCALARS: dict[str, type] = {"bool": bool, "int": int, "float": float, "str": str}

# sensepipe 0.1 called every array "array". These are the fields that were vectors in its own types.
_VECTORS = "position velocity angular_velocity proxy force gravity anchor amplitude size"
_OLD_AXES = dict.fromkeys([*_VECTORS.split(), *MAIN_JOINTS], "xyz") | {"orientation": "xyzw"}


@dataclass(eq=False)
class SchemaType:
    """One type within a schema."""

    kind: str
    """One of SCALARS, or: array, vector, record, tuple, many or dict."""
    name: str = ""
    """A record's class, or a vector's axes."""
    parts: dict[str, list["SchemaType"]] = field(default_factory=dict)
    """The types that each part may have: a record's fields, a tuple's places, or "" for items."""
    is_literal: bool = False
    """Whether it is one fixed value, such as a union's tag."""


def parse(schema: str) -> SchemaType:
    """The tree of types that a schema describes. Raises ValueError."""
    try:
        (message,) = _choices(json.loads(schema), "", {})
    except (AttributeError, LookupError, TypeError, ValueError, RecursionError):
        raise ValueError("a schema is faulty") from None
    return message


def _choices(described: Any, key: str, records: dict[str, SchemaType]) -> list[SchemaType]:
    """What a value may be, other than None. A record is described only where it first appears."""
    match described:
        case "none":
            return []
        case str() if described in SCALARS:
            return [SchemaType(described)]
        case "array" if key in _OLD_AXES:
            return [SchemaType("vector", _OLD_AXES[key])]
        case {"array": "xyz" | "xyzw" as axes}:
            return [SchemaType("vector", axes)]
        case "array" | "bytes" | {"array": None}:
            return [SchemaType("array")]
        case {"literal": values}:
            kinds = [type(value).__name__ for value in values]
            return [SchemaType(kind, is_literal=True) for kind in kinds if kind in SCALARS]
        case {"either": choices}:
            found = [each for choice in choices for each in _choices(choice, key, records)]
            _add_missing_tags([each for each in found if each.kind == "record"])
            return found
        case {"many": item} | {"dict": item}:
            kind = "many" if "many" in described else "dict"
            return [SchemaType(kind, parts={"": _choices(item, "", records)})]
        case {"tuple": items}:
            places = {str(index): _choices(item, "", records) for index, item in enumerate(items)}
            return [SchemaType("tuple", parts=places)]
        case {"record": str(name), "fields": fields}:
            record = records[name] = SchemaType("record", name)
            record.parts = {key: _choices(item, key, records) for key, item in fields.items()}
            return [record]
        case {"record": name}:
            return [records[name]]
    raise ValueError(described)


def _add_missing_tags(union: list[SchemaType]) -> None:
    """A union's records all begin with their tag, which sensepipe 0.1 left out of its schemas."""
    firsts = [next(iter(record.parts.values()), []) for record in union]
    if len(union) > 1 and not all(len(first) == 1 and first[0].is_literal for first in firsts):
        for record in union:
            record.parts = {"type": [SchemaType("str", is_literal=True)], **record.parts}


def lost_fields(recorded: SchemaType, wanted: SchemaType) -> dict[str, list[str]]:
    """Each recorded field that `wanted` has no place for, with the new fields beside it."""
    lost = dict(_lost_fields(recorded, wanted, "", set()))
    if recorded.name != wanted.name:
        # It was a subclass, whose own fields come last, and were never meant for this reader.
        for key in list(recorded.parts)[len(wanted.parts) :]:
            lost.pop(key, None)
        for old, new in zip(recorded.parts, wanted.parts, strict=False):
            if new in recorded.parts or _kinds(recorded.parts[old]) != _kinds(wanted.parts[new]):
                lost.pop(old, None)
    return lost


def _lost_fields(
    old: SchemaType, new: SchemaType, path: str, compared: set[tuple[SchemaType, SchemaType]]
) -> Iterator[tuple[str, list[str]]]:
    if (old, new) in compared:
        return
    compared.add((old, new))
    for key, choices in old.parts.items():
        inner = f"{path}.{key}".strip(".")
        if key in new.parts:
            for choice in choices:
                if counterpart := _counterpart(choice, new.parts[key]):
                    yield from _lost_fields(choice, counterpart, inner, compared)
        elif old.kind == "record":
            yield inner, [key for key in new.parts if key not in old.parts]


def _counterpart(old: SchemaType, choices: list[SchemaType]) -> SchemaType | None:
    """The choice of the same name or else, as a class may be renamed too, the most alike."""
    return max(
        (choice for choice in choices if choice.kind == old.kind),
        key=lambda choice: (choice.name == old.name, len(choice.parts.keys() & old.parts.keys())),
        default=None,
    )


def _kinds(choices: list[SchemaType]) -> set[str]:
    return {choice.kind for choice in choices}
