"""A RealSense's depth with its colour, live or recorded."""

import math
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from sensepipe import DepthFrame, DeviceError, NoDevice, platform
from sensepipe_plugins.realsense._align import align
from sensepipe_plugins.realsense.colors import readable_formats
from sensepipe_plugins.realsense.sensor import (
    SensorImage,
    SensorReader,
    StreamMode,
    modes_of,
    sdk_errors,
)
from sensepipe_plugins.realsense.usb import HOW_TO_OPEN, advice_on_unsupported, why_none_is_listed

_USUAL_SIZE, _USUAL_RATE = (640, 480), 30
_COLOR_TIMEOUT = 20.0
"""After this a recording plays on with no more colour, so a busy computer must not reach it."""


class _FrameBuilder:
    """Makes our frames from the SDK's pictures."""

    def __init__(self, depth: StreamMode, color: StreamMode | None) -> None:
        self._lens = depth.lens
        if color:
            self._color_lens = color.lens
            shift = depth.profile.get_extrinsics_to(color.profile)
            self._to_color = np.column_stack(
                [np.reshape(shift.rotation, (3, 3)).T, shift.translation]
            )

    def frame(self, depth: SensorImage, color: SensorImage | None) -> DepthFrame:
        frame = DepthFrame(
            time=depth.seconds, depth=depth.pixels, scale=depth.scale, intrinsics=self._lens
        )
        if color is None:
            return frame
        return frame.replace(color=align(frame, color.pixels, self._color_lens, self._to_color))


class LiveStream:
    """The `DepthStream` of an attached RealSense."""

    def __init__(
        self,
        sdk: Any,
        serial: str | None,
        size: tuple[int, int] | None,
        rate: float | None,
        color: bool,
        say: Callable[[str], None],
    ) -> None:
        self._sdk = sdk
        self._readers: list[SensorReader] = []
        self._color: SensorImage | None = None
        try:
            self._context = sdk.context()
            device = self._choose_device(serial)
            depth = _choose_mode(_depth_modes(sdk, device), size, rate)
            colors = _color_modes(sdk, device, say) if color else []
            # A sensor that gives both has one rate.
            fitting = [
                m for m in colors if m.rate == depth.rate or m.sensor_number != depth.sensor_number
            ]
            if colors and not fitting:
                say(f"it sends no colour, as the camera has none at {depth.rate} Hz.")
            self._start(depth, _nearest(fitting, depth.size, depth.rate) if fitting else None)
        except RuntimeError as error:
            self.close()
            reason = " ".join(str(error).split())
            raise DeviceError(f"the camera cannot be opened: {reason}. {HOW_TO_OPEN}") from None

    def read(self, timeout: float) -> DepthFrame | None:
        deadline = platform.monotonic() + timeout
        with sdk_errors():
            while picture := self._readers[0].take(max(deadline - platform.monotonic(), 0)):
                if picture.scale:
                    for reader in self._readers[1:]:
                        self._color = reader.take(0) or self._color
                    return self._builder.frame(picture, self._color)
                self._color = picture
        return None

    def is_attached(self) -> bool:
        with sdk_errors():
            return self.serial in self._attached()

    def close(self) -> None:
        while self._readers:
            with suppress(RuntimeError):  # an unplugged sensor cannot be told to stop
                self._readers.pop().close()

    def _start(self, depth: StreamMode, color: StreamMode | None) -> None:
        self._builder = _FrameBuilder(depth, color)
        # On a D405, one sensor gives both.
        together = color is not None and color.sensor_number == depth.sensor_number
        self._readers.append(
            SensorReader(self._sdk, [depth, color] if color and together else [depth], 2)
        )
        if color and not together:
            self._readers.append(SensorReader(self._sdk, [color], 1))

    def _choose_device(self, serial: str | None) -> Any:
        attached = self._attached()
        if not attached:
            raise why_none_is_listed()
        self.serial = next(iter(attached)) if serial is None else serial
        if self.serial not in attached:
            listed = "; ".join(filter(None, [", ".join(attached), advice_on_unsupported()]))
            raise NoDevice(f"no RealSense has the serial {serial}. Attached: {listed.rstrip('.')}.")
        return attached[self.serial]

    def _attached(self) -> dict[str, Any]:
        number = self._sdk.camera_info.serial_number
        return {d.get_info(number): d for d in self._context.query_devices() if d.supports(number)}


