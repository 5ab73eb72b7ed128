"""The open set of kinds of thing that a scene may hold."""

import keyword
import re
import sys
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, dataclass_transform
from weakref import WeakValueDictionary

import msgspec

from sensepipe.dtypes import convert, declared_dtype
from sensepipe.geometry import UNROTATED, ZERO, Quaternion, Vec3
from sensepipe.records import Record, RecordMeta

_KINDS: "WeakValueDictionary[str, type[Thing]]" = WeakValueDictionary()


@dataclass_transform(kw_only_default=True, frozen_default=True)
class _KindMeta(RecordMeta):
    """Tags each kind with its name, after that of the kind that it extends: "model/ball"."""

    def __new__(
        cls,
        name: str,
        bases: tuple[type, ...],
        namespace: dict[str, Any],
        abstract: bool = False,
        tag: str | None = None,
        **options: Any,
    ) -> Any:
        if abstract:
            return super().__new__(cls, name, bases, namespace, **options)
        if namespace.pop("_stands_in", False):
            return super().__new__(cls, name, bases, namespace, tag=tag, **options)
        extended = [tag_of(base) for base in bases if isinstance(base, _KindMeta)]
        own = tag or re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name).lower()
        tag = "/".join(filter(None, [*extended[:1], own]))
        # Every reader knows the defaults of the kinds that ship, so those need not be sent.
        is_shipped = namespace.get("__module__", "").startswith(f"{__package__}.")
        options = {"omit_defaults": is_shipped, **options}
        kind: Any = super().__new__(cls, name, bases, namespace, tag=tag, **options)
        rival = _KINDS.get(tag)
        if rival and rival.__module__ != kind.__module__ and rival.__module__ in sys.modules:
            raise TypeError(
                f'{rival.__module__} already has a kind of thing called "{tag}". '
                f'Give yours a tag of its own: class {name}(..., tag="my_{own}").'
            )
        _KINDS[tag] = kind
        return kind


class Thing(Record, metaclass=_KindMeta, abstract=True):
    """What a scene holds. Subclass it for a new kind: readers pass over kinds that they lack."""

    parent: str | None = None
    """The name of another thing in its scene, in whose frame its place is given."""
    position: Vec3 = ZERO
    """In metres: in the room, or in its parent's frame."""
    orientation: Quaternion = UNROTATED
    """A quaternion, in the same frame."""

    def __post_init__(self) -> None:
        if len(self.position) != 3 or len(self.orientation) != 4:
            kind = type(self).__name__
            raise ValueError(f"a {kind} has three numbers for position, and four for orientation")


def tag_of(kind: Any) -> str | None:
    tag: str | None = kind.__struct_config__.tag
    return tag


def kind_tagged(tag: str) -> type[Thing] | None:
    """None if this process has not imported it."""
    return _KINDS.get(tag)


def is_known(kind: type[Thing]) -> bool:
    """Whether it is a real class, and not a stand-in for one that this process lacks."""
    return tag_of(kind) in _KINDS


def thing_from(fields: Mapping[str, Any]) -> Thing:
    """From its plain fields. One of an unknown kind keeps them all, so it can be sent on whole."""
    if not isinstance(tag := fields.get("type"), str):
        raise ValueError("it does not say what kind of thing it is")
    if not all(isinstance(key, str) for key in fields):
        raise ValueError("the name of a field is not text")
    kind = _KINDS.get(tag) or _stand_in(tag, _nearest_known(tag), tuple(fields))
    return msgspec.convert(fields, kind, dec_hook=_as_array)


def with_defaults(fields: Any) -> Any:
    """A thing's plain fields, with those that were not sent as they have their defaults."""
    tag = fields.get("type") if isinstance(fields, dict) else None
    kind = _KINDS.get(tag) if isinstance(tag, str) else None
    if kind is None or not kind.__struct_config__.omit_defaults:
        return fields
    return _defaults_of(kind) | fields


@lru_cache(64)
def _defaults_of(kind: type[Thing]) -> dict[str, Any]:
    own = [each for each in msgspec.structs.fields(kind) if each.default is not msgspec.NODEFAULT]
    return {"type": tag_of(kind)} | {each.encode_name: each.default for each in own}


def _nearest_known(tag: str) -> type[Thing]:
    while tag and tag not in _KINDS:
        tag = tag.rpartition("/")[0]
    return _KINDS.get(tag, Thing)


@lru_cache(256)
def _stand_in(tag: str, base: type[Thing], keys: tuple[str, ...]) -> type[Thing]:
    own = [key for key in keys if key != "type" and key not in base.__struct_fields__]
    names = {_attribute_for(key, index, base): key for index, key in enumerate(own)}
    namespace = {"__annotations__": dict.fromkeys(names, Any), "_stands_in": True}
    kind: type[Thing] = _KindMeta("UnknownThing", (base,), namespace, tag=tag, rename=names)
    return kind


def _attribute_for(key: str, index: int, base: type) -> str:
    is_usable = key.isidentifier() and not (keyword.iskeyword(key) or key.startswith("_"))
    return key if is_usable and not hasattr(base, key) else f"field_{index}"


def _as_array(annotation: Any, value: Any) -> Any:
    return convert(value, declared_dtype(annotation))
