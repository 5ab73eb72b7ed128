"""Turns each of the SDK's colour formats into RGB."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Decoder = Callable[[Any], NDArray[np.uint8]]
"""From one of the SDK's frames to pixels of our own."""

_CHANNELS = {"rgb8": [0, 1, 2], "bgr8": [2, 1, 0], "rgba8": [0, 1, 2], "bgra8": [2, 1, 0]}
_SDK_FILTERS = {
    "yuyv": "yuy_decoder",
    "uyvy": "uyvy_converter",
    "nv12": "nv12_converter",
    "m420": "m420_converter",
    "mjpeg": "mjpeg_decoder",
}
_GREYS = {"y8": 0, "y16": 8}  # by how many bits to shift


def readable_formats(sdk: Any) -> list[str]:
    """The best first. Older SDKs lack some of the filters."""
    filtered = [name for name, block in _SDK_FILTERS.items() if hasattr(sdk, block)]
    return [*_CHANNELS, *filtered, *_GREYS]


def decoder_for(sdk: Any, name: str) -> Decoder:
    """A function that turns frames of the named format into RGB."""
    if name == "rgb8":
        return lambda frame: np.array(frame.get_data())
    if name in _CHANNELS:
        return lambda frame: np.asarray(frame.get_data()).take(_CHANNELS[name], axis=2)
    if name in _GREYS:
        shift = _GREYS[name]
        return lambda frame: np.dstack([(np.asarray(frame.get_data()) >> shift).astype("u1")] * 3)
    make = getattr(sdk, _SDK_FILTERS[name])
    block = make(sdk.format.rgb8) if _SDK_FILTERS[name].endswith("converter") else make()
    return lambda frame: np.array(block.process(frame).get_data())
