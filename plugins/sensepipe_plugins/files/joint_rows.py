"""Reads the table of joints that `pipe export` writes beside a table of bodies."""

import re
from pathlib import Path

import numpy as np

from sensepipe import BadFile
from sensepipe.geometry import Floats
from sensepipe.tables import TIME, Column, CsvTable, point_columns, read_table
from sensepipe_plugins.files.joints import MOST_JOINTS

SAME_TIME = 0.001
"""Seconds. A spreadsheet may have rounded the times of one table and not of the other."""
_COLUMNS = {"time": TIME, "row": Column(), "name": Column("text"), **point_columns("", ("",))}


def joints_file_of(bodies: Path) -> Path:
    """Where an export keeps the joints of this table of bodies."""
    return bodies.with_name(f"{bodies.stem}.joints{bodies.suffix}")


def read_joint_rows(path: Path, bodies: CsvTable) -> dict[str, Floats]:
    """Each joint's position in each row of `bodies`, or NaN. Raises BadFile."""
    table = read_table(path, _COLUMNS, may_be_empty=True)
    if "name" not in table.texts:
        raise BadFile(path, 'has no column "name".')
    times, rows = table.stacked(["time", "row"]).T
    points, body_times = table.stacked(["x", "y", "z"]), bodies.columns["time"]
    is_known = np.isin(rows, np.arange(len(body_times)))
    rows = np.where(is_known, rows, 0).astype(np.intp)
    fits = is_known & (abs(body_times[rows] - times) < SAME_TIME)
    advice = "If rows of that were deleted or sorted, export it again, or move this file away"
    table.refuse({f"matches no row of {bodies.path.name}. {advice}": ~fits})
    # The export puts ' before text that a spreadsheet would take for a formula.
    names = np.array([re.sub(r"^'(?=[=+\-@])", "", name) for name in table.texts["name"]], object)
    table.refuse({"has no name": names == ""})
    joints = dict.fromkeys(names.tolist())
    if len(joints) > MOST_JOINTS:
        raise BadFile(path, f"has more joints than the limit of {MOST_JOINTS}.")
    positions = {name: np.full((len(body_times), 3), np.nan) for name in joints}
    for name, own in positions.items():
        own[rows[names == name]] = points[names == name]
    return positions
