"""What differs about network sockets."""

import socket

from sensepipe.platform.linux.connection import readable


def allow_rebinding(server: socket.socket) -> None:
    """Let a socket bind a port that was closed just now, but never share one."""
    if server.type == socket.SOCK_STREAM:
        server.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, True)


def share_port(end: socket.socket) -> None:
    """Let a UDP socket bind a port along with others that do the same. Each hears broadcasts."""
    end.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, True)


def wait_for_socket(end: socket.socket, seconds: float) -> bool:
    """Whether there is something to receive, within that time."""
    return bool(readable([end.fileno()], seconds))


def keep_alive(end: socket.socket) -> None:
    """Probe a TCP connection each second that it is silent, so that a dead host ends it."""
    end.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, True)
    end.setsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPIDLE, 1)
    end.setsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPINTVL, 1)
