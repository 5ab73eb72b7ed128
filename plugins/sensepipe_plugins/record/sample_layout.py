"""`Samples` as a table: a row for each sample, and a column for each channel."""

from collections.abc import Iterator
from typing import Any

from sensepipe import Samples, raw_from, schema_of, unpack
from sensepipe_plugins.record.layout import Layout, Row, TableLayout

SAMPLES_SCHEMA = schema_of(Samples)


class SampleLayout(Layout):
    """Its columns are the first chunk's. Another table gives each channel's unit."""

    def __init__(self, first: dict[str, Any] | None) -> None:
        super().__init__(None)
        self.tables.append(about := TableLayout("channels"))
        for name, kind in {"name": str, "column": str, "unit": str, "nominal_rate": float}.items():
            about.add(name, kind)
        self._columns: dict[str, str] = {}
        self._described: tuple[Any, ...] = ()
        if first is not None:
            chunk = _chunk_in(first)
            kind = float if chunk.values.dtype.kind == "f" else int
            self._columns = {name: self.tables[0].add(name, kind) for name in chunk.channels}

    def rows_of(self, fields: dict[str, Any], sent: float) -> Iterator[tuple[TableLayout, Row]]:
        (main, about), chunk = self.tables, _chunk_in(fields)
        columns = [self._columns.get(name) or f"new {name}" for name in chunk.channels]
        if self._described != (described := (chunk.channels, chunk.units, chunk.nominal_rate)):
            self._described = described
            shared = {"time": chunk.time, "sent": sent, "nominal_rate": chunk.nominal_rate}
            units = chunk.units or [None] * len(columns)
            for name, column, unit in zip(chunk.channels, columns, units, strict=True):
                yield about, shared | {"name": name, "column": column, "unit": unit}
        empty = dict.fromkeys(main.columns) | {"sent": sent}
        for time, values in zip(chunk.times.tolist(), chunk.values.tolist(), strict=True):
            yield main, empty | {"time": time} | dict(zip(columns, values, strict=True))


def _chunk_in(fields: dict[str, Any]) -> Samples:
    """Raises BadMessage."""
    return unpack(raw_from(fields, SAMPLES_SCHEMA), Samples)
