"""The connection to an OpenXR runtime, and its faults in our terms."""

import ctypes
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, ClassVar

import xr

from sensepipe import DeviceError, Disconnected, NoDevice, platform
from sensepipe_plugins.openxr.window_systems import EGL_EXTENSION, WINDOW_SYSTEM

_OPENGL, _CLOCK = "XR_KHR_opengl_enable", WINDOW_SYSTEM.clock_extension
_START_ADVICE = platform.system_advice(
    linux="Start Monado or SteamVR.",
    windows="Start SteamVR or Meta Quest Link, and make it the OpenXR runtime in its settings.",
)
_LOSSES = (xr.InstanceLostError, xr.SessionLostError, xr.SessionLossPending, xr.RuntimeFailureError)
_LOSS_PENDING = xr.StructureType.EVENT_DATA_INSTANCE_LOSS_PENDING
_HUNG = "the OpenXR runtime hung while it was being closed, so this run cannot open it again."
DESTROY_TIMEOUT = 2.0


@contextmanager
def translating_errors() -> Iterator[None]:
    """Raises OpenXR's errors as Disconnected or DeviceError."""
    try:
        yield
    except _LOSSES:
        raise Disconnected("the OpenXR runtime, or its headset, has gone") from None
    except xr.XrException as error:
        words = re.sub("(?<=[a-z])(?=[A-Z])", " ", type(error).__name__).lower()
        raise DeviceError(f"the OpenXR runtime refuses: {words}.") from None


class XrInstance:
    """The loader allows a process one at a time. Get it from `open`, and give it back with `close`.

    SteamVR on Linux can hang for ever in xrDestroyInstance. So its instance is kept for the next
    `open`, and is destroyed only once it has been lost.
    """

    _cached: ClassVar["XrInstance | None"] = None
    _destroy_thread: ClassVar[threading.Thread | None] = None

    @classmethod
    def open(cls, name: str, say: Callable[[str], None]) -> "XrInstance":
        instance, cls._cached = cls._cached, None
        if instance and instance._is_lost():
            instance._destroy(say)
            instance = None
        if cls._destroy_thread and cls._destroy_thread.is_alive():  # it holds the loader's lock
            raise DeviceError(_HUNG)
        instance = instance or cls(name)
        try:
            instance.system = xr.get_system(instance.handle, xr.SystemGetInfo())
        except (xr.FormFactorUnavailableError, xr.FormFactorUnsupportedError):
            instance.close(say)
            raise NoDevice("the OpenXR runtime finds no headset.") from None
        except xr.XrException:
            instance.close(say)
            raise
        return instance

    def __init__(self, name: str) -> None:
        self.system: Any = None
        try:
            offered = {
                extension.extension_name.decode()
                for extension in xr.enumerate_instance_extension_properties()
            }
            if _OPENGL not in offered:
                raise DeviceError("the OpenXR runtime does not take OpenGL. SteamVR does.")
            self._extensions = sorted(offered & {_OPENGL, EGL_EXTENSION, _CLOCK})
            application = xr.ApplicationInfo(ascii(name)[1:-1][:100] or "pipe", 0, "sensepipe")
            self.handle = xr.create_instance(
                xr.InstanceCreateInfo(
                    application_info=application, enabled_extension_names=self._extensions
                )
            )
        except (xr.RuntimeUnavailableError, xr.RuntimeFailureError):
            raise NoDevice(f"no OpenXR runtime is running. {_START_ADVICE}") from None
        runtime = xr.get_instance_properties(self.handle).runtime_name
        self._hangs_if_destroyed = (
            runtime.startswith(b"SteamVR") and platform.WINDOW_SYSTEM == "x11"
        )
        self._convert_time = _CLOCK in offered and self._function(WINDOW_SYSTEM.clock_function)

    def open_session(self) -> Any:
        """On the OpenGL context that is current."""
        ask = self._function("GetOpenGLGraphicsRequirementsKHR")  # it insists on being asked
        ask(self.handle, self.system, ctypes.byref(xr.GraphicsRequirementsOpenGLKHR()))
        binding = WINDOW_SYSTEM.graphics_binding(self._extensions)
        info = xr.SessionCreateInfo(system_id=self.system, next=binding)
        return xr.create_session(self.handle, info)

    @property
    def shares_clock(self) -> bool:
        """Whether the runtime's times can be put on ours."""
        return bool(self._convert_time)

    def seconds_until(self, frame: Any) -> float:
        """Until a frame is shown. The runtime's clock is its own."""
        if not self._convert_time:
            return float(2e-9 * frame.predicted_display_period)
        now, clock = xr.Time(), platform.native_clock_reading()
        reading = ctypes.cast(clock, self._convert_time.argtypes[1])
        self._convert_time(self.handle, reading, ctypes.byref(now))
        return float(1e-9 * (frame.predicted_display_time - now.value))

    def close(self, say: Callable[[str], None]) -> None:
        if self._hangs_if_destroyed:
            XrInstance._cached = self
        else:
            self._destroy(say)

    def _is_lost(self) -> bool:
        """This also drops the events that its last session left."""
        try:
            while xr.poll_event(self.handle).type != _LOSS_PENDING:
                pass
        except xr.XrException as outcome:
            return not isinstance(outcome, xr.EventUnavailable)
        return True

    def _destroy(self, say: Callable[[str], None]) -> None:
        """On a thread, so that no runtime can keep the run from ending."""

        def destroy() -> None:
            with suppress(xr.XrException):  # as when the runtime has gone
                xr.destroy_instance(self.handle)

        XrInstance._destroy_thread = thread = threading.Thread(target=destroy, daemon=True)
        thread.start()
        thread.join(DESTROY_TIMEOUT)
        if thread.is_alive():
            say(_HUNG)

    def _function(self, name: str) -> Any:
        """An extension's. pyopenxr's own wrapper of the OpenGL one imports only on Windows."""
        address = xr.get_instance_proc_addr(self.handle, f"xr{name}")
        return ctypes.cast(address, getattr(xr, f"PFN_xr{name}"))
