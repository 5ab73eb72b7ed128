"""Paints the editor's handles and its help."""

import textwrap

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from sensepipe.geometry import Floats
from sensepipe.warp_geometry import homography, through_grid, transformed
from sensepipe_plugins.displays.warp import edits
from sensepipe_plugins.displays.warp.editor import PATTERNS, WarpEditor

_PLAIN, _SELECTED, _TROUBLE, _BACKING = "#40e080", "#ffe030", "#ff8070", "#101010"
_HINTS = {
    "corners": "Drag a corner, or pick one with Tab and nudge it with the arrows (Shift: faster).",
    "grid": "Drag a point, or use Tab and the arrows.   + and -: more or fewer points.",
    "masks": "N: a new mask at the mouse.   Drag it, a corner, or the dot on an edge.   Delete.",
}
_KEYS = (
    "C: corners   G: grid   M: masks   F: flip   T: test pattern   R: reset",
    "Z: undo   Y: redo   H: hide this   Escape: finish",
)
_LONGEST_LINE = 84


def paint(editor: WarpEditor, status: str, trouble: str) -> Image.Image:
    """A picture of the window's size, transparent where nothing is painted."""
    image = Image.new("RGBA", editor.size)
    pen, radius = ImageDraw.Draw(image), max(editor.size[1] // 90, 4)

    def in_pixels(shares: Floats) -> list[tuple[float, float]]:
        return [(x * image.width, (1 - y) * image.height) for x, y in shares.tolist()]

    def box(x: float, y: float, reach: float) -> tuple[float, float, float, float]:
        return x - reach, y - reach, x + reach, y + reach

    panel = _help_panel(editor, status, trouble)
    image.paste(panel, ((image.width - panel.width) // 2, (2 * image.height - panel.height) // 3))
    for line in _outlines(editor):
        pen.line(in_pixels(line), _PLAIN)
    for x, y in in_pixels(edits.edge_middles(editor.warp)) if editor.mode == "masks" else ():
        pen.ellipse(box(x, y, radius / 2), _PLAIN)
    for number, (x, y) in enumerate(in_pixels(editor.shown_handles())):
        color, reach = (_SELECTED, 2 * radius) if number in editor.selected else (_PLAIN, radius)
        pen.ellipse(box(x, y, reach), outline=color, width=max(radius // 3, 2))
    return image


def _outlines(editor: WarpEditor) -> list[Floats]:
    warp = editor.warp
    if editor.mode != "grid":
        polygons = warp.masks if editor.mode == "masks" else [warp.corners] * bool(warp.grid)
        return [np.array([*polygon, polygon[0]]) for polygon in polygons]
    grid, along = edits.grid_of(warp), np.linspace(0, 1, 65)
    rows = [np.column_stack(np.broadcast_arrays(along, y)) for y in np.linspace(0, 1, len(grid))]
    columns = [
        np.column_stack(np.broadcast_arrays(x, along)) for x in np.linspace(0, 1, len(grid[0]))
    ]
    lines = through_grid(grid, np.array([*rows, *columns]))
    return list(transformed(homography(warp.corners), lines))


def _help_panel(editor: WarpEditor, status: str, trouble: str) -> Image.Image:
    """It is flipped as the picture is, so that it can be read from where that is seen."""
    warp = editor.warp
    lines = [(f"{warp.renderer}: {editor.mode}.   {status}", _SELECTED)]
    lines += [(text, "white") for text in (_HINTS[editor.mode], *_KEYS)]
    if warp.blend and PATTERNS[editor.pattern] == "grey":
        gamma = f"gamma is {warp.gamma or 'that of sRGB'}"
        lines.append((f"Page Up if the overlap is dark, Page Down if bright: {gamma}.", "white"))
    for fault in filter(None, [editor.refusal and f"Refused: {editor.refusal}.", trouble]):
        lines += [(text, _TROUBLE) for text in textwrap.wrap(fault, _LONGEST_LINE)]
    height = max(min(editor.size[0] // 70, editor.size[1] // 30), 11)
    font, spacing = ImageFont.load_default(height), round(1.4 * height)
    width = round(max(font.getlength(text) for text, _ in lines))
    panel = Image.new("RGB", (width + 2 * height, len(lines) * spacing + height), _BACKING)
    for number, (text, color) in enumerate(lines):
        ImageDraw.Draw(panel).text((height, height / 2 + number * spacing), text, color, font)
    flips = Image.Transpose.FLIP_LEFT_RIGHT, Image.Transpose.FLIP_TOP_BOTTOM
    for flip, is_flipped in zip(flips, warp.flips, strict=True):
        panel = panel.transpose(flip) if is_flipped else panel
    return panel
