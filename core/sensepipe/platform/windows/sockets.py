"""What differs about network sockets."""

import select
import socket


def allow_rebinding(server: socket.socket) -> None:
    """Windows allows that anyway. Its SO_REUSEADDR would let two servers share a port."""


def wait_for_socket(end: socket.socket, seconds: float) -> bool:
    """Whether there is something to receive, within that time."""
    return bool(select.select([end], [], [], max(seconds, 0))[0])
