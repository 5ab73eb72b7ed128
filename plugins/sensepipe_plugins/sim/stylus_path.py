"""The path of the hand that holds a simulated stylus, from a CSV file."""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sensepipe import BadFile
from sensepipe.geometry import UNROTATED, Floats
from sensepipe.tables import Column, CsvTable
from sensepipe_plugins.sim.pose_table import PLACE, PoseTable

FARTHEST, WIDEST, LATEST_START = 5.0, 1.0, 3600.0
FINEST_TURN, TICK = math.radians(1), 0.001
_OWNERS = ("stylus", "tip", "pen", "device", "tool", "hand")
_CONTROLS = {
    "grip": Column(),
    "button": Column("number", ("buttons", "btn", "button_state", "button_pressed", "pressed")),
}


class StylusPath(NamedTuple):
    """A hand's waypoints, and the table that they came from."""

    rows: Floats
    """Of time, x, y, z, yaw, pitch, roll, grip and buttons."""
    table: CsvTable


def read_stylus_path(path: Path) -> StylusPath:
    """Reads and checks a hand's path. Raises BadFile."""
    poses = PoseTable(path, _OWNERS, _CONTROLS)
    table, times = poses.table, poses.times
    places = table.stacked(PLACE)
    if "button" not in table.columns:
        table.refuse_unused("button|btn", "button")
    grip, buttons = _filled(table, "grip", 1), _filled(table, "button", 0)
    table.refuse(
        {
            "lacks x, y or z": np.isnan(places),
            "has a grip that is not from 0 to 1": (grip < 0) | (grip > 1),
            "has a button that is not a whole number from 0 to 15": ~np.isin(buttons, range(16)),
        }
    )
    poses.refuse_beyond(FARTHEST, "is metres away from the device")
    if (width := np.ptp(places, axis=0).max()) > WIDEST:
        table.require_unit("x", f"its path is {width:g} across, which no stylus reaches in metres")
    if not 0 <= times[0] <= LATEST_START:
        raise BadFile(path, f"starts at {times[0]:g}. Times are seconds from the run's start.")
    angles = np.zeros_like(places) if poses.angles is None else np.nan_to_num(poses.angles)
    rows = np.column_stack([times, places, angles, grip, buttons])
    if poses.quaternions is not None:
        is_empty = np.isnan(poses.quaternions).any(axis=1, keepdims=True)
        rows = _turned_by(rows, np.where(is_empty, UNROTATED, poses.quaternions))
    return StylusPath(rows, table)


def _filled(table: CsvTable, name: str, default: float) -> Floats:
    return np.nan_to_num(table.columns.get(name, np.full(len(table.lines), default)), nan=default)


def _turned_by(rows: Floats, quaternions: Floats) -> Floats:
    """The hand joins angles by straight lines, so a wide turn gains rows along the shortest arc."""
    cosines = (quaternions[:-1] * quaternions[1:]).sum(axis=1)
    quaternions = quaternions * np.cumprod([1, *np.where(cosines < 0, -1, 1)])[:, None]
    arcs = np.append(np.arccos(np.minimum(abs(cosines), 1)), 0)
    ticks = np.diff(rows[:, 0], append=rows[-1, 0]) / TICK
    pieces = np.maximum(np.minimum(2 * arcs / FINEST_TURN, ticks), 1).astype(int)
    before = np.repeat(np.arange(len(rows)), pieces)
    after = np.minimum(before + 1, len(rows) - 1)
    t = ((np.arange(len(before)) - (np.cumsum(pieces) - pieces)[before]) / pieces[before])[:, None]
    finer = rows[before] + t * (rows[after] - rows[before])
    finer[:, -1] = rows[before, -1]
    # Slerp, but for its length. The sinc keeps it exact where there is no turn.
    start, end = (share * np.sinc(share * arcs[before, None] / math.pi) for share in (1 - t, t))
    finer[:, 4:7] = _continuous_angles(start * quaternions[before] + end * quaternions[after])
    return np.asarray(finer)


def _continuous_angles(quaternions: Floats) -> Floats:
    """Yaw, pitch and roll that can be interpolated, even through gimbal lock.

    There only the sum or only the difference of yaw and roll matters, so those two are unwrapped.
    """
    x, y, z, w = quaternions.T
    half_sum = np.unwrap(np.arctan2(y + z, w - x))
    half_difference = np.unwrap(np.arctan2(y - z, w + x))
    pitch = 2 * np.arctan2(np.hypot(y - z, w + x), np.hypot(y + z, w - x)) - math.pi / 2
    return np.column_stack([half_sum + half_difference, pitch, half_sum - half_difference])
