"""Tables of movement in CSV files: their columns' usual names, and what betrays a wrong unit."""

import numpy as np

from sensepipe.geometry import Floats
from sensepipe.tables.headings import Column
from sensepipe.tables.reader import CsvTable

TIME = Column("time", ("t", "timestamp", "elapsed", "elapsed_time", "time_elapsed"))
"""The column of times, under its usual names."""
LONGEST_STEPS = ((10, 3), (3, 15), (0, 99))
"""From so many rows up, the most seconds that waypoints are believed to lie apart."""
FASTEST = {"length": 5.0, "angle": 50.0}
"""What a hand or a head keeps below, in metres and radians a second."""


def point_columns(name: str, owners: tuple[str, ...]) -> dict[str, Column]:
    """`name` with `_x`, `_y` and `_z`. For the owner "tip", also TipPosX, x_tip and the like."""
    words = ("", "pos", "position", "p", "t", "loc", "location", "translation")
    return {
        f"{name}_{axis}".lstrip("_"): Column(
            "length",
            tuple(
                alias
                for owner in owners
                for word in words
                for alias in (owner + word + axis, axis + word + owner, word + owner + axis)
            ),
        )
        for axis in "xyz"
    }


def checked_times(table: CsvTable, recorded: bool = False, groups: Floats | None = None) -> Floats:
    """The column `time`, which may not go back among rows of the same group.

    A table that is not `recorded` may be a few waypoints, typed seconds apart.
    """
    times = table.columns["time"]
    table.refuse({"has no time": np.isnan(times)})
    groups = np.zeros_like(times) if groups is None else groups
    order = np.argsort(groups, kind="stable")
    steps = np.zeros_like(times)
    steps[order[1:]] = np.diff(times[order]) * (np.diff(groups[order]) == 0)
    table.refuse({"goes back in time": steps < 0})
    if steps.any():
        step, rows = float(np.median(steps[steps > 0])), len(times)
        longest = 2 if recorded else next(s for least, s in LONGEST_STEPS if rows >= least)
        if step > longest or (step > 0.9 and rows >= 20 and _suits_milliseconds(table, step)):
            table.require_unit("time", f"its rows are {step:g} apart, which may be milliseconds")
    return times


def _suits_milliseconds(table: CsvTable, step: float) -> bool:
    """A log at 1 kHz counts 0, 1, 2, as waypoints a second apart do, but hardly moves."""
    return all(
        np.quantile(abs(np.nan_to_num(np.diff(values))), 0.99) < FASTEST[quantity] * step / 1000
        for name, values in table.columns.items()
        if (quantity := table.quantities[name]) in FASTEST
    )
