"""What live and recorded streams share: the usable modes, and making frames of their images."""

from collections.abc import Callable
from typing import Any

import numpy as np

from sensepipe import DepthFrame
from sensepipe_plugins.realsense._align import align
from sensepipe_plugins.realsense.colors import readable_formats
from sensepipe_plugins.realsense.sensor import (
    SensorImage,
    StreamMode,
    modes_of,
)


class FrameBuilder:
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


def depth_modes(sdk: Any, device: Any) -> list[StreamMode]:
    return [mode for mode in modes_of(device, sdk.stream.depth) if mode.format == "z16"]


def color_modes(sdk: Any, device: Any, say: Callable[[str], None]) -> list[StreamMode]:
    """The device's colour modes, in the best of its formats that can be decoded."""
    modes = modes_of(device, sdk.stream.color)
    for name in readable_formats(sdk):
        if fitting := [mode for mode in modes if mode.format == name]:
            return fitting
    if modes:
        say(f"it sends no colour, as this SDK cannot turn {modes[0].format.upper()} into RGB.")
    return []
