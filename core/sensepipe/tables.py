"""Reads a table of numbers from a CSV file, as programs write them and spreadsheets save them."""

import csv
import math
import re
from difflib import get_close_matches
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sensepipe.errors import BadFile
from sensepipe.geometry import Floats

MAX_FILE_BYTES = 256 << 20
_ABSENT = {"", "na", "n/a", "#n/a", "null", "none", "-"}


class Table(NamedTuple):
    path: Path
    columns: dict[str, Floats]
    """NaN stands for an empty cell."""
    lines: list[int]
    """Each row's line in the file."""

    def refuse(self, faults: dict[str, NDArray[np.bool_]]) -> None:
        """Each fault has a flag, or several, for each row. Raises BadFile for the first found."""
        for fault, flags in faults.items():
            if flags.any():
                raise BadFile(self.path, f"line {self.lines[np.argwhere(flags)[0, 0]]} {fault}.")

    def time_faults(self) -> dict[str, NDArray[np.bool_]]:
        times = self.columns["time"]
        return {
            "has no time": ~np.isfinite(times),
            "goes back in time": np.diff(times, prepend=times[0]) < 0,
        }


def read_table(path: Path, key: str, wanted: list[str]) -> Table:
    """The column `key`, and those `wanted` that are there. The header is the line with `key`."""
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise BadFile(path, f"is past the limit of {MAX_FILE_BYTES >> 20} MiB.")
        lines = path.read_text("utf-8-sig").split("\n")
    except OSError as error:
        raise BadFile(path, f"cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise BadFile(path, "is not UTF-8 text. Save it as CSV UTF-8.") from None
    try:
        start, delimiter, names = _find_header(lines, key)
        names = _as_wanted(names, wanted)
        places = {name: names.index(name) for name in [key, *wanted] if name in names}
        if twice := [name for name in places if names.count(name) > 1]:
            raise ValueError(f"two columns are called {twice[0]}")
        rows, numbers = [], []
        reader = csv.reader(lines[start + 1 :], delimiter=delimiter, skipinitialspace=True)
        for cells in reader:
            if any(cell.strip() for cell in cells) and not cells[0].startswith("# "):
                numbers.append(start + 1 + reader.line_num)
                rows.append(_row(cells, len(names), places, numbers[-1]))
    except (ValueError, csv.Error) as error:
        raise BadFile(path, f"{error}.") from None
    if not rows:
        raise BadFile(path, "has no rows below its header.")
    return Table(path, dict(zip(places, np.transpose(rows), strict=True)), numbers)


def _find_header(lines: list[str], key: str) -> tuple[int, str, list[str]]:
    for index, line in enumerate(lines[:50]):
        for delimiter in ",;\t":
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            names = list(map(_name_in, cells))
            if key in names and len(names) > 1:
                while not names[-1]:
                    names.pop()
                return index, delimiter, names
    raise ValueError(
        f'it needs a header with a column called "{key}"' + ", in seconds" * (key == "time")
    )


def _name_in(heading: str) -> str:
    """`Head X (m)` is head_x, and `Yaw [deg]` is yaw_deg."""
    name = re.sub(r"[(\[](m|met(re|er)s|s|seconds|rad|radians)[)\]]", "", heading.lower())
    return re.sub(r"[\s\-()\[\]]+", "_", re.sub("°|degrees", "deg", name)).strip("_")


def _as_wanted(names: list[str], wanted: list[str]) -> list[str]:
    """Takes lefthand_x for left_hand_x. Refuses what is only near, rather than pass it over."""
    spellings = {name.replace("_", ""): name for name in wanted}
    names = [spellings.get(name.replace("_", ""), name) for name in names]
    absent = [name for name in wanted if name not in names]
    for name in (name for name in names if name not in wanted):
        bare = re.sub(r"_?(cm|mm|\d+)$", "", name)
        if meant := get_close_matches(bare, absent, 1, 0.9):
            unit = ", in metres" * name.endswith(("cm", "mm"))
            raise ValueError(f'it has a column "{name}". If that is {meant[0]}{unit}, call it so')
    return names


def _row(cells: list[str], width: int, places: dict[str, int], line: int) -> list[float]:
    if len(cells) < width or any(cell.strip() for cell in cells[width:]):
        raise ValueError(f"line {line} has {len(cells)} cells, and the header has {width}")
    row = []
    for name, place in places.items():
        text = cells[place].strip().replace("\u2212", "-")
        try:
            # These are seconds and metres, so a comma can only be a decimal one.
            row.append(math.nan if text.lower() in _ABSENT else float(text.replace(",", ".")))
        except ValueError:
            raise ValueError(f'on line {line}, {name} is "{text}", not a number') from None
    return row
