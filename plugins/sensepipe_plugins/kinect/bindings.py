"""Loads OpenNI2, through the openni package."""

import atexit
import ctypes
import os
import sys
from functools import cache
from pathlib import Path
from typing import Any

from sensepipe import DeviceError, NoDevice, platform

_HOW_TO_INSTALL = platform.system_advice(
    linux="sudo apt-get install libopenni2-0",
    windows="install its 64-bit build, or set OPENNI2_REDIST64 to the folder of its DLL",
)
_abandoned: list[Any] = []


def load_sdk() -> Any:
    """The `openni2` module, initialised. Raises NoDevice if it or its library is missing."""
    if _abandoned:
        raise DeviceError("OpenNI2 still holds a camera that has gone. Start the run again.")
    try:
        openni2 = import_openni()
    except ImportError:
        fix = platform.install_command("openni")
        raise NoDevice(f"the openni package is missing ({fix})") from None
    library = _find_library()
    if library is None:
        raise NoDevice(f"OpenNI2 is missing ({_HOW_TO_INSTALL})")
    openni2._dll_name = library.name
    try:
        openni2.initialize(str(library.parent))
    except openni2.InitializationError as error:
        raise NoDevice(" ".join(str(error).split())) from None
    return openni2


def abandon(sdk: Any, handles: list[Any]) -> None:
    """Leave these open for good: the package would close them when collected, or at exit."""
    for handle in handles:
        handle._handle = None
    _abandoned.extend(handles)
    atexit.unregister(sdk.unload)


def _find_library() -> Path | None:
    own_build = os.environ.get("OPENNI2_REDIST64") or os.environ.get("OPENNI2_REDIST")
    versions = ["", "0"]  # Debian ships only the second
    if own_build:
        return platform.find_library("OpenNI2", versions, Path(own_build))
    # Before PATH, where other programs' copies lack the drivers that it takes from beside itself.
    programs = os.environ.get("PROGRAMFILES")
    own = programs and platform.find_library("OpenNI2", versions, Path(programs, "OpenNI2/Redist"))
    return own or platform.find_library("OpenNI2", versions)


@cache
def import_openni() -> Any:
    """The `openni2` module. Its enumerations are patched for Python 3.13, where they fail."""
    if sys.version_info >= (3, 13):
        from openni.utils import CEnumMeta

        del CEnumMeta.__new__
        CEnumMeta.__init__ = _finish_enum
    from openni import openni2

    return openni2


def _finish_enum(cls: Any, name: str, bases: Any, namespace: dict[str, Any]) -> None:
    """The package makes members in `__new__`, but a ctypes class is now whole only after this."""
    metaclass: Any = type(ctypes.c_int)
    metaclass.__init__(cls, name, bases, namespace)
    numbers = {key: namespace[key] for key in cls._names_ if not key.startswith("_")}
    cls._names_.update(numbers)
    cls._values_ = {number: key for key, number in numbers.items()}
    for key, number in numbers.items():
        setattr(cls, key, cls(number))
