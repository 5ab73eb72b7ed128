"""The names and places of native libraries."""

import ctypes
import os
from collections.abc import Sequence
from contextlib import suppress
from ctypes.wintypes import DWORD
from pathlib import Path

_NO_ERROR_DIALOGS = 0x1
_NOT_FOUND, _WRONG_FORMAT = 126, 193
_CAUSES = {
    _NOT_FOUND: "a DLL that it needs is neither beside it nor in System32",
    _WRONG_FORMAT: "it is not a 64-bit Windows DLL",
}


def library_file_name(name: str, version: str = "") -> str:
    """What this system calls a library's file: "usb" gives usb.dll on Windows."""
    return f"{name}.dll"


def library_folders() -> list[Path]:
    """Those of PATH, where Python itself does not look, and then System32."""
    folders = [Path(folder.strip('"')) for folder in os.get_exec_path()]
    return [*filter(Path.is_absolute, folders), Path(os.environ["SYSTEMROOT"], "System32")]


def load_library(name: str, version: str = "", folders: Sequence[Path] = ()) -> ctypes.CDLL:
    """Load a library from where the system looks for it, or else `folders`. Raises OSError."""
    file_name = library_file_name(name)
    places = (folder / file_name for folder in [*library_folders(), *folders])
    if not (files := list(filter(os.path.isfile, places))):
        raise FileNotFoundError(f"{file_name} is neither in System32 nor on PATH")
    for file in files:
        with suppress(OSError):  # installers put their 32-bit builds on PATH too
            return load_library_file(file)
    return load_library_file(files[0])


def load_library_file(file: Path) -> ctypes.CDLL:
    """Raises OSError, with the file and the cause."""
    set_error_mode, before = ctypes.windll.kernel32.SetThreadErrorMode, DWORD()
    set_error_mode(_NO_ERROR_DIALOGS, ctypes.byref(before))
    try:
        return ctypes.CDLL(os.fspath(file.absolute()))
    except OSError as error:
        code = error.winerror or _NOT_FOUND  # for which ctypes makes an error of its own
        cause = _CAUSES.get(code, ctypes.FormatError(code).rstrip("."))
        raise OSError(f"{file}: {cause}") from None
    finally:
        set_error_mode(before, None)
