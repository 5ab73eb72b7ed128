"""Shows the progress of a run that nobody attends: in its logs, and to the service manager."""

import logging
import math
import os
import queue
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial

from sensepipe import platform
from sensepipe.errors import SensepipeError
from sensepipe.launcher.events import EventLog
from sensepipe.launcher.health import HealthCheck
from sensepipe.launcher.log_files import LONGEST_ENTRY, DailyFiles, Quotas, log_folder
from sensepipe.platform import OutputStreams
from sensepipe.runtime.run_state import RunState

_FORMAT = logging.Formatter("%(asctime)s %(name)s: %(message)s", "%Y-%m-%d %H:%M:%S%z")
_MOST_WAITING = 2000
_FLUSH_TIMEOUT = 3.0


@contextmanager
def kiosk(pipeline: str) -> Iterator["KioskListener"]:
    """Keeps the computer awake, and logs a run from before its check until its end."""
    listener = KioskListener(pipeline)
    try:
        with platform.staying_awake():
            yield listener
    except SensepipeError as error:
        listener.keep(str(error))  # the caller shows it
        raise
    finally:
        listener.close()


class KioskListener(EventLog):
    """Logs events, and all that nodes print, to dated files and to standard error."""

    def __init__(self, pipeline: str) -> None:
        folder = log_folder(pipeline)
        files = DailyFiles(folder)
        files.setFormatter(_FORMAT)
        self._files, self._terminal = _Writer(files.handle), _Writer(_print)
        self._quotas, self._quotas_lock = Quotas(), threading.Lock()
        self._pipes: dict[str, tuple[int, threading.Thread]] = {}
        self._health, self._summary = HealthCheck(), ""
        self._write("kiosk", f"starting {pipeline}. The logs are in {folder}")

    def streams_for(self, process: str) -> OutputStreams:
        if process not in self._pipes:
            printed, sink = os.pipe()
            source = f"{process} printed"
            relay = threading.Thread(target=self._relay, args=[source, printed], daemon=True)
            relay.start()
            self._pipes[process] = sink, relay
        sink, _ = self._pipes[process]
        return OutputStreams(sink, sink)

    def event(self, time: float, node: str, text: str) -> None:
        self._log(node, text)

    def progress(self, state: RunState, time: float) -> None:
        self._renew_quotas(platform.monotonic())
        is_well, summary = self._health.update(state, time)
        if not is_well:
            summary += ", for too long"
        if summary != self._summary:
            self._summary = summary
            self._log("kiosk", f"{summary}.")
        platform.notify_service(summary, is_well)

    def ended(self, reason: str) -> None:
        self._write("kiosk", f"ended: {reason}.")

    def keep(self, text: str) -> None:
        """Write to the files alone."""
        self._files.put(_record("kiosk", text))

    def close(self) -> None:
        for sink, relay in self._pipes.values():
            os.close(sink)
            relay.join(_FLUSH_TIMEOUT)
        self._renew_quotas(math.inf)
        self._files.close()
        self._terminal.close()

    def _relay(self, source: str, fd: int) -> None:
        with open(fd, encoding="utf-8", errors="replace") as printed:
            for line in iter(partial(printed.readline, LONGEST_ENTRY), ""):
                self._log(source, line.rstrip("\n"))

    def _log(self, source: str, text: str) -> None:
        with self._quotas_lock:
            admitted = self._quotas.admit(source, text, platform.monotonic())
        if admitted is not None:
            self._write(source, admitted)

    def _renew_quotas(self, now: float) -> None:
        with self._quotas_lock:
            notices = self._quotas.renew(now)
        for source, text in notices:
            self._write(source, text)

    def _write(self, source: str, text: str) -> None:
        record = _record(source, text)
        self._files.put(record)
        self._terminal.put(record)


class _Writer:
    """Has a thread of its own, so that a stalled disk or terminal never holds the supervisor up."""

    def __init__(self, write: Callable[[logging.LogRecord], object]) -> None:
        self._waiting: queue.Queue[logging.LogRecord | None] = queue.Queue(_MOST_WAITING)
        self._thread = threading.Thread(target=self._run, args=[write], daemon=True)
        self._thread.start()

    def put(self, record: logging.LogRecord | None) -> None:
        with suppress(queue.Full):
            self._waiting.put_nowait(record)

    def close(self) -> None:
        self.put(None)
        self._thread.join(_FLUSH_TIMEOUT)

    def _run(self, write: Callable[[logging.LogRecord], object]) -> None:
        for record in iter(self._waiting.get, None):
            write(record)


def _record(source: str, text: str) -> logging.LogRecord:
    return logging.makeLogRecord({"name": source, "msg": text})


def _print(record: logging.LogRecord) -> None:
    with suppress(OSError):
        print(_FORMAT.format(record), file=sys.stderr, flush=True)
