r"""Which paths can be used, and what the errors of files mean.

Unless an administrator has set LongPathsEnabled, Windows opens a path of 260 characters or more
only in its extended form, which is absolute and normalized, and begins `\\?\`. That form means
nothing to users or to Linux. So a `LongPath` prints in the plain form, and gives the extended one
only to the system, through `__fspath__`.
"""

import errno
import os
import re
from collections.abc import Generator
from os import PathLike
from pathlib import Path, WindowsPath
from typing import Any, Self

from sensepipe.platform.file_names import portable_name

# Short of the limit, as a library that is given a folder adds names of its own to that.
_EXTEND_FROM = 200
_EXTENDED, _EXTENDED_UNC = "\\\\?\\", "\\\\?\\UNC\\"
_ERROR_MORE_DATA = 234  # from Wine, which cannot give the final name of a long path


class LongPath(WindowsPath):
    def __fspath__(self) -> str:
        whole = os.path.abspath(str(self))  # noqa: PTH100 (it must not follow links)
        if len(whole.encode("utf-16-le", "surrogatepass")) // 2 < _EXTEND_FROM:
            return str(self)
        if whole.startswith((_EXTENDED, "\\\\.\\")):
            return whole
        return _EXTENDED_UNC + whole[2:] if whole.startswith("\\\\") else _EXTENDED + whole

    def resolve(self, strict: bool = False) -> Self:
        try:
            return type(self)(_plain(os.path.realpath(self, strict=strict)))
        except OSError as error:
            if error.winerror != _ERROR_MORE_DATA:
                raise
            return self.absolute().parent.resolve(strict) / self.name

    # From Python 3.13, these two would give the system the plain form.
    def iterdir(self) -> Generator[Self, None, None]:
        return (self / name for name in os.listdir(self))  # noqa: PTH208

    def glob(self, pattern: Any, **options: Any) -> Generator[Self, None, None]:
        folder = Path(os.fspath(self))
        return (self / found.relative_to(folder) for found in folder.glob(pattern, **options))


def long_path(path: str | PathLike[str]) -> Path:
    """A `Path` that opens at any length, as do those made from it.

    Its `str` is for people and for storing. Give a library the path itself, or its `os.fspath`.
    """
    return LongPath(_plain(str(Path(path))))


def _plain(path: str) -> str:
    if path.upper().startswith(_EXTENDED_UNC):
        return "\\\\" + path[len(_EXTENDED_UNC) :]
    return path.removeprefix(_EXTENDED) if path[5:6] == ":" else path


def path_problem(written: str) -> str | None:
    """Why this system can have no file at a path, as a clause to follow the path; or None."""
    path = long_path(written)
    if re.match(r"/[^/]+/", written) and not Path(*path.parts[:2]).exists():
        return "is an absolute path on Linux, and this is Windows"
    if path.drive and not path.root:
        return "has a colon, which Windows allows only as in C:\\"
    for name in path.parts[bool(path.anchor) :]:
        if name != ".." and name != portable_name(name):
            return f'has the name "{name}", which Windows does not allow'
    return None


def is_file_in_use(error: OSError) -> bool:
    """Whether the error may be only that another program has the file open."""
    # A sharing violation is EACCES, as is replacing an open file. Emptying a mapped one is EINVAL.
    return error.errno in (errno.EACCES, errno.EINVAL)


def is_broken_pipe(error: OSError) -> bool:
    """Whether the error is that of printing to a pipe whose reader has gone."""
    return isinstance(error, BrokenPipeError) or (
        error.errno == errno.EINVAL and error.filename is None and error.winerror is None
    )


def shell_quote(word: str) -> str:
    """One word of a command, as the user must type it."""
    return word if re.fullmatch(r"[\w.:\\/-]+", word) else f'"{word}"'  # for cmd and PowerShell
