"""Gives an export's files their names only once all of them are whole."""

import filecmp
import re
import shutil
import uuid
from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path

from sensepipe import BadFile, platform

_SAME_IN_EVERY_FORMAT = (".npy", ".jsonl")


class Staging:
    """Files are written in a hidden folder within `folder`, which `close` removes."""

    def __init__(self, folder: Path) -> None:
        if problem := platform.path_problem(folder.as_posix()):
            raise BadFile(folder, f"{problem}. Choose a folder with --to.")
        folder = platform.long_path(folder)
        self._has_made_folder = not folder.exists()
        folder.mkdir(parents=True, exist_ok=True)
        self._folder = folder
        # Not by `mkdtemp`: on Windows its files stay private to this user after they are moved.
        self._hidden = folder / f".unfinished-{uuid.uuid4().hex[:12]}"
        self._hidden.mkdir()
        self._groups: list[tuple[str, dict[str, Path]]] = []

    def group(self, stem: str) -> Callable[[str], Path]:
        """For files that belong together: a function from how a name ends to where to write."""
        files: dict[str, Path] = {}
        self._groups.append((platform.portable_name(stem), files))
        number = len(self._groups)

        def new_file(ending: str) -> Path:
            ending = re.sub(r"[^\w.]", "_", ending)  # a stranger's schema may name its fields
            while ending.casefold() in map(str.casefold, files):
                ending = "_.".join(ending.rsplit(".", 1))
            files[ending] = self._hidden / f"{number}-{len(files)}.partial"
            return files[ending]

        return new_file

    def publish(self) -> list[Path]:
        """If any of a group's names is taken, in any case, they all gain the same number."""
        taken = {platform.folded_name(path.name): path for path in self._folder.iterdir()}
        published: list[Path] = []
        moved: dict[Path, Path] = {}
        try:
            for stem, files in self._groups:
                for name, staged in self._free_names(stem, files, taken).items():
                    if not name.exists():
                        platform.retry_while_in_use(partial(staged.rename, name))
                        moved[name], taken[platform.folded_name(name.name)] = staged, name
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

    def _free_names(
        self, stem: str, files: dict[str, Path], taken: dict[str, Path]
    ) -> dict[Path, Path]:
        stems = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
        choices = ({self._folder / (own + end): files[end] for end in files} for own in stems)
        is_free = partial(_is_free, taken)
        return next(names for names in choices if all(map(is_free, names, names.values())))


def _is_free(taken: dict[str, Path], name: Path, staged: Path) -> bool:
    """A recording's CSV and Parquet tables can share what lies beside them."""
    if not name.exists():
        return platform.folded_name(name.name) not in taken
    return name.suffix in _SAME_IN_EVERY_FORMAT and filecmp.cmp(name, staged, shallow=False)
