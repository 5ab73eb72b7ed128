"""A controller's path and buttons, from a CSV file."""

from pathlib import Path

import numpy as np

from sensepipe import Controller
from sensepipe.tables import Column
from sensepipe_plugins.sim.pose_path import PosePath
from sensepipe_plugins.sim.pose_table import PLACE

_OWNERS = ("hand", "controller", "pose")
_BITS = {"grip": 2, "menu": 4, "click": 8, "primary": 16}
_CONTROLS = {
    **dict.fromkeys(["buttons", "trigger", *_BITS], Column()),
    "stick_x": Column("number", ("stick_0",)),
    "stick_y": Column("number", ("stick_1",)),
}


class ControllerPath:
    """A controller at any time in its table. Raises BadFile.

    The controls keep each row's values until the next, and their empty cells are 0.
    """

    def __init__(self, path: Path) -> None:
        self._poses = PosePath(path, _OWNERS, _CONTROLS, "hand")
        self.table, self.length = self._poses.table, self._poses.length
        table = self.table
        table.stacked(PLACE)  # which refuses a table without them
        given = {
            name: np.nan_to_num(table.columns.get(name, np.zeros(len(table.lines))))
            for name in _CONTROLS
        }
        self._trigger, buttons = given["trigger"], given["buttons"]
        self._sticks = np.column_stack([given["stick_x"], given["stick_y"]])
        faults = {
            "has buttons that are not a whole number from 0 to 31": ~np.isin(buttons, range(32)),
            "has a stick that is not from -1 to 1": abs(self._sticks) > 1,
        }
        for name in ("trigger", *_BITS):
            faults[f"has a {name} that is not from 0 to 1"] = abs(given[name] - 0.5) > 0.5
        table.refuse(faults)
        bits = _BITS if "buttons" in table.columns else {"trigger": 1, **_BITS}
        self._buttons = buttons.astype(int) | sum((given[k] > 0.5) * b for k, b in bits.items())

    def controller(self, seconds: float, now: float) -> Controller | None:
        """So many seconds after its first row."""
        if not (pose := self._poses.pose(seconds)):
            return None
        row = self._poses.row_at(seconds)
        across, forward = self._sticks[row].tolist()
        return Controller(
            time=now,
            position=pose.position,
            orientation=pose.orientation,
            velocity=pose.velocity,
            angular_velocity=pose.angular_velocity,
            buttons=int(self._buttons[row]),
            trigger=float(self._trigger[row]),
            stick=(across, forward),
        )