def _depth_modes(sdk: Any, device: Any) -> list[StreamMode]:
    return [mode for mode in modes_of(device, sdk.stream.depth) if mode.format == "z16"]


def _color_modes(sdk: Any, device: Any, say: Callable[[str], None]) -> list[StreamMode]:
    """Those in the best format that can be read."""
    modes = modes_of(device, sdk.stream.color)
    for name in readable_formats(sdk):
        if fitting := [mode for mode in modes if mode.format == name]:
            return fitting
    if modes:
        say(f"it sends no colour, as this SDK cannot turn {modes[0].format.upper()} into RGB.")
    return []


def _choose_mode(
    modes: list[StreamMode], size: tuple[int, int] | None, rate: float | None
) -> StreamMode:
    fitting = [mode for mode in modes if size in (None, mode.size) and rate in (None, mode.rate)]
    if fitting:
        return _nearest(fitting, _USUAL_SIZE, _USUAL_RATE)
    rates = {
        s: sorted({m.rate for m in modes if m.size == s}) for s in sorted(m.size for m in modes)
    }
    offered = "; ".join(f"{list(s)} at {', '.join(map(str, rates[s]))} Hz" for s in rates)
    raise DeviceError(
        f"the camera has no such resolution and rate. It offers {offered or 'no depth'}. "
        "On USB 2 there are fewer."
    )


def _nearest(modes: list[StreamMode], size: tuple[int, int], rate: int) -> StreamMode:
    return min(modes, key=lambda mode: (abs(mode.rate - rate), math.dist(mode.size, size)))


class _RecordedSensor:
    """One stream of a recording. Each has its own player, so that their order is repeatable."""

    def __init__(self, sdk: Any, file: Path) -> None:
        self._sdk = sdk
        self._context = sdk.context()
        self.player = self._context.load_device(os.fspath(file))
        self.player.set_real_time(False)  # it then waits for its reader, and loses nothing

    def play(self, mode: StreamMode) -> None:
        self._reader = SensorReader(self._sdk, [mode], 1)
        self._has_begun = False

    def take(self, timeout: float) -> SensorImage | None:
        """Raises EOFError at the end, which the SDK reports just as it does a stall."""
        deadline = platform.monotonic() + timeout
        while True:
            # It is also "stopped" until its thread gets going.
            stopped = self.player.current_status() == self._sdk.playback_status.stopped
            picture = self._reader.take(0.05)
            self._has_begun |= picture is not None or not stopped
            if picture:
                return picture
            is_late = platform.monotonic() > deadline
            if stopped and (self._has_begun or is_late):
                raise EOFError
            if is_late:
                return None

    def close(self) -> None:
        with suppress(RuntimeError):  # at its end, it has stopped by itself
            self._reader.close()


class RecordedStream:
    """The `DepthStream` of a RealSense recording."""

    def __init__(self, sdk: Any, file: Path, color: bool, say: Callable[[str], None]) -> None:
        with sdk_errors():
            self._depth = _RecordedSensor(sdk, file)
            depths = _depth_modes(sdk, self._depth.player)
            if not depths:
                raise DeviceError("it has no depth stream")
            # Extrinsics are known only between the streams of one player.
            beside = _color_modes(sdk, self._depth.player, say) if color else []
            self._builder = _FrameBuilder(depths[0], beside[0] if beside else None)
            self._half_period = 0.5 / max(depths[0].rate, 1)
            self._colors = _RecordedSensor(sdk, file) if beside else None
            self._color: SensorImage | None = None
            self._coming: SensorImage | None = None
            self._depth.play(depths[0])
            if self._colors:
                self._colors.play(_color_modes(sdk, self._colors.player, say)[0])
                self._coming = self._next_color()

    def read(self, timeout: float) -> DepthFrame | None:
        with sdk_errors():
            if (depth := self._depth.take(timeout)) is None:
                return None
            while self._coming and self._coming.seconds < depth.seconds + self._half_period:
                self._color, self._coming = self._coming, self._next_color()
        return self._builder.frame(depth, self._color)

    def is_attached(self) -> bool:
        return True

    def close(self) -> None:
        for track in filter(None, [self._depth, self._colors]):
            track.close()

    def _next_color(self) -> SensorImage | None:
        with suppress(EOFError):
            return self._colors.take(_COLOR_TIMEOUT) if self._colors else None
        return None
