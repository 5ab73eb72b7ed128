"""What differs about network sockets."""

import socket

from sensepipe.platform.linux.connection import readable


def allow_rebinding(server: socket.socket) -> None:
    """Let a TCP socket bind a port that was closed just now, but never one that is in use."""
    server.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, True)


def wait_for_socket(end: socket.socket, seconds: float) -> bool:
    """Whether there is something to receive, within that time."""
    return bool(readable([end.fileno()], seconds))
