"""What glfw does not know of a monitor: it calls most "Generic PnP Monitor", and 59.94 Hz 59."""

import ctypes
from ctypes import Structure, byref, sizeof
from ctypes.wintypes import DWORD, HANDLE, POINT, RECT, WCHAR
from typing import Any

_ONLY_ACTIVE_PATHS = 2
_GET_SOURCE_NAME, _GET_TARGET_NAME = 1, 2
_MODE_BYTES = 64
_Endpoint = DWORD * 3  # an adapter's LUID, and the id of one of its sources or targets
_HEADER = (("kind", DWORD), ("size", DWORD), ("endpoint", _Endpoint))


class _MonitorInfo(Structure):
    """MONITORINFOEXW."""

    _fields_ = (("size", DWORD), ("areas", RECT * 2), ("flags", DWORD), ("device", WCHAR * 32))


class _Path(Structure):
    """DISPLAYCONFIG_PATH_INFO."""

    _fields_ = (
        ("source", _Endpoint),
        ("source_details", DWORD * 2),
        ("target", _Endpoint),
        ("target_details", DWORD * 4),
        ("rate_numerator", DWORD),
        ("rate_denominator", DWORD),
        ("flags", DWORD * 4),
    )


class _SourceName(Structure):
    """DISPLAYCONFIG_SOURCE_DEVICE_NAME."""

    _fields_ = (*_HEADER, ("name", WCHAR * 32))


class _TargetName(Structure):
    """DISPLAYCONFIG_TARGET_DEVICE_NAME."""

    _fields_ = (*_HEADER, ("details", DWORD * 4), ("name", WCHAR * 64), ("path", WCHAR * 128))


def monitor_details(x: int, y: int) -> tuple[list[str], float]:
    """The names and exact rate of the monitor at a pixel. They are [] and 0 if glfw's will do."""
    user32 = ctypes.WinDLL("user32")
    user32.MonitorFromPoint.restype = HANDLE
    info = _MonitorInfo(size=sizeof(_MonitorInfo))
    if not user32.GetMonitorInfoW(HANDLE(user32.MonitorFromPoint(POINT(x, y), 0)), byref(info)):
        return [], 0

    def name_of(reply: Any, kind: int, endpoint: Any) -> str:
        request = reply(kind, sizeof(reply), endpoint)
        user32.DisplayConfigGetDeviceInfo(byref(request))
        return str(request.name)

    paths = [  # there are several where monitors mirror each other
        path
        for path in _active_paths(user32)
        if name_of(_SourceName, _GET_SOURCE_NAME, path.source) == info.device
    ]
    models = [name_of(_TargetName, _GET_TARGET_NAME, path.target) for path in paths]
    rates = (path.rate_numerator / path.rate_denominator for path in paths if path.rate_denominator)
    return [info.device.removeprefix("\\\\.\\"), *filter(None, models)], next(rates, 0)


def _active_paths(user32: ctypes.WinDLL) -> list[_Path]:
    path_count, mode_count = DWORD(), DWORD()
    user32.GetDisplayConfigBufferSizes(_ONLY_ACTIVE_PATHS, byref(path_count), byref(mode_count))
    paths = (_Path * path_count.value)()
    modes = ctypes.create_string_buffer(_MODE_BYTES * mode_count.value)
    error = user32.QueryDisplayConfig(
        _ONLY_ACTIVE_PATHS, byref(path_count), paths, byref(mode_count), modes, None
    )
    return [] if error else list(paths[: path_count.value])
