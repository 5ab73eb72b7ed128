"""The bases of all messages."""

import math
from typing import Annotated, Any, Self, TypeAlias, TypeVar, dataclass_transform

import msgspec
import numpy as np
from numpy.typing import NDArray

_ON_THE_CLOCK = msgspec.Meta(extra={"time": True})
Time: TypeAlias = Annotated[float, _ON_THE_CLOCK]
"""A moment on the run's clock. A link or a replay converts it, as it does `time`."""
Times: TypeAlias = Annotated[NDArray[np.float64], _ON_THE_CLOCK]
"""An array of those."""


@dataclass_transform(kw_only_default=True, frozen_default=True)
class RecordMeta(msgspec.StructMeta):
    """msgspec does not pass `kw_only` on to subclasses."""

    def __new__(
        cls, name: str, bases: tuple[type, ...], namespace: dict[str, Any], **options: Any
    ) -> "RecordMeta":
        return super().__new__(cls, name, bases, namespace, **{"kw_only": True, **options})


@dataclass_transform(kw_only_default=True, frozen_default=True)
class Record(msgspec.Struct, metaclass=RecordMeta, frozen=True, eq=False):
    """A frozen, keyword-only part of a message.

    Fields may be numbers, booleans, strings, bytes, numpy arrays, other records, and tuples,
    string-keyed dicts and optionals of those.
    """

    def replace(self, **changes: Any) -> Self:
        """A copy with some fields changed."""
        return msgspec.structs.replace(self, **changes)

    def __eq__(self, other: object) -> bool:
        return _same(self, other)

    def __ne__(self, other: object) -> bool:
        return not _same(self, other)


class Message(Record):
    """What a port carries."""

    time: float = math.nan
    """When the thing was measured, on the run's clock. If unset, `send` fills it in."""

    def toward(self, later: Self, fraction: float) -> Self:
        """The state part of the way to `later`, for `In.at`. Unless overridden, this one."""
        return self


class LocalMessage(Message):
    """A message that never crosses a network, as it drives hardware that a delay makes unsafe."""


M = TypeVar("M", bound=Message)


def _same(a: Any, b: Any) -> bool:
    """Equality that compares arrays by value, and takes NaN to equal NaN."""
    if a is b:
        return True
    if isinstance(a, Record):
        return type(a) is type(b) and _same(msgspec.structs.astuple(a), msgspec.structs.astuple(b))
    if isinstance(a, np.ndarray) or isinstance(b, np.ndarray):
        a, b = np.asarray(a), np.asarray(b)
        return np.array_equal(a, b, equal_nan=a.dtype.kind in "fc" and b.dtype.kind in "fc")
    if isinstance(a, tuple | list) and isinstance(b, tuple | list):
        return len(a) == len(b) and all(map(_same, a, b))
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(_same(a[key], b[key]) for key in a)
    return bool(a == b or (a != a and b != b))
