"""The names and places of native libraries."""

import ctypes
from collections.abc import Sequence
from pathlib import Path


def library_file_name(name: str, version: str = "") -> str:
    """What this system calls a library's file: "usb" and "1" give libusb.so.1 on Linux."""
    return f"lib{name}.so.{version}" if version else f"lib{name}.so"


def library_folders() -> list[Path]:
    multiarch = Path("/usr/lib").glob("*-linux-*")
    return [Path("/usr/local/lib"), *multiarch, Path("/usr/lib"), Path("/usr/lib64")]


def load_library(name: str, version: str = "", folders: Sequence[Path] = ()) -> ctypes.CDLL:
    """Load a library from where the system looks for it, or else `folders`. Raises OSError."""
    file_name = library_file_name(name, version)
    try:
        return ctypes.CDLL(file_name)
    except OSError:
        if file := next(filter(Path.is_file, (folder / file_name for folder in folders)), None):
            return load_library_file(file)
        raise


def load_library_file(file: Path) -> ctypes.CDLL:
    """Raises OSError, with the file and the cause."""
    return ctypes.CDLL(str(file.absolute()))
