"""Builds and works the stand-in for OpenHaptics."""

import numpy as np

from sensepipe import platform
from support.command import eventually
from support.standins import Panel, build_named, let_load_from

SETTABLE = [
    "open_error",
    "start_error",
    "error",
    "error_lasts",
    "calibration",
    "calibration_style",
    "peak",
    "frozen",
    "turning",
    "garbled",
    "keeps_asking",
    "jump",
]
READABLE = [
    "opened",
    "is_open",
    "ticks",
    "misuses",
    "calibrations",
    "fx",
    "fy",
    "fz",
    "strongest",
    "steepest",
    "priority",
    "forceless_ticks",
    "waypoints",
]


def build_library(folder):
    build_named("openhaptics_standin.c", folder, "HD", "-lm")
    return folder


class Omni(Panel):
    """Plugged in for `pipe`. A hand moves it along rows of time, x, y, z, roll and buttons."""

    def __init__(self, pipe, library_folder, rows, second=False):
        path = np.array(rows, float) * (1, 1000, 1000, 1000, 1, 1)
        variable = "HD_STANDIN_SECOND" if second else "HD_STANDIN"
        names, file = [*SETTABLE, *READABLE], pipe.folder / variable
        np.concatenate([np.zeros(len(names)), path.ravel()]).tofile(file)
        super().__init__(file, [(name, float) for name in names])
        self.set(peak=3.3, calibration_style=4, waypoints=len(path))
        let_load_from(library_folder, pipe.environment)
        pipe.environment |= {
            variable: str(file),
            platform.STATE_FOLDER_VARIABLE: str(pipe.folder / "state"),  # its motors begin cold
        }

    @property
    def force(self):
        return (self.fx, self.fy, self.fz)

    def wait_ticks(self, count):
        until = self.ticks + count
        eventually(lambda: self.ticks >= until)
