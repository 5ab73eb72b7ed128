"""Sets a text's lines in a block about its position. Lengths are in the unit of its `size`."""

from typing import NamedTuple

from sensepipe import Text
from sensepipe.assets import Font
from sensepipe_plugins.drawing.text.shaping import Box, Line, Paragraph

# As shares of a line's height.
_EM, _MARGIN, _ROOM_WIDTH = 0.8, 0.3125, 30
_SHARE_BEFORE = {"left": 0, "center": 0.5, "right": 1, "bottom": 0, "middle": 0.5, "top": 1}
_NARROWEST, _SHRINKING = 1 / 3, 0.9


class Block(NamedTuple):
    lines: list[tuple[Line, float, float]]
    """Each, with the left end of its baseline."""
    em: float
    plate: Box
    """The lines, with a margin on either side."""

    def moved(self, x: float, y: float) -> "Block":
        left, bottom, right, top = self.plate
        lines = [(line, own_x + x, own_y + y) for line, own_x, own_y in self.lines]
        return Block(lines, self.em, (left + x, bottom + y, right + x, top + y))


def lay_out(text: Text, paragraphs: list[Paragraph], font: Font, frame: Box | None) -> Block:
    """`frame` is the picture's edges, for an overlay."""
    if frame is None or text.width is not None:
        return _block(text, paragraphs, font, text.size, text.width or _ROOM_WIDTH * text.size)
    block = _fitted(text, paragraphs, font, frame)
    left, bottom, right, top = frame
    if not (left < 0 < right and bottom < 0 < top):  # it was put on the edge, or beyond
        return block
    inner = block.plate
    x = max(left - inner[0], 0) + min(right - inner[2], 0)
    y = max(bottom - inner[1], 0) + min(top - inner[3], 0)
    return block.moved(x, y) if x or y else block


def _fitted(text: Text, paragraphs: list[Paragraph], font: Font, frame: Box) -> Block:
    """Wrapped to the room that there is about its position, or if need be to the whole picture.

    What is still too tall is made smaller, and so is a lone word that is too wide.
    """
    left, bottom, right, top = frame
    whole, size = right - left, text.size
    room = {"left": right, "center": 2 * min(-left, right), "right": -left}[text.align]
    while True:
        margins = 2 * _MARGIN * size
        block = _block(text, paragraphs, font, size, float("inf"))
        if block.plate[2] - block.plate[0] > min(room, whole):
            word = _EM * size * max(paragraph.widest_word for paragraph in paragraphs)
            if word + margins > whole and size > text.size / 2:
                size *= _SHRINKING
                continue
            width = min(whole, max(room, _NARROWEST * whole, word + margins))
            block = _block(text, paragraphs, font, size, width - margins)
        if size * len(block.lines) <= top - bottom or len(block.lines) == 1:
            return block
        size, room = size * (1 if room < whole else _SHRINKING), whole


def _block(text: Text, paragraphs: list[Paragraph], font: Font, size: float, width: float) -> Block:
    em = _EM * size
    lines = [line for paragraph in paragraphs for line in paragraph.lines(width / em)]
    across, height = _SHARE_BEFORE[text.align], size * len(lines)
    bottom = -height * _SHARE_BEFORE[text.valign]
    extents = font.harfbuzz.get_font_extents("ltr")
    middle = em * (extents.ascender + extents.descender) / (2 * font.units_per_em)
    baseline = bottom + height - size / 2 - middle
    placed = [
        (line, -across * em * line.width, baseline - n * size) for n, line in enumerate(lines)
    ]
    widest, margin = em * max(line.width for line in lines), _MARGIN * size
    left = -across * widest
    return Block(placed, em, (left - margin, bottom, left + widest + margin, bottom + height))
