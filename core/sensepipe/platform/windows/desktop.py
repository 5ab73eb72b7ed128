"""The desktop, and how OpenGL is reached with and without one."""

import ctypes
from ctypes import byref, sizeof
from ctypes.wintypes import DWORD, HANDLE, HWND, MSG, RECT
from functools import cache
from typing import Any

WINDOW_SYSTEM = "win32"
"""Whose handles an SDK must be given with an OpenGL context: "x11" or "win32"."""
WINDOW_GL_OPTIONS: dict[str, Any] = {}
"""For `moderngl.create_context`, in a window."""

_UOI_FLAGS, _WSF_VISIBLE = 1, 1
_PER_MONITOR_AWARE_V2, _PER_MONITOR_AWARE = -4, -3
_WM_CANCELMODE, _WM_LBUTTONUP = 0x1F, 0x202


class _GuiThreadInfo(ctypes.Structure):
    _fields_ = (
        ("size", DWORD),
        ("flags", DWORD),
        *((name, HWND) for name in ("active", "focus", "capture", "menu_owner", "moved", "caret")),
        ("caret_rectangle", RECT),
    )


class _TimingInfo(ctypes.Structure):
    """DWM_TIMING_INFO, which is packed. Its times are in counts of the performance counter."""

    _pack_ = 1
    _fields_ = (
        ("size", DWORD),
        ("refresh_rate", DWORD * 2),
        ("refresh_period", ctypes.c_uint64),
        ("compose_rate", DWORD * 2),
        ("vertical_blank", ctypes.c_uint64),
        ("rest", ctypes.c_byte * 256),
    )


def headless_gl_options() -> list[dict[str, Any]]:
    """For `moderngl.create_context`, with no window: one set for each device that may exist."""
    return [{}]  # WGL gives no choice


def has_desktop() -> bool:
    """Whether this process can open windows. A service's, or ssh's, would be seen by nobody."""
    station = HANDLE(_user32().GetProcessWindowStation())
    about = (DWORD * 3)()  # USEROBJECTFLAGS, whose flags come last
    _user32().GetUserObjectInformationW(station, _UOI_FLAGS, about, sizeof(about), None)
    return bool(about[2] & _WSF_VISIBLE)


def prepare_windowing() -> None:
    """Call this before importing glfw, and on each thread that uses it, to be told true pixels."""
    # glfw asks this for the process, which is refused if another library has already chosen.
    for awareness in (_PER_MONITOR_AWARE_V2, _PER_MONITOR_AWARE):
        if _user32().SetThreadDpiAwarenessContext(HANDLE(awareness)):
            break


def answer_window_messages() -> None:
    """Call this often on a thread with a headless context, which on Windows hides a window."""
    # Or any program that sends a message to every window would wait for this one.
    _user32().PeekMessageW(byref(MSG()), None, 0, 0, 0)


def end_modal_loop(thread_id: int) -> None:
    """End any drag or menu that keeps a thread, given by its native id, from its other work."""
    info = _GuiThreadInfo(size=sizeof(_GuiThreadInfo))
    _user32().GetGUIThreadInfo(thread_id, byref(info))
    if window := info.moved or info.menu_owner or info.capture:
        for message in (_WM_CANCELMODE, _WM_LBUTTONUP):
            _user32().PostMessageW(HWND(window), message, None, None)


def compositor_refresh() -> tuple[float, float] | None:
    """The `monotonic` time of a refresh near now, and the period, where the desktop tells them."""
    info, frequency = _TimingInfo(size=sizeof(_TimingInfo)), ctypes.c_int64()
    if ctypes.windll.dwmapi.DwmGetCompositionTimingInfo(None, byref(info)):
        return None
    if not (info.vertical_blank and info.refresh_period):
        return None
    ctypes.windll.kernel32.QueryPerformanceFrequency(byref(frequency))
    return info.vertical_blank / frequency.value, info.refresh_period / frequency.value


def native_clock_reading() -> "ctypes.Array[ctypes.c_int64]":
    """`monotonic`, as the system's SDKs take it: a timespec, or a performance counter."""
    counter = (ctypes.c_int64 * 1)()
    ctypes.windll.kernel32.QueryPerformanceCounter(counter)
    return counter


@cache
def _user32() -> ctypes.WinDLL:
    """Most processes never need it."""
    user32 = ctypes.WinDLL("user32")
    user32.GetProcessWindowStation.restype = user32.SetThreadDpiAwarenessContext.restype = HANDLE
    return user32
