"""Turns masks into the share of light that each pixel of the window keeps."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image, ImageDraw

from sensepipe.assets import linear, load_picture

Light = NDArray[np.float32]
"""Rows from the bottom, from 0 to 1."""

_MOST_SAMPLES = 40_000_000


def outside_polygons(
    polygons: Sequence[ArrayLike], size: tuple[int, int], is_draft: bool = False
) -> Light:
    """Edges are smoothed, unless it is a draft."""
    scale = 1 if is_draft else 4 if 16 * size[0] * size[1] < _MOST_SAMPLES else 2
    canvas = Image.new("L", (scale * size[0], scale * size[1]), 255)
    for polygon in polygons:
        # Pillow fills both ends of each span, so it is given the middles of pixels.
        corners = np.rint(np.multiply(polygon, canvas.size) - 0.5)
        ImageDraw.Draw(canvas).polygon(corners.ravel().tolist(), fill=0)
    return np.asarray(canvas.reduce(scale), np.float32) / np.float32(255)


def through_picture(file: Path, size: tuple[int, int]) -> Light:
    """What is transparent is the opposite of what is painted, be that black or white."""
    image = Image.fromarray(load_picture(str(file))[::-1])
    levels = np.asarray(image.convert("L"), np.float32) / 255
    if image.mode == "RGBA":
        alpha = np.asarray(image.getchannel("A"), np.float32) / 255
        is_paint_dark = (levels * alpha).sum() <= alpha.sum() / 2
        levels = levels * alpha + is_paint_dark * (1 - alpha)
    light = Image.fromarray(linear(levels).astype(np.float32))
    return np.asarray(light.resize(size, Image.Resampling.BILINEAR))
