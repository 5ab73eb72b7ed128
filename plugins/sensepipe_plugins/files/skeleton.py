"""Reads skeletons from a table that has a row for each person at each time."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sensepipe import Body, Pose
from sensepipe.geometry import Floats
from sensepipe.tables import TIME, Column, CsvTable, checked_times, read_table
from sensepipe_plugins.files.joints import JOINTS, columns_of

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
    """Raises BadFile. A frame is all the people of one time."""

    def __init__(self, path: Path) -> None:
        wanted = {"time": TIME, "id": _ID}
        for joint in JOINTS:
            wanted |= columns_of(joint)
        self.table = table = read_table(path, wanted)
        self._joints = _joints_in(table)
        seen = np.any([np.isfinite(points[:, 0]) for points in self._joints.values()], axis=0)
        self._ids = _ids_in(table, seen)
        people = np.unique(np.array(self._ids, object), return_inverse=True)[1]
        times = checked_times(table, recorded=True, groups=people.astype(np.float64))
        if "id" not in table.texts:
            _refuse_unnamed_people(table, times, self._joints["head"])
        self._frames = _frames(times, self._ids)
        self.times = [float(times[rows[0]] - times.min()) for rows in self._frames]

    def bodies(self, frame: int, placement: Pose) -> tuple[Body, ...]:
        rows = [row for row in self._frames[frame] if self._ids[row] != NOBODY]
        return tuple(Body(id=self._ids[row], **self._seen(row, placement)) for row in rows)

    def _seen(self, row: int, placement: Pose) -> dict[str, Floats]:
        points = {joint: points[row] for joint, points in self._joints.items()}
        return {joint: placement.to_room(p) for joint, p in points.items() if np.isfinite(p[0])}


def _joints_in(table: CsvTable) -> dict[str, Floats]:
    """Each joint's positions, which are NaN where it was not seen."""
    joints = {}
    for joint in JOINTS:
        names = [f"{joint}_{axis}" for axis in "xyz"]
        if joint != "head" and not table.columns.keys() & names:
            side, _, part = joint.partition("_")
            if other := {"left": "right", "right": "left"}.get(side):
                table.refuse_unused(f"^(?!.*{other}).*{part}.*x(|[cm]?m)$", names[0])
            continue
        points = joints[joint] = table.stacked(names)
        points[np.isnan(points).any(axis=1)] = np.nan
        if (tracked := table.columns.get(f"{joint}_tracked")) is not None:
            points[tracked == 0] = np.nan
        advice = f"Units are metres, unless a heading says otherwise, as {names[0]}_mm does"
        table.refuse({f"is hundreds of metres away. {advice}": abs(points) > FARTHEST})
        reach = np.linalg.norm(points - joints["head"], axis=1)
        if (reach > LONGEST_REACH).sum() > (reach <= LONGEST_REACH).sum():
            table.require_unit(names[0], f"its {joint} is {np.nanmedian(reach):.0f} from its head")
    return joints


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


def _refuse_unnamed_people(table: CsvTable, times: Floats, heads: Floats) -> None:
    apart = np.linalg.norm(np.diff(heads, axis=0), axis=1) > HEAD_SIZE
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
