"""A kiosk's log: a file for each day, whose size no node can drive up."""

import logging
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from logging.handlers import RotatingFileHandler
from pathlib import Path

from sensepipe import platform

FILE_BYTES = 1 << 20
DAYS_KEPT = 30
QUOTA_BYTES, QUOTA_SECONDS = 16 << 10, 3600
LONGEST_ENTRY = 4000

_DATED = "[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9].log*"
_STAMP_BYTES = len("2026-01-31 09:00:00+0100 : \n")


def log_folder(pipeline: str) -> Path:
    """Where a kiosk keeps the logs of the pipeline with that name."""
    return platform.state_folder() / "logs" / platform.portable_name(pipeline)


class DailyFiles(logging.Handler):
    """A day has two files at most, so a flood costs no other day. A full disk costs only lines."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._folder = folder

    def emit(self, record: logging.LogRecord) -> None:
        # Opened for each entry, so that the folder may be deleted, or the disk come back.
        file = self._folder / f"{date.fromtimestamp(record.created)}.log"
        with suppress(OSError):
            if not file.exists():
                platform.make_private_folder(self._folder, exist_ok=True)
                self._delete_old(file)
            day = _DayFile(file, "a", FILE_BYTES, 1, "utf-8", errors="backslashreplace")
            try:
                day.setFormatter(self.formatter)
                day.emit(record)
            finally:
                day.close()

    def _delete_old(self, today: Path) -> None:
        """By count and not by age, as a flat battery may have put the date anywhere."""
        files = [file for file in self._folder.glob(_DATED) if not file.name.startswith(today.name)]
        kept = sorted({file.name[:10] for file in files}, reverse=True)[: DAYS_KEPT - 1]
        for file in files:
            if file.name[:10] not in kept:
                with suppress(OSError):
                    file.unlink()


class _DayFile(RotatingFileHandler):
    def handleError(self, record: logging.LogRecord) -> None:  # noqa: N802
        """The default prints a traceback for each line that is lost."""


@dataclass
class _Account:
    opened: float
    spent: int = 0
    left_out: int = 0


class Quotas:
    """Gives each source of entries so many bytes an hour, so that none can drown the others."""

    def __init__(self) -> None:
        self._accounts: dict[str, _Account] = {}

    def admit(self, source: str, text: str, now: float) -> str | None:
        """What to write in place of the text, if anything."""
        account = self._accounts.setdefault(source, _Account(now))
        if not account.left_out:
            if len(text) > LONGEST_ENTRY:  # a traceback's point is at its end
                text = f"{text[: LONGEST_ENTRY // 2]} [...] {text[-LONGEST_ENTRY // 2 :]}"
            account.spent += _STAMP_BYTES + len(f"{source}{text}".encode(errors="replace"))
            if account.spent <= QUOTA_BYTES:
                return text
        account.left_out += 1
        return "says too much, so its next lines are left out." if account.left_out == 1 else None

    def renew(self, now: float) -> list[tuple[str, str]]:
        """Close the accounts whose hour is up. Gives a notice for each source that ran out."""
        due = [k for k, account in self._accounts.items() if now - account.opened >= QUOTA_SECONDS]
        counts = {source: self._accounts.pop(source).left_out for source in due}
        return [(source, f"{n} of its lines were left out.") for source, n in counts.items() if n]
