"""Gives each `OutputPath` a name that no file has, and that no other run is about to write."""

import itertools
from contextlib import ExitStack
from pathlib import Path

from sensepipe.graph.plan import KeyPath
from sensepipe.platform import name_lock


class OutputPaths:
    """A node's reservations. They make no file, as the node may want a folder, or nothing."""

    def __init__(self) -> None:
        self._held = ExitStack()
        self._chosen: dict[KeyPath, Path] = {}

    def reserve(self, path: Path, place: KeyPath) -> Path:
        """results.csv, or else results-2.csv, and so on."""
        if place not in self._chosen:
            path.parent.mkdir(parents=True, exist_ok=True)
            numbered = (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(2))
            self._chosen[place] = next(filter(self._take, itertools.chain([path], numbered)))
        return self._chosen[place]

    def release(self) -> None:
        self._held.close()
        self._chosen.clear()

    def _take(self, path: Path) -> bool:
        with ExitStack() as lock:
            # In this order, as a run that writes the file lets go of its name afterwards.
            if not lock.enter_context(name_lock(path)) or path.exists():
                return False
            self._held.enter_context(lock.pop_all())
            return True
