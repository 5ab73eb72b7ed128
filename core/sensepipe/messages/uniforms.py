"""The values that a shader of one's own is given."""

import math
from collections.abc import Mapping
from typing import Any

import msgspec
import numpy as np

from sensepipe.records import Message

UniformValue = bool | int | float | str | tuple[float | str | tuple[float, ...], ...]
"""A number, true or false, a colour's name, a vector, or a list of those. A matrix is by rows."""


class Uniforms(Message):
    """New values for the uniforms of a renderer's `shader`.

    ```python
    Uniforms(values={"radius": 0.2, "gaze": vec(0.5, 0.5), "tint": "orange"})
    ```
    """

    values: dict[str, UniformValue]
    """By name. Those that are left out are as the renderer's `uniforms` has them."""

    def __post_init__(self) -> None:
        msgspec.structs.force_setattr(self, "values", plain_uniforms(self.values))


def plain_uniforms(values: Mapping[str, Any]) -> dict[str, UniformValue]:
    """A copy with tuples for lists and arrays, so that a slip fails where it is made."""
    if not isinstance(values, Mapping):
        raise ValueError(f"uniforms are a dict of names and values, not {values!r}")
    return {name: _plain(name, value, 0) for name, value in values.items()}


def _plain(name: str, value: Any, depth: int) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple) and depth < 2:
        return tuple(_plain(name, each, depth + 1) for each in value)
    if isinstance(value, int | float) and math.isfinite(value):
        return float(value) if depth else value
    if isinstance(value, str) and depth < 2:
        return value
    raise ValueError(f"the uniform {name} needs finite numbers or a colour, and not {value!r}")
