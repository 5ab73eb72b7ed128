"""A `Photo`, a `ColorFrame` or a `DepthFrame` as a small JPEG."""

import base64
from typing import Any

import numpy as np

from sensepipe.assets import compress_picture, depth_colors

LONGEST_SIDES = {"Photo": 640, "ColorFrame": 320, "DepthFrame": 320}


def kind_among(kinds: list[str]) -> str:
    """Of a type and its bases, the one that has pictures, or else the type."""
    return next((kind for kind in kinds if kind in LONGEST_SIDES), kinds[0])


def jpeg_of(kind: str, fields: dict[str, Any]) -> str:
    """In base 64. Grey and alpha are taken too. Raises ValueError if it is no picture."""
    pixels = np.asarray(fields["depth" if kind == "DepthFrame" else "pixels"])
    most_channels = 1 if kind == "DepthFrame" else 4
    if (
        pixels.ndim not in (2, 3)
        or not pixels.size
        or np.atleast_3d(pixels).shape[2] > most_channels
    ):
        raise ValueError(f"an array of shape {pixels.shape} is no picture")
    stride = -(-max(pixels.shape[:2]) // LONGEST_SIDES[kind])
    pixels = np.atleast_3d(pixels)[::stride, ::stride]
    if kind == "DepthFrame":
        colors = depth_colors(pixels[..., 0] * fields["scale"])
    else:
        colors = pixels[..., :3] if pixels.shape[2] >= 3 else pixels[..., 0]
    return base64.b64encode(compress_picture(colors, "JPEG")).decode()
