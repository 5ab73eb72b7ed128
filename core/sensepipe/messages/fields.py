"""Checks and conversions that the kinds of thing apply to their fields."""

import math
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from sensepipe.dtypes import convert
from sensepipe.messages.things import Thing
from sensepipe.records import Record
from sensepipe.settings import rgb


def check_color(thing: Thing, name: str) -> None:
    """So that a slip fails where it is made, and not in a renderer."""
    if type(getattr(thing, name)) is np.ndarray:
        make_plain(thing, name)
    rgb(getattr(thing, name))


def as_array(record: Record, name: str, dtype: type, row: tuple[int, ...]) -> NDArray[Any]:
    """Let people give lists, and arrays of any type that fits."""
    given = getattr(record, name)
    try:
        is_ready = type(given) is np.ndarray and given.dtype == dtype
        array = given if is_ready else convert(np.array(given), np.dtype(dtype))
    except ValueError as error:
        raise ValueError(f"the {name} of {type(record).__name__}: {error}") from None
    array = array if array.size else array.reshape(0, *row)
    msgspec.structs.force_setattr(record, name, array)
    return array


def as_vector(record: Record, name: str) -> NDArray[np.float64]:
    """Three numbers in any sequence, as a `vec` that is finite."""
    vector: NDArray[np.float64] = getattr(record, name)
    if type(vector) is not np.ndarray or vector.dtype.char != "d":
        vector = as_array(record, name, np.float64, ())
    if vector.shape != (3,) or not math.isfinite(math.hypot(*vector.tolist())):
        raise ValueError(f"{name} must be three finite numbers: {vector}")
    return vector


def make_plain(record: Record, name: str) -> None:
    """Let people give a `vec` where a tuple is declared, and a `Path` for a string."""
    value = getattr(record, name)
    if isinstance(value, np.ndarray):
        msgspec.structs.force_setattr(record, name, tuple(value.tolist()))
    elif isinstance(value, Path):
        msgspec.structs.force_setattr(record, name, str(value.absolute()))
