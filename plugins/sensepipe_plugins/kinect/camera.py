"""`kinect.camera`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from sensepipe import (
    BadFile,
    DepthCamera,
    DepthStream,
    DeviceError,
    Disconnected,
    NoDevice,
    Problem,
    platform,
    usb_devices,
)
from sensepipe_plugins.kinect import freenect, openni
from sensepipe_plugins.kinect.bindings import load_sdk
from sensepipe_plugins.kinect.recording import check_recording, sizes_offered

_KINECT_2_IDS = ("045e:02c4", "045e:02d8")


class KinectCamera(DepthCamera):
    """Depth and colour from a Kinect, Xtion or Carmine, or depth from an `.oni` recording.

    A `rate` chooses among a live camera's modes, and replaces a recording's own timing.
    """

    library: Literal["openni", "freenect"] | None = None
    """By default, whichever of OpenNI2 and libfreenect finds a camera."""
    registered: bool | None = None
    """Whether a recording's depth was registered to its colour camera. No `.oni` file says, so
    by default it is taken not to be."""

    def check_settings(self) -> Iterator[Problem]:
        if self.registered and not self.file:
            yield Problem("registered", "describes a `file`. A live camera needs only `color`.")
        try:
            if self.file:
                check_recording(self.file)
        except BadFile as error:
            yield Problem("file", str(error))

    def open_camera(self) -> DepthStream:
        reasons = []
        for name in [self.library] if self.library else ["openni", "freenect"]:
            try:
                if name == "openni":
                    return openni.open_camera(self.rate, self.color, self.say)
                return freenect.open_camera(self.rate, self.color)
            except NoDevice as absence:
                reasons.append(str(absence))
        if self.library != "freenect" and any(d.id in _KINECT_2_IDS for d in usb_devices()):
            raise DeviceError(
                f"a Kinect 2 is attached, but {reasons[0]}. Build libfreenect2's OpenNI2 driver, "
                f"and point OPENNI2_REDIST64 at the {platform.library_file_name('OpenNI2')} "
                f"that has it. {platform.USB_ADVICE}"
            )
        raise NoDevice("; ".join(reasons))

    def wait(self, timeout: float) -> bool:
        try:
            return super().wait(timeout)
        except Disconnected as error:
            if isinstance(self._stream, openni.OpenNIStream) and self._stream.is_live_kinect_2:
                raise DeviceError(
                    f"{error}, and libfreenect2 cannot reconnect a Kinect 2. "
                    "Check its cables, and start the run again."
                ) from None
            raise

    def open_recording(self, file: Path) -> DepthStream:
        sdk, sizes = load_sdk(), sizes_offered(file)
        if self.library == "freenect":
            self.say("library is not used, as only OpenNI2 plays a file.")
        try:
            # OpenNI2 crashes on a name that is not ASCII, and cuts a long one.
            with platform.short_ascii_path(file) as uri:
                stream = openni.open_recording(sdk, uri, sizes, bool(self.registered))
        except DeviceError as error:
            raise BadFile(file, f"cannot be played: {error}.") from None
        if self.registered is None and stream.may_be_registered():
            self.say(
                f"{file.name} has colour, but does not say whether its depth was registered to it. "
                "It is taken not to be. If widths are 8% too small, set registered = true."
            )
        return stream
