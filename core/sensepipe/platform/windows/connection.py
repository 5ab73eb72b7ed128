"""The control connection: a message pipe, with handles duplicated into the worker."""

import _winapi
import os
import struct
import time
from collections.abc import Collection, Sequence
from multiprocessing.connection import PipeConnection, wait
from typing import cast

from sensepipe.platform._native import Handle, monotonic
from sensepipe.platform.interfaces import Connection

_BUFFER_BYTES = 1 << 20  # a limit, not an allocation: sending must not wait for a starting worker
_REJECT_REMOTE_CLIENTS = 8
_PIPES_AT_ONCE, _TURN_SECONDS = 60, 0.005  # Windows waits for at most 64 handles
_COUNT = struct.Struct("Q")


class PipeEnd:
    """`peer` is the worker's process, and `lifeline` the pipe that its watchdog waits on."""

    def __init__(self, pipe: int, peer: Handle | None = None, lifeline: Handle | None = None):
        self.pipe: PipeConnection[bytes, bytes] = PipeConnection(pipe)
        self._peer, self._lifeline = peer, lifeline

    def send(self, data: bytes, handles: Sequence[Handle] = ()) -> None:
        values = [self._duplicate(handle) for handle in handles]
        self.pipe.send_bytes(struct.pack(f"{1 + len(values)}Q", len(values), *values) + data)

    def receive(self) -> tuple[bytes, list[Handle]]:
        try:
            message = self.pipe.recv_bytes()
        except ConnectionError:
            raise EOFError from None
        (count,) = _COUNT.unpack_from(message)
        values = struct.unpack_from(f"{count}Q", message, _COUNT.size)
        return message[_COUNT.size * (1 + count) :], list(map(Handle, values))

    def poll(self, seconds: float | None = 0) -> bool:
        return bool(wait([self.pipe], seconds))

    def close(self) -> None:
        self.pipe.close()
        self._peer = self._lifeline = None

    def _duplicate(self, handle: Handle) -> int:
        assert self._peer is not None
        try:
            own, same = _winapi.GetCurrentProcess(), _winapi.DUPLICATE_SAME_ACCESS
            return _winapi.DuplicateHandle(own, handle.value, self._peer.value, 0, False, same)
        except PermissionError:
            raise BrokenPipeError("the worker has exited") from None


def pipe_pair() -> tuple[int, int]:
    """Both ends of a pipe. Only a named one can be waited on; nobody else can open this one."""
    name = rf"\\.\pipe\sensepipe-{os.urandom(16).hex()}"
    overlapped, mode = _winapi.FILE_FLAG_OVERLAPPED, _winapi.PIPE_READMODE_MESSAGE
    ours = _winapi.CreateNamedPipe(
        name,
        _winapi.PIPE_ACCESS_DUPLEX | _winapi.FILE_FLAG_FIRST_PIPE_INSTANCE | overlapped,
        _winapi.PIPE_TYPE_MESSAGE | mode | _REJECT_REMOTE_CLIENTS,
        1,
        _BUFFER_BYTES,
        _BUFFER_BYTES,
        _winapi.NMPWAIT_WAIT_FOREVER,
        _winapi.NULL,
    )
    access = _winapi.GENERIC_READ | _winapi.GENERIC_WRITE
    theirs = _winapi.CreateFile(name, access, 0, 0, _winapi.OPEN_EXISTING, overlapped, 0)
    _winapi.SetNamedPipeHandleState(theirs, mode, None, None)
    return ours, theirs


def wait_for_messages(connections: Collection[Connection], seconds: float) -> list[Connection]:
    """Those on which `receive` would not wait. It waits for the first, up to that long."""
    if not connections:
        time.sleep(max(seconds, 0))
        return []
    by_pipe = {cast(PipeEnd, each).pipe: each for each in connections}
    pipes, deadline = list(by_pipe), monotonic() + seconds
    first, *others = [pipes[i : i + _PIPES_AT_ONCE] for i in range(0, len(pipes), _PIPES_AT_ONCE)]
    while True:
        left = max(deadline - monotonic(), 0)
        ready = wait(first, min(left, _TURN_SECONDS) if others else left)
        ready += [pipe for batch in others for pipe in wait(batch, 0)]
        if ready or not left or not others:
            return [each for pipe, each in by_pipe.items() if pipe in ready]
