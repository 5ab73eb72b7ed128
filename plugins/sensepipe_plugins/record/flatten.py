"""The plain values within one message, for plotting."""

from collections.abc import Iterator
from typing import Any

import numpy as np

MOST_NUMBERS = 16


def flattened(value: Any, name: str = "", most: int = MOST_NUMBERS) -> Iterator[tuple[str, Any]]:
    """Each number and text within a value, under a name such as `pose_position_x`.

    An array of over `most` numbers is left out.
    """
    if isinstance(value, np.ndarray):
        if value.size <= most and value.dtype.kind != "c":
            keys = "xyzw" if value.shape in [(3,), (4,)] else map(str, range(value.size))
            yield from zip((f"{name}_{key}" for key in keys), value.ravel().tolist(), strict=False)
    elif isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from flattened(item, f"{name}_{key}" if name else str(key), most)
    elif isinstance(value, bool | int | float | str):
        yield name, value
