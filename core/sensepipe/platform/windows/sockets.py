"""What differs about network sockets."""

import select
import socket


def allow_rebinding(server: socket.socket) -> None:
    """Let a socket bind a port that was closed just now, but never share one."""
    # A TCP port that is exclusive cannot be bound again while its old connections linger.
    if server.type == socket.SOCK_DGRAM:
        server.setsockopt(socket.SOL_SOCKET, socket.SO_EXCLUSIVEADDRUSE, True)


def share_port(end: socket.socket) -> None:
    """Let a UDP socket bind a port along with others that do the same. Each hears broadcasts."""
    end.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, True)


def wait_for_socket(end: socket.socket, seconds: float) -> bool:
    """Whether there is something to receive, within that time."""
    return bool(select.select([end], [], [], max(seconds, 0))[0])


def keep_alive(end: socket.socket) -> None:
    """Probe a TCP connection each second that it is silent, so that a dead host ends it."""
    end.ioctl(socket.SIO_KEEPALIVE_VALS, (True, 1000, 1000))
