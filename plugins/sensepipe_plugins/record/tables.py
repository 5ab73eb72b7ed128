"""Messages as rows of plain values."""

from collections.abc import Iterator
from typing import Any

import numpy as np

MOST_NUMBERS = 16
"""A larger array is no column."""


def flattened(value: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    """Each number and text within a value, under a name such as `pose_position_x`."""
    if isinstance(value, np.ndarray):
        if value.size <= MOST_NUMBERS and value.dtype.kind != "c":
            keys = "xyzw" if value.shape in [(3,), (4,)] else map(str, range(value.size))
            yield from zip((f"{name}_{key}" for key in keys), value.ravel().tolist(), strict=False)
    elif isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from flattened(item, f"{name}_{key}" if name else str(key))
    elif isinstance(value, bool | int | float | str):
        yield name, value


def rows_of(fields: dict[str, Any], sent: float) -> Iterator[dict[str, Any]]:
    """A row for each record in the message's first collection of them, as for each of `bodies`."""
    many = next((key for key, value in fields.items() if _holds_records(value)), None)
    shared = {"time": fields["time"], "sent": sent}
    for key, value in flattened({key: value for key, value in fields.items() if key != many}):
        shared[f"{key}_" if key == "sent" else key] = value
    if many is None:
        yield shared
        return
    items = fields[many]
    for label, item in items.items() if isinstance(items, dict) else enumerate(items):
        own = [*[("name", label)] * isinstance(items, dict), *flattened(item)]
        yield shared | {f"{many}_{name}" if name in shared else name: value for name, value in own}


def _holds_records(value: Any) -> bool:
    items = list(value.values()) if isinstance(value, dict) else value
    return isinstance(items, list) and bool(items) and all(isinstance(i, dict) for i in items)
