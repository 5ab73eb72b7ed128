"""The Python calls that tie sensepipe to Linux. The native ones are in `ext/`."""

import contextlib
import ctypes
import fcntl
import hashlib
import os
import resource
import signal
import struct
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from pathlib import Path

# Ctrl-Z too: it would suspend the supervisor alone, and leave a stylus pushing.
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGTSTP)

# conda's Python is built for a libc so old that its `os` lacks these calls.
_LIBC, _MFD_CLOEXEC, _SYS_PIDFD_OPEN = ctypes.CDLL(None, use_errno=True), 1, 434


def shared_memory(label: str, size: int) -> int:
    """A sparse file of zeros with no name, which vanishes with its last user."""
    fd = _checked(_LIBC.memfd_create(f"sensepipe:{label[:60]}".encode()[:240], _MFD_CLOEXEC))
    os.ftruncate(fd, size)
    return fd


def process_handle(pid: int) -> int:
    """A file descriptor that becomes readable when the process has exited."""
    return _checked(_LIBC.syscall(_SYS_PIDFD_OPEN, pid, 0))


def new_bell() -> int:
    """A file descriptor that one process sleeps on, and others ring."""
    return os.eventfd(0, os.EFD_CLOEXEC | os.EFD_NONBLOCK)


def ring_bell(bell: int) -> None:
    os.eventfd_write(bell, 1)


def allow_many_files() -> None:
    """Each port costs a descriptor or two, and the usual soft limit is 1024."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, 16384)), hard))


def state_folder() -> Path:
    """For what is kept from run to run, but is not the user's own work. It may not exist yet."""
    return Path(os.environ.get("XDG_STATE_HOME") or "~/.local/state").expanduser() / "sensepipe"


@contextlib.contextmanager
def name_lock(path: Path) -> Iterator[bool]:
    """Lock a name in a folder against other processes, and say whether that was the only lock.

    It is a byte of the folder itself, so that even a killed process leaves nothing behind. A
    folder takes only shared locks: so each takes one, and then looks for another's.
    """
    byte = int.from_bytes(hashlib.sha256(os.fsencode(path.name.casefold())).digest()[:7])
    layout = struct.Struct("hhqqi4x")
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        fcntl.fcntl(folder, fcntl.F_OFD_SETLK, layout.pack(fcntl.F_RDLCK, 0, byte, 1, 0))
        other = fcntl.fcntl(folder, fcntl.F_OFD_GETLK, layout.pack(fcntl.F_WRLCK, 0, byte, 1, 0))
        yield layout.unpack(other)[0] == fcntl.F_UNLCK
    finally:
        os.close(folder)


def on_stop_signal(handler: Callable[[int], None]) -> None:
    """Call `handler` with the signal's number when the process is asked to end."""
    for number in STOP_SIGNALS:
        under_nohup = number == signal.SIGHUP and signal.getsignal(number) == signal.SIG_IGN
        if not under_nohup:
            signal.signal(number, lambda number, _frame: handler(number))


@contextlib.contextmanager
def stop_signals_to(handler: Callable[[int], None]) -> Iterator[None]:
    """For a while, and only if this is the main thread, which alone may handle them."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = {number: signal.getsignal(number) for number in STOP_SIGNALS}
    on_stop_signal(handler)
    try:
        yield
    finally:
        for number, earlier in before.items():
            signal.signal(number, earlier)


class Abandoned(BaseException):
    """Not an Exception, so that the code that it stops does not catch it."""


@contextlib.contextmanager
def abandoned_when(is_time: Callable[[], bool]) -> Iterator[None]:
    """Raises Abandoned within a block, if it runs on the main thread."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return

    def look(*_: object) -> None:
        if is_time():
            raise Abandoned

    before = signal.signal(signal.SIGALRM, look), signal.setitimer(signal.ITIMER_REAL, 0.2, 0.2)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, *before[1])
        signal.signal(signal.SIGALRM, before[0])


def spawn(module: str, fd: int) -> "subprocess.Popen[bytes]":
    """Run a module in a process group of its own, which the terminal's Ctrl-C does not reach."""
    # A pool of spinning BLAS threads in every process would starve the others.
    environment = {"OPENBLAS_NUM_THREADS": "1", **os.environ}
    return subprocess.Popen(
        [sys.executable, "-P", "-m", module, str(fd)],
        stdin=subprocess.DEVNULL,
        pass_fds=[fd],
        env=environment,
        process_group=0,
    )


def describe_exit(status: int | None) -> str:
    if status is None:
        return "ended, and its status is lost"
    if status < 0:
        return f"was killed by signal {-status} ({signal.strsignal(-status)})"
    return f"exited with status {status}"


def _checked(result: int) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result
