"""Reads the path of a simulated hand."""

from pathlib import Path

import numpy as np

from sensepipe import BadFile, read_table
from sensepipe.geometry import Floats

ANGLES = ("yaw", "pitch", "roll")
FARTHEST, MOST_RADIANS, LATEST_START = 5.0, 15.0, 3600.0


def read_path(path: Path) -> Floats:
    """Rows of time, x, y, z, yaw, pitch, roll, grip and buttons."""
    degrees = [f"{angle}_deg" for angle in ANGLES]
    columns, lines = read_table(
        path, "time", [*"xyz", *ANGLES, *degrees, "grip", "button", "buttons"]
    )
    if missing := [axis for axis in "xyz" if axis not in columns]:
        raise BadFile(path, f"has no column {missing[0]}.")
    times = columns["time"]

    def optional(name: str, default: float = 0) -> Floats:
        return np.nan_to_num(columns.get(name, times * 0 + default), nan=default, posinf=1e99)

    positions = np.column_stack([columns[axis] for axis in "xyz"])
    radians = np.column_stack([optional(name) for name in ANGLES])
    angles = radians + np.radians(np.column_stack([optional(name) for name in degrees]))
    grip, buttons = optional("grip", 1), optional("button") + optional("buttons")
    faults = {
        "has no time": ~np.isfinite(times),
        "goes back in time": np.diff(times, prepend=times[0]) < 0,
        "lacks x, y or z": ~np.isfinite(positions).all(axis=1),
        "is metres away from the device. Units are metres": (abs(positions) > FARTHEST).any(axis=1),
        "has an angle of several turns. For degrees, call the column roll_deg": (
            (abs(radians) > MOST_RADIANS) | (abs(angles) > 1e6)
        ).any(axis=1),
        "has a grip that is not from 0 to 1": (grip < 0) | (grip > 1),
        "has a button that is not a whole number from 0 to 15": ~np.isin(buttons, range(16)),
    }
    for fault, rows in faults.items():
        if rows.any():
            raise BadFile(path, f"line {lines[rows.argmax()]} {fault}.")
    if not 0 <= times[0] <= LATEST_START:
        raise BadFile(path, f"starts at {times[0]:g}. Times are seconds from the run's start.")
    return np.column_stack([times, positions, angles, grip, buttons])
