"""What the paths of heads and styluses share: a table of places and orientations."""

import math
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from sensepipe import BadFile, Problem
from sensepipe.geometry import Floats
from sensepipe.tables import TIME, Column, CsvTable, checked_times, point_columns, read_table

PLACE, QUATERNION, ANGLES = ("x", "y", "z"), ("qx", "qy", "qz", "qw"), ("yaw", "pitch", "roll")
MOST_RADIANS = 6.3
_QUATERNION_WORDS = ("q", "quat", "quaternion", "orientation", "ori", "rotation", "rot", "r")
_ANGLE_WORDS = ("", "rot", "rotation", "euler", "angle", "orientation")

# What a heading may hold that was meant as a place or an orientation.
_MOTIONS = "vel|speed|acc|gyr|mag|rate|force|torque|gaze"
_TURNS = "rot|quat|euler|ang|orient|yaw|pitch|roll|heading|azimuth|elevation"
_LIKE_A_TURN = f"^(?!.*({_MOTIONS}|(cont|sc)roll)).*({_TURNS}|q[0-3wxyz]$)"
_LIKE_A_PLACE = f"^(?!.*({_MOTIONS}|{_TURNS}|qx$|ma?x$|index|^[agvwf]x$)).*(x([cm]?m)?$|pos)"


class PoseTable:
    """A CSV file's times, places and orientations, with NaN for empty cells. Raises BadFile.

    If it has both a quaternion and angles, the quaternion is read.
    `owners` are the words that may come before a column's name, as "head" does in HeadPosX.
    """

    def __init__(self, path: Path, owners: tuple[str, ...], more: dict[str, Column]) -> None:
        self.table = table = read_table(path, {"time": TIME, **_columns(("", *owners)), **more})
        self.places = self.quaternions = self.angles = None
        if table.columns.keys() & PLACE:
            self.places = table.stacked(PLACE)
        else:
            table.refuse_unused(_LIKE_A_PLACE, "x, y or z")
        angles = [name for name in ANGLES if name in table.columns]
        parts = [name for name in QUATERNION if name in table.columns]
        if len(parts) == len(QUATERNION) or (parts and not angles):
            self.quaternions = _quaternions(table)
            table.unused += [table.headings[name] for name in angles]
        else:
            table.unused += [table.headings[name] for name in parts]
            if len(angles) < len(ANGLES):
                table.refuse_unused(_LIKE_A_TURN, "yaw, pitch or roll, or one of qx, qy, qz and qw")
            self.angles = _angles(table) if angles else None
        self.times = checked_times(table)

    def refuse_beyond(self, farthest: float, fault: str) -> None:
        if self.places is None:
            return
        advice = "Units are metres, unless a heading says otherwise, as x_mm does"
        self.table.refuse({f"{fault}. {advice}": abs(self.places) > farthest})


def file_problems(
    setting: str, path: Path | None, read: Callable[[Path], object]
) -> Iterator[Problem]:
    """What is wrong with the file that a setting names, for a node's `check_settings`."""
    try:
        if path:
            read(path)
    except BadFile as error:
        yield Problem(setting, str(error))


def _columns(owners: tuple[str, ...]) -> dict[str, Column]:
    columns = point_columns("", owners)
    for name in QUATERNION:
        words = (*_QUATERNION_WORDS, *[""] * (name == "qw"))
        aliases = tuple(owner + word + name[1] for owner in owners for word in words)
        columns[name] = Column("number", aliases)
    for name in ANGLES:
        pairs = [(owner, word) for owner in owners for word in _ANGLE_WORDS]
        aliases = tuple(a for o, word in pairs for a in (o + word + name, o + name + word))
        columns[name] = Column("angle", aliases)
    return columns


def _quaternions(table: CsvTable) -> Floats:
    if "qw" not in table.columns:
        heading = next(table.headings[name] for name in QUATERNION if name in table.columns)
        advice = "If those are angles, call them yaw, pitch and roll, which turn about y, x and z."
        raise BadFile(table.path, f'has no column qw to go with "{heading}". {advice}')
    quaternions = table.stacked(QUATERNION)
    lengths = np.linalg.norm(quaternions, axis=1, keepdims=True)
    wrong = abs(lengths[:, 0] - 1) > 0.02
    if "tracked" in table.columns:
        wrong &= table.columns["tracked"] != 0
    table.refuse({"has a quaternion whose length is not 1": wrong})
    return np.asarray(quaternions / np.where(lengths == 0, math.nan, lengths))


def _angles(table: CsvTable) -> Floats:
    for name in ANGLES:
        if name in table.assumed:
            fault = f"has an angle of several turns, or degrees. Call it {name}_deg or {name}_rad"
            table.refuse({fault: abs(table.columns[name]) > MOST_RADIANS})
    level = np.zeros(len(table.lines))
    angles = np.column_stack([table.columns.get(name, level) for name in ANGLES])
    table.refuse({"has an angle of thousands of turns": abs(angles) > 1e6})
    return angles
