"""The control connection: a Unix stream socket, with descriptors passed as SCM_RIGHTS."""

import os
import select
import socket
import struct
from collections.abc import Collection, Sequence
from typing import cast

from sensepipe.platform._native import Handle
from sensepipe.platform.interfaces import Connection

_HEADER = struct.Struct("QQ")  # how many bytes, and how many handles
_HANDLES_AT_ONCE = 200  # the kernel takes up to 253


class SocketConnection:
    def __init__(self, end: socket.socket) -> None:
        end.setblocking(True)  # whatever default timeout a plugin has set
        self._socket = end

    def fileno(self) -> int:
        return self._socket.fileno()

    def send(self, data: bytes, handles: Sequence[Handle] = ()) -> None:
        self._socket.sendall(_HEADER.pack(len(data), len(handles)) + data)
        for first in range(0, len(handles), _HANDLES_AT_ONCE):
            batch = handles[first : first + _HANDLES_AT_ONCE]
            socket.send_fds(self._socket, [b"\0"], [handle.value for handle in batch])

    def receive(self) -> tuple[bytes, list[Handle]]:
        try:
            size, count = _HEADER.unpack(self._read(_HEADER.size))
            data, handles = self._read(size), list[Handle]()
            while len(handles) < count:
                handles += self._read_handles()
        except ConnectionError:  # the other end has closed, and left messages unread
            raise EOFError from None
        return data, handles

    def poll(self, seconds: float | None = 0) -> bool:
        return bool(readable([self.fileno()], seconds))

    def close(self) -> None:
        self._socket.close()

    def _read(self, size: int) -> bytes:
        data = b""
        while len(data) < size:
            if not (more := self._socket.recv(size - len(data), socket.MSG_WAITALL)):
                raise EOFError
            data += more
        return data

    def _read_handles(self) -> list[Handle]:
        marker, fds, flags, _ = socket.recv_fds(self._socket, 1, _HANDLES_AT_ONCE)
        handles = list(map(Handle, fds))
        if not marker:
            raise EOFError
        if flags & socket.MSG_CTRUNC:
            raise OSError("this process may not open any more files")
        for fd in fds:
            os.set_inheritable(fd, False)
        return handles


def wait_for_messages(connections: Collection[Connection], seconds: float) -> list[Connection]:
    """Those on which `receive` would not wait. It waits for the first, up to that long."""
    by_fd = {cast(SocketConnection, each).fileno(): each for each in connections}
    return [by_fd[fd] for fd in readable(by_fd, seconds)]


def readable(fds: Collection[int], seconds: float | None) -> list[int]:
    poll = select.poll()
    for fd in fds:
        poll.register(fd, select.POLLIN)
    return [fd for fd, _ in poll.poll(None if seconds is None else 1000 * max(seconds, 0))]
