"""The desktop, and how OpenGL is reached with and without one."""

from typing import Any

WINDOW_GL_OPTIONS: dict[str, Any] = {}
"""For `moderngl.create_context`, in a window."""
HEADLESS_GL_OPTIONS: dict[str, Any] = {}
"""For `moderngl.create_context`, with no window."""


def has_desktop() -> bool:
    """Whether this process can open windows."""
    return True


def prepare_windowing() -> None:
    """Call this before importing glfw, so that each window is told its true position."""
