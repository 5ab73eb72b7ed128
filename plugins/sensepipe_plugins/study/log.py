"""A sitting's log, which is what a resumed study believes. The tables are only made from it.

It is JSON Lines: the design, then a line for each trial, and a last one when the sitting is over.
Lines are only ever added, each in one write, so a crash can tear the last and no other.
"""

import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sensepipe import BadFile
from sensepipe_plugins.study.rows import Row

NAME = "log.jsonl"
Design = dict[str, Any]
"""All that decides a sitting's trials, as JSON holds it."""


@dataclass
class Logged:
    """What a log holds."""

    design: Design = field(default_factory=dict)
    rows: list[Row] = field(default_factory=list)
    is_finished: bool = False
    size: int = 0
    """In bytes, without a torn last line."""


def read_log(folder: Path) -> Logged:
    """Empty, if there is none. Raises BadFile."""
    path, logged = folder / NAME, Logged()
    try:
        *lines, _torn = path.read_bytes().split(b"\n")
    except FileNotFoundError:
        return logged
    except OSError as error:
        raise BadFile(path, f"cannot be read: {error.strerror}.") from None
    for number, line in enumerate(lines, 1):
        try:
            _take(json.loads(line), logged, is_first=number == 1)
        except (ValueError, RecursionError):
            if number == len(lines) and b"\0" in line:  # a power cut leaves unwritten blocks so
                break
            text = f"is damaged at line {number}. Put it back from a copy, or begin a new sitting."
            raise BadFile(path, text) from None
        logged.size += len(line) + 1
    return logged


def _take(entry: Any, logged: Logged, is_first: bool) -> None:
    match entry:
        case {"design": dict(design)} if is_first:
            logged.design = design
        case {"row": {"trial": int(number), "spoilt": _}} if not is_first:
            if number != len(logged.rows) + 1:
                raise ValueError
            logged.rows.append(entry["row"])
        case {"finished": True} if not is_first:
            logged.is_finished = True
        case _:
            raise ValueError


def differences(before: Design, now: Design) -> list[str]:
    """The names of the settings in which two designs differ."""
    return [name for name in {**before, **now} if before.get(name) != now.get(name)]


class LogWriter:
    """Each method returns once its line is on the disk, or raises OSError."""

    def __init__(self, folder: Path, logged: Logged, design: Design, syncs: bool) -> None:
        """Unless it `syncs`, a line outlasts a crash but not a power cut."""
        self._syncs = syncs
        self._file = (folder / NAME).open("ab", buffering=0)
        self._file.truncate(logged.size if logged.rows else 0)
        if not logged.rows:
            self._add({"design": design})

    def add_row(self, row: Row) -> None:
        self._add({"row": row})

    def finish(self) -> None:
        self._add({"finished": True})

    def close(self) -> None:
        self._file.close()

    def _add(self, entry: dict[str, Any]) -> None:
        data = f"{json.dumps(entry)}\n".encode()
        while data:  # a disk that is filling takes a part, and then refuses the rest
            data = data[self._file.write(data) :]
        if self._syncs:
            os.fsync(self._file.fileno())
