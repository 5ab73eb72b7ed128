"""How OpenXR is handed an OpenGL context, and a reading of the clock, on X11 and on Windows."""

import ctypes
from collections.abc import Callable, Collection
from typing import Any, NamedTuple

import xr

from sensepipe import DeviceError, platform

EGL_EXTENSION = "XR_MNDX_egl_enable"


class WindowSystem(NamedTuple):
    graphics_binding: Callable[[Collection[str]], Any]
    """For the current context, given the extensions that are enabled."""
    clock_extension: str
    clock_function: str
    """That extension's, from `platform.native_clock_reading` to an XrTime."""


def _glx_or_egl_binding(extensions: Collection[str]) -> Any:
    from OpenGL import EGL, GLX

    if context := GLX.glXGetCurrentContext():
        return xr.GraphicsBindingOpenGLXlibKHR(
            x_display=GLX.glXGetCurrentDisplay(),
            glx_drawable=GLX.glXGetCurrentDrawable(),
            glx_context=context,
        )
    if EGL_EXTENSION not in extensions:
        raise DeviceError("this OpenXR runtime needs a window, so it cannot run headless.")
    return xr.GraphicsBindingEGLMNDX(
        get_proc_address=ctypes.cast(EGL.eglGetProcAddress.load(), xr.PFN_xrEglGetProcAddressMNDX),
        display=EGL.eglGetCurrentDisplay(),
        context=EGL.eglGetCurrentContext(),
    )


def _wgl_binding(_extensions: Collection[str]) -> Any:
    from OpenGL import WGL

    return xr.GraphicsBindingOpenGLWin32KHR(WGL.wglGetCurrentDC(), WGL.wglGetCurrentContext())


WINDOW_SYSTEM = {
    "x11": WindowSystem(
        _glx_or_egl_binding, "XR_KHR_convert_timespec_time", "ConvertTimespecTimeToTimeKHR"
    ),
    "win32": WindowSystem(
        _wgl_binding,
        "XR_KHR_win32_convert_performance_counter_time",
        "ConvertWin32PerformanceCounterToTimeKHR",
    ),
}[platform.WINDOW_SYSTEM]
