"""One stream of one librealsense sensor.

Sensors are used directly. `rs.pipeline` drops depth until colour has arrived, repeats depth in
later framesets, and holds the GIL for 15 s when there is no camera.
"""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sensepipe import DeviceError, Intrinsics, NoDevice, platform
from sensepipe_plugins.realsense.colors import decoder_for

_HOW_TO_GET_LIBRARIES = platform.system_advice(
    linux="sudo apt-get install libusb-1.0-0",
    windows="install the Visual C++ Redistributable, and on Windows N the Media Feature Pack",
)


def load_sdk() -> Any:
    """The `pyrealsense2` module. Raises NoDevice, with the fix."""
    try:
        import pyrealsense2
    except ImportError as error:
        lacks_library = "libusb" in str(error) or "DLL load failed" in str(error)
        fix = _HOW_TO_GET_LIBRARIES if lacks_library else platform.install_command("pyrealsense2")
        raise NoDevice(f"pyrealsense2 cannot be loaded ({fix})") from None
    return pyrealsense2


@contextmanager
def sdk_errors() -> Iterator[None]:
    """Turns the SDK's errors into DeviceError."""
    try:
        yield
    except RuntimeError as error:
        raise DeviceError(" ".join(str(error).split()).rstrip(".!")) from None


class StreamMode(NamedTuple):
    """One size, rate and format that a sensor offers."""

    sensor_number: int
    sensor: Any
    profile: Any

    @property
    def size(self) -> tuple[int, int]:
        return self.profile.width(), self.profile.height()

    @property
    def rate(self) -> int:
        return int(self.profile.fps())

    @property
    def format(self) -> str:
        return str(self.profile.format().name)

    @property
    def lens(self) -> Intrinsics:
        """The SDK's x and y point the other way from ours, and its sign in u and v does too."""
        lens = self.profile.get_intrinsics()
        return Intrinsics(fx=lens.fx, fy=lens.fy, cx=lens.ppx, cy=lens.ppy)


def modes_of(device: Any, stream: Any) -> list[StreamMode]:
    """All that a device offers of one type of stream."""
    return [
        StreamMode(number, sensor, profile.as_video_stream_profile())
        for number, sensor in enumerate(device.query_sensors())
        for profile in sensor.get_stream_profiles()
        if profile.stream_type() == stream
    ]


class SensorImage(NamedTuple):
    """One frame's pixels, with its time on the device's clock."""

    pixels: NDArray[Any]
    seconds: float
    scale: float
    """For depth, the metres in a unit."""


class SensorReader:
    """Collects the frames of some modes of one sensor, and keeps those of each apart."""

    def __init__(self, sdk: Any, modes: list[StreamMode], backlog: int) -> None:
        self._sdk = sdk
        self._sensor = modes[0].sensor
        self._queue = sdk.frame_queue(backlog)
        self._numbers: dict[Any, int] = {}
        for mode in modes:
            if mode.profile.stream_type() == sdk.stream.color:
                self._decode_color = decoder_for(sdk, mode.format)
        self._sensor.open([mode.profile for mode in modes])
        # By keyword, or it is taken for a Python callback, which can deadlock on the GIL.
        self._sensor.start(queue=self._queue)

    def take(self, timeout: float) -> SensorImage | None:
        """The next picture, as a copy: frames that are held stall the camera."""
        while True:
            arrived, frame = self._queue.try_wait_for_frame(round(timeout * 1000))
            if not arrived:
                return None
            stream, number = frame.profile.stream_type(), frame.get_frame_number()
            if self._numbers.get(stream) != number:
                self._numbers[stream] = number
                break
        seconds = frame.get_timestamp() / 1000
        if stream == self._sdk.stream.color:
            return SensorImage(self._decode_color(frame), seconds, 0)
        # The scale is a 32-bit float, in which 1 mm is 0.00100000005.
        scale = float(f"{frame.as_depth_frame().get_units():.7g}")
        return SensorImage(np.array(frame.get_data()), seconds, scale)

    def close(self) -> None:
        # A recording's thread may be blocked on the full queue, and stopping waits for it.
        with ThreadPoolExecutor(1) as helper:
            stopping = helper.submit(self._sensor.stop)
            while not stopping.done():
                self._queue.try_wait_for_frame(5)
        stopping.result()
        self._sensor.close()
