"""The control connection: a message pipe, with handles duplicated into the worker."""

import _winapi
import math
import os
import struct
import time
from collections.abc import Collection, Sequence
from contextlib import suppress
from multiprocessing.connection import PipeConnection, wait
from typing import cast

from sensepipe.platform._native import Handle, monotonic
from sensepipe.platform.interfaces import Connection

_BUFFER_BYTES = 1 << 20  # a limit, not an allocation: sending must not wait for a starting worker
_REJECT_REMOTE_CLIENTS = 8
_PIPES_AT_ONCE, _TURN_SECONDS = 60, 0.005  # Windows waits for at most 64 handles
_LONGEST_WAIT = 3600
_HEADER = struct.Struct("QQ")  # how many bytes, and how many handles


class PipeEnd:
    """`peer` is the worker's process, and `lifeline` the pipe that its watchdog waits on."""

    def __init__(self, pipe: int, peer: Handle | None = None, lifeline: Handle | None = None):
        self.pipe: PipeConnection[bytes, bytes] = PipeConnection(pipe)
        self._peer, self._lifeline = peer, lifeline

    def send(self, data: bytes, handles: Sequence[Handle] = ()) -> None:
        values = struct.pack(f"{len(handles)}Q", *map(self._duplicate, handles))
        message = _HEADER.pack(len(data), len(handles)) + data + values
        # Not `send_bytes` and `recv_bytes`, which Ctrl-C would cut short.
        _winapi.WriteFile(self.pipe.fileno(), message, overlapped=True)[0].GetOverlappedResult(True)

    def receive(self) -> tuple[bytes, list[Handle]]:
        try:
            size, count = _HEADER.unpack(self._read(_HEADER.size))
            body = self._read(size + 8 * count) if size or count else b""
        except ConnectionError:
            raise EOFError from None
        return body[:size], list(map(Handle, struct.unpack_from(f"{count}Q", body, size)))

    def poll(self, seconds: float | None = 0) -> bool:
        return bool(wait_for_messages([self], math.inf if seconds is None else seconds))

    def close(self) -> None:
        self.pipe.close()
        self._peer = self._lifeline = None

    def _read(self, size: int) -> bytes:
        """The next bytes of a message, which arrives whole or not at all."""
        reading, _ = _winapi.ReadFile(self.pipe.fileno(), size, overlapped=True)
        reading.GetOverlappedResult(True)
        return reading.getbuffer() or b""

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
        left = min(max(deadline - monotonic(), 0), _TURN_SECONDS if others else _LONGEST_WAIT)
        with suppress(InterruptedError):  # by Ctrl-C, whose handler has run
            ready = wait(first, left) + [pipe for batch in others for pipe in wait(batch, 0)]
            if ready or monotonic() >= deadline:
                return [each for pipe, each in by_pipe.items() if pipe in ready]
