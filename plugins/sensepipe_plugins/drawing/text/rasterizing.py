"""Draws a line of glyphs into pixels."""

import io
import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import uharfbuzz as hb
from numpy.typing import NDArray

from sensepipe import BadFile
from sensepipe.assets import Font
from sensepipe_plugins.drawing.text.shaping import Box, Glyph, Line

Pixels = NDArray[np.uint8]


class Raster(NamedTuple):
    """Its rows run from the bottom, as OpenGL's do."""

    coverage: Pixels
    """How much of each pixel the outlines cover."""
    colors: Pixels | None
    """Glyphs with colours of their own, as premultiplied RGBA."""
    box: Box
    """In ems."""


def rasterize(line: Line, ink: Box, em: float, padding: int) -> Raster:
    """At `em` pixels to the em, with a corner of a pixel at the line's origin."""
    left, bottom = (math.floor(edge * em) - padding for edge in ink[:2])
    right, top = (math.ceil(edge * em) + padding for edge in ink[2:])
    width, height = right - left, top - bottom
    outlines, colors = hb.RasterDraw(), None
    outlines.extents = hb.RasterExtents(left, bottom, width, height, 0)
    for glyph in line.glyphs:
        font, number, x, y = glyph
        if font.has_color and (painted := _painted(font, number, em)):
            colors = np.zeros((height, width, 4), np.uint8) if colors is None else colors
            _stamp(colors, painted, glyph, em, (left, bottom))
        else:
            scale = em / font.units_per_em
            outlines.transform = (scale, 0, 0, scale, x * em, y * em)
            outlines.draw_glyph(font.harfbuzz, number)
    box = (left / em, bottom / em, right / em, top / em)
    return Raster(_pixels_of(outlines.render(), 1)[..., 0], colors, box)


def _stamp(
    target: Pixels,
    painted: tuple[Pixels, int, int],
    glyph: Glyph,
    em: float,
    origin: tuple[int, int],
) -> None:
    pixels, left, bottom = painted
    x, y = (
        max(round(glyph.x * em) + left - origin[0], 0),
        max(round(glyph.y * em) + bottom - origin[1], 0),
    )
    under = target[y : y + pixels.shape[0], x : x + pixels.shape[1]]
    over = pixels[: under.shape[0], : under.shape[1]]
    np.copyto(under, over, where=over[..., 3:] > under[..., 3:])


@lru_cache(64)
def _painted(font: Font, number: int, em: float) -> tuple[Pixels, int, int] | None:
    """A colour glyph's pixels, and their left and bottom. None if it is a plain outline."""
    scale, face = em / font.units_per_em, font.harfbuzz.face
    if not (extents := font.harfbuzz.get_glyph_extents(number)) or not extents.width:
        return None
    if png := font.harfbuzz.get_glyph_color_png(number).data:
        from PIL import Image

        left, top, width, downward = (round(value * scale) for value in extents)
        try:
            image = Image.open(io.BytesIO(png), formats=["PNG"]).convert("RGBA").convert("RGBa")
        except (OSError, SyntaxError, ValueError, Image.DecompressionBombError):
            reason = "is damaged: a glyph's picture cannot be read."
            raise BadFile(font.family or "a font", reason) from None
        image = image.resize((max(width, 1), max(-downward, 1)))
        return np.asarray(image)[::-1], left, top + downward
    if not (face.glyph_has_color_paint(number) or face.get_glyph_color_layers(number)):
        return None
    painter = hb.RasterPaint()
    painter.transform = (scale, 0, 0, scale, 0, 0)
    painter.set_glyph_extents(extents)
    painter.paint_glyph(font.harfbuzz, number)
    if (painted := painter.render()) is None:
        return None
    left, bottom = painted.extents[:2]
    return _pixels_of(painted, 4)[..., [2, 1, 0, 3]], left, bottom


def _pixels_of(image: "hb.RasterImage", channels: int) -> Pixels:
    _, _, width, height, stride = image.extents
    rows = np.frombuffer(image.buffer, np.uint8).reshape(height, stride)
    return rows[:, : width * channels].reshape(height, width, channels)
