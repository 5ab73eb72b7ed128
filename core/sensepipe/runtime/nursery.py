"""Forks workers from one fresh interpreter, so that they start at once and share its memory.

It has imported the runtime and nothing else: no node, no SDK, and no thread.
"""

import gc
import os
import select
import signal
import socket
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from sensepipe import system

PATIENCE = 60.0


@dataclass(frozen=True)
class Streams:
    """Where workers print."""

    stdout: int = 1
    stderr: int = 2


class Process:
    """A worker, which leads a process group. Its number stays its own until `end`."""

    def __init__(self, pid: int, parent: socket.socket) -> None:
        self._pid, self._parent = pid, parent
        self._handle = system.process_handle(pid)

    def has_exited(self, patience: float = 0) -> bool:
        poll = select.poll()
        poll.register(self._handle, select.POLLIN)
        return bool(poll.poll(1000 * patience))

    def end(self) -> int | None:
        """Kill it, and whatever it spawned. Returns its exit status."""
        with suppress(ProcessLookupError):
            os.killpg(self._pid, signal.SIGKILL)
        self.has_exited(PATIENCE)
        os.close(self._handle)
        try:
            return _ask(self._parent, str(self._pid), [])
        except OSError:  # the nursery has been killed, and its status with it
            return None


class Nursery:
    _spare: "Nursery | None" = None

    def __init__(self) -> None:
        self._open()

    @classmethod
    def prepare(cls) -> None:
        """Start one now, so that it imports on another core while the command does."""
        cls._spare = cls()

    @classmethod
    def take(cls) -> "Nursery":
        spare, cls._spare = cls._spare, None
        return spare or cls()

    def fork(self, name: str, line: int, streams: Streams) -> Process:
        try:
            pid = _ask(self._line, name, [line, streams.stdout, streams.stderr])
        except OSError:
            self.close()
            self._open()
            pid = _ask(self._line, name, [line, streams.stdout, streams.stderr])
        return Process(pid, self._line)

    def close(self) -> None:
        self._line.close()
        self._process.kill()
        self._process.wait()

    def _open(self) -> None:
        while (fd := os.open(os.devnull, os.O_RDWR)) <= 2:  # or a socket would stand as stdout
            os.set_inheritable(fd, True)
        os.close(fd)
        self._line, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self._line.settimeout(PATIENCE)
        with theirs:
            self._process = system.spawn(__name__, theirs.fileno())


def _ask(line: socket.socket, words: str, fds: list[int]) -> int:
    socket.send_fds(line, [words.encode(errors="replace")[:99]], fds)
    if not (answer := line.recv(99)):
        raise ConnectionError("the nursery has gone")
    return int(answer)


def _serve(line: socket.socket) -> int:
    """A request is a name with a worker's descriptors, or a number to reap. Only workers return."""
    with line, suppress(ConnectionError):
        while (request := socket.recv_fds(line, 99, 3))[0]:
            words, fds, _, _ = request
            if not fds:
                answer = os.waitstatus_to_exitcode(os.waitpid(int(words), 0)[1])
            elif answer := os.fork():
                os.setpgid(answer, answer)
                for fd in fds:
                    os.close(fd)
            else:
                return _become_worker(words, *fds)
            line.send(b"%d" % answer)
    os._exit(0)


def _become_worker(name: bytes, line: int, stdout: int, stderr: int) -> int:
    os.setpgid(0, 0)
    for given, own in [(stdout, 1), (stderr, 2)]:
        os.dup2(given, own)
        os.close(given)
    with suppress(OSError):
        Path("/proc/self/comm").write_bytes(name)  # for those who read `top`
    return line


if __name__ == "__main__":
    system.on_stop_signal(lambda _: None)  # it ends with the supervisor, after its workers
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    system.allow_many_files()
    gc.disable()
    from sensepipe.runtime import worker

    gc.freeze()  # or each worker's first collection would copy these pages
    gc.enable()
    worker.main(_serve(socket.socket(fileno=int(sys.argv[1]))))
