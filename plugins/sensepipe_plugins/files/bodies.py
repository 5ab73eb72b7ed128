"""`files.bodies`."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from sensepipe import BadFile, Bodies, Body, Out, Problem, external, read_table
from sensepipe.geometry import Floats
from sensepipe_plugins.files.player import Player

PARTS = ("head", "left_hand", "right_hand", "hip")
FARTHEST = 100.0


class SkeletonClip(Player):
    """Plays one person's skeleton from a CSV file. A `rate` replaces the clip's own timing."""

    bodies: Out[Bodies] = external()
    file: Path
    """With `time` in seconds, and `head_x`, `head_y`, `head_z` and so on in metres."""

    def check_settings(self) -> Iterator[Problem]:
        try:
            read_skeleton(self.file)
        except BadFile as error:
            yield Problem("file", str(error))

    def start(self) -> None:
        super().start()
        times, parts = read_skeleton(self.file)
        self._parts = {part: self.placement.to_room(points) for part, points in parts.items()}
        self._times = (times - times[0]).tolist()
        self._length = self._times[-1] * len(times) / max(len(times) - 1, 1) or 1 / 30

    def send_item(self, index: int, time: float) -> None:
        seen = {k: v[index] for k, v in self._parts.items() if np.isfinite(v[index]).all()}
        self.bodies.send(Bodies(time=time, bodies=(Body(id=1, **seen),) if seen else ()))


def read_skeleton(path: Path) -> tuple[Floats, dict[str, Floats]]:
    """The times, and each part's positions, which are NaN where it was not seen."""
    table = read_table(path, "time", [f"{part}_{axis}" for part in PARTS for axis in "xyz"])
    columns = table.columns
    times, parts = columns["time"], {}
    for part in PARTS:
        missing = [name for axis in "xyz" if (name := f"{part}_{axis}") not in columns]
        if not missing:
            parts[part] = np.column_stack([columns[f"{part}_{axis}"] for axis in "xyz"])
        elif len(missing) < 3 or part == "head":
            raise BadFile(path, f"has no column {missing[0]}.")
    far = abs(np.hstack(list(parts.values()))) > FARTHEST
    table.refuse({**table.time_faults(), "is hundreds of metres away. Units are metres": far})
    if len(times) > 2 and np.median(np.diff(times)) > 2:
        raise BadFile(path, "has rows that are seconds apart. Its time must be in seconds, not ms.")
    return times, parts
