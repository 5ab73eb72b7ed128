"""The time of day. Before Python 3.13, `time.time` moves only with the system's 15.6 ms tick."""

import ctypes

_read_precise_time = ctypes.WinDLL("kernel32").GetSystemTimePreciseAsFileTime
_read_precise_time.restype = None
_FROM_1601_TO_1970 = 11_644_473_600 * 10**9


def wall_clock_ns() -> int:
    """Nanoseconds since 1970 in UTC, as finely as the system can tell."""
    _read_precise_time(ctypes.byref(hundreds := ctypes.c_uint64()))
    return hundreds.value * 100 - _FROM_1601_TO_1970
