"""How a type of message is laid out as tables. This follows from its schema, never from its data.

A message is one row of the main table. If just one of its fields is a collection of records, it is
instead a row for each of those. Any other collection has a table of its own, a row for each item.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from sensepipe import kinds_in
from sensepipe_plugins.record.schema import SCALARS, SchemaType, parse

Row = dict[str, Any]
"""By column. A value for which the type has no column is there too, under a name of its own."""

ARRAY_COLUMNS = {"start": int, "stop": int, "shape": str}
"""What stands for an array in an exported table."""
MOST_PARTS = 10_000
_CLIP_FIELDS = {"DepthFrame": ("depth", "color"), "ColorFrame": ("pixels",)}


@dataclass(eq=False)
class TableLayout:
    """The columns of one table."""

    name: str
    """Empty for the main table, and otherwise the path to its collection."""
    columns: dict[str, type] = field(default_factory=lambda: {"time": float, "sent": float})
    """Each one's type, by its name."""
    taken: set[str] = field(default_factory=lambda: {"time", "sent"})
    """The names of its columns, with those that stand for its arrays in a file."""

    def add(self, name: str, kind: type, owner: str = "") -> str:
        """Returns the column's name. One that is taken gains its owner's, or else a `_`."""
        endings = ["", *(f"_{end}" for end in ARRAY_COLUMNS if kind is np.ndarray)]
        while any(name + ending in self.taken for ending in endings):
            name, owner = f"{owner}_{name}" if owner else f"{name}_", ""
        self.taken.update(name + ending for ending in endings)
        self.columns[name] = kind
        return name


@dataclass
class Destination:
    """Where a value goes. A union has a place for each of its choices."""

    name: str
    scalar: str | None = None
    axes: list[str] = field(default_factory=list)
    array: str | None = None
    fields: dict[str, "Destination"] | None = None
    elements: list["Destination"] = field(default_factory=list)
    collection: "_Collection | None" = None


@dataclass
class _Collection:
    table: TableLayout
    label: str | None
    """The column for an item's key or index."""
    item: Destination


