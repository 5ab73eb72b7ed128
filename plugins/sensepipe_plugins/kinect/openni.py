"""A depth camera or a recording, through OpenNI2."""

import locale
import math
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sensepipe import DepthFrame, DeviceError, NoDevice, platform
from sensepipe_plugins.kinect.bindings import abandon, load_sdk
from sensepipe_plugins.kinect.optics import (
    KINECT_2_SIZE,
    PRIMESENSE_COLOR_FOV,
    DriverImage,
    Optics,
    Size,
)

_METRES_A_UNIT = {100: 0.001, 101: 0.0001}  # by OniPixelFormat
_RGB888 = 200
_USUAL_SIZE, _USUAL_RATE = (640, 480), 30
_PRIMESENSE_VENDOR, _PRIMESENSE_DRIVER = 0x1D27, b"PS1080"
_PLAYER_SETTLES, _NEXT_FRAME_WITHIN = 0.035, 2.0
_HOW_TO_OPEN = f"Close any program that uses it. {platform.USB_ADVICE}"
_played: set[bytes] = set()
"""OpenNI2 goes on listing each recording that this process has opened, as if it were a camera."""


def open_recording(
    sdk: Any, uri: bytes, sizes: Collection[Size], registered: bool
) -> "OpenNIStream":
    """Starts to play one, whose camera offered those sizes."""
    _played.add(uri)
    return OpenNIStream(sdk, uri, sizes, registered).start()


def open_camera(rate: float | None, color: bool, say: Callable[[str], None]) -> "OpenNIStream":
    """Starts a camera that OpenNI2 lists. Raises NoDevice if there is none."""
    sdk = load_sdk()
    uris = [uri for uri in sdk.Device.enumerate_uris() if uri not in _played]
    if not uris:
        raise NoDevice("OpenNI2 finds no camera")
    try:
        stream = OpenNIStream(sdk, uris[0])
    except DeviceError as error:
        raise DeviceError(f"the camera cannot be opened: {error}. {_HOW_TO_OPEN}") from None
    stream.start(rate, color)
    if stream.color_fault:
        say(f"it sends no colour, which the camera refuses: {stream.color_fault}.")
    return stream


