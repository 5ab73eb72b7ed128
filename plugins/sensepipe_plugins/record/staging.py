"""Gives an export's files their names only once all of them are whole."""

import filecmp
import re
import shutil
import tempfile
from collections.abc import Callable
from itertools import count
from pathlib import Path

_SAME_IN_EVERY_FORMAT = (".npy", ".jsonl")


class Staging:
    """Files are written in a hidden folder within `folder`, which `close` removes."""

    def __init__(self, folder: Path) -> None:
        self._has_made_folder = not folder.exists()
        folder.mkdir(parents=True, exist_ok=True)
        self._folder = folder
        self._hidden = Path(tempfile.mkdtemp(prefix=".unfinished-", dir=folder))
        self._groups: list[tuple[str, dict[str, Path]]] = []

    def group(self, stem: str) -> Callable[[str], Path]:
        """For files that belong together: a function from how a name ends to where to write."""
        files: dict[str, Path] = {}
        self._groups.append((stem, files))
        number = len(self._groups)

        def new_file(ending: str) -> Path:
            ending = re.sub(r"[^\w.]", "_", ending)  # a stranger's schema may name its fields
            while ending.casefold() in map(str.casefold, files):
                ending = "_.".join(ending.rsplit(".", 1))
            files[ending] = self._hidden / f"{number}-{len(files)}.partial"
            return files[ending]

        return new_file

    def publish(self) -> list[Path]:
        """If any of a group's names is taken, they all gain the same number."""
        published: list[Path] = []
        moved: dict[Path, Path] = {}
        try:
            for stem, files in self._groups:
                for name, staged in self._free_names(stem, files).items():
                    if not name.exists():
                        moved[staged.rename(name)] = staged
                    published.append(name)
        except BaseException:
            for name, staged in moved.items():
                name.rename(staged)
            raise
        return published

    def close(self) -> None:
        shutil.rmtree(self._hidden, ignore_errors=True)
        if self._has_made_folder and not any(self._folder.iterdir()):
            self._folder.rmdir()

    def _free_names(self, stem: str, files: dict[str, Path]) -> dict[Path, Path]:
        stems = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
        choices = ({self._folder / (own + end): files[end] for end in files} for own in stems)
        return next(names for names in choices if all(map(_is_free, names, names.values())))


def _is_free(name: Path, staged: Path) -> bool:
    """A recording's CSV and Parquet tables can share what lies beside them."""
    if not name.exists():
        return True
    return name.suffix in _SAME_IN_EVERY_FORMAT and filecmp.cmp(name, staged, shallow=False)
