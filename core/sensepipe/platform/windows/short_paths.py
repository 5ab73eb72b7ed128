"""Names for files, for libraries that know only the ANSI calls and their 260 characters."""

import ctypes
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from ctypes.wintypes import BOOL, DWORD, LPCWSTR, LPWSTR
from pathlib import Path

from sensepipe.platform.windows.paths import long_path
from sensepipe.platform.windows.win32 import function

_LONGEST = 200
_ANY_LENGTH, _ANY_LENGTH_SHARE = "\\\\?\\", "\\\\?\\UNC\\"
_RAW_TARGET, _REMOVE, _NO_BROADCAST = 0x1, 0x2, 0x8


@contextmanager
def short_ascii_path(file: Path) -> Iterator[bytes]:
    """Another name for a file, within the block, for a library that takes no other kind."""
    whole = _with_prefix(os.path.normpath(file.absolute()))
    for name in (str(long_path(whole)), str(long_path(_short_name(whole)))):
        if name.isascii() and len(name) < _LONGEST:
            yield name.encode()
            return
    # By default, only the system's volume has short names.
    with _device_name(whole, file.suffix if file.suffix.isascii() else "") as name:
        yield name.encode()


def _short_name(whole: str) -> str:
    short = ctypes.create_unicode_buffer(1 << 15)
    shorten = function("kernel32", "GetShortPathNameW", DWORD, LPCWSTR, LPWSTR, DWORD)
    try:
        shorten(whole, short, len(short))
    except PermissionError:  # a folder on the way may not be listed
        return whole
    path = Path(short.value)
    return str(path.with_suffix(path.suffix.lower()))  # by which a library may tell the format


@contextmanager
def _device_name(whole: str, suffix: str) -> Iterator[str]:
    """As `subst` names a folder. It needs no privilege, and only this user sees it."""
    define = function("kernel32", "DefineDosDeviceW", BOOL, DWORD, LPCWSTR, LPCWSTR)
    name = f"sensepipe-{secrets.token_hex(8)}{suffix}"
    define(_RAW_TARGET | _NO_BROADCAST, name, "\\??\\" + whole.removeprefix(_ANY_LENGTH))
    try:
        yield f"\\\\.\\{name}"
    finally:
        with suppress(OSError):  # it also goes when the user signs out
            define(_REMOVE | _NO_BROADCAST, name, None)


def _with_prefix(path: str) -> str:
    if path.startswith(_ANY_LENGTH):
        return path
    return _ANY_LENGTH_SHARE + path[2:] if path.startswith("\\\\") else _ANY_LENGTH + path
