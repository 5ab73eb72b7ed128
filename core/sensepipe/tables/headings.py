"""What a table's headings mean: which column each is, and in what unit."""

import math
import re
from collections.abc import Mapping
from typing import Literal, NamedTuple

Quantity = Literal["time", "length", "angle", "number", "text"]
"""What a column may hold."""


def _by_each_name(units: dict[str, float]) -> dict[str, float]:
    return {name: count for names, count in units.items() for name in names.split()}


UNITS: dict[Quantity, dict[str, float]] = {
    "time": _by_each_name(
        {
            "s sec secs second seconds": 1,
            "ms msec millis millisecond milliseconds": 1e3,
            "us usec micros microsecond microseconds": 1e6,
            "ns nsec nanos nanosecond nanoseconds": 1e9,
            "min minute minutes": 1 / 60,
        }
    ),
    "length": _by_each_name(
        {
            "m metre metres meter meters": 1,
            "cm centimetre centimetres centimeter centimeters": 100,
            "mm millimetre millimetres millimeter millimeters": 1000,
            "in inch inches": 1 / 0.0254,
        }
    ),
    "angle": _by_each_name({"rad radian radians": 1, "deg degree degrees": 180 / math.pi}),
    "number": {},
    "text": {},
}
"""How many of each make a second, a metre or a radian."""
_ALL_UNITS = [unit for units in UNITS.values() for unit in units]


class Column(NamedTuple):
    """What a reader of tables looks for. Case, spaces and punctuation do not count in a name."""

    quantity: Quantity = "number"
    """What it measures, which decides the units that its heading may give."""
    aliases: tuple[str, ...] = ()
    """Its other names. If a table has several, the first is read."""


class Heading(NamedTuple):
    """What one heading of a file was understood to mean."""

    column: str
    unit: str
    """Empty if the heading gives none."""
    rank: int
    """0 for the column's own name, and then its aliases."""


def letters_of(text: str) -> str:
    """`Head X (°)` is headxdeg."""
    plain = text.casefold().replace("°", "deg").replace("º", "deg").replace("μ", "u")
    return re.sub(r"[\W_]+", "", plain)


class HeadingReader:
    """Matches headings to the wanted columns, by name or alias, with or without a unit."""

    def __init__(self, columns: Mapping[str, Column]) -> None:
        self._units = {name: UNITS[column.quantity] for name, column in columns.items()}
        self._known: dict[str, Heading] = {}
        for name, column in columns.items():
            for rank, alias in enumerate(map(letters_of, (name, *column.aliases))):
                self._known.setdefault(alias, Heading(name, "", rank))
        if "time" in columns:  # it may be called by its unit alone
            for unit in ("seconds", "secs", "sec", "milliseconds", "millis", "ms", "micros"):
                self._known.setdefault(unit, Heading("time", unit, len(self._known)))

    def read(self, text: str) -> Heading | None:
        """Whatever brackets follow a name are its unit, even if that is not a known one."""
        letters = letters_of(text)
        if heading := self._known.get(letters):
            return heading
        for unit in filter(letters.endswith, _ALL_UNITS):
            name = letters.removesuffix(unit)
            heading = self._known.get(name) or self._known.get(name.removesuffix("in"))
            if heading and not heading.unit and unit in self._units[heading.column]:
                is_plural = unit == "s" and re.search("([a-z]s|[A-Z]S)$", text)  # "timestamps"
                return heading if is_plural else heading._replace(unit=unit)
        name, _, unit = text.replace("[", "(").partition("(")
        if (heading := self._known.get(letters_of(name))) and self._units[heading.column]:
            return heading._replace(unit=unit.strip(" )]"))
        return heading
