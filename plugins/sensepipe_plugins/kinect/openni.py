"""A thin binding to one OpenNI2 depth stream, live or recorded."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sensepipe import DeviceError, NoDevice

_LIBRARY_NAMES = ("libOpenNI2.so", "libOpenNI2.so.0")  # Debian ships only the second
_METRES_A_UNIT = {100: 0.001, 101: 0.0001}  # by OniPixelFormat


class Capture(NamedTuple):
    depth: NDArray[np.uint16]
    """As the device gave it: mirrored, if the stream is."""
    scale: float
    seconds: float
    """On the device's clock."""


def load_sdk() -> Any:
    try:
        from openni import openni2
    except ImportError:
        raise NoDevice("the openni package is missing: pip install openni") from None
    library = _find_library()
    if library is None:
        raise NoDevice("OpenNI2 is missing. On Debian or Ubuntu: sudo apt-get install libopenni2-0")
    openni2._dll_name = library.name
    try:
        openni2.initialize(str(library.parent))
    except openni2.InitializationError as error:
        raise NoDevice(" ".join(str(error).split())) from None
    return openni2


def _find_library() -> Path | None:
    own_build = os.environ.get("OPENNI2_REDIST64") or os.environ.get("OPENNI2_REDIST")
    usual = [Path("/usr/local/lib"), *Path("/usr/lib").glob("*-linux-*"), Path("/usr/lib")]
    folders = [Path(own_build)] if own_build else [*usual, Path("/usr/lib64")]
    candidates = (folder / name for folder in folders for name in _LIBRARY_NAMES)
    return next((path for path in candidates if path.is_file()), None)


class DepthStream:
    """Raises DeviceError for whatever OpenNI2 refuses."""

    def __init__(self, sdk: Any, uri: bytes) -> None:
        self._sdk = sdk
        self._uri = uri
        with self._errors():
            self._device = sdk.Device(uri)

    def start(self, rate: float | None = None) -> None:
        """If this fails, the device is closed."""
        with self._errors():
            try:
                self._open(rate)
            except BaseException:
                self._device.close()
                raise

    def _open(self, rate: float | None) -> None:
        stream = self._stream = self._device.create_depth_stream()
        if stream is None:
            raise DeviceError("it has no depth stream")
        self.frame_count = 0
        if playback := self._device.playback:
            playback.speed = -1.0  # a frame for each read, so that none is lost
            playback.repeat = False
            self.frame_count = stream.get_number_of_frames()
        elif rate is not None:
            self._choose_rate(rate)
        self.mirrored = stream.get_mirroring_enabled()
        self.fov = stream.get_horizontal_fov(), stream.get_vertical_fov()
        stream.start()

    def _choose_rate(self, rate: float) -> None:
        offered = self._stream.get_sensor_info().videoModes
        modes = [mode for mode in offered if mode.pixelFormat.value in _METRES_A_UNIT]
        fitting = [mode for mode in modes if mode.fps == rate]
        if not fitting:
            rates = ", ".join(map(str, sorted({mode.fps for mode in modes})))
            raise DeviceError(f"it offers no rate of {rate:g}, only {rates}")
        self._stream.set_video_mode(max(fitting, key=lambda mode: mode.resolutionX))

    def is_attached(self) -> bool:
        return self._uri in self._sdk.Device.enumerate_uris()

    def wait(self, timeout: float) -> bool:
        with self._errors():
            return self._sdk.wait_for_any_stream([self._stream], timeout) is not None

    def read(self) -> Capture:
        """Call this only after `wait` has said yes, or it may block for ever."""
        with self._errors(), self._stream.read_frame() as frame:
            scale = _METRES_A_UNIT.get(frame.videoMode.pixelFormat.value)
            if scale is None:
                raise DeviceError("its frames are not depth in millimetres")
            shape, strides = (frame.height, frame.width), (frame.stride, 2)
            if (
                frame.width < 1
                or frame.stride < 2 * frame.width
                or frame.dataSize < frame.stride * frame.height
            ):
                raise DeviceError("a frame is incomplete")
            pixels = np.ndarray(shape, np.uint16, frame.get_buffer_as_uint8(), strides=strides)
            return Capture(pixels.copy(), scale, frame.timestamp * 1e-6)  # the buffer is reused

    def close(self) -> None:
        with self._errors():
            self._stream.close()
            self._device.close()

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except self._sdk.OpenNIError as error:
            reason = " ".join(os.fsdecode(error.args[1]).split()) or str(error.code)
            raise DeviceError(reason.rstrip(".!")) from None
