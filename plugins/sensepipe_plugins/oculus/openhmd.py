"""OpenHMD 0.3, for a DK2's orientation. It gives neither the gyro nor the magnetometer."""

import ctypes
from contextlib import ExitStack
from ctypes import byref, c_char_p, c_int, c_void_p

import numpy as np

from sensepipe import DeviceError, NoDevice, platform
from sensepipe.geometry import Floats

PRODUCT = b"Rift (DK2)"
_PRODUCT, _PATH = 1, 2
_ROTATION, _AUTOMATIC_UPDATE = 1, 0
_INSTALL_ADVICE = platform.system_advice(
    linux="Run: sudo apt-get install libopenhmd0",
    windows="Put a 64-bit build of it, and of hidapi, in a folder on PATH.",
)
_OPEN_ADVICE = platform.system_advice(
    linux='or you need the udev rule SUBSYSTEM=="usb", ATTR{idVendor}=="2833", MODE="0666".',
    windows="such as Oculus's service. As an administrator, run: net stop OVRService",
)


class Rift:
    """The first DK2 that is plugged in. Raises NoDevice."""

    def __init__(self) -> None:
        try:
            self._hmd = hmd = platform.load_library("openhmd", "0")
        except OSError as error:
            raise NoDevice(f"OpenHMD cannot be loaded ({error}). {_INSTALL_ADVICE}") from None
        for name in ("ctx_create", "device_settings_create", "list_open_device_s"):
            getattr(hmd, f"ohmd_{name}").restype = c_void_p
        hmd.ohmd_list_gets.restype = c_char_p
        self._context = c_void_p(hmd.ohmd_ctx_create())
        with ExitStack() as on_failure:
            on_failure.callback(self.close)
            if not (found := self._listed()):
                raise NoDevice("no Oculus DK2 is plugged in.")
            self._path, index = next(iter(found.items()))
            self._device = self._open(index)
            on_failure.pop_all()

    def orientation(self) -> Floats:
        """After every sample so far. Its yaw starts at 0, and it stays the same once unplugged."""
        quaternion = (ctypes.c_float * 4)()
        self._hmd.ohmd_ctx_update(self._context)
        self._hmd.ohmd_device_getf(self._device, _ROTATION, quaternion)
        return np.array(quaternion[:])

    def is_plugged_in(self) -> bool:
        return self._path in self._listed()

    def close(self) -> None:
        self._hmd.ohmd_ctx_destroy(self._context)

    def _listed(self) -> dict[bytes, int]:
        """The list always holds stand-ins too, which open and never move."""
        hmd, context = self._hmd, self._context
        return {
            hmd.ohmd_list_gets(context, index, _PATH): index
            for index in range(hmd.ohmd_ctx_probe(context))
            if hmd.ohmd_list_gets(context, index, _PRODUCT) == PRODUCT
        }

    def _open(self, index: int) -> c_void_p:
        hmd = self._hmd
        # The library's own thread would add a millisecond, and races with closing.
        settings = c_void_p(hmd.ohmd_device_settings_create(self._context))
        hmd.ohmd_device_settings_seti(settings, _AUTOMATIC_UPDATE, byref(c_int(False)))
        device = hmd.ohmd_list_open_device_s(self._context, index, settings)
        hmd.ohmd_device_settings_destroy(settings)
        if not device:
            raise DeviceError(f"the DK2 cannot be opened. Another program has it, {_OPEN_ADVICE}")
        return c_void_p(device)
