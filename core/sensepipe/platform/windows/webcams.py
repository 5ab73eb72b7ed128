"""Asks DirectShow, through PyAV, what cameras there are and what they can do. None is started."""

import errno
import re
from contextlib import suppress

from sensepipe.platform.interfaces import WebcamDevice, WebcamInput, WebcamMode

_DEVICE = re.compile(r'"(.*)" \(([\w, ]+)\)\s+Alternative name "(.*)"')
_MODE = re.compile(
    r"(?:pixel_format=(\w+)|vcodec=(mjpeg))\s+min s=\S+ fps=(\S+) max s=(\d+)x(\d+) fps=([\d.]+)"
)
_NOT_COLOR = re.compile(r"\bIR\b|(?i:infrared|\bdepth\s*$)")
_USUAL_RATES = [15, 30, 60]
_QUEUED_FRAMES = 32


def webcams() -> list[WebcamDevice]:
    """Those that give pictures, in the system's order. No stream is opened."""
    # Not by PyAV's enumerate_input_devices, which fails on a computer that has no microphone.
    return devices_in(_listing("", "list_devices"))


def webcam_modes(device: WebcamDevice) -> list[WebcamMode]:
    """Those that can be decoded. Raises OSError."""
    listing = _listing(f"video={device.address}", "list_options")
    if "min s=" not in listing:
        raise OSError(errno.EIO, "it lists no modes")
    return modes_in(listing)


def devices_in(listing: str) -> list[WebcamDevice]:
    return [
        WebcamDevice(name, address, not _NOT_COLOR.search(name))
        for name, media, address in _DEVICE.findall(listing)
        # One that the privacy settings shut off has no media, and must still be named.
        if "video" in media or (media == "none" and address.startswith("@device_pnp"))
    ]


def modes_in(listing: str) -> list[WebcamMode]:
    modes = []
    for pixels, codec, slowest, width, height, fastest in _MODE.findall(listing):
        slower = [rate for rate in _USUAL_RATES if float(slowest) <= rate < float(fastest) - 0.5]
        for rate in [float(fastest), *slower]:
            modes.append(WebcamMode(int(width), int(height), rate, pixels or codec))
    return modes


def webcam_input(device: WebcamDevice, mode: WebcamMode) -> WebcamInput:
    """How FFmpeg opens it."""
    options = {
        "video_size": f"{mode.width}x{mode.height}",
        "framerate": f"{mode.rate:g}",
        # A full queue drops the newest frames, and by default one large frame fills it.
        "rtbufsize": str(min(_QUEUED_FRAMES * 4 * mode.width * mode.height, 1 << 30)),
        # Many drivers count frames at the nominal rate, and call that a time.
        "use_video_device_timestamps": "0",
    }
    options |= {} if mode.format == "mjpeg" else {"pixel_format": mode.format}
    return WebcamInput("dshow", f"video={device.address}", options, stamps_capture=False)


def webcam_fault(error: OSError) -> str:
    """Why a webcam did not open, and what to do. It follows the camera's name."""
    return (  # FFmpeg gives one error for every cause
        "is in use by another program, or else is forbidden. Close any that may have it, and "
        "in Settings, under Privacy, Camera, let desktop apps use the camera."
    )


def _listing(url: str, option: str) -> str:
    """FFmpeg writes a list in its log, and then declines to open anything."""
    import av

    level, skips = av.logging.get_level(), av.logging.get_skip_repeated()
    av.logging.set_level(av.logging.INFO)
    av.logging.set_skip_repeated(False)
    try:
        with av.logging.Capture() as log, suppress(av.FFmpegError):
            av.open(url, format="dshow", options={option: "true"})
    finally:
        av.logging.set_level(level)
        av.logging.set_skip_repeated(skips)
    return "".join(message for *_, message in log)
