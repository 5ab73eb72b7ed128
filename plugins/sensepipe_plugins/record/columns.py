"""Many plain messages at once, as columns, which is far faster than a row at a time.

It gives only what `Layout.rows_of` would. Messages that are not all alike are left to that.
"""

from operator import attrgetter
from typing import Any

import msgspec
import numpy as np

from sensepipe.geometry import Floats
from sensepipe_plugins.record.format import UNDECODABLE, packed_entries_in, vectors_in
from sensepipe_plugins.record.layout import Destination, Layout, single_row

Columns = dict[str, Floats | list[Any]]
"""By name: an array of floats, or a list of other values. An empty column is left out."""


class _Irregular(Exception):
    pass


def columns_of(stored: list[bytes], layout: Layout) -> Columns | None:
    """None unless each message is one row, with the same kinds of value in the same cells."""
    if (message := single_row(layout)) is None:
        return None
    try:
        (first,) = packed_entries_in(stored[:1])
        entries = packed_entries_in(stored, _type_like(first.message, message))
        columns: Columns = {"sent": np.array(list(map(attrgetter("sent"), entries)))}
        _add(columns, message, list(map(attrgetter("message"), entries)), layout.tables[0].columns)
    except (_Irregular, KeyError, *UNDECODABLE):
        return None
    return columns if "time" in columns else None


def _type_like(value: Any, place: Destination) -> Any:
    """A struct is quicker to decode than a dict, and refuses a message with other keys."""
    if place.fields is None or not isinstance(value, dict):
        return msgspec.Raw if isinstance(value, msgspec.msgpack.Ext) else Any
    keys = {f"field{index}": key for index, key in enumerate(value)}
    fields = [(name, _type_like(value[key], place.fields[key])) for name, key in keys.items()]
    return msgspec.defstruct("Fields", fields, rename=keys, forbid_unknown_fields=True, gc=False)


def _add(columns: Columns, place: Destination, values: list[Any], kinds: dict[str, type]) -> None:
    (kind,) = set(map(type, values))
    if place.scalar is not None and kind is kinds[place.scalar]:
        if kind is int and max(values) >= 2**63:
            raise _Irregular
        columns[place.scalar] = np.array(values) if kind is float else values
    elif place.fields is not None and issubclass(kind, msgspec.Struct):
        for name, key in zip(kind.__struct_fields__, kind.__struct_encode_fields__, strict=True):
            _add(columns, place.fields[key], list(map(attrgetter(name), values)), kinds)
    elif place.axes and kind is msgspec.Raw:
        columns.update(zip(place.axes, vectors_in(values).T, strict=True))
    elif values[0] is not None:
        raise _Irregular
