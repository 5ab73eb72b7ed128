"""One sitting's folder, held by one run at a time."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from sensepipe import BadFile, DeviceError
from sensepipe.platform import name_lock
from sensepipe_plugins.study.log import NAME, Design, Logged, LogWriter, differences, read_log
from sensepipe_plugins.study.rows import Row
from sensepipe_plugins.study.table import Table, save_table

LEAST_FREE_BYTES = 50 << 20
"""Enough for the recording of one more trial."""
_ANOTHER = "Choose another participant, or another `sitting`."


def check_resumable(folder: Path, design: Design) -> None:
    """Raises BadFile unless a run could begin, or go on, in this folder. It makes nothing."""
    if folder.parent.is_dir():
        with _locked(folder):
            _resumable_log(folder, design)


class Results:
    """Its methods raise BadFile for a folder that is not to be used, and DeviceError for a disk."""

    def __init__(
        self, folder: Path, design: Design, say: Callable[[str], None], syncs: bool
    ) -> None:
        """`syncs` is whether each row waits for the disk, as all that a person gave must."""
        self.folder, self._say = folder, say
        self.rows: list[Row] = []
        with ExitStack() as held, self.writing():
            folder.mkdir(parents=True, exist_ok=True)
            held.enter_context(_locked(folder))
            logged = _resumable_log(folder, design)
            self.rows = logged.rows
            self._log = LogWriter(folder, logged, design, syncs)
            held.callback(self._log.close)
            self._table = Table(folder / "trials.csv", say, syncs)
            self._table.update(self.rows)
            self._held = held.pop_all()

    def require_room(self) -> None:
        """So that a filling disk stops the study before a trial, and not in one."""
        with self.writing():
            free = shutil.disk_usage(self.folder).free
        if free < LEAST_FREE_BYTES:
            raise DeviceError(f"the disk has only {free >> 20} MiB free. {self._advice()}")

    def add(self, *rows: Row) -> None:
        with self.writing():
            for row in rows:
                self._log.add_row(row)
                self.rows.append(row)
            self._table.update(self.rows)

    def finish(self, thresholds: Sequence[Row]) -> None:
        """The log is closed last, so that a crash before then leaves the rest to be done again."""
        with self.writing():
            self._table.finish(self.rows)
            if thresholds:
                save_table(self.folder / "thresholds.csv", thresholds, self._say)
            self._log.finish()

    def close(self) -> None:
        self._held.close()

    @contextmanager
    def writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            text = f"{self.folder} cannot be written: {error.strerror}."
            raise DeviceError(f"{text} {self._advice()}") from None

    def _advice(self) -> str:
        safe = f"The {len(self.rows)} trials so far are safe. " * bool(self.rows)
        return f"{safe}Put that right, and the same command goes on from there."


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    with name_lock(folder) as is_alone:
        if not is_alone:
            raise BadFile(folder, f"is in use by another run. {_ANOTHER}")
        yield


def _resumable_log(folder: Path, design: Design) -> Logged:
    logged = read_log(folder)
    if logged.is_finished:
        raise BadFile(folder, f"holds a finished sitting, which is never overwritten. {_ANOTHER}")
    if not logged.rows and (folder / "trials.csv").exists():
        raise BadFile(folder, f"holds a table, but no {NAME} to go on from. {_ANOTHER}")
    if logged.rows and (changed := differences(logged.design, design)):
        text = f"holds {len(logged.rows)} trials that were run with other settings"
        advice = "To go on, put those back: part-1 has a copy. Or choose another `sitting`."
        raise BadFile(folder, f"{text}: {', '.join(changed)}. {advice}")
    return logged
