"""What a run needs of the system when nobody attends it."""

import ctypes
import os
import resource
import socket
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path

_MADE_BY_SYSTEMD = Path("/run/systemd/system")  # as sd_booted(3) has it


@contextmanager
def staying_awake() -> Iterator[None]:
    """Ask that the computer does not sleep, within the block."""
    with ExitStack() as held:
        if _MADE_BY_SYSTEMD.is_dir():
            # The lock lasts until `cat` has no more to read, so it ends even if this is killed.
            command = ["systemd-inhibit", "--what=idle:sleep", "--who=sensepipe", "--why=A kiosk"]
            with suppress(FileNotFoundError):
                inhibitor = subprocess.Popen(
                    [*command, "cat"], stdin=subprocess.PIPE, process_group=0
                )
                held.enter_context(inhibitor)
                held.callback(inhibitor.kill)
        yield


def postpone_screen_saver() -> None:
    """Count as the user's input, for the screen saver and the monitor's sleep.

    Call this often, on one thread, in a process that has a window.
    """
    x11, display = _x11()
    if display:
        x11.XResetScreenSaver(display)
        x11.XSync(display, True)  # which also drops the events that every client is sent


def forbid_crash_dumps() -> None:
    """Keep this process's memory, which may hold a camera's pictures, from the disk."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def notify_service(status: str, is_well: bool) -> None:
    """Tell the service manager, if there is one, that the run is up. If well, feed its watchdog."""
    if address := os.environ.get("NOTIFY_SOCKET"):
        lines = ["READY=1", f"STATUS={' '.join(status.split())[:500]}", *["WATCHDOG=1"] * is_well]
        with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
            name = f"\0{address[1:]}" if address.startswith("@") else address
            manager.sendto("\n".join(lines).encode(errors="replace"), socket.MSG_DONTWAIT, name)


@cache
def _x11() -> tuple[ctypes.CDLL, ctypes.c_void_p]:
    x11 = ctypes.CDLL("libX11.so.6")
    x11.XOpenDisplay.restype = ctypes.c_void_p
    return x11, ctypes.c_void_p(x11.XOpenDisplay(None))
