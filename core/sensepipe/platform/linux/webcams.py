"""Asks Video4Linux what cameras there are, and what they can do. Nothing here starts one."""

import errno
import fcntl
import os
import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any

from sensepipe.platform.interfaces import WebcamDevice, WebcamInput, WebcamMode

_CLASS = Path("/sys/class/video4linux")
# The requests of linux/videodev2.h, each with the layout of its structure.
_QUERYCAP = 0x80685600, struct.Struct("16x32s32x4xII12x")
_ENUM_FMT = 0xC0405602, struct.Struct("II36x4s16x")
_ENUM_FRAMESIZES = 0xC02C564A, struct.Struct("I4s7I8x")
_ENUM_FRAMEINTERVALS = 0xC034564B, struct.Struct("I4s9I8x")
_VIDEO_CAPTURE, _DISCRETE, _HAS_DEVICE_CAPS = 1, 1, 1 << 31
_FORMATS = {
    b"YUYV": "yuyv422",
    b"UYVY": "uyvy422",
    b"NV12": "nv12",
    b"YU12": "yuv420p",
    b"RGB3": "rgb24",
    b"BGR3": "bgr24",
    b"MJPG": "mjpeg",
    b"JPEG": "mjpeg",
    b"GREY": "gray",
}
_DEPTH_CAMERA_FORMATS = {b"Z16 ", b"Y8I ", b"Y12I"}
_INFRARED = re.compile(r"\bIR\b|(?i:infrared)|: Integrated I$")  # a name is cut at 31 letters
_USUAL_SIZES = [(320, 240), (640, 480), (1280, 720), (1920, 1080)]
_USUAL_RATES = [15, 30, 60]


def webcams() -> list[WebcamDevice]:
    """Those that give pictures, in the system's order. No stream is opened."""
    names = sorted((path.name for path in _CLASS.glob("video*")), key=lambda own: (len(own), own))
    found = []
    for name in names:
        with suppress(OSError):  # it has just been unplugged, or a container hides it
            found += _described(name)
    return found


def webcam_modes(device: WebcamDevice) -> list[WebcamMode]:
    """Those that can be decoded. Raises OSError."""
    with _opened(device.address) as file:
        return [
            WebcamMode(width, height, rate, _FORMATS[code])
            for code in _format_codes(file)
            if code in _FORMATS
            for width, height in _sizes(file, code)
            for rate in _rates(file, code, width, height)
        ]


def webcam_input(device: WebcamDevice, mode: WebcamMode) -> WebcamInput:
    """How FFmpeg opens it."""
    options = {"input_format": mode.format, "video_size": f"{mode.width}x{mode.height}"}
    options |= {"framerate": f"{mode.rate:g}"} if mode.rate else {}
    return WebcamInput("v4l2", device.address, options, stamps_capture=True)


def webcam_fault(error: OSError) -> str:
    """Why a webcam did not open, and what to do. It follows the camera's name."""
    return {
        errno.EBUSY: "is in use by another program. `fuser -v /dev/video*` names it.",
        errno.EACCES: "is forbidden to you. Run this, and log in again: "
        "sudo usermod -aG video $USER",
        errno.EPERM: "is forbidden to this sandbox or container.",
        errno.ENOSPC: "needs more than its USB port has left. Try another, or a smaller size.",
    }.get(error.errno or 0, f"cannot be opened: {error.strerror}.")


def _described(name: str) -> list[WebcamDevice]:
    """Each USB camera has a second device file, for metadata, which is left out."""
    address = f"/dev/{name}"
    try:
        with _opened(address) as file:
            card, whole, own = _ask(file, _QUERYCAP, b"", 0, 0)
            if not (own if whole & _HAS_DEVICE_CAPS else whole) & _VIDEO_CAPTURE:
                return []
            codes = set(_format_codes(file))
    except PermissionError:
        if int((_CLASS / name / "index").read_bytes()):
            return []
        card, codes = (_CLASS / name / "name").read_bytes(), {b"YUYV"}
    label = card.partition(b"\0")[0].decode(errors="replace").strip()
    is_other = codes <= {b"GREY", b"Y16 "} or codes & _DEPTH_CAMERA_FORMATS
    return [WebcamDevice(label, address, not (is_other or _INFRARED.search(label)))]


def _format_codes(file: int) -> list[bytes]:
    return [code for *_, code in _each(file, _ENUM_FMT, _VIDEO_CAPTURE, b"")]


def _sizes(file: int, code: bytes) -> Iterator[tuple[int, int]]:
    for _, _, kind, *numbers in _each(file, _ENUM_FRAMESIZES, code, *[0] * 7):
        if kind == _DISCRETE:
            yield numbers[0], numbers[1]
        else:
            narrowest, widest, _, lowest, highest, _ = numbers
            for width, height in [*_USUAL_SIZES, (widest, highest)]:
                if narrowest <= width <= widest and lowest <= height <= highest:
                    yield width, height


def _rates(file: int, code: bytes, width: int, height: int) -> list[float]:
    rates: list[float] = []
    for answer in _each(file, _ENUM_FRAMEINTERVALS, code, width, height, *[0] * 7):
        kind, shortest, per_shortest, longest, per_longest = answer[4:9]
        fastest = per_shortest / shortest if shortest else 0
        if kind == _DISCRETE:
            rates.append(fastest)
        elif longest:
            rates += [rate for rate in _USUAL_RATES if per_longest / longest <= rate <= fastest]
    return rates or [0]


@contextmanager
def _opened(address: str) -> Iterator[int]:
    file = os.open(address, os.O_RDWR | os.O_NONBLOCK)
    try:
        yield file
    finally:
        os.close(file)


def _ask(file: int, request: tuple[int, struct.Struct], *fields: object) -> tuple[Any, ...]:
    number, layout = request
    return layout.unpack(fcntl.ioctl(file, number, layout.pack(*fields)))


def _each(file: int, request: tuple[int, struct.Struct], *fields: object) -> Iterator[Any]:
    """The answers for index 0, 1 and so on, until the driver refuses one."""
    try:
        for index in count():
            yield _ask(file, request, index, *fields)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTTY):
            raise
