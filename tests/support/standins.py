"""What the stand-ins for vendors' libraries share."""

import os
from pathlib import Path

import numpy as np

from sensepipe import platform
from support.system import IS_WINDOWS, compile_library


def build(source, library, *flags):
    return compile_library(Path(__file__).with_name(source), library, *flags)


def build_named(source, folder, name, *flags, version=""):
    """Under the file name that this system gives such a library."""
    return build(source, folder / platform.library_file_name(name, version), *flags)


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
