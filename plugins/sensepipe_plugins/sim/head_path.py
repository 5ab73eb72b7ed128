"""A head's path, from a CSV file."""

from pathlib import Path

import numpy as np

from sensepipe import BadFile, Pose, read_table
from sensepipe.geometry import (
    Floats,
    axis_times_angle,
    compose,
    inverse,
    slerp,
    unit,
    yaw_pitch_roll,
)
from sensepipe_plugins.sim.path import ANGLE_COLUMNS, angles_in

PLACE, TURN = ["x", "y", "z"], ["qx", "qy", "qz", "qw"]
FARTHEST = 100.0


class HeadPath:
    """Raises BadFile. Its first row is at time 0. One with empty cells is a loss of tracking."""

    def __init__(self, path: Path) -> None:
        names = [prefix + name for name in PLACE + TURN for prefix in ("", "head_")]
        table = read_table(path, "time", [*names, *ANGLE_COLUMNS])
        columns = {name.removeprefix("head_"): values for name, values in table.columns.items()}
        for group in (PLACE, TURN):
            if 0 < len(missing := [name for name in group if name not in columns]) < len(group):
                raise BadFile(path, f"has no column {missing[0]}.")
        if len(columns) == 1:
            raise BadFile(path, "needs x, y and z; or qx, qy, qz and qw; or yaw, pitch or roll.")
        times = columns["time"]
        self._places = np.column_stack([columns.get(name, 0 * times) for name in PLACE])
        angles, angle_faults = angles_in(columns)
        if "qw" in columns:
            self._turns = np.column_stack([columns[name] for name in TURN])
        else:
            self._turns = np.array([yaw_pitch_roll(row) for row in angles.clip(-1e6, 1e6)])
        table.refuse(
            {
                **table.time_faults(),
                "is hundreds of metres away. Units are metres": abs(self._places) > FARTHEST,
                "has a quaternion whose length is not 1": abs(_lengths(self._turns) - 1) > 0.02,
                **angle_faults,
            }
        )
        self._seen = np.isfinite(self._places.sum(axis=1) + self._turns.sum(axis=1))
        if not self._seen.any():
            raise BadFile(path, "has no row without empty cells.")
        self._times = times - times[0]
        self.length = float(self._times[-1])

    def pose(self, time: float) -> Pose | None:
        after = int(np.searchsorted(self._times, time, "right"))
        if not self._seen[before := max(after - 1, 0)]:
            return None
        place, turn = self._places[before], unit(self._turns[before])
        if after == len(self._times) or not self._seen[after]:
            return Pose(time=time, position=place, orientation=turn)
        seconds, onward = self._times[after] - self._times[before], unit(self._turns[after])
        velocity, since = (self._places[after] - place) / seconds, time - self._times[before]
        return Pose(
            time=time,
            position=place + velocity * since,
            orientation=slerp(turn, onward, since / seconds),
            velocity=velocity,
            angular_velocity=axis_times_angle(compose(onward, inverse(turn))) / seconds,
        )


def _lengths(rows: Floats) -> Floats:
    return np.asarray(np.hypot.reduce(rows, axis=1))
