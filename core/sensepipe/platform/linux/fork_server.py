"""Forks workers from one clean interpreter, so that they start at once and share its memory.

It has imported the core and the workers' module, and nothing else: no node, no SDK, and no thread.
"""

import ctypes
import gc
import importlib
import os
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NoReturn

from sensepipe.platform.interfaces import OutputStreams, Process
from sensepipe.platform.linux import processes
from sensepipe.platform.linux.signals import on_stop_request

ANSWER_TIMEOUT = 60.0
_LONGEST_MESSAGE = 99
_TITLE = b"sensepipe fork server"


class ForkServer:
    """`is_clean` says that this process may itself be forked, which saves importing all again."""

    _server: "subprocess.Popen[bytes] | _Child"

    def __init__(self, module: str, is_clean: bool = False) -> None:
        processes.open_standard_streams()
        self._module = module
        self._start(is_clean)

    def launch(self, name: str, streams: OutputStreams) -> Process:
        name, (ours, theirs) = processes.process_name(name), socket.socketpair()
        with theirs:
            fds = [theirs.fileno(), streams.stdout, streams.stderr]
            try:
                pid = _request(self._socket, name, fds)
            except OSError:  # the server has been killed
                self.close()
                self._start(is_clean=False)
                pid = _request(self._socket, name, fds)
        return processes.GroupLeader(pid, ours, partial(_reap, self._socket, pid))

    def close(self) -> None:
        self._socket.close()
        self._server.kill()
        self._server.wait()

    def _start(self, is_clean: bool) -> None:
        self._socket, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self._socket.settimeout(ANSWER_TIMEOUT)
        with theirs:
            if not is_clean:
                arguments, streams = [self._module], OutputStreams()
                self._server = processes.start_interpreter(__name__, theirs, arguments, streams)
            elif pid := os.fork():
                self._server = _Child(pid)
            else:
                self._socket.close()
                _leave_parent(kept=theirs.fileno())
                _run(theirs, self._module)


class _Child:
    def __init__(self, pid: int) -> None:
        self._pid = pid

    def kill(self) -> None:
        with suppress(ProcessLookupError):
            os.kill(self._pid, signal.SIGKILL)

    def wait(self) -> None:
        with suppress(ChildProcessError):  # SIGCHLD is ignored
            os.waitpid(self._pid, 0)


def _leave_parent(kept: int) -> None:
    """Make a forked process what `start_interpreter` would have started."""
    os.setpgid(0, 0)
    with Path(os.devnull).open("rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    if not sys.flags.safe_path:
        del sys.path[0]
    with suppress(FileNotFoundError):
        os.closerange(3, kept)
        os.closerange(kept + 1, max(int(fd.name) for fd in Path("/proc/self/fd").iterdir()) + 1)
        # Or `pkill -9 -f "pipe run"` would kill a worker before it had cut its stylus's force.
        start, end = map(int, Path("/proc/self/stat").read_bytes().rsplit(b")")[-1].split()[45:47])
        ctypes.memmove(start, _TITLE[: end - start - 1].ljust(end - start, b"\0"), end - start)


def _request(server: socket.socket, text: str, fds: list[int]) -> int:
    socket.send_fds(server, [text.encode()], fds)
    if not (answer := server.recv(_LONGEST_MESSAGE)):
        raise ConnectionError("the fork server has gone")
    return int(answer)


def _reap(server: socket.socket, pid: int) -> int | None:
    try:
        return _request(server, str(pid), [])
    except OSError:  # the server has been killed, and the status is lost with it
        return None


def _serve(client: socket.socket) -> tuple[str, list[int]]:
    """A request is a name with a worker's descriptors, or a pid to reap. Only workers return."""
    client.setblocking(True)
    with client, suppress(ConnectionError):
        while (request := socket.recv_fds(client, _LONGEST_MESSAGE, 3))[0]:
            text, fds, _, _ = request
            if not fds:
                answer = os.waitstatus_to_exitcode(os.waitpid(int(text), 0)[1])
            elif answer := os.fork():
                os.setpgid(answer, answer)
                for fd in fds:
                    os.close(fd)
            else:
                os.setpgid(0, 0)
                return text.decode(), fds
            client.send(b"%d" % answer)
    os._exit(0)


def main() -> None:
    client, module = sys.argv[1:]
    _run(socket.socket(fileno=int(client)), module)


def _run(client: socket.socket, module: str) -> NoReturn:
    on_stop_request(lambda _: None)  # it ends with its client, after the workers
    processes.prepare_interpreter()
    gc.disable()
    importlib.import_module(module)
    gc.freeze()  # or each worker's first collection would copy these pages
    gc.enable()
    name, (connection, stdout, stderr) = _serve(client)
    on_stop_request(os._exit)
    for given, own in [(stdout, 1), (stderr, 2)]:
        os.dup2(given, own)
        os.close(given)
    _reopen_files()
    processes.run_worker(module, name, connection)
    sys.exit()


def _reopen_files() -> None:
    """A stream that was a file in the server would go on seeking in what may now be a pipe."""
    for name, fd in [("stdout", 1), ("stderr", 2)]:
        if getattr(sys, name) is None or getattr(sys, name).seekable():
            stream = open(fd, "w", 1, encoding="utf-8", closefd=False)  # noqa: SIM115
            setattr(sys, name, stream)
            setattr(sys, f"__{name}__", stream)