class OpenNIStream:
    """The `DepthStream` of an OpenNI2 device. It raises DeviceError for whatever that refuses.

    A recording's camera offered `recorded_sizes`, and may have `registered` its depth.
    """

    def __init__(
        self, sdk: Any, uri: bytes, recorded_sizes: Collection[Size] = (), registered: bool = False
    ) -> None:
        self.color_fault = ""
        self.is_live_kinect_2 = False
        self._sdk = sdk
        self._uri = uri
        self._recorded_sizes = recorded_sizes
        self._depth_stream: Any = None
        self._color_stream: Any = None
        self._color: NDArray[np.uint8] | None = None
        self._frames_left = math.inf
        self._is_started, self._is_registered = False, registered
        with self._errors():
            self._device = sdk.Device(uri)

    def start(self, rate: float | None = None, color: bool = False) -> "OpenNIStream":
        """If this fails, the device is closed."""
        try:
            with self._errors():
                self._prepare_depth(rate)
                # Registration changes the depth's lens, so it is settled before any frame.
                if color:
                    self._try_color(self._prepare_color)
                self._depth_stream.start()
                self._is_started = True
                # Depth first: libfreenect2 registers each colour frame to the last depth frame.
                if self._color_stream:
                    self._try_color(self._color_stream.start)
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
            # libfreenect2 stamps by counting frames, and so runs slow whenever it misses one.
            arrival = platform.monotonic()
            with self._depth_stream.read_frame() as frame:
                picture = _picture(frame, np.uint16, 1)
                seconds = arrival if self.is_live_kinect_2 else frame.timestamp * 1e-6
                scale = _METRES_A_UNIT.get(frame.videoMode.pixelFormat.value)
            optics = self._optics
            if self._color_stream:
                optics = optics._replace(fov=self._color_optics.fov)
                if self._is_ready(self._color_stream, 0):
                    with self._color_stream.read_frame() as frame:
                        self._color, _ = self._color_optics.corrected(_picture(frame, np.uint8, 3))
        if scale is None:
            raise DeviceError("its frames are not depth in millimetres")
        self._frames_left -= 1
        depth, lens = optics.corrected(picture)
        return DepthFrame(
            time=seconds, depth=depth[..., 0], scale=scale, intrinsics=lens, color=self._color
        )

    def may_be_registered(self) -> bool:
        """Whether it has a colour stream, and registration to that would change its lens."""
        has_color = bool(self._device.has_sensor(self._sdk.SENSOR_COLOR))
        return has_color and not self._optics.is_kinect_2

    def is_attached(self) -> bool:
        return self._uri in self._sdk.Device.enumerate_uris()

    def close(self) -> None:
        handles = [*filter(None, [self._color_stream, self._depth_stream, self._device])]
        with self._errors():
            if self._frames_left < math.inf:
                # At a file's end its player spins over its streams, and crashes if one is removed.
                self._depth_stream.stop()
                time.sleep(_PLAYER_SETTLES)
            if self.is_live_kinect_2 and self._is_started and not self._is_streaming():
                # libfreenect2 stops only after its next frame, so it would wait for ever.
                abandon(self._sdk, handles)
                return
            for handle in handles:
                handle.close()
            if self.is_live_kinect_2:
                self._sdk.unload()  # libfreenect2 forgets a camera that it has closed three times

    def _prepare_depth(self, rate: float | None) -> None:
        stream = self._depth_stream = self._device.create_depth_stream()
        if stream is None:
            raise DeviceError("it has no depth stream")
        modes = stream.get_sensor_info().videoModes
        sizes = {*map(_size, modes), *self._recorded_sizes}
        self._optics = Optics.of_depth(_fov(stream), stream.get_mirroring_enabled(), sizes)
        if playback := self._device.playback:
            playback.speed = -1.0  # a frame for each read, so that none is lost
            playback.repeat = False
            self._frames_left = stream.get_number_of_frames()
            if self._is_registered:
                self._optics = self._optics._replace(fov=PRIMESENSE_COLOR_FOV)
            return
        self.is_live_kinect_2 = self._optics.is_kinect_2
        best_size = KINECT_2_SIZE if self.is_live_kinect_2 else _USUAL_SIZE
        stream.set_video_mode(_choose_mode(modes, best_size, rate))

    def _prepare_color(self) -> None:
        """Only if the device can register depth to it: colour that is not aligned is no use."""
        device, registered = self._device, self._sdk.IMAGE_REGISTRATION_DEPTH_TO_COLOR
        if not device.is_image_registration_mode_supported(registered):
            return
        if stream := device.create_color_stream():
            self._color_stream, depth = stream, self._depth_stream.get_video_mode()
            stream.configure_mode(*_size(depth), depth.fps, _RGB888)
            info, is_kinect_2 = device.get_device_info(), self.is_live_kinect_2
            is_primesense = (
                info.name == _PRIMESENSE_DRIVER or info.usbVendorId == _PRIMESENSE_VENDOR
            )
            fov = PRIMESENSE_COLOR_FOV if is_primesense else _fov(stream)
            mirrored = stream.get_mirroring_enabled() != is_kinect_2
            self._color_optics = Optics(fov, mirrored, is_kinect_2)
            device.set_image_registration_mode(registered)
            self._is_registered = True

    def _try_color(self, action: Callable[[], None]) -> None:
        """If it fails, the depth goes on alone, through its own lens."""
        try:
            action()
        except self._sdk.OpenNIError as error:
            self.color_fault = _reason(error)
            if self._is_registered:
                self._device.set_image_registration_mode(self._sdk.IMAGE_REGISTRATION_OFF)
            if self._color_stream:
                self._color_stream.close()  # after which it is falsy

    def _is_ready(self, stream: Any, timeout: float) -> bool:
        return self._sdk.wait_for_any_stream([stream], timeout) is not None

    def _is_streaming(self) -> bool:
        """Whether a new frame comes. One that is waiting may be old."""
        if self._is_ready(self._depth_stream, 0):
            self._depth_stream.read_frame().close()
        return self._is_ready(self._depth_stream, _NEXT_FRAME_WITHIN)

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except self._sdk.OpenNIError as error:
            raise DeviceError(_reason(error)) from None


def _reason(error: Any) -> str:
    words = (error.args[1] or b"").decode(locale.getencoding(), "replace").split()
    return (" ".join(words) or str(error.code)).rstrip(".!")


def _choose_mode(offered: list[Any], size: Size, rate: float | None) -> Any:
    """The mode nearest to 30 Hz and to `size`, as a driver's default may be 160 by 120.

    Millimetres are preferred to tenths of one, which reach only 6.5 m.
    """
    modes = [mode for mode in offered if mode.pixelFormat.value in _METRES_A_UNIT]
    if not modes:
        raise DeviceError("the camera offers no depth in millimetres")
    if not (fitting := [mode for mode in modes if rate in (None, mode.fps)]):
        rates = ", ".join(map(str, sorted({mode.fps for mode in modes})))
        raise DeviceError(f"the camera offers no rate of {rate:g}, only {rates}")
    return min(
        fitting,
        key=lambda mode: (
            abs(mode.fps - _USUAL_RATE),
            math.dist(_size(mode), size),
            -_METRES_A_UNIT[mode.pixelFormat.value],
        ),
    )


def _size(mode: Any) -> Size:
    return mode.resolutionX, mode.resolutionY


def _fov(stream: Any) -> tuple[float, float]:
    return stream.get_horizontal_fov(), stream.get_vertical_fov()


def _picture(frame: Any, dtype: type[np.generic], channels: int) -> DriverImage:
    """A copy of a frame's pixels, as the driver reuses its buffer."""
    size = np.dtype(dtype).itemsize
    row_bytes = frame.width * channels * size
    if not 0 < row_bytes <= frame.stride <= frame.dataSize / max(frame.height, 1):
        raise DeviceError("a frame is incomplete")
    shape, strides = (frame.height, frame.width, channels), (frame.stride, channels * size, size)
    pixels = np.ndarray(shape, dtype, frame.get_buffer_as_uint8(), strides=strides).copy()
    origin = (frame.cropOriginX, frame.cropOriginY) if frame.croppingEnabled else (0, 0)
    return DriverImage(pixels, _size(frame.videoMode), origin)
