"""A Kinect 1, through libfreenect."""

import ctypes
from ctypes import POINTER, c_int, c_int8, c_int16, c_long, c_uint32, c_void_p
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sensepipe import DepthFrame, DeviceError, Intrinsics, NoDevice, platform

_CAMERA_ONLY = 2  # claiming the motor or the microphones fails on later models
_VGA, _RGB = 1, 0
_DISPARITY, _REGISTERED, _MILLIMETRES = 0, 4, 5
_SHAPE = (480, 640)
_TICKS_A_SECOND = 60e6
# Nominal lenses. Registered depth is seen through the colour camera's.
_DEPTH_LENS = Intrinsics(fx=580, fy=580, cx=319.5, cy=239.5)
_COLOR_LENS = Intrinsics(fx=525, fy=525, cx=319.5, cy=239.5)
_FIRST_FRAME_WITHIN = 10.0
_HOW_TO_INSTALL = platform.system_advice(
    linux="sudo apt-get install libfreenect0.5",
    windows="build it, and put its DLL and libusb's in one folder on PATH",
)
_HOW_TO_OPEN = "Close any program that uses it, and check its power supply. " + (
    platform.system_advice(
        linux=platform.USB_ADVICE, windows="Give its camera the libusbK driver, with Zadig."
    )
)

_Callback = ctypes.CFUNCTYPE(None, c_void_p, c_void_p, c_uint32)


class _Mode(ctypes.Structure):
    _fields_ = (
        ("reserved", c_uint32),
        ("resolution_format_and_bytes", c_int * 3),
        ("size", c_int16 * 2),
        ("bits_rate_and_validity", c_int8 * 4),
    )


def millimetres_by_disparity() -> NDArray[np.uint16]:
    """The usual fit for an uncalibrated Kinect. 2047 is no reading."""
    millimetres = 1000 / (3.33095 - 0.0030711 * np.arange(2048))
    in_range = (millimetres > 0) & (millimetres <= 10_000)
    return np.where(in_range, millimetres.round(), 0).astype(np.uint16)


def open_camera(rate: float | None, color: bool) -> "FreenectStream":
    """Starts a Kinect 1. Raises NoDevice if there is none, or no libfreenect."""
    try:
        library = platform.load_library("freenect", "0.5")
    except OSError:
        raise NoDevice(f"libfreenect is missing ({_HOW_TO_INSTALL})") from None
    library.freenect_find_depth_mode.restype = library.freenect_find_video_mode.restype = _Mode
    context = c_void_p()
    if library.freenect_init(ctypes.byref(context), None) < 0:
        raise NoDevice("libfreenect cannot reach USB")
    stream = FreenectStream(library, context)
    try:
        stream.start(rate, color)
    except BaseException:
        stream.close()
        raise
    return stream


class FreenectStream:
    """The `DepthStream` of a Kinect 1."""

    def __init__(self, library: ctypes.CDLL, context: c_void_p) -> None:
        self._library = library
        self._context = context
        self._device = c_void_p()
        self._callbacks = _Callback(self._on_depth), _Callback(self._on_color)
        self._frame: DepthFrame | None = None
        self._color: NDArray[np.uint8] | None = None
        self._ticks = 0
        # fakenect has no calibration to give, and aborts if asked for anything but disparity.
        calibrated = hasattr(library, "freenect_copy_registration")
        self._table = None if calibrated else millimetres_by_disparity()

    def start(self, rate: float | None, color: bool) -> None:
        library, device = self._library, self._device
        library.freenect_set_log_level(self._context, 0)
        library.freenect_select_subdevices(self._context, _CAMERA_ONLY)
        if not self.is_attached():
            raise NoDevice("libfreenect finds no camera")
        if rate not in (None, 30):
            raise DeviceError(f"a Kinect offers no rate of {rate:g}, only 30")
        if library.freenect_open_device(self._context, ctypes.byref(device), 0) < 0:
            raise DeviceError(f"the Kinect cannot be opened. {_HOW_TO_OPEN}")
        kind = _DISPARITY if self._table is not None else _REGISTERED if color else _MILLIMETRES
        self._lens = _COLOR_LENS if kind == _REGISTERED else _DEPTH_LENS
        library.freenect_set_depth_callback(device, self._callbacks[0])
        self._call("set_depth_mode", device, library.freenect_find_depth_mode(_VGA, kind))
        self._call("start_depth", device)
        if kind == _REGISTERED:
            library.freenect_set_video_callback(device, self._callbacks[1])
            self._call("set_video_mode", device, library.freenect_find_video_mode(_VGA, _RGB))
            self._call("start_video", device)
        self._await_frame(_FIRST_FRAME_WITHIN)
        if self._frame is None:
            raise DeviceError("the Kinect sends no frames. Check its power supply.")

    def read(self, timeout: float) -> DepthFrame | None:
        self._await_frame(timeout)
        frame, self._frame = self._frame, None
        return frame

    def is_attached(self) -> bool:
        return bool(self._library.freenect_num_devices(self._context) > 0)

    def close(self) -> None:
        if self._device:
            self._library.freenect_stop_video(self._device)
            self._library.freenect_stop_depth(self._device)
            self._library.freenect_close_device(self._device)
        self._library.freenect_shutdown(self._context)

    def _await_frame(self, timeout: float) -> None:
        deadline = platform.monotonic() + timeout
        while self._frame is None:
            left = max(deadline - platform.monotonic(), 0)
            timeval = (c_long * 2)(*divmod(int(left * 1e6), 1_000_000))
            status = self._library.freenect_process_events_timeout(self._context, timeval)
            if status < 0 and status != -10:  # libusb's "interrupted by a signal"
                raise DeviceError("the link to the Kinect was lost")
            if not left:
                return

    def _call(self, name: str, *arguments: Any) -> None:
        if (status := getattr(self._library, f"freenect_{name}")(*arguments)) < 0:
            raise DeviceError(f"the Kinect cannot be started: freenect_{name} gave {status}.")

    def _on_depth(self, _device: int, pixels: int, stamp: int) -> None:
        self._ticks += (stamp - self._ticks) % 2**32  # its clock wraps every 71.6 s
        reused = np.ctypeslib.as_array(ctypes.cast(pixels, POINTER(ctypes.c_uint16)), _SHAPE)
        self._frame = DepthFrame(
            time=self._ticks / _TICKS_A_SECOND,
            depth=reused.copy() if self._table is None else self._table.take(reused, mode="clip"),
            scale=0.001,
            intrinsics=self._lens,
            color=self._color,
        )

    def _on_color(self, _device: int, pixels: int, _stamp: int) -> None:
        pointer = ctypes.cast(pixels, POINTER(ctypes.c_uint8))
        self._color = np.ctypeslib.as_array(pointer, (*_SHAPE, 3)).copy()
