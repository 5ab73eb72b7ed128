"""Depth as colour, and pictures as files' bytes."""

import io

import numpy as np
from numpy.typing import ArrayLike, NDArray

_METRES = [0, 0.001, 0.5, 1.5, 2.5, 4, 6]
_REDS = [0, 255, 255, 235, 150, 60, 30]
_GREENS = [0, 255, 240, 150, 110, 90, 45]
_BLUES = [0, 255, 220, 110, 170, 140, 70]


def depth_colors(metres: ArrayLike) -> NDArray[np.uint8]:
    """From warm and near to cool and far. No reading is black."""
    channels = [np.interp(np.asarray(metres), _METRES, ramp) for ramp in (_REDS, _GREENS, _BLUES)]
    return np.stack(channels, axis=-1).astype(np.uint8)


def compress_picture(pixels: NDArray[np.uint8], kind: str) -> bytes:
    """As "PNG" or "JPEG"."""
    from PIL import Image

    Image.fromarray(pixels).save(file := io.BytesIO(), kind)
    return file.getvalue()
