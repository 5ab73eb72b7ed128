"""Writes rows as CSV or Parquet. They are read twice, first for their columns, and never kept."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from sensepipe import SensepipeError

Row = dict[str, Any]
MOST_COLUMNS, BATCH = 2000, 20_000
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")


def columns_of(rows: Iterable[Row]) -> dict[str, type]:
    """Each with the narrowest type that holds all of its values."""
    columns: dict[str, type] = {"time": float, "sent": float}
    for row in rows:
        for name, value in row.items():
            if (known := columns.setdefault(name, type(value))) is not type(value):
                columns[name] = str if str in (known, type(value)) else float
        if len(columns) > MOST_COLUMNS:
            raise SensepipeError(f"it would have over {MOST_COLUMNS} columns.")
    return columns


def write_csv(path: Path, columns: dict[str, type], rows: Iterator[Row]) -> None:
    with path.open("x", encoding="utf-8", newline="") as file:
        sheet = csv.writer(file)
        sheet.writerow(map(_cell, columns))
        sheet.writerows([_cell(row.get(name)) for name in columns] for row in rows)


def write_parquet(path: Path, columns: dict[str, type], rows: Iterator[Row]) -> None:
    import pyarrow as arrow
    from pyarrow.parquet import ParquetWriter

    types = {bool: arrow.bool_(), int: arrow.int64(), float: arrow.float64(), str: arrow.string()}
    schema = arrow.schema({name: types[kind] for name, kind in columns.items()})
    with ParquetWriter(path, schema) as file:
        while batch := list(islice(rows, BATCH)):
            values = {
                k: [t(row[k]) if k in row else None for row in batch] for k, t in columns.items()
            }
            file.write_table(arrow.table(values, schema))


def _cell(value: Any) -> Any:
    """A spreadsheet would run text that begins like a formula."""
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value
