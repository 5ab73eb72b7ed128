"""`kinect.camera`."""

import math
from collections.abc import Iterator
from pathlib import Path

from sensepipe import (
    BadFile,
    DepthFrame,
    DeviceClock,
    DeviceError,
    Disconnected,
    Intrinsics,
    NoDevice,
    Out,
    Placed,
    Problem,
    Source,
    external,
)
from sensepipe_plugins.kinect.openni import Capture, DepthStream, load_sdk
from sensepipe_plugins.kinect.recording import check_recording

HOW_TO_OPEN = (
    "Close any program that uses it. If you lack permission, install a udev rule for it "
    "(libopenni2-0 brings one), and plug it in again."
)
SILENCE = 3.0
"""Seconds without a frame, after which a camera or a file has failed."""


class Camera(Source, Placed):
    """Depth from a Kinect, Xtion or Carmine through OpenNI2, or from a recording of one.

    A `rate` chooses among a live camera's modes, and replaces a recording's own timing.
    """

    frame: Out[DepthFrame] = external()
    file: Path | None = None
    """An `.oni` recording to play, once and skipping nothing, in place of a camera."""

    def check_settings(self) -> Iterator[Problem]:
        try:
            if self.file:
                check_recording(self.file)
        except BadFile as error:
            yield Problem("file", str(error))

    def is_live(self) -> bool:
        return self.file is None

    def is_finite(self) -> bool:
        return self.file is not None

    def start(self) -> None:
        if self.file:
            self._open_recording(self.file)
        else:
            self._open_camera()

    def wait(self, timeout: float) -> bool:
        try:
            if self._stream.wait(timeout):
                self._next, self._heard_at = self._stream.read(), self.now
                return True
        except DeviceError as error:
            raise Disconnected(str(error)) from None
        if not self._stream.is_attached():
            raise Disconnected("the camera was unplugged")
        if self.now - self._heard_at > SILENCE:
            raise Disconnected("the camera has stopped sending frames")
        return False

    def step(self) -> None:
        if self.file is None:
            self._send(self._next, self._clock.run_time(self._next.seconds))
            return
        self._send(self._next, self.now if self.rate else self._due)
        self._frames_left -= 1
        if self._frames_left <= 0:
            self.finish()
            return
        played, self._next = self._next, self._read_recorded(self.file)
        self._due += max(0.0, self._next.seconds - played.seconds)
        if not self.rate:
            self.wake_at(self._due)

    def stop(self) -> None:
        self._stream.close()

    def _open_camera(self) -> None:
        sdk = load_sdk()
        uris = sdk.Device.enumerate_uris()
        if not uris:
            raise NoDevice("OpenNI2 finds no camera")
        try:
            self._stream = DepthStream(sdk, uris[0])
        except DeviceError as error:
            raise DeviceError(f"the camera cannot be opened: {error}. {HOW_TO_OPEN}") from None
        self._stream.start(self.rate)
        self._clock = DeviceClock(self)
        self._heard_at = self.now

    def _open_recording(self, file: Path) -> None:
        sdk = load_sdk()
        try:
            # By descriptor: OpenNI2 crashes on a name that is not ASCII, and cuts a long one.
            with file.open("rb") as opened:
                self._stream = DepthStream(sdk, b"/proc/self/fd/%d" % opened.fileno())
            self._stream.start()
        except DeviceError as error:
            raise BadFile(file, f"cannot be played: {error}.") from None
        self._frames_left = self._stream.frame_count
        self._next, self._due = self._read_recorded(file), self.now

    def _read_recorded(self, file: Path) -> Capture:
        try:
            if self._stream.wait(SILENCE):
                return self._stream.read()
        except DeviceError as error:
            raise BadFile(file, f"is damaged: {error}.") from None
        raise BadFile(file, f"is damaged: its last {self._frames_left} frames cannot be read.")

    def _send(self, capture: Capture, time: float) -> None:
        depth = capture.depth[:, ::-1] if self._stream.mirrored else capture.depth
        (height, width), (across, upward) = depth.shape, self._stream.fov
        intrinsics = Intrinsics(
            fx=width / (2 * math.tan(across / 2)),
            fy=height / (2 * math.tan(upward / 2)),
            cx=(width - 1) / 2,
            cy=(height - 1) / 2,
        )
        self.frame.send(
            DepthFrame(
                time=time,
                depth=depth,
                scale=capture.scale,
                intrinsics=intrinsics,
                pose=self.placement,
            )
        )
