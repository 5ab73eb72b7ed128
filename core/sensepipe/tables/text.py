"""The text of a CSV file, as spreadsheets save it: its lines, its cells and its numbers."""

import csv
import re
from collections.abc import Iterator
from itertools import dropwhile
from operator import not_
from pathlib import Path
from typing import NamedTuple

from sensepipe.errors import BadFile
from sensepipe.platform import long_path
from sensepipe.tables.headings import Heading

MAX_FILE_BYTES = 256 << 20
MAX_TITLE_LINES = 100
DELIMITERS = ",;\t|"


class Header(NamedTuple):
    line: int
    delimiter: str
    cells: list[str]
    headings: dict[int, Heading]
    """Those that are understood, by their places."""


def read_lines(path: Path) -> list[str]:
    """A UTF-8 file of up to 256 MiB, however its lines end. Raises BadFile."""
    try:
        if long_path(path).stat().st_size > MAX_FILE_BYTES:
            raise BadFile(path, f"is past the limit of {MAX_FILE_BYTES >> 20} MiB.")
        return long_path(path).read_text("utf-8-sig").split("\n")
    except OSError as error:
        raise BadFile(path, f"cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        kind = "CSV UTF-8" if path.suffix.lower() == ".csv" else "UTF-8"  # as Excel calls it
        raise BadFile(path, f"is not UTF-8 text. Save it as {kind}.") from None


def possible_headers(lines: list[str]) -> Iterator[Header]:
    """Each of the first lines, as each delimiter would split it."""
    for number, line in enumerate(lines[:MAX_TITLE_LINES], 1):
        for delimiter in DELIMITERS:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            yield Header(number, delimiter, [cell.strip() for cell in cells], {})


def without_empty_end(cells: list[str]) -> list[str]:
    return list(dropwhile(not_, reversed(cells)))[::-1]


def rows_below(lines: list[str], header: Header) -> Iterator[tuple[int, list[str]]]:
    """With their lines' numbers, and without blank lines, comments and repeats of the header."""
    width = len(header.cells)
    reader = csv.reader(lines[header.line :], delimiter=header.delimiter, skipinitialspace=True)
    for row in reader:
        cells, line = [cell.strip() for cell in row], header.line + reader.line_num
        if not any(cells) or cells[0].startswith("# ") or cells[:width] == header.cells:
            continue
        if len(cells) < width or any(cells[width:]):
            raise ValueError(f"line {line} has {len(cells)} cells, and the header has {width}")
        yield line, cells


def decimal_mark(rows: dict[int, list[str]], delimiter: str) -> str:
    """The one that some cell shows, as 0,25 does and 1,250 does not. Empty if none does."""
    cells = (cell for row in rows.values() for cell in row)
    sure = (re.fullmatch(r"-?\d*([.,])\d+", cell) for cell in cells if not group_mark(cell))
    return next((match[1] for match in sure if match), "." if delimiter == "," else "")


def group_mark(cell: str) -> str:
    """The mark in 1,250 or 1.250, which may be setting thousands apart."""
    match = re.fullmatch(r"[-+\u2212]?[1-9]\d{0,2}([.,])\d{3}", cell)
    return match[1] if match else ""


def number_in(cell: str) -> float:
    """With a decimal point or comma, and either kind of minus. Raises ValueError."""
    return float(cell.replace("\u2212", "-").replace(",", "."))
