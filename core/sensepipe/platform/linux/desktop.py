"""The desktop, and how OpenGL is reached with and without one."""

import os
from typing import Any

WINDOW_GL_OPTIONS: dict[str, Any] = {"libgl": "libGL.so.1"}
"""For `moderngl.create_context`, in a window."""
HEADLESS_GL_OPTIONS: dict[str, Any] = {
    "backend": "egl",
    "libgl": "libGL.so.1",
    "libegl": "libEGL.so.1",
}
"""For `moderngl.create_context`, with no window."""


def has_desktop() -> bool:
    """Whether this process can open windows."""
    return bool(os.environ.get("DISPLAY"))


def prepare_windowing() -> None:
    """Call this before importing glfw, so that each window is told its true position."""
    os.environ.setdefault("PYGLFW_LIBRARY_VARIANT", "x11")  # Wayland hides it; XWayland tells