class Layout:
    """Turns one channel's messages into rows, in order. Raises ValueError for a faulty schema."""

    def __init__(self, schema: str | None) -> None:
        self.tables = [main := TableLayout("")]
        """The main `TableLayout`, and then one for each other collection in the message."""
        kinds = kinds_in(schema) if schema else []
        in_clip = [name for kind in kinds for name in _CLIP_FIELDS.get(kind, ())]
        self.has_clip = bool(in_clip)
        """Whether its pictures are left to a clip."""
        self._counts: Counter[TableLayout] = Counter()
        self._parts = 0
        self._skipped = {"time", *in_clip}
        message = parse(schema) if schema else SchemaType("record")
        parts = {key: choices for key, choices in message.parts.items() if key not in self._skipped}
        many = [key for key, choices in parts.items() if _holds_records(choices, message)]
        self._spread = many[0] if len(many) == 1 else None
        places = {
            key: self._place(choices, key, main, "", {message})
            for key, choices in parts.items()
            if key != self._spread
        }
        self._message = Destination("", fields=places)
        if self._spread is not None:
            (collection,) = parts[self._spread]
            label = main.add("name", str, self._spread) if collection.kind == "dict" else None
            item = self._place(collection.parts[""], "", main, self._spread, {message})
            self._items = _Collection(main, label, item)

    def rows_of(self, fields: dict[str, Any], sent: float) -> Iterator[tuple[TableLayout, Row]]:
        """A message whose collection is empty still has a row, so that its time is kept."""
        main, own = self.tables[0], {k: v for k, v in fields.items() if k not in self._skipped}
        row = dict.fromkeys(main.columns) | {"time": fields["time"], "sent": sent}
        items = None
        if self._spread is not None and isinstance(own.get(self._spread), dict | list):
            items = own.pop(self._spread)
        yield from self._fill(self._message, own, main, row)
        if items:
            yield from self._rows_of_items(self._items, items, row)
        else:
            self._counts[main] += 1
            yield main, row

    def _place(
        self,
        choices: list[SchemaType],
        name: str,
        table: TableLayout,
        owner: str,
        within: set[SchemaType],
    ) -> Destination:
        self._parts += 1
        if self._parts > MOST_PARTS:
            raise ValueError(f"a type has over {MOST_PARTS} parts")
        place, kinds = Destination(name), {choice.kind for choice in choices}
        choices = [choice for choice in choices if choice not in within]  # a tree has no end

        def inner(kind: str) -> dict[str, Destination]:
            chosen = [choice for choice in choices if choice.kind == kind]
            return {
                key: self._place(types, _joined(name, key), table, owner, within | set(chosen))
                for key, types in _merged_parts(chosen).items()
            }

        if scalars := [kind for key, kind in SCALARS.items() if key in kinds]:
            place.scalar = table.add(name or "value", scalars[-1], owner)  # which is the widest
        axes = max((choice.name for choice in choices if choice.kind == "vector"), default="")
        place.axes = [table.add(_joined(name, axis), float, owner) for axis in axes]
        place.elements = list(inner("tuple").values())
        if "array" in kinds:
            place.array = table.add(name or "value", np.ndarray, owner)
        if any(choice.kind == "record" for choice in choices):
            place.fields = inner("record")
        if collections := [choice for choice in choices if choice.kind in ("many", "dict")]:
            place.collection = self._collection(collections, table, name or "value", within)
        return place

    def _collection(
        self, choices: list[SchemaType], parent: TableLayout, name: str, within: set[SchemaType]
    ) -> _Collection:
        name = f"{parent.name}.{name}".lstrip(".")
        while any(table.name == name for table in self.tables):
            name += "_"
        self.tables.append(table := TableLayout(name))
        table.add("row", int)
        is_keyed = any(choice.kind == "dict" for choice in choices)
        label = table.add("name", str) if is_keyed else table.add("index", int)
        item = self._place(_merged_parts(choices)[""], "", table, "item", within)
        return _Collection(table, label, item)

    def _fill(
        self, place: Destination, value: Any, table: TableLayout, row: Row
    ) -> Iterator[tuple[TableLayout, Row]]:
        """Puts a value in `row`, and gives the rows that it adds to other tables."""
        if value is None:
            return
        is_sequence = isinstance(value, list) or (isinstance(value, np.ndarray) and value.ndim > 0)
        if place.scalar is not None and isinstance(value, int | float | str):
            row[place.scalar] = value
        elif place.fields is not None and isinstance(value, dict):
            for key, part in value.items():
                own = place.fields.get(key) or Destination(_joined(place.name, str(key)))
                yield from self._fill(own, part, table, row)
        elif place.axes and (vector := _vector(value, len(place.axes))):
            row.update(zip(place.axes, vector, strict=True))
        elif place.elements and is_sequence and len(value) <= len(place.elements):
            for own, part in zip(place.elements, _plain(value), strict=False):
                yield from self._fill(own, part, table, row)
        elif place.array is not None and (numbers := _numbers(value)) is not None:
            row[place.array] = numbers
        elif place.collection and (is_sequence or isinstance(value, dict)):
            shared = dict.fromkeys(place.collection.table.columns)
            shared |= {"time": row["time"], "sent": row["sent"], "row": self._counts[table]}
            yield from self._rows_of_items(place.collection, _plain(value), shared)
        else:
            name = place.name or "value"
            while name in row or name in table.taken:
                name += "_"
            row[name] = value

    def _rows_of_items(
        self, collection: _Collection, items: Any, shared: Row
    ) -> Iterator[tuple[TableLayout, Row]]:
        for label, item in items.items() if isinstance(items, dict) else enumerate(items):
            row = shared | ({collection.label: label} if collection.label else {})
            yield from self._fill(collection.item, item, collection.table, row)
            self._counts[collection.table] += 1
            yield collection.table, row


def single_row(layout: Layout) -> Destination | None:
    """Where a message's fields go, if each message is always one row of numbers and text."""
    main, *others = layout.tables
    has_arrays = layout.has_clip or np.ndarray in main.columns.values()
    if others or has_arrays or layout._spread is not None:
        return None
    time = Destination("time", scalar="time")
    return Destination("", fields={"time": time, **(layout._message.fields or {})})


def _holds_records(choices: list[SchemaType], message: SchemaType) -> bool:
    """More of the message's own type, such as the scenes that follow a scene, do not count."""
    if len(choices) != 1 or choices[0].kind not in ("many", "dict"):
        return False
    return {item.kind for item in choices[0].parts[""] if item is not message} == {"record"}


def _merged_parts(choices: list[SchemaType]) -> dict[str, list[SchemaType]]:
    """The choices of a union share the columns that they name alike."""
    merged: dict[str, list[SchemaType]] = {}
    for choice in choices:
        for key, types in choice.parts.items():
            merged[key] = list(dict.fromkeys([*merged.get(key, ()), *types]))
    return merged


def _joined(name: str, key: str) -> str:
    return f"{name}_{key}" if name else key


def _numbers(value: Any) -> np.ndarray | None:
    """A list may have been sent where an array is declared."""
    try:
        array = np.frombuffer(value, np.uint8) if isinstance(value, bytes) else np.asarray(value)
    except ValueError:
        return None
    return array if array.dtype.kind in "biufc" else None


def _vector(value: Any, length: int) -> list[float] | None:
    numbers = _numbers(value)
    return numbers.tolist() if numbers is not None and numbers.shape == (length,) else None


def _plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray) else value
