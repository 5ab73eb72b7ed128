"""`webcam.camera`."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from sensepipe import (
    ColorFrame,
    DeviceClock,
    DeviceError,
    Disconnected,
    NoDevice,
    Out,
    Placed,
    Problem,
    Source,
    between,
    external,
    platform,
)
from sensepipe.assets import is_still_picture
from sensepipe_plugins.webcam.choosing import choose_device, choose_mode, list_webcams, modes_of
from sensepipe_plugins.webcam.footage import open_footage
from sensepipe_plugins.webcam.lens import intrinsics_for
from sensepipe_plugins.webcam.stream import WARM_UP, WebcamStream
from sensepipe_plugins.webcam.symptoms import Symptoms

Side = Annotated[int, between(16, 8192, "pixels")]
SILENCE = 3.0
"""Seconds without a frame, after which a camera has failed."""
OLDEST_STAMP = 1.0
"""A frame that claims to be more seconds old than this is stamped by some other clock."""


class Webcam(Source, Placed):
    """A webcam's newest picture, or a video or a picture in its place. It is never mirrored.

    `rate` chooses the camera's mode, or replaces a file's own rate.
    """

    frame: Out[ColorFrame] = external()
    """Each picture, with the time at which it was taken and the camera's pose."""
    device: Annotated[int, between(0, 255)] | str | None = None
    """Its number from 0, or a part of its name, as `pipe doctor` lists them. By default, 0."""
    size: tuple[Side, Side] | None = None
    """The width and height of the camera's mode. By default, the nearest to 640 by 480."""
    file: Path | None = None
    """In place of a camera: a video to play, skipping nothing, or a picture to repeat."""
    loop: bool = False
    """Play a video again and again, rather than finish."""
    fov_deg: Annotated[float, between(5, 170, "degrees")] | None = None
    """From left to right. By default the shorter side spans 45 degrees, as on most laptops."""

    _opened: platform.WebcamDevice | None = None

    def check_settings(self) -> Iterator[Problem]:
        if self.file:
            for name in ("device", "size"):
                if getattr(self, name) is not None:
                    yield Problem(name, "is for a camera, and a file is played. Leave one out.")
        elif self.loop:
            yield Problem("loop", "is for a file, and none is given.")
        if isinstance(self.device, str) and not self.device.strip():
            yield Problem("device", "is empty. Give a number or a name, or leave it out.")

    def is_live(self) -> bool:
        return self.file is None

    def may_fall_back(self) -> bool:
        return self.file is None and self.device is None

    def is_finite(self) -> bool:
        return self.file is not None and not self.loop and not is_still_picture(str(self.file))

    def start(self) -> None:
        if self.file:
            self._footage = open_footage(self.file, self.say)
            self._due = self.now
            return
        device = self._find_camera()
        self._mode = choose_mode(device.name, modes_of(device), self.size, self.rate)
        self._stream = WebcamStream(device, self._mode)
        if self._opened is None:
            self._symptoms = Symptoms()
            self.say(self._description(device))
        self._opened, self._clock = device, DeviceClock(self)
        self._silent_at: float | None = None
        self._last_time = -math.inf

    def wait(self, timeout: float) -> bool:
        try:
            capture = self._stream.read(timeout)
        except DeviceError as error:
            raise Disconnected(str(error)) from None
        if capture:
            self._capture, self._silent_at = capture, self.now + SILENCE
        elif self._silent_at is None:
            self._silent_at = self.now + WARM_UP
        elif self.now > self._silent_at:
            raise Disconnected("the webcam sends no frames")
        return capture is not None

    def step(self) -> None:
        if self.file:
            self._play()
            return
        pixels, stamp, gap = self._capture
        time = self._last_time = max(self._taken_at(stamp), self._last_time)
        self._send(pixels, time)
        for symptom in self._symptoms.of(pixels, time, gap, self._mode.rate):
            self.say(symptom)

    def stop(self) -> None:
        (self._footage if self.file else self._stream).close()

    def _description(self, device: platform.WebcamDevice) -> str:
        width, height, rate, _ = self._mode
        text = f"{device.name}, {width} by {height}" + f" at {rate:.4g} Hz" * bool(rate)
        if self.fov_deg is not None:
            return text
        degrees = math.degrees(2 * math.atan(width / 2 / intrinsics_for(width, height, None).fx))
        return (
            f"{text}. Distances assume that it sees {degrees:.0f} degrees across, "
            "until `pipe calibrate lens` measures that."
        )

    def _find_camera(self) -> platform.WebcamDevice:
        """One that was unplugged is waited for, though another has by then taken its number."""
        devices = list_webcams()
        if self._opened is None:
            device = choose_device(devices, self.device)
            self._others = set(devices) - {device}
            return device
        for device in devices:
            is_alike = (device.name, device.is_color) == (self._opened.name, self._opened.is_color)
            if is_alike and device not in self._others:
                return device
        raise NoDevice(f"{self._opened.name} is unplugged.")

    def _taken_at(self, stamp: float) -> float:
        age = platform.monotonic() - stamp
        if self._stream.stamps_capture and 0 <= age < OLDEST_STAMP:
            return self.now - age
        # It is stamped on arrival, and takes about a period to be read out and sent.
        return self._clock.run_time(stamp) - (1 / self._mode.rate if self._mode.rate else 0)

    def _play(self) -> None:
        shot = self._footage.read()
        self._send(shot.pixels, self.now if self.rate else self._due)
        self._due += shot.seconds
        if shot.is_last and not self.loop:
            self.finish()
        elif not self.rate:
            self.wake_at(self._due)

    def _send(self, pixels: NDArray[np.uint8], time: float) -> None:
        lens = intrinsics_for(pixels.shape[1], len(pixels), self.fov_deg)
        self.frame.send(ColorFrame(time=time, pixels=pixels, intrinsics=lens, pose=self.placement))
