"""An attached RealSense's depth, with its colour."""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from sensepipe import DepthFrame, DeviceError, NoDevice, platform
from sensepipe_plugins.realsense.frames import FrameBuilder, color_modes, depth_modes
from sensepipe_plugins.realsense.sensor import (
    SensorImage,
    SensorReader,
    StreamMode,
    sdk_errors,
)
from sensepipe_plugins.realsense.usb import HOW_TO_OPEN, advice_on_unsupported, why_none_is_listed

_USUAL_SIZE, _USUAL_RATE = (640, 480), 30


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
            depth = _choose_mode(depth_modes(sdk, device), size, rate)
            colors = color_modes(sdk, device, say) if color else []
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
        self._builder = FrameBuilder(depth, color)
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
