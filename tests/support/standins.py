"""What the stand-ins for vendors' libraries share."""

from pathlib import Path

import numpy as np

from support.system import compile_library


def build(source, library, *flags):
    return compile_library(Path(__file__).with_name(source), library, *flags)


class Panel:
    """A C struct in a file, which a stand-in maps too."""

    def __init__(self, file, fields):
        self._struct = np.memmap(file, fields, "r+" if file.exists() else "w+", shape=1)

    def set(self, **values):
        for name, value in values.items():
            self._struct[name] = value

    def __getattr__(self, name):
        return self._struct[name][0].copy()
