"""Folders, locks and permissions."""

import _winapi
import ctypes
import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes.wintypes import BOOL, DWORD, HANDLE, LPCWSTR, LPVOID
from pathlib import Path

from sensepipe.platform.windows.paths import long_path
from sensepipe.platform.windows.win32 import function

STATE_FOLDER_VARIABLE = "LOCALAPPDATA"
"""The environment variable that moves the state folder."""

_OWNER_AND_SYSTEM_ONLY = "D:P(A;OICI;FA;;;OW)(A;OICI;FA;;;SY)"  # and so for all that is put in it


def state_folder() -> Path:
    """For what is kept from run to run, but is not the user's own work. It may not exist yet."""
    home = os.environ.get(STATE_FOLDER_VARIABLE) or "~/AppData/Local"
    return long_path(home).expanduser() / "sensepipe"


@contextmanager
def name_lock(path: Path) -> Iterator[bool]:
    """Lock a name in a folder against other processes, and say whether that was the only lock.

    It makes no file, and ends with its process. Names that differ only in case are one name.
    """
    folder = long_path(path).parent.stat()
    name = os.fsencode(f"{folder.st_dev} {folder.st_ino} {path.name.casefold()}")
    create = function("kernel32", "CreateMutexW", HANDLE, LPVOID, BOOL, LPCWSTR)
    try:
        mutex = create(None, False, rf"Global\sensepipe-{hashlib.sha256(name).hexdigest()}")
    except PermissionError:  # another user has it
        yield False
        return
    try:
        yield ctypes.get_last_error() != _winapi.ERROR_ALREADY_EXISTS
    finally:
        _winapi.CloseHandle(mutex)


class _SecurityAttributes(ctypes.Structure):
    _fields_ = (("size", DWORD), ("descriptor", LPVOID), ("is_inherited", BOOL))


def make_private_folder(path: Path, exist_ok: bool = False) -> None:
    """Make a folder that only this user can open. Its parents are made as ordinary folders."""
    path = long_path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor, name = LPVOID(), "ConvertStringSecurityDescriptorToSecurityDescriptorW"
    parse = function("advapi32", name, BOOL, LPCWSTR, DWORD, LPVOID, LPVOID)
    parse(_OWNER_AND_SYSTEM_ONLY, 1, ctypes.byref(descriptor), None)
    security = _SecurityAttributes(ctypes.sizeof(_SecurityAttributes), descriptor, False)
    try:
        create = function("kernel32", "CreateDirectoryW", BOOL, LPCWSTR, LPVOID)
        create(os.fspath(path), ctypes.byref(security))
    except FileExistsError:
        if not (exist_ok and path.is_dir()):
            raise
    finally:
        ctypes.windll.kernel32.LocalFree(descriptor)


def private_opener(path: str, flags: int) -> int:
    """An `opener` for `open`, for a file in a private folder: only this user can read it."""
    return os.open(path, flags)
