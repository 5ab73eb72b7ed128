"""The path of a head or a controller, from a CSV file."""

from pathlib import Path

import numpy as np

from sensepipe import BadFile, Pose
from sensepipe.geometry import (
    Floats,
    rotation_between,
    slerp,
    yaw_pitch_roll,
)
from sensepipe.tables import Column
from sensepipe_plugins.sim.pose_table import PoseTable

FARTHEST, FASTEST = 100.0, 12.0
_OWNERS = ("head", "hmd", "headset", "pose", "camera", "cam")
_TRACKED = Column("number", ("is_tracked", "head_tracked", "tracking", "valid", "is_valid"))


class PosePath:
    """Poses between a table's rows. Raises BadFile.

    The first row is at time 0, and a row with empty cells is a loss of tracking.
    """

    def __init__(
        self,
        path: Path,
        owners: tuple[str, ...] = _OWNERS,
        more: dict[str, Column] | None = None,
        what: str = "head",
    ) -> None:
        poses = PoseTable(path, owners, {"tracked": _TRACKED, **(more or {})})
        self.table, times = poses.table, poses.times
        given = [p for p in (poses.places, poses.quaternions, poses.angles) if p is not None]
        if not given:
            raise BadFile(path, "needs x, y and z; or qx, qy, qz and qw; or yaw, pitch or roll.")
        poses.refuse_beyond(FARTHEST, "is hundreds of metres away")
        lost = np.isnan(np.hstack(given)).any(axis=1)
        if "tracked" in self.table.columns:
            lost |= self.table.columns["tracked"] == 0
        if lost.all():
            raise BadFile(path, f"has no row without empty cells, in which the {what} is tracked.")
        zeros = np.zeros((len(times), 3))
        self.has_places = poses.places is not None
        self._places = (zeros if poses.places is None else poses.places).copy()
        self._places[lost] = np.nan
        moves = np.linalg.norm(np.diff(self._places, axis=0), axis=1)
        if len(moves) >= 10 and np.mean(moves > FASTEST * np.diff(times)) > 0.6:
            self.table.require_unit("x", f"it moves more than {FASTEST:g} in a second")
        self._quaternions = poses.quaternions
        self._angles = zeros if poses.angles is None else poses.angles
        self._times = times - times[0]
        self.length = float(self._times[-1])

    def row_at(self, time: float) -> int:
        return max(int(np.searchsorted(self._times, time, "right")) - 1, 0)

    def pose(self, time: float) -> Pose | None:
        after = int(np.searchsorted(self._times, time, "right"))
        if np.isnan(place := self._places[before := max(after - 1, 0)]).any():
            return None
        if after == len(self._times) or np.isnan(self._places[after]).any():
            return Pose(time=time, position=place, orientation=self._orientation(before, before, 0))
        seconds = self._times[after] - self._times[before]
        velocity, since = (self._places[after] - place) / seconds, time - self._times[before]
        turn, onward = (
            self._orientation(before, after, since / seconds + more) for more in (0, 1e-4)
        )
        return Pose(
            time=time,
            position=place + velocity * since,
            orientation=turn,
            velocity=velocity,
            angular_velocity=rotation_between(turn, onward) / (1e-4 * seconds),
        )

    def _orientation(self, before: int, after: int, share: float) -> Floats:
        """Angles go as far round as they say, and quaternions by the shorter way."""
        if self._quaternions is not None:
            return slerp(self._quaternions[before], self._quaternions[after], share)
        return yaw_pitch_roll((1 - share) * self._angles[before] + share * self._angles[after])
