"""Saves over files that another program may hold open, which on Windows locks them."""

import time
from collections.abc import Callable
from contextlib import suppress
from itertools import chain, count
from pathlib import Path
from typing import TypeVar

from sensepipe.platform.backend import is_file_in_use

T = TypeVar("T")

# In seconds. A virus scanner or an indexer lets go within their sum.
_RETRY_DELAYS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.3)


def retry_while_in_use(action: Callable[[], T]) -> T:
    """Do something to a file, and try again for a second if another program holds that."""
    for delay in _RETRY_DELAYS:
        try:
            return action()
        except OSError as error:
            if not is_file_in_use(error):
                raise
        time.sleep(delay)
    return action()


def save_over(path: Path, write: Callable[[Path], object]) -> Path:
    """Call `write` with the path or, if that file stays in use, a numbered one. Returns which."""
    try:
        retry_while_in_use(lambda: write(path))
    except OSError as error:
        if not (is_file_in_use(error) and path.is_file()):
            raise
        other = create_numbered(path)
        try:
            retry_while_in_use(lambda: write(other))
        except OSError:
            with suppress(OSError):
                other.unlink()
            raise
        return other
    return path


def create_numbered(wanted: Path) -> Path:
    """Make an empty file where none was: `a.ply`, or else `a-2.ply`, and so on."""
    numbered = (wanted.with_stem(f"{wanted.stem}-{number}") for number in count(2))
    for path in chain([wanted], numbered):
        with suppress(FileExistsError):
            if not path.exists():  # Windows would refuse a folder's name with another error
                path.touch(exist_ok=False)
                break
    return path
