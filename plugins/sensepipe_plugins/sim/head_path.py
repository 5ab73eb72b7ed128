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
        names = [
            prefix + name for name in [*PLACE, *TURN, *ANGLE_COLUMNS] for prefix in ("", "head_")
        ]
        table = read_table(path, "time", names)
        columns = {name.removeprefix("head_"): values for name, values in table.columns.items()}
        for group in (PLACE, TURN):
            if 0 < len(missing := [name for name in group if name not in columns]) < len(group):
                raise BadFile(path, f"has no column {missing[0]}.")
        if len(columns) == 1:
            raise BadFile(path, "needs x, y and z; or qx, qy, qz and qw; or yaw, pitch or roll.")
        times = columns["time"]
        self.has_places = "x" in columns
        places = np.column_stack([columns.get(name, 0 * times) for name in PLACE])
        angles, angle_faults = angles_in(columns)
        turns = np.column_stack([columns.get(name, 0 * times + (name == "qw")) for name in TURN])
        table.refuse(
            {
                **table.time_faults(),
                "is hundreds of metres away. Units are metres": abs(places) > FARTHEST,
                "has a quaternion whose length is not 1": abs(_lengths(turns) - 1) > 0.02,
                **angle_faults,
            }
        )
        if len(times) > 2 and np.median(np.diff(times)) > (30 if len(times) < 30 else 3):
            raise BadFile(path, "has rows that are far apart. Its time must be in seconds, not ms.")
        places[np.isnan(sum(columns.values()))] = np.nan
        if not np.isfinite(places).all(axis=1).any():
            raise BadFile(path, "has no row without empty cells.")
        self._times, self._places, self._turns = times - times[0], places, turns
        self._angles = None if "qw" in columns else angles
        self.length = float(self._times[-1])

    def pose(self, time: float) -> Pose | None:
        after = int(np.searchsorted(self._times, time, "right"))
        if np.isnan(place := self._places[before := max(after - 1, 0)]).any():
            return None
        if after == len(self._times) or np.isnan(self._places[after]).any():
            return Pose(time=time, position=place, orientation=self._turn(before, before, 0))
        seconds = self._times[after] - self._times[before]
        velocity, since = (self._places[after] - place) / seconds, time - self._times[before]
        turn, onward = (self._turn(before, after, since / seconds + more) for more in (0, 1e-4))
        return Pose(
            time=time,
            position=place + velocity * since,
            orientation=turn,
            velocity=velocity,
            angular_velocity=axis_times_angle(compose(onward, inverse(turn))) / (1e-4 * seconds),
        )

    def _turn(self, before: int, after: int, share: float) -> Floats:
        """Angles go as far round as they say, and quaternions by the shorter way."""
        if self._angles is None:
            return slerp(unit(self._turns[before]), unit(self._turns[after]), share)
        return yaw_pitch_roll((1 - share) * self._angles[before] + share * self._angles[after])


def _lengths(rows: Floats) -> Floats:
    return np.asarray(np.hypot.reduce(rows, axis=1))
