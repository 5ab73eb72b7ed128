"""Job objects, and exit statuses."""

import _winapi
import ctypes
from ctypes.wintypes import BOOL, DWORD, HANDLE, INT, LPVOID

from sensepipe.platform.windows.win32 import function

KILLED_STATUS = 0x20000009  # in the range that Windows leaves to applications
_CRASHES = {
    0xC0000005: "an access violation",
    0xC000001D: "an illegal instruction",
    0xC0000094: "a division by zero",
    0xC00000FD: "a stack overflow",
    0xC0000135: "a missing DLL",
    0xC0000374: "a corrupt heap",
    0xC0000409: "a fatal error in native code",
    0xE06D7363: "an uncaught C++ exception",
}
_EXTENDED_LIMITS = 9
_DIE_ON_UNHANDLED_EXCEPTION, _KILL_ON_JOB_CLOSE = 0x400, 0x2000


class _JobLimits(ctypes.Structure):
    """JOBOBJECT_EXTENDED_LIMIT_INFORMATION."""

    _fields_ = (("times", ctypes.c_int64 * 2), ("flags", DWORD), ("rest", ctypes.c_int64 * 15))


def enter_own_job() -> None:
    """However this process ends, all that it spawned ends too. A crash waits for no dialog."""
    job = function("kernel32", "CreateJobObjectW", HANDLE, LPVOID, LPVOID)(None, None)
    limits = _JobLimits(flags=_KILL_ON_JOB_CLOSE | _DIE_ON_UNHANDLED_EXCEPTION)
    set_limits = function("kernel32", "SetInformationJobObject", BOOL, HANDLE, INT, LPVOID, DWORD)
    set_limits(job, _EXTENDED_LIMITS, ctypes.byref(limits), ctypes.sizeof(limits))
    assign = function("kernel32", "AssignProcessToJobObject", BOOL, HANDLE, HANDLE)
    assign(job, _winapi.GetCurrentProcess())


def describe_exit(status: int | None) -> str:
    """How a process ended, in words that follow "it"."""
    if status is None:
        return "ended, and its status is lost"
    if status == KILLED_STATUS:
        return "was killed"
    if status in _CRASHES:
        return f"crashed with {_CRASHES[status]} (0x{status:X})"
    return f"exited with status {status if status < 1 << 16 else f'0x{status:X}'}"


def raise_handle_limit() -> None:
    """Let this process hold the handles of a large pipeline."""
