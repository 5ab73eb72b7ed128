"""A depth camera or a recording, through OpenNI2."""

import math
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sensepipe import DepthFrame, DeviceError, Intrinsics, NoDevice
from sensepipe_plugins.kinect.bindings import import_openni

_LIBRARY_NAMES = ("libOpenNI2.so", "libOpenNI2.so.0")  # Debian ships only the second
_METRES_A_UNIT = {100: 0.001, 101: 0.0001}  # by OniPixelFormat
_RGB888 = 200
_PLAYER_SETTLES = 0.035
_HOW_TO_OPEN = (
    "Close any program that uses it. If you lack permission, install a udev rule for it "
    "(libopenni2-0 brings one), and plug it in again."
)


def load_sdk() -> Any:
    try:
        openni2 = import_openni()
    except ImportError:
        raise NoDevice("the openni package is missing (pip install openni)") from None
    library = _find_library()
    if library is None:
        raise NoDevice("OpenNI2 is missing (sudo apt-get install libopenni2-0)")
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


def open_camera(rate: float | None, color: bool) -> "Stream":
    sdk = load_sdk()
    uris = sdk.Device.enumerate_uris()
    if not uris:
        raise NoDevice("OpenNI2 finds no camera")
    try:
        stream = Stream(sdk, uris[0])
    except DeviceError as error:
        raise DeviceError(f"the camera cannot be opened: {error}. {_HOW_TO_OPEN}") from None
    return stream.start(rate, color)


class Stream:
    """Raises DeviceError for whatever OpenNI2 refuses."""

    def __init__(self, sdk: Any, uri: bytes) -> None:
        self._sdk = sdk
        self._uri = uri
        self._depth_stream: Any = None
        self._color_stream: Any = None
        self._color: NDArray[np.uint8] | None = None
        self._frames_left = math.inf
        with self._errors():
            self._device = sdk.Device(uri)

    def start(self, rate: float | None = None, color: bool = False) -> "Stream":
        """If this fails, the device is closed."""
        try:
            with self._errors():
                self._start_depth(rate)
            if color:
                self._start_color()
        except BaseException:
            self.close()
            raise
        return self

    def read(self, timeout: float) -> DepthFrame | None:
        if not self._frames_left:
            raise EOFError
        with self._errors():
            # Always wait first: with nothing to give, a read blocks for ever.
            if not self._is_ready(self._depth_stream, timeout):
                return None
            with self._depth_stream.read_frame() as frame:
                depth, seconds = _pixels(frame, np.uint16, 1)[..., 0], frame.timestamp * 1e-6
                scale = _METRES_A_UNIT.get(frame.videoMode.pixelFormat.value)
            if self._color_stream and self._is_ready(self._color_stream, 0):
                with self._color_stream.read_frame() as frame:
                    self._color = _pixels(frame, np.uint8, 3)[:, :: self._color_way]
        if scale is None:
            raise DeviceError("its frames are not depth in millimetres")
        self._frames_left -= 1
        (height, width), (across, upward) = depth.shape, self._fov
        lens = Intrinsics(
            fx=width / (2 * math.tan(across / 2)),
            fy=height / (2 * math.tan(upward / 2)),
            cx=(width - 1) / 2,
            cy=(height - 1) / 2,
        )
        depth = depth[:, :: self._depth_way]
        return DepthFrame(
            time=seconds, depth=depth, scale=scale, intrinsics=lens, color=self._color
        )

    def is_attached(self) -> bool:
        return self._uri in self._sdk.Device.enumerate_uris()

    def close(self) -> None:
        with self._errors():
            if self._frames_left < math.inf:
                # At a file's end its player spins over its streams, and crashes if one is removed.
                self._depth_stream.stop()
                time.sleep(_PLAYER_SETTLES)
            for handle in filter(None, [self._color_stream, self._depth_stream, self._device]):
                handle.close()

    def _start_depth(self, rate: float | None) -> None:
        stream = self._depth_stream = self._device.create_depth_stream()
        if stream is None:
            raise DeviceError("it has no depth stream")
        if playback := self._device.playback:
            playback.speed = -1.0  # a frame for each read, so that none is lost
            playback.repeat = False
            self._frames_left = stream.get_number_of_frames()
        elif rate is not None:
            offered = stream.get_sensor_info().videoModes
            modes = [mode for mode in offered if mode.pixelFormat.value in _METRES_A_UNIT]
            fitting = [mode for mode in modes if mode.fps == rate]
            if not fitting:
                rates = ", ".join(map(str, sorted({mode.fps for mode in modes})))
                raise DeviceError(f"the camera offers no rate of {rate:g}, only {rates}")
            stream.set_video_mode(max(fitting, key=lambda mode: mode.resolutionX))
        self._depth_way, self._fov = _way(stream), _fov(stream)
        stream.start()

    def _start_color(self) -> None:
        """Only if the device can register depth to it: colour that is not aligned is no use."""
        device, registered = self._device, self._sdk.IMAGE_REGISTRATION_DEPTH_TO_COLOR
        if not device.is_image_registration_mode_supported(registered):
            return
        with suppress(self._sdk.OpenNIError):
            if stream := device.create_color_stream():
                depth = self._depth_stream.get_video_mode()
                stream.configure_mode(depth.resolutionX, depth.resolutionY, depth.fps, _RGB888)
                way, fov = _way(stream), _fov(stream)
                stream.start()
                device.set_image_registration_mode(registered)
                self._color_stream, self._color_way, self._fov = stream, way, fov

    def _is_ready(self, stream: Any, timeout: float) -> bool:
        return self._sdk.wait_for_any_stream([stream], timeout) is not None

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except self._sdk.OpenNIError as error:
            reason = " ".join(os.fsdecode(error.args[1]).split()) or str(error.code)
            raise DeviceError(reason.rstrip(".!")) from None


def _way(stream: Any) -> int:
    """The step along a row that undoes any mirroring."""
    return -1 if stream.get_mirroring_enabled() else 1


def _fov(stream: Any) -> tuple[float, float]:
    return stream.get_horizontal_fov(), stream.get_vertical_fov()


def _pixels(frame: Any, dtype: type[np.generic], channels: int) -> NDArray[Any]:
    """A copy, as the buffer is reused."""
    size = np.dtype(dtype).itemsize
    if (
        not 0
        < frame.width * channels * size
        <= frame.stride
        <= frame.dataSize / max(frame.height, 1)
    ):
        raise DeviceError("a frame is incomplete")
    shape, strides = (frame.height, frame.width, channels), (frame.stride, channels * size, size)
    return np.ndarray(shape, dtype, frame.get_buffer_as_uint8(), strides=strides).copy()
