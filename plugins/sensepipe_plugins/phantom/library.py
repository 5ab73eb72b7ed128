"""OpenHaptics' HD library, for opening and closing a device. Its units are mm and newtons."""

import ctypes
import locale
import os
from enum import IntEnum
from pathlib import Path

import numpy as np

from sensepipe import DeviceError, NoDevice, platform
from sensepipe.geometry import Floats
from sensepipe_plugins.phantom._openhaptics import FUNCTIONS, ServoDriver, forward_error

ALREADY_OPEN = 0x301
SCHEDULER_ERRORS = (0x304, 0x500, 0x501)
ERRORS = {
    0x200: "its motors are warm",
    0x201: "it was asked for too much force",
    0x202: "its force changed too fast",
    0x203: "it moved too fast",
    0x204: "it could not give a force",
    0x300: "it reported a fault",
    ALREADY_OPEN: "it is open already, for another node",
    0x302: "the link to it has failed",
    0x303: "its link is not set up",
    0x304: "its servo timer has failed",
    0x500: "its scheduler refused the servo loop's priority",
    0x501: "its scheduler is full",
}
_HOW_TO_INSTALL = platform.system_advice(
    linux="Install the vendor's, then run: sudo ldconfig",
    windows="Install the vendor's 64-bit driver and OpenHaptics, then open a new terminal.",
)
_NO_HANDLE = 0xFFFFFFFF
_FORCE_OUTPUT, _FORCE_CLAMPING, _CALIBRATION_STYLE = 0x4000, 0x4001, 0x2555


class Rating(IntEnum):
    """What the library can be asked of a device."""

    USABLE_WORKSPACE = 0x2551
    STIFFNESS = 0x2602
    PEAK_FORCE = 0x2603
    CONTINUOUS_FORCE = 0x2604
    DAMPING = 0x2609


class Calibration(IntEnum):
    """From the least trouble for the user to the most."""

    AUTO = 2
    INKWELL = 4
    ENCODER_RESET = 1


class _Error(ctypes.Structure):
    _fields_ = [("code", ctypes.c_uint), ("internal", ctypes.c_int), ("device", ctypes.c_uint)]


def describe(code: int) -> str:
    """An error code, in words that can follow "as"."""
    return ERRORS.get(code, f"OpenHaptics gave error {code:#06x}")


def _sdk_folders() -> list[Path]:
    """The vendor's installer for Windows sets this variable."""
    base = os.environ.get("OH_SDK_BASE")
    return [Path(base, "lib/x64/Release"), Path(base, "lib/x64")] if base else []


class OpenDevice:
    """The device of that name in the vendor's setup program, or else the default one."""

    def __init__(self, name: str | None) -> None:
        absent = NoDevice if name is None else DeviceError
        try:
            self._hd = hd = platform.load_library("HD", folders=_sdk_folders())
        except OSError as error:
            raise absent(f"OpenHaptics cannot be loaded ({error}). {_HOW_TO_INSTALL}") from None
        locale.setlocale(locale.LC_NUMERIC, "C")  # it misreads its files under a decimal comma
        hd.hdGetError.restype, hd.hdInitDevice.restype = _Error, ctypes.c_uint
        self._error()  # an earlier connection's
        self._handle = hd.hdInitDevice(
            name.encode(locale.getencoding(), "replace") if name else None
        )
        code = self._error()
        if code == ALREADY_OPEN:  # and so is not ours to close
            raise DeviceError(f"the PHANToM cannot be opened: {describe(code)}. Give each a name.")
        if self._handle != _NO_HANDLE and code:
            self.close()
        if code or self._handle == _NO_HANDLE:
            raise absent(f"no PHANToM can be opened: {describe(code)}. Is it on, and set up?")
        styles = ctypes.c_int()
        hd.hdGetIntegerv(_CALIBRATION_STYLE, ctypes.byref(styles))
        self.calibration = next((s for s in Calibration if s & styles.value), Calibration.AUTO)

    def rating(self, which: Rating) -> Floats:
        numbers = (ctypes.c_double * 6)()
        self._hd.hdGetDoublev(which.value, numbers)
        return np.array(numbers)

    def servo_driver(self) -> ServoDriver:
        """Allow forces, and give what the servo thread needs."""
        self._hd.hdEnable(_FORCE_CLAMPING)
        self._hd.hdEnable(_FORCE_OUTPUT)
        if code := self._error():
            raise DeviceError(f"the PHANToM cannot be set up: {describe(code)}.")
        functions = {n: ctypes.cast(self._hd[n], ctypes.c_void_p).value or 0 for n in FUNCTIONS}
        return ServoDriver(functions, self._handle, self.calibration)

    def close(self) -> None:
        self._hd.hdDisableDevice(ctypes.c_uint(self._handle))

    def _error(self) -> int:
        """Empty the library's stack of errors. Returns the earliest, or 0.

        Those of a device that is running are that device's to deal with.
        """
        earliest = 0
        for _ in range(64):
            error = self._hd.hdGetError()
            if not error.code:
                break
            if error.code == ALREADY_OPEN or not forward_error(error.code, error.device):
                earliest = error.code
        return earliest
