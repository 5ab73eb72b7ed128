"""Reads skeletons from a table that has a row for each person at each time."""

import re
from collections.abc import Iterable
from itertools import compress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sensepipe import JOINTS, MAIN_JOINTS, BadFile, Body, Pose
from sensepipe.geometry import Floats
from sensepipe.tables import TIME, Column, CsvTable, checked_times, read_table
from sensepipe_plugins.files.joint_rows import joints_file_of, read_joint_rows
from sensepipe_plugins.files.joints import columns_of, other_joints_in

FARTHEST, LONGEST_REACH, HEAD_SIZE = 100.0, 3.0, 0.25
SAME_FRAME = 0.004
"""Seconds. A logger may stamp each person of one frame as it writes the row."""
NOBODY = -1
_PEOPLE = ("body", "person", "skeleton", "user", "player")
_ID = Column(
    "text",
    ("tracking_id", "track_id", *(who + word for word in ("id", "index", "") for who in _PEOPLE)),
)


class SkeletonTable:
    """Everyone's joints, frame by frame. A frame is all the people of one time. Raises BadFile."""

    def __init__(self, path: Path) -> None:
        self._other_joints: list[str] = []
        wanted = {"time": TIME, "id": _ID} | _columns_of_all(JOINTS)
        table = read_table(path, wanted, discover=self._columns_of_other_joints)
        joints = _joints_in(table, [*JOINTS, *self._other_joints])
        self.notes: list[str] = []
        """What to tell the user."""
        if others := [name for name in joints if name not in JOINTS]:
            self.notes.append(f"it also takes these for joints: {', '.join(others)}.")
        if (beside := joints_file_of(path)).exists():
            joints = read_joint_rows(beside, table) | joints
        elif "sent" in table.unused and set(joints) <= set(MAIN_JOINTS):
            self.notes.append(f"it plays heads, hands and hips only, as there is no {beside.name}.")
        self._names, self._points = list(joints), np.stack(list(joints.values()), axis=1)
        self._is_seen = np.asarray(np.isfinite(self._points).all(axis=2))
        self._ids = _ids_in(table, np.asarray(self._is_seen.any(axis=1)))
        people = np.unique(np.array(self._ids, object), return_inverse=True)[1]
        times = checked_times(table, recorded=True, groups=people.astype(np.float64))
        if "id" not in table.texts:
            _refuse_unnamed_people(table, times, self._points[:, 0])
        self._frames = _frames(times, self._ids)
        self.times = [float(times[rows[0]] - times.min()) for rows in self._frames]
        self.notes += table.notes()

    def bodies(self, frame: int, placement: Pose) -> tuple[Body, ...]:
        """The people of one frame, in the room, for a camera at `placement`."""
        rows = [row for row in self._frames[frame] if self._ids[row] != NOBODY]
        return tuple(Body(id=self._ids[row], joints=self._seen(row, placement)) for row in rows)

    def _seen(self, row: int, placement: Pose) -> dict[str, Floats]:
        joints = zip(self._names, placement.to_room(self._points[row]), strict=True)
        return dict(compress(joints, self._is_seen[row]))

    def _columns_of_other_joints(self, headings: list[str]) -> dict[str, Column]:
        self._other_joints = other_joints_in(headings)
        return _columns_of_all(self._other_joints)


def _columns_of_all(joints: Iterable[str]) -> dict[str, Column]:
    return {name: column for joint in joints for name, column in columns_of(joint).items()}


