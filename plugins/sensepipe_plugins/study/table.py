"""A CSV file that mirrors a list of rows, whatever a spreadsheet does to it meanwhile."""

import json
import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from sensepipe.platform import create_numbered, is_file_in_use, save_over
from sensepipe_plugins.study.rows import Row, columns_of

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")


class Table:
    """Raises OSError, unless the file is only held by another program."""

    def __init__(self, path: Path, say: Callable[[str], None], syncs: bool) -> None:
        self._path, self._say, self._syncs = path, say, syncs
        self._columns: list[str] = []
        self._count = 0
        self._stamp: tuple[int, int] | None = None
        """The file's size and time, as they were left."""
        self._has_told = False

    def update(self, rows: Sequence[Row]) -> None:
        """The rows are those of last time, and more."""
        try:
            self._write(rows)
        except OSError as error:
            self._stamp = None
            if not is_file_in_use(error):
                raise
            if not self._has_told:
                self._say(f"{self._path.name} is open elsewhere. It will catch up once closed.")
            self._has_told = True

    def finish(self, rows: Sequence[Row]) -> None:
        """If the file is still held, the rows go to one with a number."""
        self.update(rows)
        if rows and self._stamp is None:
            save_table(create_numbered(self._path), rows, self._say)
            self._say(f"{self._path.name} is still open, so the whole table is beside it.")

    def _write(self, rows: Sequence[Row]) -> None:
        new, is_ours = rows[self._count :], self._stamp and self._stamp == _stamp_of(self._path)
        if not rows:
            return
        if is_ours and all(row.keys() <= set(self._columns) for row in new):
            _write_through(self._path, "ab", _lines(new, self._columns), self._syncs)
        else:
            if not is_ours:
                self._keep_edits(rows)
            self._columns = columns_of(rows)
            _write_through(part := self._path.with_suffix(".part"), "wb", _csv(rows), self._syncs)
            try:
                part.replace(self._path)
            finally:
                part.unlink(missing_ok=True)
        self._count, self._stamp = len(rows), _stamp_of(self._path)

    def _keep_edits(self, rows: Sequence[Row]) -> None:
        """What somebody has saved over the table may hold their notes."""
        found = self._path.read_bytes() if self._path.exists() else b""
        if not any(_csv(earlier).startswith(found) for earlier in _stages(rows)):
            kept = self._path.with_stem(f"{self._path.stem}-edited")
            if not (kept.exists() and kept.read_bytes() == found):
                (kept := create_numbered(kept)).write_bytes(found)
                self._say(f"{self._path.name} was changed elsewhere. That is kept as {kept.name}.")


def save_table(path: Path, rows: Sequence[Row], say: Callable[[str], None]) -> None:
    """For a table that is written once."""
    if (saved := save_over(path, lambda to: _write_through(to, "wb", _csv(rows)))) != path:
        say(f"{path.name} is open elsewhere, so it is saved as {saved.name}.")


def _stages(rows: Sequence[Row]) -> list[Sequence[Row]]:
    """The rows as they were just before each new column, and now."""
    seen: set[str] = set()
    stages = [rows]
    for count, row in enumerate(rows):
        if count and not row.keys() <= seen:
            stages.append(rows[:count])
        seen.update(row)
    return stages


def _csv(rows: Sequence[Row]) -> bytes:
    columns = columns_of(rows)
    heading = ",".join(name if name.isidentifier() else _cell(name) for name in columns)
    return f"{heading}\r\n".encode(errors="replace") + _lines(rows, columns)


def _lines(rows: Sequence[Row], columns: list[str]) -> bytes:
    lines = (",".join(_cell(row.get(name)) for name in columns) for row in rows)
    return "".join(f"{line}\r\n" for line in lines).encode(errors="replace")


def _cell(value: Any) -> str:
    """Text is always in quotes, which tells "007" from 7, and is never a spreadsheet's formula."""
    if value is None or isinstance(value, int | float):
        return "" if value is None else str(value)
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    is_formula = _FORMULA.match(text) and text != "-inf"
    return '"' + "'" * bool(is_formula) + text.replace('"', '""') + '"'


def _write_through(path: Path, mode: str, data: bytes, syncs: bool = True) -> None:
    with path.open(mode) as file:
        file.write(data)
        if syncs:
            file.flush()
            os.fsync(file.fileno())


def _stamp_of(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return status.st_size, status.st_mtime_ns
