"""What both launchers need: starting an interpreter, watching a worker, and becoming one."""

import ctypes
import importlib
import os
import resource
import signal
import socket
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from sensepipe.platform import _native
from sensepipe.platform.interfaces import Connection, OutputStreams
from sensepipe.platform.linux.connection import SocketConnection, readable

KILL_TIMEOUT = 60.0
_SYS_PIDFD_OPEN = 434


class GroupLeader:
    """A worker, which leads a process group. Its pid stays its own until `reap` is called."""

    def __init__(self, pid: int, end: socket.socket, reap: Callable[[], int | None]) -> None:
        self.connection: Connection = SocketConnection(end)
        self._pid, self._reap = pid, reap
        # conda's Python is built for a libc so old that it has no os.pidfd_open.
        self._pidfd = ctypes.CDLL(None, use_errno=True).syscall(_SYS_PIDFD_OPEN, pid, 0)
        if self._pidfd < 0:
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))

    def has_exited(self, seconds: float = 0) -> bool:
        return bool(readable([self._pidfd], seconds))

    def kill(self) -> int | None:
        with suppress(ProcessLookupError):
            os.killpg(self._pid, signal.SIGKILL)
        has_exited = self.has_exited(KILL_TIMEOUT)
        os.close(self._pidfd)
        self.connection.close()
        return self._reap() if has_exited else None


def describe_exit(status: int | None) -> str:
    """How a process ended, in words that follow "it"."""
    if status is None:
        return "ended, and its status is lost"
    if status < 0:
        return f"was killed by signal {-status} ({signal.strsignal(-status)})"
    return f"exited with status {status}"


def raise_handle_limit() -> None:
    """Let this process hold the handles of a large pipeline."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)  # the usual soft limit is 1024
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, 16384)), hard))


def open_standard_streams() -> None:
    """If one is closed, the next socket would take its number, and be printed to."""
    while (fd := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(fd, True)
    os.close(fd)


def start_interpreter(
    module: str, end: socket.socket, arguments: list[str], streams: OutputStreams
) -> "subprocess.Popen[bytes]":
    """Call a module's `main` in a process group of its own, which Ctrl-C does not reach."""
    # A pool of spinning BLAS threads in every process would starve the others.
    environment = {"OPENBLAS_NUM_THREADS": "1", **os.environ}
    program = f"from {module} import main; main()"
    return subprocess.Popen(
        [sys.executable, "-P", "-c", program, str(end.fileno()), *arguments],
        stdin=subprocess.DEVNULL,
        stdout=streams.stdout,
        stderr=streams.stderr,
        pass_fds=[end.fileno()],
        env=environment,
        process_group=0,
    )


def run_worker(module: str, name: str, fd: int) -> None:
    os.set_inheritable(fd, False)
    _native.start_orphan_watchdog(os.dup(fd))
    with suppress(OSError):
        Path("/proc/self/comm").write_text(name, "utf-8")  # for those who read `top`
    importlib.import_module(module).main(SocketConnection(socket.socket(fileno=fd)))


def process_name(name: str) -> str:
    """As much of a name as the kernel keeps, in a form that any request can carry."""
    return name.replace("\0", "").encode(errors="replace")[:15].decode(errors="ignore") or "worker"


def prepare_interpreter() -> None:
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # if it is ignored, exit statuses are lost
    raise_handle_limit()
