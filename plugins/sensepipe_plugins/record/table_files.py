"""Writes a table as CSV or Parquet, and beside it what a cell cannot hold. No row is kept."""

import csv
import io
import json
import re
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import cache
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from sensepipe_plugins.record.array_file import ArrayFile
from sensepipe_plugins.record.columns import Columns
from sensepipe_plugins.record.layout import ARRAY_COLUMNS, Row

BATCH = 20_000
_ROW_END = b"\xff"  # which is never part of UTF-8
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")


class TableWriter:
    """`new_file` gives the path for a file whose name ends in a given way."""

    def __init__(
        self, columns: dict[str, type], format: str, new_file: Callable[[str], Path]
    ) -> None:
        self._new_file, self._count = new_file, 0
        self._extra: Any = None
        self._columns: dict[str, type] = {}
        for name, kind in columns.items():
            if kind is np.ndarray:
                self._columns |= {f"{name}_{end}": own for end, own in ARRAY_COLUMNS.items()}
            else:
                self._columns[name] = kind
        with ExitStack() as files:
            table = (_Csv if format == "csv" else _Parquet)(new_file(f".{format}"), self._columns)
            files.callback(table.close)
            self._arrays = {
                name: files.enter_context(closing(ArrayFile(new_file(f".{name}.npy"))))
                for name, kind in columns.items()
                if kind is np.ndarray
            }
            self._table, self._files = table, files.pop_all()

    def write(self, row: Row) -> None:
        """Takes the row apart."""
        for name, file in self._arrays.items():
            array = row.pop(name)
            if array is not None and not file.can_hold(array):
                self._write_extra(name, array)
                array = None
            start, stop = file.append(array)
            shape = None if array is None else str(list(array.shape))
            row |= {f"{name}_start": start, f"{name}_stop": stop, f"{name}_shape": shape}
        cells = []
        for name, kind in self._columns.items():
            value = row.pop(name)
            if value is not None and not self._table.can_hold(value, kind):
                self._write_extra(name, value)
                value = None
            cells.append(value)
        for name, value in row.items():
            self._write_extra(name, value)
        self._table.write(cells)
        self._count += 1

    def write_columns(self, columns: Columns) -> None:
        """For a table with no arrays. Each value is of its column's type."""
        count = len(columns["time"])
        self._table.write_columns([columns.get(name, [None] * count) for name in self._columns])
        self._count += count

    def close(self) -> None:
        self._files.close()

    def _write_extra(self, name: str, value: Any) -> None:
        """For a value that its type did not foresee, such as a subclass's field."""
        if self._extra is None:
            path = self._new_file(".extra.jsonl")
            self._extra = self._files.enter_context(path.open("w", encoding="utf-8", newline="\n"))
        line = {"row": self._count, "field": name, "value": value}
        print(json.dumps(line, default=_as_json, skipkeys=True), file=self._extra)


class _Csv:
    def __init__(self, path: Path, columns: dict[str, type]) -> None:
        self._file = path.open("w", encoding="utf-8", newline="")
        self._writer = csv.writer(self._file)
        self.write(list(columns))

    def can_hold(self, value: Any, kind: type) -> bool:
        return True

    def write(self, cells: list[Any]) -> None:
        self._writer.writerow(map(_inert, cells))

    def write_columns(self, columns: list[Any]) -> None:
        """By JSON's encoder, which gives the same digits as `repr` in a tenth of the time."""
        width = len(columns) + 1
        cells = [msgspec.Raw(_ROW_END)] * (width * len(columns[0]))
        for index, column in enumerate(columns):
            cells[index::width] = _encodable(column)
        lines = msgspec.json.encode(cells[:-1])[1:-1].replace(b",%s," % _ROW_END, b"\r\n")
        self._file.write(f"{lines.decode()}\r\n")

    def close(self) -> None:
        self._file.close()


def _inert(cell: Any) -> Any:
    """A spreadsheet would run text that begins like a formula."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def _encodable(column: Any) -> list[Any]:
    """JSON has no NaN, and quotes in its own way. So all but finite numbers are made text here."""
    if isinstance(column, np.ndarray):
        numbers: list[float] = column.tolist()
        return numbers if np.isfinite(column).all() else [msgspec.Raw(repr(x)) for x in numbers]
    return list(map(cache(_cell), column))


def _cell(value: Any) -> msgspec.Raw:
    csv.writer(text := io.StringIO()).writerow([_inert(value), None])
    return msgspec.Raw(text.getvalue().removesuffix(",\r\n"))


class _Parquet:
    def __init__(self, path: Path, columns: dict[str, type]) -> None:
        import pyarrow
        from pyarrow.parquet import ParquetWriter

        types = {bool: "bool", int: "int64", float: "float64", str: "string"}
        self._schema = pyarrow.schema({name: types[kind] for name, kind in columns.items()})
        self._columns = columns
        self._rows: list[list[Any]] = []
        self._batches: list[Any] = []
        self._stream = path.open("wb")  # pyarrow would take some paths for URLs
        self._file = ParquetWriter(self._stream, self._schema)

    def can_hold(self, value: Any, kind: type) -> bool:
        if kind is str:
            return True
        if kind is int:
            return isinstance(value, int) and value < 2**63
        return isinstance(value, kind) or (isinstance(value, int) and kind(value) == value)

    def write(self, cells: list[Any]) -> None:
        self._rows.append(cells)
        if len(self._rows) == BATCH:
            self._convert_rows()

    def write_columns(self, columns: list[Any]) -> None:
        self._convert_rows()
        self._add(columns)

    def close(self) -> None:
        with self._stream, self._file:
            self._convert_rows()
            self._flush()

    def _convert_rows(self) -> None:
        rows, self._rows = self._rows, []
        if rows:
            kinds = enumerate(self._columns.values())
            self._add([[None if r[i] is None else kind(r[i]) for r in rows] for i, kind in kinds])

    def _add(self, columns: list[Any]) -> None:
        import pyarrow

        self._batches.append(pyarrow.record_batch(columns, schema=self._schema))
        if sum(map(len, self._batches)) >= BATCH:
            self._flush()

    def _flush(self) -> None:
        import pyarrow

        batches, self._batches = self._batches, []
        self._file.write_table(pyarrow.Table.from_batches(batches, self._schema))


def _as_json(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value.tolist()
    return list(value) if isinstance(value, bytes) else str(value)