def _joints_in(table: CsvTable, candidates: list[str]) -> dict[str, Floats]:
    """The positions of each joint that has columns. They are NaN where it was not seen."""
    joints: dict[str, Floats] = {}
    for joint in candidates:
        names = [f"{joint}_{axis}" for axis in "xyz"]
        if not table.columns.keys() & names:
            continue
        points = joints[joint] = table.stacked(names)
        points[np.isnan(points).any(axis=1)] = np.nan
        if (tracked := table.columns.get(f"{joint}_tracked")) is not None:
            points[tracked == 0] = np.nan
        first = next(iter(joints))
        reach = np.linalg.norm(points - joints[first], axis=1)
        is_apart = (reach > LONGEST_REACH).sum() > (reach <= LONGEST_REACH).sum()
        if is_apart and joint not in JOINTS:  # some other point, such as a stimulus's
            table.unused += [table.headings[name] for name in names]
            del joints[joint]
            continue
        advice = f"Units are metres, unless a heading says otherwise, as {names[0]}_mm does"
        table.refuse({f"is hundreds of metres away. {advice}": abs(points) > FARTHEST})
        if is_apart:
            table.require_unit(
                names[0], f"its {joint} is {np.nanmedian(reach):.0f} from its {first}"
            )
    if not joints:
        _refuse_without_joints(table)
    for joint in ("head", "left_hand", "right_hand"):
        if joint not in joints:
            _refuse_lookalikes(table, joint, [name for name in joints if name not in JOINTS])
    return joints


def _refuse_without_joints(table: CsvTable) -> None:
    if {"row", "name"} <= set(table.unused) and table.path.stem.endswith(".joints"):
        bodies = table.path.stem.removesuffix(".joints") + table.path.suffix
        raise BadFile(table.path, f"has a row for each joint. Play {bodies}, which reads it too.")
    table.stacked(["head_x", "head_y", "head_z"])


def _refuse_lookalikes(table: CsvTable, absent: str, other_joints: list[str]) -> None:
    """Most nodes need the head or a hand, so one that is under an unknown name must not pass."""
    side, _, part = absent.rpartition("_")
    not_opposite = {"left": "(?!.*right)", "right": "(?!.*left)"}.get(side, "")
    if side:
        table.refuse_unused(f"^{not_opposite}.*{part}.*x(|[cm]?m)$", f"{absent}_x")
    for name in other_joints:
        if re.match(f"{not_opposite}(?!{absent}_)(.*_)?{part}(_|$)", name):
            advice = f"If that is {absent}_x, call it so. If not, delete it."
            heading = table.headings[f"{name}_x"]
            raise BadFile(table.path, f'has a column "{heading}". {advice}')


def _ids_in(table: CsvTable, seen: NDArray[np.bool_]) -> list[int]:
    """Whole numbers are kept. Names, such as P1, are numbered from 1 as they first appear."""
    labels = table.texts.get("id", [])
    numbers = [label.removesuffix(".0") for label in labels]  # as pandas writes a column with gaps
    counts_rows = len(numbers) > 2 and len(np.unique(table.columns["time"])) == len(numbers)
    if counts_rows and any(numbers == [str(n + i) for i in range(len(numbers))] for n in (0, 1)):
        table.unused.append(table.headings["id"])
        del table.texts["id"]
    if "id" not in table.texts:
        return [1 if is_seen else NOBODY for is_seen in seen]
    table.refuse({"has joints, but no id": seen & np.isin(numbers, ["", str(NOBODY)])})
    people = [label for label in dict.fromkeys(numbers) if label and label != str(NOBODY)]
    if all(label.isdecimal() and len(label) < 19 for label in people):
        ids = {label: int(label) for label in people}
    else:
        ids = {label: number for number, label in enumerate(people, 1)}
    return [ids.get(label, NOBODY) for label in numbers]


def _refuse_unnamed_people(table: CsvTable, times: Floats, places: Floats) -> None:
    apart = np.linalg.norm(np.diff(places, axis=0), axis=1) > HEAD_SIZE
    second = np.append(False, apart & (np.diff(times) == 0))
    table.refuse({'has a second person. Name the column that tells them apart "id"': second})


def _frames(times: Floats, ids: list[int]) -> list[list[int]]:
    """The rows of each. A person's second row always begins a new one."""
    frames: list[list[int]] = []
    present: set[int] = set()
    began = -np.inf
    for row in np.argsort(times, kind="stable").tolist():
        is_alone = times[row] > began and NOBODY in {ids[row], *present}
        if times[row] - began >= SAME_FRAME or ids[row] in present - {NOBODY} or is_alone:
            frames.append([])
            present, began = set(), times[row]
        frames[-1].append(row)
        present.add(ids[row])
    return frames
