"""Tells when some files have been saved, from the system's notifications, through watchfiles."""

import math
import os
import time
from collections.abc import Collection, Generator
from pathlib import Path
from typing import Any

from sensepipe.errors import SensepipeError
from sensepipe.platform import long_path

DEBOUNCE = 0.15
"""Seconds with no further change, after which a save is taken to be whole."""


class FileEvents:
    """Watches folders and not files, as many editors save by renaming a new file over the old."""

    def __init__(self, module_folder: Path) -> None:
        """Any Python file in `module_folder` counts, as one that failed to import is not known."""
        self._module_folder = _real(module_folder)
        self._files: set[Path] = set()
        self._ancestors: set[Path] = set()
        self._batches: Generator[set[tuple[Any, str]], None, None] | None = None
        self._changed_at = math.inf

    def watch(self, files: Collection[Path]) -> None:
        """Watch these in place of any before. Neither they nor their folders need exist yet."""
        import watchfiles  # only a run that is watched pays for it

        # A symbolic link may be replaced, and so may the file that it leads to.
        self._files = {p for file in files for p in (_real(file), _real(file.parent) / file.name)}
        self._ancestors = {folder for file in self._files for folder in file.parents}
        folders = {self._module_folder, *(file.parent for file in self._files), *self._files}
        # Windows tells of a folder's renaming only to a watch on its parent.
        folders |= {folder.parent for folder in folders - self._files}
        nearest = (next(filter(os.path.isdir, [each, *each.parents]), None) for each in folders)
        existing = {os.fspath(folder) for folder in nearest if folder}  # a drive may be missing
        batches = watchfiles.watch(
            *existing,
            watch_filter=None,
            recursive=False,
            ignore_permission_denied=True,
            # In milliseconds. Each batch is fetched without waiting, so this needs no thread.
            debounce=1,
            step=1,
            rust_timeout=1,
            yield_on_timeout=True,
        )
        try:
            self._note(next(batches))  # which begins the watch
        except (FileNotFoundError, RuntimeError):
            self._changed_at = time.monotonic()  # a folder has just gone: the caller will be back
        except (OSError, UnicodeError) as error:
            raise SensepipeError(f"the pipeline's files cannot be watched: {error}") from None
        self._fetch()  # what the old watch saw before the new began
        self.close()
        self._batches = batches

    def has_changed(self) -> bool:
        """True once for each burst of changes, when it has ended. Then call `watch` again."""
        self._fetch()
        if time.monotonic() - self._changed_at < DEBOUNCE:
            return False
        self._changed_at = math.inf
        return True

    def postpone(self) -> None:
        """Have `has_changed` tell of the last change once more, a little later."""
        self._changed_at = time.monotonic()

    def close(self) -> None:
        if self._batches:
            self._batches.close()

    def _fetch(self) -> None:
        try:
            self._note(next(self._batches, set()) if self._batches else set())
        except (OSError, RuntimeError):  # as for a file whose name is not Unicode
            self._changed_at = time.monotonic()

    def _note(self, batch: set[tuple[Any, str]]) -> None:
        if any(self._matters(long_path(path), change.name) for change, path in batch):
            self._changed_at = time.monotonic()

    def _matters(self, path: Path, change: str) -> bool:
        return (
            path in self._files
            or (path in self._ancestors and change != "modified")
            or (path.parent == self._module_folder and path.suffix == ".py")
            or (path.parent in self._files and change != "modified")  # a setting names the folder
        )


def _real(path: Path) -> Path:
    try:
        return long_path(path).resolve()
    except (OSError, RuntimeError):  # as for links that form a loop
        return long_path(path).absolute()
