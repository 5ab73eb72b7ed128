"""The names and places of native libraries."""

import ctypes
import os
from pathlib import Path


def library_file_name(name: str, version: str = "") -> str:
    """What this system calls a library's file: "usb" gives usb.dll on Windows."""
    return f"{name}.dll"


def library_folders() -> list[Path]:
    return [Path(folder) for folder in os.get_exec_path() if Path(folder).is_absolute()]


def load_library(name: str, version: str = "") -> ctypes.CDLL:
    """Load a library from where the system looks for it. Raises OSError."""
    file = library_file_name(name)
    on_path = (folder / file for folder in library_folders())  # where Python does not look
    return ctypes.CDLL(str(next(filter(os.path.isfile, on_path), file)))
