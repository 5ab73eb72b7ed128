"""Recordings are published, so their paths have `~` for the home folder, which names a user."""

import os
from pathlib import Path


def abbreviated(path: str) -> str:
    """With forward slashes, if it lies in the home folder. Any other stays as it is."""
    if not Path(path).is_relative_to(home := _home()):
        return path
    return Path("~", Path(path).relative_to(home)).as_posix()


def expanded(path: str) -> str:
    """Another user's `~name` is left alone."""
    return _home() + path[1:] if path.startswith("~/") else path


def _home() -> str:
    return os.path.expanduser("~")  # noqa: PTH111, as pathlib raises for a user with no home
