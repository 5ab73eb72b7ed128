"""Which webcam to open, and in which mode."""

import math
import os
from collections.abc import Sequence
from importlib.util import find_spec

from sensepipe import DeviceError, NoDevice, platform
from sensepipe.platform import WebcamDevice, WebcamMode

USUAL_PIXELS, USUAL_RATE = 640 * 480, 30
RATE_TOLERANCE = 0.01
"""A share, so that 30 finds 29.97."""


def needs_webcam_extra() -> str:
    """It names the trackers' packages too, so that one install is enough."""
    fix = platform.install_command("av", "ai-edge-litert", "opencv-contrib-python-headless")
    return f"needs the webcam extra: {fix}"


def list_webcams() -> list[WebcamDevice]:
    """Raises NoDevice if PyAV is missing."""
    if not find_spec("av"):
        raise NoDevice(f"a webcam {needs_webcam_extra()}")
    return platform.webcams()


def choose_device(devices: Sequence[WebcamDevice], wanted: int | str | None) -> WebcamDevice:
    """By its number among the colour cameras, its address, or its name or a part of that."""
    color = [device for device in devices if device.is_color]
    if isinstance(wanted, str):
        name = wanted.casefold()
        found = (
            [own for own in devices if own.address in (wanted, os.path.realpath(wanted))]
            or [own for own in color if own.name.casefold() == name]
            or [own for own in color if name in own.name.casefold()]
            or [own for own in devices if name in own.name.casefold()]
        )
    else:
        found = color[wanted or 0 :][:1]
    if len(found) == 1:
        return found[0]
    choices = f" There is: {describe_devices(devices)}." if devices else ""
    if found:
        raise DeviceError(f'several webcams are called "{wanted}". Give a number.{choices}')
    which = "" if wanted is None else f' "{wanted}"' if isinstance(wanted, str) else f" {wanted}"
    raise NoDevice(f"no webcam{which} was found.{choices}")


def describe_devices(devices: Sequence[WebcamDevice]) -> str:
    color = [device for device in devices if device.is_color]
    described = [f"{number} ({device.name})" for number, device in enumerate(color)]
    described += [f"{own.name}, which has no colour" for own in devices if not own.is_color]
    return "; ".join(described)


def choose_mode(
    name: str, modes: Sequence[WebcamMode], size: tuple[int, int] | None, rate: float | None
) -> WebcamMode:
    """Of those that fit, the nearest to 640 by 480 at 30 a second. Too slow is worse than large."""
    fitting = [
        mode
        for mode in modes
        if size in (None, (mode.width, mode.height))
        and (rate is None or math.isclose(mode.rate, rate, rel_tol=RATE_TOLERANCE))
    ]
    if not modes:
        raise DeviceError(f"{name} offers no kind of picture that can be decoded.")
    if not fitting:
        asked = ["size {} by {}".format(*size)] if size else []
        asked += [f"rate {rate:g}"] if rate else []
        raise DeviceError(f"{name} has no mode of {' and '.join(asked)}. It has {_listed(modes)}.")

    def shortfall(mode: WebcamMode) -> tuple[float, ...]:
        return (
            mode.format == "gray",
            round(max(USUAL_RATE - mode.rate, 0) / 12),  # 25 a second will do
            abs(math.log(max(mode.width * mode.height, 1) / USUAL_PIXELS)),
            abs(mode.rate - (rate or USUAL_RATE)),
            mode.format == "mjpeg",
        )

    return min(fitting, key=shortfall)


def modes_of(device: WebcamDevice) -> list[WebcamMode]:
    """Raises DeviceError."""
    try:
        return platform.webcam_modes(device)
    except OSError as error:
        raise DeviceError(f"{device.name} {platform.webcam_fault(error)}") from None


def check() -> str:
    """For `pipe doctor`. It starts no camera."""
    devices = list_webcams()
    modes_of(choose_device(devices, None))
    return describe_devices(devices)


def _listed(modes: Sequence[WebcamMode]) -> str:
    rates: dict[tuple[int, int], dict[str, None]] = {}
    for width, height, rate, _ in sorted(modes):
        rates.setdefault((width, height), {})[f"{round(rate, 2):g}" if rate else "its own"] = None
    return "; ".join("{} by {} at ".format(*size) + ", ".join(own) for size, own in rates.items())
