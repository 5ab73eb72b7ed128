"""A RealSense recording's depth, with its colour."""

import os
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from sensepipe import DepthFrame, DeviceError, platform
from sensepipe_plugins.realsense.frames import FrameBuilder, color_modes, depth_modes
from sensepipe_plugins.realsense.sensor import (
    SensorImage,
    SensorReader,
    StreamMode,
    sdk_errors,
)

COLOR_TIMEOUT = 20.0
"""Seconds after which a recording plays on without colour. A busy computer must not reach it."""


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
        self._say = say
        self._color: SensorImage | None = None
        self._next_color: SensorImage | None = None
        with ExitStack() as playing, sdk_errors():
            self._depth = _RecordedSensor(sdk, file)
            if not (depths := depth_modes(sdk, self._depth.player)):
                raise DeviceError("it has no depth stream")
            # Extrinsics are known only between the streams of one player.
            beside = color_modes(sdk, self._depth.player, say) if color else []
            self._builder = FrameBuilder(depths[0], beside[0] if beside else None)
            self._half_period = 0.5 / max(depths[0].rate, 1)
            if beside:
                self._colors = _RecordedSensor(sdk, file)
            self._depth.play(depths[0])
            playing.callback(self._depth.close)
            if beside:
                self._colors.play(color_modes(sdk, self._colors.player, say)[0])
                playing.callback(self._colors.close)
                self._advance_color()
            self._playing = playing.pop_all()

    def read(self, timeout: float) -> DepthFrame | None:
        with sdk_errors():
            if (depth := self._depth.take(timeout)) is None:
                return None
            while self._next_color and self._next_color.seconds < depth.seconds + self._half_period:
                self._advance_color()
        return self._builder.frame(depth, self._color)

    def is_attached(self) -> bool:
        return True

    def close(self) -> None:
        self._playing.close()

    def _advance_color(self) -> None:
        self._color, self._next_color = self._next_color, None
        with suppress(EOFError):
            self._next_color = self._colors.take(COLOR_TIMEOUT)
            if self._next_color is None:
                self._color = None  # or the last picture would be painted on all later depth
                self._say("the recording's colour has stalled, so it plays on with depth alone.")
