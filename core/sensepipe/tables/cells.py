"""Reads a CSV file's cells as text, for a table whose columns are not known beforehand."""

import csv
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from sensepipe.errors import BadFile
from sensepipe.platform import long_path
from sensepipe.tables.headings import letters_of
from sensepipe.tables.text import (
    Header,
    decimal_mark,
    group_mark,
    number_in,
    possible_headers,
    read_lines,
    rows_below,
    without_empty_end,
)


@dataclass
class CsvCells:
    """What `read_cells` found."""

    rows: dict[int, dict[str, str]]
    """By its line in the file, each row's cells under their headings."""
    decimal_mark: str
    """A full stop or a comma; or empty, if the file does not show which it uses."""

    def number(self, cell: str) -> float:
        """A cell as a number. Raises ValueError, with the end of a sentence about the cell."""
        if group_mark(cell) not in ("", self.decimal_mark):
            raise ValueError("may be thousands or a fraction. Write it with no such mark")
        try:
            return number_in(cell)
        except ValueError:
            raise ValueError("is not a number") from None


def read_cells(path: Path, expected: Collection[str]) -> CsvCells:
    """Every column. The header is the line with the most `expected` names. Raises BadFile.

    A heading that differs from such a name only in case, spaces or punctuation is given as it.
    """
    path = long_path(path)
    lines = [f"{line}\n" for line in read_lines(path)]  # a quoted cell may hold line breaks
    known = {letters_of(name): name for name in expected}
    try:
        header = _find_header(lines, known)
        rows = dict(rows_below(lines, header))
    except (ValueError, csv.Error) as error:
        raise BadFile(path, f"{error}.") from None
    if not rows:
        raise BadFile(path, "has no rows below its header.")
    names = [known.get(letters_of(cell), cell) for cell in header.cells]
    for place, name in enumerate(names):
        if name and names.index(name) != place:
            raise BadFile(path, f'has two columns called "{name}". Delete or rename one.')
        if not name and any(row[place] for row in rows.values()):
            raise BadFile(path, f"has no heading over column {place + 1}.")
    named = {
        line: {name: cell for name, cell in zip(names, row, strict=False) if name}
        for line, row in rows.items()
    }
    return CsvCells(named, decimal_mark(rows, header.delimiter))


def _find_header(lines: list[str], expected: dict[str, str]) -> Header:
    found = []
    for each in possible_headers(lines):
        cells = without_empty_end(each.cells)
        if known := sum(letters_of(cell) in expected for cell in cells):
            found.append((known, len(cells), each._replace(cells=cells)))
    if not found:
        raise ValueError(f"it needs a header with one of these: {', '.join(expected.values())}")
    header = max(found, key=lambda each: each[:2])[2]
    # Spreadsheets save a single column with no delimiter, so that a comma in it is a decimal mark.
    is_single = len(header.cells) == 1 and header.delimiter not in lines[header.line - 1]
    has_commas = any("," in line for line in lines[header.line :])
    return header._replace(delimiter=";") if is_single and has_commas else header
