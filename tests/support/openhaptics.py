"""Builds and works the stand-in for OpenHaptics."""

import numpy as np

from support.command import eventually
from support.standins import Panel, build

SETTABLE = [
    "open_error",
    "error",
    "calibration",
    "calibration_style",
    "peak",
    "frozen",
    "turning",
    "garbled",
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
    "waypoints",
]


def build_library(folder):
    build("openhaptics_standin.c", folder / "libHD.so", "-lm")
    return folder


class Omni(Panel):
    """Plugged in for `pipe`. A hand moves it along rows of time, x, y, z, roll and buttons."""

    def __init__(self, pipe, library_folder, rows):
        path = np.array(rows, float) * (1, 1000, 1000, 1000, 1, 1)
        names, file = [*SETTABLE, *READABLE], pipe.folder / "panel"
        np.concatenate([np.zeros(len(names)), path.ravel()]).tofile(file)
        super().__init__(file, [(name, float) for name in names])
        self.set(peak=3.3, calibration_style=4, waypoints=len(path))
        pipe.environment |= {"LD_LIBRARY_PATH": str(library_folder), "HD_STANDIN": str(file)}

    @property
    def force(self):
        return (self.fx, self.fy, self.fz)

    def wait_ticks(self, count):
        until = self.ticks + count
        eventually(lambda: self.ticks >= until)
