"""Reads a map."""

import tomllib
from pathlib import Path
from typing import Annotated

import msgspec

from sensepipe import BadFile
from sensepipe_plugins.bunnyhop.rules import GRASS, WATER, Cell, Game, at, beside, items

MEADOW = Path(__file__).with_name("meadow.toml")
STARTS = "^>v<"
KINDS = GRASS + WATER + "#T" + STARTS
LONGEST_SIDE, MOST_BYTES = 40, 1 << 16


class _MapFile(msgspec.Struct, forbid_unknown_fields=True):
    field: str
    name: Annotated[str, msgspec.Meta(max_length=60)] = "Bunnyhop"
    seconds: Annotated[float, msgspec.Meta(ge=1, le=3600)] = 120


def read_map(path: Path) -> Game:
    """The game before its first jump. Raises BadFile."""
    try:
        if path.stat().st_size > MOST_BYTES:
            raise ValueError(f"it is past the limit of {MOST_BYTES >> 10} KiB")
        file = msgspec.convert(tomllib.loads(path.read_text("utf-8-sig")), _MapFile)
        rows = tuple(row for line in file.field.splitlines() if (row := "".join(line.split())))
        start = _start_in(rows)
    except UnicodeDecodeError:
        raise BadFile(path, "is not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise BadFile(path, f"cannot be read: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise BadFile(path, f"is not a map: {str(error).replace('$.', '')}.") from None
    arrow = at(rows, start)
    rows = tuple(row.replace(arrow, ".") for row in rows)
    if not (wanted := items(rows)):
        raise BadFile(path, "has nothing to gather. Add a carrot: c.")
    if beyond := sorted(wanted.keys() - _within_reach(rows, start)):
        raise BadFile(path, f"has an item that no rabbit can reach, {_place(beyond[0])}.")
    heading = 90 * STARTS.index(arrow)
    return Game(name=file.name, rows=rows, cell=start, heading=heading, seconds=file.seconds)


def _start_in(rows: tuple[str, ...]) -> Cell:
    """Raises ValueError, for any fault of the field's shape."""
    if max(len(rows), *map(len, rows), 0) > LONGEST_SIDE:
        raise ValueError(f"its field is past the limit of {LONGEST_SIDE} cells each way")
    starts = []
    for y, row in enumerate(rows):
        if len(row) != len(rows[0]):
            raise ValueError(f"row {y + 1} has {len(row)} cells, and the first has {len(rows[0])}")
        for x, kind in enumerate(row):
            if kind not in KINDS:
                raise ValueError(f"{kind!r}, {_place((x, y))}, is none of {' '.join(KINDS)}")
            starts += [(x, y)] * (kind in STARTS)
    if len(starts) != 1:
        raise ValueError(f"it has {len(starts)} starts, and needs one: any of {' '.join(STARTS)}")
    return starts[0]


def _within_reach(rows: tuple[str, ...], start: Cell) -> set[Cell]:
    """By hops, leaps and leaning."""
    stood, frontier, reached = {start}, [start], {start}
    while frontier:
        cell = frontier.pop()
        for heading in range(0, 360, 90):
            reached.add(next_to := beside(cell, heading))
            onward = beside(cell, heading, 2) if at(rows, next_to) in WATER else next_to
            if at(rows, onward) in GRASS and onward not in stood:
                stood.add(onward)
                frontier.append(onward)
    return reached | stood


def _place(cell: Cell) -> str:
    return f"in row {cell[1] + 1}, column {cell[0] + 1}"
