"""The header and the rows of Motive's CSV.

Its first line has the settings, as names and values. Rows below give each column's type, name, id,
parent (in newer files) and quantity, down to a row that begins with Frame and gives its axis.
"""

import csv
import math
import re
from dataclasses import dataclass, field
from itertools import zip_longest

import numpy as np

from sensepipe.geometry import Floats
from sensepipe_plugins.files.mocap import check_size

FIRST_CELL = re.compile(r'(?im)^[ \t"]*Format Version[ "]*([,;\t])')
"""What marks a file as Motive's, and its delimiter."""
_KINDS = {"bone", "rigid body", "marker"}
_MOST_HEADER_ROWS, _LARGEST = 100, 1e12


@dataclass(eq=False)
class Item:
    """A bone, a rigid body or a marker."""

    kind: str
    name: str
    parent: str
    columns: dict[tuple[str, str], int] = field(default_factory=dict)
    """By quantity and axis, such as ("Position", "X")."""


class MotiveTable:
    """Reads the header at once, and the rows when asked. Raises ValueError."""

    def __init__(self, lines: list[str]) -> None:
        starts = ((n, FIRST_CELL.match(line)) for n, line in enumerate(lines) if line)
        skipped, found = next(((n, found) for n, found in starts if found), (0, None))
        if found is None:
            raise ValueError('it has no line that begins with "Format Version"')
        self.first_line, self._lines = skipped + 1, lines
        self._reader = csv.reader(lines[skipped:], delimiter=found[1], skipinitialspace=True)
        self._settings = self._next_row() or []
        self.items = self._read_header()
        self.times: Floats = np.empty(0)
        self.notes: list[str] = []

    def setting(self, name: str) -> str:
        """Its value in the first line, or an empty text."""
        return dict(zip(self._settings, self._settings[1:], strict=False)).get(name, "")

    def values(self, item: Item, quantity: str, axes: str) -> Floats:
        """By frame and axis. A gap is NaN."""
        if lacking := [axis for axis in axes if (quantity, axis) not in item.columns]:
            raise ValueError(f"{item.name} has no column for {quantity} {lacking[0]}")
        return self._values[:, [self._places[item.columns[quantity, axis]] for axis in axes]]

    def read_rows(self, items: list[Item]) -> None:
        """Of these items alone, as a take may have thousands of unlabelled markers."""
        check_size(self._line(), sum(map(bool, self._lines[self._line() :])), len(items))
        columns = [1, *(column for item in items for column in item.columns.values())]
        self._places = {column: place for place, column in enumerate(columns)}
        rows, needed, last = [], max(columns) + 1, -math.inf
        while (cells := self._next_row()) is not None:
            if len(cells) < needed or any(cells[self._width :]):
                text = f"has {len(cells)} cells, and the header has {self._width}"
                raise ValueError(f"line {self._line()} {text}")
            rows.append(row := self._numbers([cells[column] for column in columns]))
            if not row[0] > last:
                fault = "has no time" if math.isnan(row[0]) else "is no later than the one before"
                raise ValueError(f"line {self._line()} {fault}")
            last = row[0]
        if not rows:
            raise ValueError("it has no rows below its header")
        self._values = np.array(rows)
        self.times = self._values[:, 0]
        promised = self.setting("Total Exported Frames")
        if promised not in ("", str(len(rows))):
            self.notes.append(f"it promises {promised[:20]} frames, and has {len(rows)}.")

    def _read_header(self) -> list[Item]:
        rows: list[list[str]] = []
        while not rows or rows[-1][0].lower() != "frame":
            if (row := self._next_row()) is None or len(rows) > _MOST_HEADER_ROWS:
                raise ValueError(f'no row after line {self.first_line} begins with "Frame"')
            rows.append(row)
        while rows and not _KINDS & {cell.lower() for cell in rows[0]}:  # such as someone's notes
            del rows[0]
        if len(rows) < 4 or not "".join(rows[-1][1:2]).lower().startswith("time"):
            wanted = (
                "Frame and Time, under rows of types (Bone, Rigid Body or Marker), names and axes"
            )
            raise ValueError(f"line {self._line()} needs {wanted}")
        self._width = max(map(len, rows))
        parents = next((row for row in rows if "Parent" in row[:2]), [])
        headings = zip_longest(rows[0], rows[1], parents, rows[-2], rows[-1], fillvalue="")
        items: list[Item] = []
        for column, (kind, name, parent, quantity, axis) in enumerate(headings):
            key = quantity.title(), axis.upper()
            if column < 2 or key[0] not in ("Position", "Rotation"):
                continue
            is_same = items and (kind.title(), name) == (items[-1].kind, items[-1].name)
            if not is_same or key in items[-1].columns:
                items.append(Item(kind.title(), name, parent))
            items[-1].columns[key] = column
        return items

    def _next_row(self) -> list[str] | None:
        """That is not blank."""
        try:
            for row in self._reader:
                if any(cells := [cell.strip() for cell in row]):
                    return cells
        except csv.Error as error:
            raise ValueError(f"line {self._line()}: {error}") from None
        return None

    def _line(self) -> int:
        return self.first_line - 1 + self._reader.line_num

    def _numbers(self, cells: list[str]) -> Floats:
        try:
            numbers = np.array([float(cell.replace(",", ".") or "nan") for cell in cells])
        except ValueError as error:
            cell = str(error).split(": ", 1)[1][:40]
            raise ValueError(f"line {self._line()}: {cell} is no number") from None
        if (abs(numbers) > _LARGEST).any():
            raise ValueError(f"line {self._line()} has a number that is too large")
        return numbers
