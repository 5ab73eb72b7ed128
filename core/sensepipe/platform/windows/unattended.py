"""What a run needs of the system when nobody attends it."""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes.wintypes import DWORD

_ES_SYSTEM_REQUIRED, _ES_DISPLAY_REQUIRED, _ES_CONTINUOUS = 1, 2, 0x80000000
_SEM_FAILCRITICALERRORS, _SEM_NOGPFAULTERRORBOX = 1, 2


@contextmanager
def staying_awake() -> Iterator[None]:
    """Ask that the computer does not sleep, within the block."""
    set_state = ctypes.windll.kernel32.SetThreadExecutionState
    set_state(DWORD(_ES_CONTINUOUS | _ES_SYSTEM_REQUIRED | _ES_DISPLAY_REQUIRED))
    try:
        yield
    finally:
        set_state(DWORD(_ES_CONTINUOUS))


def postpone_screen_saver() -> None:
    """Count as the user's input, for the screen saver and the monitor's sleep.

    Call this often, on one thread, in a process that has a window.
    """
    ctypes.windll.kernel32.SetThreadExecutionState(DWORD(_ES_DISPLAY_REQUIRED))


def forbid_crash_dumps() -> None:
    """Keep this process's memory, which may hold a camera's pictures, from the disk."""
    # With these, Windows Error Reporting is not invoked, and no dialog waits for a click.
    ctypes.windll.kernel32.SetErrorMode(_SEM_FAILCRITICALERRORS | _SEM_NOGPFAULTERRORBOX)


def notify_service(status: str, is_well: bool) -> None:
    """Tell the service manager, if there is one, that the run is up. Task Scheduler has no way."""
