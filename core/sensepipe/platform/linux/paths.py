"""Which paths can be used, and what the errors of files mean."""

import re
import shlex
from os import PathLike
from pathlib import Path


def long_path(path: str | PathLike[str]) -> Path:
    """A `Path` that opens at any length, as do those made from it.

    Its `str` is for people and for storing. Give a library the path itself, or its `os.fspath`.
    """
    return Path(path)


def path_problem(written: str) -> str | None:
    """Why this system can have no file at a path, as a clause to follow the path; or None."""
    if re.match(r"[A-Za-z]:[/\\]|\\\\", written):
        return "is an absolute path on Windows, and this is Linux"
    return None


def is_file_in_use(error: OSError) -> bool:
    """Whether the error may be only that another program has the file open."""
    return False


def is_broken_pipe(error: OSError) -> bool:
    """Whether the error is that of printing to a pipe whose reader has gone."""
    return isinstance(error, BrokenPipeError)


def shell_quote(word: str) -> str:
    """One word of a command, as the user must type it."""
    return shlex.quote(word)
