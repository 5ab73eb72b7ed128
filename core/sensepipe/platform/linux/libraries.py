"""The names and places of native libraries."""

import ctypes
from pathlib import Path


def library_file_name(name: str, version: str = "") -> str:
    """What this system calls a library's file: "usb" and "1" give libusb.so.1 on Linux."""
    return f"lib{name}.so.{version}" if version else f"lib{name}.so"


def library_folders() -> list[Path]:
    multiarch = Path("/usr/lib").glob("*-linux-*")
    return [Path("/usr/local/lib"), *multiarch, Path("/usr/lib"), Path("/usr/lib64")]


def load_library(name: str, version: str = "") -> ctypes.CDLL:
    """Load a library from where the system looks for it. Raises OSError."""
    return ctypes.CDLL(library_file_name(name, version))
