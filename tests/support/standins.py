"""What the stand-ins for vendors' libraries share."""

import os
import shutil
from pathlib import Path

import numpy as np

from sensepipe import platform
from support.system import IS_WINDOWS, compile_library


def build(source, library, *flags):
    return compile_library(Path(__file__).with_name(source), library, *flags)


def build_named(source, folder, name, *flags, version=""):
    """Under the file name that this system gives such a library."""
    return build(source, folder / platform.library_file_name(name, version), *flags)


def build_camera(kind, folder):
    """libfreenect, or an OpenNI2 with one camera: "openni", "xtion" or "kinect2"."""
    if kind == "freenect":
        headers = ["-idirafter", "/usr/include"]  # libfreenect's are for any system
        build_named("freenect_standin.c", folder, "freenect", "-w", *headers, version="0.5")
        return folder
    # OpenNI2 takes its drivers from beside itself, so this is a copy of it with only ours.
    shutil.copy(next(Path("/usr/lib").glob("*/libOpenNI2.so.0")), folder)
    drivers = folder / "OpenNI2/Drivers"
    source = "kinect2_standin.cpp" if kind == "kinect2" else "openni_standin.cpp"
    flags = [f"-D{kind.upper()}", "-w", "-I/usr/include/openni2", "-lstdc++", "-lm"]
    build(source, drivers / "libStandin.so.0", *flags)
    shutil.copy(next(Path("/usr/lib").glob("*/OpenNI2/Drivers/libOniFile.so.0")), drivers)
    return folder


def let_load_from(folder, environment):
    """Has the system look for libraries there first."""
    variable = "PATH" if IS_WINDOWS else "LD_LIBRARY_PATH"
    environment[variable] = os.pathsep.join(filter(None, [str(folder), environment.get(variable)]))


class Panel:
    """A C struct in a file, which a stand-in maps too."""

    def __init__(self, file, fields):
        self._struct = np.memmap(file, fields, "r+" if file.exists() else "w+", shape=1)

    def set(self, **values):
        for name, value in values.items():
            self._struct[name] = value

    def __getattr__(self, name):
        return self._struct[name][0].copy()
