"""Reads a table of numbers from a CSV file, as programs write them and spreadsheets save them.

Numbers come out in seconds, metres and radians. A column that states no unit is taken to be in
those, unless something in the file speaks against that. It is then refused, and never guessed.
"""

import csv
import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sensepipe.errors import BadFile
from sensepipe.geometry import Floats
from sensepipe.platform import long_path
from sensepipe.tables.headings import UNITS, Column, HeadingReader, Quantity, letters_of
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

_EMPTY = dict.fromkeys(["", "na", "n/a", "#n/a", "nan", "null", "none", "-"], math.nan)
_FLAGS = {
    **dict.fromkeys(["false", "no", "nottracked"], 0.0),
    **dict.fromkeys(["true", "yes", "tracked", "inferred"], 1.0),
}
_USUAL_UNITS = {"time": ("s", "ms"), "length": ("m", "cm", "mm"), "angle": ("rad", "deg")}


@dataclass
class CsvTable:
    """The columns that `read_table` found, with ways to refuse the file by line or heading."""

    path: Path
    """The file that was read."""
    lines: list[int]
    """Each row's line in the file."""
    headings: dict[str, str]
    """Of each column that was found, as the file spells it."""
    quantities: dict[str, Quantity]
    """What each column holds."""
    unused: list[str]
    """The other headings. Tell the user `notes()`."""
    columns: dict[str, Floats] = field(default_factory=dict)
    """NaN stands for an empty cell."""
    texts: dict[str, list[str]] = field(default_factory=dict)
    """The cells of each column whose quantity is "text"."""
    assumed: list[str] = field(default_factory=list)
    """The columns whose unit the file does not state."""

    def notes(self) -> Iterator[str]:
        """What to tell the user: which columns were not read."""
        if self.unused:
            yield f"these columns of {self.path.name} are not used: {', '.join(self.unused)}."

    def stacked(self, names: Sequence[str]) -> Floats:
        """Columns that are all needed, side by side."""
        if missing := [name for name in names if name not in self.columns]:
            others = f" These were not understood: {', '.join(self.unused)}." * bool(self.unused)
            needs = f"It needs all of {', '.join(names)}."
            raise BadFile(self.path, f"has no column {missing[0]}. {needs}{others}")
        return np.column_stack([self.columns[name] for name in names])

    def refuse(self, faults: dict[str, NDArray[np.bool_]]) -> None:
        """Each fault has a flag, or several, for each row. Raises BadFile for the first found."""
        for fault, flags in faults.items():
            if flags.any():
                raise BadFile(self.path, f"line {self.lines[np.argwhere(flags)[0, 0]]} {fault}.")

    def refuse_unused(self, pattern: str, meaning: str) -> None:
        """Refuses a heading that was not understood, if its letters match the pattern."""
        for heading in self.unused:
            if re.search(pattern, letters_of(heading)):
                advice = f"If that is {meaning}, call it so. If not, delete it."
                raise BadFile(self.path, f'has a column "{heading}". {advice}')

    def require_unit(self, name: str, reason: str) -> None:
        """Refuses the column, unless the file states its unit."""
        if name in self.assumed:
            names = " or ".join(f"{name}_{unit}" for unit in _USUAL_UNITS[self.quantities[name]])
            text = f'{reason}, and "{self.headings[name]}" states no unit. Call it {names}.'
            raise BadFile(self.path, text)


def read_table(
    path: Path,
    wanted: Mapping[str, Column],
    *,
    discover: Callable[[list[str]], Mapping[str, Column]] | None = None,
    may_be_empty: bool = False,
) -> CsvTable:
    """The wanted columns that are there, of which the first must be. Raises BadFile.

    `discover` is given the other headings, and answers with more columns to read.
    """
    path = long_path(path)
    lines = read_lines(path)
    try:
        header = _find_header(lines, wanted)
        if discover:
            others = [cell for at, cell in enumerate(header.cells) if at not in header.headings]
            if more := discover(others):
                wanted = {**wanted, **more}
                header = _find_header(lines, wanted)
        table = _parse(path, lines, header, wanted)
    except (ValueError, csv.Error) as error:
        raise BadFile(path, f"{error}.") from None
    if not (table.lines or may_be_empty):
        raise BadFile(path, "has no rows below its header.")
    return table


def _parse(path: Path, lines: list[str], header: Header, wanted: Mapping[str, Column]) -> CsvTable:
    places = _places(header)
    rows = dict(rows_below(lines, header))
    units = {name: header.headings[place].unit for name, place in places.items()}
    if rows and _is_row_of_units(rows[first := min(rows)], places, wanted):
        below = rows.pop(first)
        units = {n: _one_unit(n, wanted[n], units[n], letters_of(below[places[n]])) for n in units}
    headings = {name: header.cells[place] for name, place in places.items()}
    unused = [
        cell or f"column {place + 1}"
        for place, cell in enumerate(header.cells)
        if place not in places.values() and (cell or any(row[place] for row in rows.values()))
    ]
    table = CsvTable(path, list(rows), headings, {n: wanted[n].quantity for n in places}, unused)
    _refuse_misspellings(table, [name for name in wanted if name not in places])
    counts = {name: _count_of(headings[name], wanted[name], units[name]) for name in places}
    mark = decimal_mark(rows, header.delimiter)
    for name, place in places.items():
        cells, quantity = [row[place] for row in rows.values()], wanted[name].quantity
        if quantity == "text":
            table.texts[name] = ["" if cell.lower() in _EMPTY else cell for cell in cells]
            continue
        if counts[name] > 100:  # only in such small units do numbers reach the thousands
            _refuse_thousands(headings[name], cells, table.lines, mark)
        words = _EMPTY if UNITS[quantity] else _EMPTY | _FLAGS
        table.columns[name] = _numbers(headings[name], cells, table.lines, words) / counts[name]
        if UNITS[quantity] and not units[name]:
            table.assumed.append(name)
    scaled = {wanted[name].quantity: headings[name] for name in places if counts[name] != 1}
    _require_stated_units(table, scaled, lines[: header.line - 1])
    return table


