"""The connection to an OpenXR runtime, and its faults in our terms."""

import ctypes
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import xr
from OpenGL import EGL, GLX

from sensepipe import DeviceError, Disconnected, NoDevice

_OPENGL, _EGL, _CLOCK = "XR_KHR_opengl_enable", "XR_MNDX_egl_enable", "XR_KHR_convert_timespec_time"
_LOSSES = (xr.InstanceLostError, xr.SessionLostError, xr.SessionLossPending, xr.RuntimeFailureError)


@contextmanager
def translated() -> Iterator[None]:
    try:
        yield
    except _LOSSES:
        raise Disconnected("the OpenXR runtime, or its headset, has gone") from None
    except xr.XrException as error:
        words = re.sub("(?<=[a-z])(?=[A-Z])", " ", type(error).__name__).lower()
        raise DeviceError(f"the OpenXR runtime refuses: {words}.") from None


class Instance:
    def __init__(self, name: str) -> None:
        try:
            offered = {
                extension.extension_name.decode()
                for extension in xr.enumerate_instance_extension_properties()
            }
            if _OPENGL not in offered:
                raise DeviceError("the OpenXR runtime does not take OpenGL.")
            self._extensions = sorted(offered & {_OPENGL, _EGL, _CLOCK})
            application = xr.ApplicationInfo(ascii(name)[1:-1][:100] or "pipe", 0, "sensepipe")
            self.handle = xr.create_instance(
                xr.InstanceCreateInfo(
                    application_info=application, enabled_extension_names=self._extensions
                )
            )
        except (xr.RuntimeUnavailableError, xr.RuntimeFailureError):
            raise NoDevice("no OpenXR runtime is running. Start Monado or SteamVR.") from None
        try:
            self.system = xr.get_system(self.handle, xr.SystemGetInfo())
        except (xr.FormFactorUnavailableError, xr.FormFactorUnsupportedError):
            self.close()
            raise NoDevice("the OpenXR runtime finds no headset.") from None
        self._convert_time = _CLOCK in offered and self._function("ConvertTimespecTimeToTimeKHR")

    def open_session(self) -> Any:
        """On the OpenGL context that is current."""
        ask = self._function("GetOpenGLGraphicsRequirementsKHR")  # it insists on being asked
        ask(self.handle, self.system, ctypes.byref(xr.GraphicsRequirementsOpenGLKHR()))
        if context := GLX.glXGetCurrentContext():
            binding = xr.GraphicsBindingOpenGLXlibKHR(
                x_display=GLX.glXGetCurrentDisplay(),
                glx_drawable=GLX.glXGetCurrentDrawable(),
                glx_context=context,
            )
        elif _EGL in self._extensions:
            binding = xr.GraphicsBindingEGLMNDX(
                get_proc_address=ctypes.cast(
                    EGL.eglGetProcAddress.load(), xr.PFN_xrEglGetProcAddressMNDX
                ),
                display=EGL.eglGetCurrentDisplay(),
                context=EGL.eglGetCurrentContext(),
            )
        else:
            raise DeviceError("this OpenXR runtime needs a window, so it cannot run headless.")
        wish = xr.SessionCreateInfo(system_id=self.system, next=binding)
        return xr.create_session(self.handle, wish)

    def seconds_until(self, frame: Any) -> float:
        """A frame is shown. The runtime's clock is its own."""
        if not self._convert_time:
            return float(2e-9 * frame.predicted_display_period)
        now, clock = xr.Time(), xr.timespec(*divmod(time.monotonic_ns(), 10**9))
        self._convert_time(self.handle, ctypes.byref(clock), ctypes.byref(now))
        return float(1e-9 * (frame.predicted_display_time - now.value))

    def close(self) -> None:
        xr.destroy_instance(self.handle)

    def _function(self, name: str) -> Any:
        """An extension's. pyopenxr's own wrapper of the OpenGL one imports only on Windows."""
        address = xr.get_instance_proc_addr(self.handle, f"xr{name}")
        return ctypes.cast(address, getattr(xr, f"PFN_xr{name}"))
