"""The desktop, and how OpenGL is reached with and without one."""

import ctypes
import os
import time
from typing import Any

WINDOW_SYSTEM = "x11"
"""Whose handles an SDK must be given with an OpenGL context: "x11" or "win32"."""
WINDOW_GL_OPTIONS: dict[str, Any] = {"libgl": "libGL.so.1"}
"""For `moderngl.create_context`, in a window."""

_EGL_OPTIONS = {"backend": "egl", "libgl": "libGL.so.1", "libegl": "libEGL.so.1"}
_MAX_EGL_DEVICES = 32


def headless_gl_options() -> list[dict[str, Any]]:
    """For `moderngl.create_context`, with no window: one set for each device that may exist."""
    # That variable is glcontext's own, and overrides whichever index is asked for.
    count = 1 if os.environ.get("GLCONTEXT_DEVICE_INDEX") else _MAX_EGL_DEVICES
    return [{**_EGL_OPTIONS, "device_index": index} for index in range(count)]


def has_desktop() -> bool:
    """Whether this process can open windows."""
    return bool(os.environ.get("DISPLAY"))


def prepare_windowing() -> None:
    """Call this before importing glfw, and on each thread that uses it, to be told true pixels."""
    os.environ.setdefault("PYGLFW_LIBRARY_VARIANT", "x11")  # Wayland hides it; XWayland tells


def answer_window_messages() -> None:
    """Call this often on a thread with a headless context, which on Windows hides a window."""


def end_modal_loop(thread_id: int) -> None:
    """End any drag or menu that keeps a thread, given by its native id, from its other work."""


def monitor_details(x: int, y: int) -> tuple[list[str], float]:
    """The names and exact rate of the monitor at a pixel. They are [] and 0 if glfw's will do."""
    return [], 0


def compositor_refresh() -> tuple[float, float] | None:
    """The `monotonic` time of a refresh near now, and the period, where the desktop tells them."""
    return None


def native_clock_reading() -> "ctypes.Array[ctypes.c_int64]":
    """`monotonic`, as the system's SDKs take it: a timespec, or a performance counter."""
    return (ctypes.c_int64 * 2)(*divmod(time.monotonic_ns(), 10**9))
