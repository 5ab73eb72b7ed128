"""Folders, locks and permissions."""

import fcntl
import hashlib
import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

STATE_FOLDER_VARIABLE = "XDG_STATE_HOME"
"""The environment variable that moves the state folder."""


def state_folder() -> Path:
    """For what is kept from run to run, but is not the user's own work. It may not exist yet."""
    home = os.environ.get(STATE_FOLDER_VARIABLE) or "~/.local/state"
    return Path(home).expanduser() / "sensepipe"


@contextmanager
def name_lock(path: Path) -> Iterator[bool]:
    """Lock a name in a folder against other processes, and say whether that was the only lock.

    It makes no file, and ends with its process. Names that differ only in case are one name.
    """
    # The lock is on a byte of the folder itself. A folder takes only shared locks: so each
    # process takes one, and then looks for another's.
    byte = int.from_bytes(hashlib.sha256(os.fsencode(path.name.casefold())).digest()[:7])
    layout = struct.Struct("hhqqi4x")
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        fcntl.fcntl(folder, fcntl.F_OFD_SETLK, layout.pack(fcntl.F_RDLCK, 0, byte, 1, 0))
        other = fcntl.fcntl(folder, fcntl.F_OFD_GETLK, layout.pack(fcntl.F_WRLCK, 0, byte, 1, 0))
        yield layout.unpack(other)[0] == fcntl.F_UNLCK
    finally:
        os.close(folder)


def make_private_folder(path: Path, exist_ok: bool = False) -> None:
    """Make a folder that only this user can open. Its parents are made as ordinary folders."""
    path.mkdir(0o700, parents=True, exist_ok=exist_ok)


def private_opener(path: str, flags: int) -> int:
    """An `opener` for `open`, for a file in a private folder: only this user can read it."""
    return os.open(path, flags, 0o600)


@contextmanager
def short_ascii_path(file: Path) -> Iterator[bytes]:
    """Another name for a file, within the block, for a library that takes no other kind."""
    with file.open("rb") as opened:
        yield b"/proc/self/fd/%d" % opened.fileno()