def _find_header(lines: list[str], wanted: Mapping[str, Column]) -> Header:
    """The line that names the most columns, so that a title such as `Time,10:31` does not pass."""
    reader, key, found = HeadingReader(wanted), next(iter(wanted)), []
    for each in possible_headers(lines):
        headings = {place: h for place, cell in enumerate(each.cells) if (h := reader.read(cell))}
        if len(each.cells) > 1 and headings:
            found.append(each._replace(cells=without_empty_end(each.cells), headings=headings))
    header = max(found, key=lambda header: (len(header.headings), len(header.cells)), default=None)
    if header is None or all(heading.column != key for heading in header.headings.values()):
        raise ValueError(
            f'it needs a header with a column called "{key}", '
            "and commas, semicolons or tabs between the cells"
        )
    return header


def _places(header: Header) -> dict[str, int]:
    places: dict[str, int] = {}
    for place, heading in sorted(header.headings.items(), key=lambda item: item[1].rank):
        first = places.setdefault(heading.column, place)
        if first != place and header.headings[first].rank == heading.rank:
            both = f'"{header.cells[first]}" and "{header.cells[place]}"'
            raise ValueError(f"two columns give {heading.column}: {both}. Delete one")
    return places


def _is_row_of_units(row: list[str], places: dict[str, int], wanted: Mapping[str, Column]) -> bool:
    """It holds no number, and either a unit or only dashes."""
    cells = {name: letters_of(row[place]) for name, place in places.items()}
    has_unit = any(cell in UNITS[wanted[name].quantity] for name, cell in cells.items())
    return not re.search(r"\d", "".join(cells.values())) and (has_unit or not any(cells.values()))


def _one_unit(name: str, column: Column, in_heading: str, below: str) -> str:
    known = UNITS[column.quantity]
    if in_heading and below and known.get(in_heading) != known.get(below):
        raise ValueError(f"the heading of {name} says {in_heading}, and the row below says {below}")
    return (in_heading or below) if known else ""


def _count_of(heading: str, column: Column, unit: str) -> float:
    """How many of the unit make a second, a metre or a radian."""
    if unit and unit not in UNITS[column.quantity]:
        usual = " or ".join(_USUAL_UNITS[column.quantity])
        raise ValueError(f'"{heading}" is in "{unit}", which is no known unit. Use {usual}')
    return UNITS[column.quantity].get(unit, 1)


def _refuse_misspellings(table: CsvTable, absent: list[str]) -> None:
    names = {letters_of(name): name for name in absent}
    for letters in map(letters_of, table.unused):
        if meant := get_close_matches(letters.rstrip("0123456789"), names, 1, 0.9):
            table.refuse_unused(f"^{letters}$", names[meant[0]])


def _require_stated_units(table: CsvTable, scaled: dict[Quantity, str], title: list[str]) -> None:
    """`scaled` has a heading for each quantity that is somewhere stated in another unit."""
    about_units = [line for line in title if re.search(r"(?i)\b(units?|in)\b", line)]
    words = set(re.findall(r"[a-z]+", " ".join(about_units).lower())) - {"in", "min", "us"}
    for name in table.assumed:
        quantity = table.quantities[name]
        if quantity in scaled and np.nan_to_num(table.columns[name]).any():
            table.require_unit(name, f'"{scaled[quantity]}" has a unit of its own')
        for word in sorted(words):
            if UNITS[quantity].get(word, 1) != 1:
                table.require_unit(name, f"its title speaks of {word}")


def _refuse_thousands(heading: str, cells: list[str], lines: list[int], decimal: str) -> None:
    for line, cell in zip(lines, cells, strict=True):
        if group_mark(cell) not in ("", decimal):
            text = f'on line {line}, {heading} is "{cell}", which may be thousands or a fraction'
            raise ValueError(f"{text}. Save it with no mark between thousands")


def _numbers(heading: str, cells: list[str], lines: list[int], words: dict[str, float]) -> Floats:
    numbers = np.empty(len(cells))
    for index, cell in enumerate(cells):
        try:
            numbers[index] = number_in(cell)
        except ValueError:
            if cell.lower() not in words:
                text = f'on line {lines[index]}, {heading} is "{cell}", not a number'
                raise ValueError(text) from None
            numbers[index] = words[cell.lower()]
    if wild := np.flatnonzero(abs(numbers) > 1e30).tolist():
        raise ValueError(
            f'on line {lines[wild[0]]}, {heading} is "{cells[wild[0]]}", which is too large'
        )
    return numbers
