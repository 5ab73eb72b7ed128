"""Gives arrays the dtype that their annotation names."""

from typing import Any, get_args, get_origin

import numpy as np
from numpy.typing import NDArray


def declared_dtype(annotation: Any) -> np.dtype[Any] | None:
    """The dtype in an annotation such as `NDArray[np.uint16]`, if it names exactly one."""
    for argument in get_args(annotation):
        (scalar,) = get_args(argument) if get_origin(argument) is np.dtype else [argument]
        if scalar in np.sctypeDict.values():
            dtype: np.dtype[Any] = np.dtype(scalar)
            return dtype
    return None


def convert(value: Any, dtype: np.dtype[Any] | None) -> NDArray[Any]:
    """A read-only array of the value. Raises ValueError rather than wrap or truncate a number."""
    given = np.asarray(value)
    if given.dtype.kind not in "biufc":
        raise ValueError(f"needs an array of numbers, not {value!r}")
    with np.errstate(all="ignore"):
        array = given.astype(dtype or given.dtype, copy=False)
    if array.dtype.kind not in "fc" and not np.array_equal(given, array):
        raise ValueError(f"needs whole numbers that fit in {dtype}")
    array.flags.writeable = False
    return array
