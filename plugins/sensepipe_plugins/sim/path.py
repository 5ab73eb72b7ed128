"""Reads the path of a simulated hand."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sensepipe import BadFile, read_table
from sensepipe.geometry import Floats

ANGLES = ("yaw", "pitch", "roll")
ANGLE_COLUMNS = (*ANGLES, *(f"{angle}_deg" for angle in ANGLES))
FARTHEST, MOST_RADIANS, LATEST_START = 5.0, 15.0, 3600.0


def read_path(path: Path) -> Floats:
    """Rows of time, x, y, z, yaw, pitch, roll, grip and buttons."""
    table = read_table(path, "time", [*"xyz", *ANGLE_COLUMNS, "grip", "button", "buttons"])
    columns, times = table.columns, table.columns["time"]
    if missing := [axis for axis in "xyz" if axis not in columns]:
        raise BadFile(path, f"has no column {missing[0]}.")
    positions = np.column_stack([columns[axis] for axis in "xyz"])
    angles, angle_faults = angles_in(columns)
    grip = _optional(columns, "grip", 1)
    buttons = _optional(columns, "button") + _optional(columns, "buttons")
    table.refuse(
        {
            **table.time_faults(),
            "lacks x, y or z": ~np.isfinite(positions),
            "is metres away from the device. Units are metres": abs(positions) > FARTHEST,
            **angle_faults,
            "has a grip that is not from 0 to 1": (grip < 0) | (grip > 1),
            "has a button that is not a whole number from 0 to 15": ~np.isin(buttons, range(16)),
        }
    )
    if not 0 <= times[0] <= LATEST_START:
        raise BadFile(path, f"starts at {times[0]:g}. Times are seconds from the run's start.")
    return np.column_stack([times, positions, angles, grip, buttons])


def angles_in(columns: dict[str, Floats]) -> tuple[Floats, dict[str, NDArray[np.bool_]]]:
    """Rows of yaw, pitch and roll in radians, and their faults."""
    both = np.column_stack([_optional(columns, name) for name in ANGLE_COLUMNS])
    radians, angles = both[:, :3], both[:, :3] + np.radians(both[:, 3:])
    wild = (abs(radians) > MOST_RADIANS) | (abs(angles) > 1e6)
    return angles, {
        "has an angle of several turns. For degrees, add _deg, as in roll_deg": wild,
        "gives one angle both in radians and in degrees": (radians != 0) & (both[:, 3:] != 0),
    }


def _optional(columns: dict[str, Floats], name: str, default: float = 0) -> Floats:
    values = columns.get(name, np.full_like(columns["time"], default))
    return np.nan_to_num(values, nan=default, posinf=1e99, neginf=-1e99)
