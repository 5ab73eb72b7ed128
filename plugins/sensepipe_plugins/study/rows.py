"""A trial's row: the columns that every study has, and the values that a cell may hold."""

import datetime
import math
from collections.abc import Iterable, Iterator, Mapping
from enum import Enum
from pathlib import PurePath
from typing import Any, Literal, get_args

import msgspec
import numpy as np

from sensepipe import Record

Row = dict[str, Any]
Flaw = Literal["late_frames", "wrong_frames", "lost_tracking", "limited_forces", "late_sounds"]
"""What is measured of each trial's quality. Each is 0 in a trial with no such flaw."""

FIRST_COLUMNS = ("participant", "sitting", "trial", "block")
LAST_COLUMNS = (
    *("staircase", "catch", "practice", "attempt", "interruptions", "spoilt"),
    *get_args(Flaw),
    *("pilot", "stand_ins", "part", "began", "ended"),
)


def own_columns_among(names: Iterable[str]) -> list[str]:
    return [name for name in names if name in FIRST_COLUMNS or name in LAST_COLUMNS]


def flaws_in(row: Row) -> list[str]:
    return [flaw for flaw in get_args(Flaw) if row.get(flaw)]


def columns_of(rows: Iterable[Row]) -> list[str]:
    """Every key of every row: ours around the study's own, which are in order of first use."""
    names = dict.fromkeys(name for row in rows for name in row)
    first, last = ([name for name in own if name in names] for own in (FIRST_COLUMNS, LAST_COLUMNS))
    return [*first, *(name for name in names if name not in first + last), *last]


def cells_of(values: Mapping[str, Any]) -> Row:
    """A record or a dict becomes several cells, as `key_name` and `key_time`. Raises TypeError."""
    row: Row = {}
    for name, value in _flattened("", values):
        if name in row:
            raise TypeError(f'two values would both be the column "{name}". Rename one.')
        row[name] = value
    return row


def _flattened(prefix: str, values: Mapping[Any, Any]) -> Iterator[tuple[str, Any]]:
    for name, value in values.items():
        inner = msgspec.structs.asdict(value) if isinstance(value, Record) else value
        if isinstance(inner, Mapping):
            yield from _flattened(f"{prefix}{name}_", inner)
        else:
            yield f"{prefix}{name}", _plain(f"{prefix}{name}", value)


def _plain(name: str, value: Any) -> Any:
    """As JSON holds it, so that a row is the same after it has been read back."""
    if isinstance(value, np.ndarray | np.generic):
        return _plain(name, value.tolist())
    if isinstance(value, Enum):
        return _plain(name, value.value)
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, list | tuple):
        return [_plain(name, each) for each in value]
    if isinstance(value, Record | Mapping):
        return cells_of(msgspec.structs.asdict(value) if isinstance(value, Record) else value)
    if isinstance(value, PurePath | datetime.date | datetime.time):
        return str(value)
    raise TypeError(f"{name} is a {type(value).__name__}, which a table cannot hold.")
