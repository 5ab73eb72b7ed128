"""`realsense.camera`."""

from collections.abc import Iterator
from pathlib import Path

from sensepipe import BadFile, DepthCamera, DepthStream, DeviceError, Problem
from sensepipe_plugins.realsense.live import LiveStream
from sensepipe_plugins.realsense.recorded import RecordedStream
from sensepipe_plugins.realsense.sensor import load_sdk


class RealSenseCamera(DepthCamera):
    """Depth and colour from a RealSense, or from a `.bag` or `.db3` recording of one.

    A `rate` chooses among a live camera's modes, and replaces a recording's own timing.
    """

    serial: str | None = None
    """Which camera. By default, the first."""
    resolution: tuple[int, int] | None = None
    """Of the depth, in pixels. By default, the mode nearest to 640 by 480 at 30 Hz."""

    _serial_in_use: str | None = None

    def check_settings(self) -> Iterator[Problem]:
        if self.file and self.file.suffix not in (".bag", ".db3"):
            yield Problem("file", f"{self.file.name} must be a recording named .bag or .db3.")

    def may_fall_back(self) -> bool:
        return super().may_fall_back() and self.serial is None

    def open_camera(self) -> DepthStream:
        # After an unplugging, wait for the same camera: another would not be where this was.
        serial = self.serial or self._serial_in_use
        stream = LiveStream(load_sdk(), serial, self.resolution, self.rate, self.color, self.say)
        self._serial_in_use = stream.serial
        return stream

    def open_recording(self, file: Path) -> DepthStream:
        sdk = load_sdk()
        for setting in ("serial", "resolution"):
            if getattr(self, setting) is not None:
                self.say(f"{setting} is not used, as a file is played.")
        try:
            return RecordedStream(sdk, file, self.color, self.say)
        except DeviceError as error:
            raise BadFile(file, f"cannot be played, so it may be cut short: {error}.") from None
