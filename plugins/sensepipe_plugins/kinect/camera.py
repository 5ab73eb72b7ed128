"""`kinect.camera`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from sensepipe import BadFile, DepthCamera, DepthStream, DeviceError, NoDevice, Problem
from sensepipe_plugins.kinect import freenect, openni
from sensepipe_plugins.kinect.recording import check_recording


class Camera(DepthCamera):
    """Depth and colour from a Kinect, Xtion or Carmine, or depth from an `.oni` recording.

    A `rate` chooses among a live camera's modes, and replaces a recording's own timing.
    """

    library: Literal["openni", "freenect"] | None = None
    """By default, whichever of OpenNI2 and libfreenect finds a camera."""

    def check_settings(self) -> Iterator[Problem]:
        try:
            if self.file:
                check_recording(self.file)
        except BadFile as error:
            yield Problem("file", str(error))

    def open_camera(self) -> DepthStream:
        reasons = []
        for name, library in [("openni", openni), ("freenect", freenect)]:
            try:
                if self.library in (None, name):
                    stream: DepthStream = library.open_camera(self.rate, self.color)
                    return stream
            except NoDevice as absence:
                reasons.append(str(absence))
        raise NoDevice("; ".join(reasons))

    def open_recording(self, file: Path) -> DepthStream:
        sdk = openni.load_sdk()
        try:
            # By descriptor: OpenNI2 crashes on a name that is not ASCII, and cuts a long one.
            with file.open("rb") as opened:
                return openni.Stream(sdk, b"/proc/self/fd/%d" % opened.fileno()).start()
        except DeviceError as error:
            raise BadFile(file, f"cannot be played: {error}.") from None
