"""What every depth camera's node does, whatever its SDK."""

from pathlib import Path
from typing import Protocol

from sensepipe.devices import DeviceClock, Placed
from sensepipe.errors import BadFile, DeviceError, Disconnected
from sensepipe.messages.tracking import DepthFrame
from sensepipe.node import Source
from sensepipe.ports import Out, external

UNPLUG_CHECK_AFTER = 0.4
"""Seconds without a frame before the bus is searched for the camera, which is slow."""
FRAME_TIMEOUT = 3.0
"""Seconds without a frame, after which a camera or a file has failed."""
FIRST_FRAME_TIMEOUT = 10.0
"""Seconds that a camera has, once it is open, to send its first frame."""


class DepthStream(Protocol):
    """An SDK's frames, in our conventions but on the device's clock. Faults are DeviceErrors."""

    def read(self, timeout: float) -> DepthFrame | None:
        """A frame that owns its pixels, or None if none came. Raises EOFError at a file's end."""

    def is_attached(self) -> bool:
        """Whether the camera is still plugged in. It is asked only after a silence."""

    def close(self) -> None:
        """Release the camera or the file."""


class DepthCamera(Source, Placed):
    """Paces, times and places a `DepthStream`. A driver overrides the two `open_` methods."""

    frame: Out[DepthFrame] = external()
    """Each picture, on the run's clock and with the camera's pose."""
    file: Path | None = None
    """A recording to play, once and skipping nothing, in place of a camera."""
    color: bool = True
    """Whether to send aligned colour too, where there is any."""

    def open_camera(self) -> DepthStream:
        """Open the real camera. Raise NoDevice if there is none."""
        raise NotImplementedError

    def open_recording(self, file: Path) -> DepthStream:
        """Open a recording in the SDK's own format. Raise BadFile if it cannot be read."""
        raise NotImplementedError

    def is_live(self) -> bool:
        return self.file is None

    def may_fall_back(self) -> bool:
        return self.file is None

    def is_finite(self) -> bool:
        return self.file is not None

    def start(self) -> None:
        self._clock = DeviceClock(self)
        self._stream = self.open_recording(self.file) if self.file else self.open_camera()
        if self.file:
            try:
                self._next = self._read_recorded(self.file)
            except EOFError:
                self._stream.close()
                raise BadFile(self.file, "holds no depth frames.") from None
            except BadFile:
                self._stream.close()
                raise
        # Only now, as opening can take seconds.
        self._due = self._heard_at = self.now
        self._timeout = FIRST_FRAME_TIMEOUT

    def wait(self, timeout: float) -> bool:
        try:
            if frame := self._stream.read(timeout):
                self._next, self._heard_at, self._timeout = frame, self.now, FRAME_TIMEOUT
                return True
            silence = self.now - self._heard_at
            if silence > UNPLUG_CHECK_AFTER and not self._stream.is_attached():
                raise DeviceError("the camera was unplugged")
            if silence > self._timeout:
                raise DeviceError("the camera has stopped sending frames")
        except DeviceError as error:
            raise Disconnected(str(error)) from None
        return False

    def step(self) -> None:
        frame = self._next
        if self.file is None:
            time = self._clock.run_time(frame.time)
        else:
            time = self.now if self.rate else self._due
        self.frame.send(frame.replace(time=time, pose=self.placement))
        if self.file is not None:
            try:
                self._next = self._read_recorded(self.file)
            except EOFError:
                self.finish()
                return
            # A recorded clock may leap either way, as when it changes its time base.
            gap = self._next.time - frame.time
            self._due += gap if 0 <= gap < 60 else 1 / 30
            if not self.rate:
                self.wake_at(self._due)

    def stop(self) -> None:
        self._stream.close()

    def _read_recorded(self, file: Path) -> DepthFrame:
        try:
            if frame := self._stream.read(FRAME_TIMEOUT):
                return frame
        except DeviceError as error:
            raise BadFile(file, f"is damaged: {error}.") from None
        raise BadFile(file, "is damaged: its next frame cannot be read.")
