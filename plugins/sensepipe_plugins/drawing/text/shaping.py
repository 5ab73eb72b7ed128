"""Shapes a paragraph with HarfBuzz, and breaks it into lines. Lengths are in ems."""

from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple

import uharfbuzz as hb
from unicode_segmentation_rs import graphemes

from sensepipe.assets import Font
from sensepipe_plugins.drawing.text.itemizing import Run
from sensepipe_plugins.drawing.text.line_breaking import break_opportunities

Box = tuple[float, float, float, float]
"""Left, bottom, right and top."""

_SOFT_HYPHEN = "\xad"
_SPACES = " \u3000"
_ROUNDING = 1e-6
_LONGEST_CUT = 500  # characters, so that the cost of cutting up a word is not quadratic
_KEPT_LINES = 256  # of one paragraph, which may be shown at several widths


class Glyph(NamedTuple):
    font: Font
    number: int
    x: float
    y: float


class Line:
    """Glyphs from left to right, about the left end of their baseline."""

    def __init__(self, glyphs: list[Glyph], width: float) -> None:
        self.glyphs, self.width = glyphs, width

    @cached_property
    def ink(self) -> Box | None:
        """The box around all that it marks, if it marks anything."""
        boxes = []
        for font, number, x, y in self.glyphs:
            extents = font.harfbuzz.get_glyph_extents(number)
            if extents and extents.width:
                left, top, width, downward = (value / font.units_per_em for value in extents)
                boxes.append((x + left, y + top + downward, x + left + width, y + top))
        if not boxes:
            return None
        lefts, bottoms, rights, tops = zip(*boxes, strict=True)
        return min(lefts), min(bottoms), max(rights), max(tops)


class Paragraph:
    """Text with no newline in it."""

    def __init__(self, text: str, runs: list[Run]) -> None:
        self._text, self._runs = text, runs
        self._points = list(map(ord, text))
        self._lines: dict[tuple[int, int], Line] = {}
        self._whole, advances = self._shape(0, len(text.rstrip(_SPACES)))
        self._offsets = [0.0, *accumulate(advances)]

    def __len__(self) -> int:
        return len(self._text)

    def lines(self, width: float) -> list[Line]:
        """Each takes as many words as fit. A word that fits no line is cut."""
        if self._whole.width <= max(width, 0) + _ROUNDING:
            return [self._whole]
        spans = list(self._spans(width + _ROUNDING))
        lines = {span: self._lines.get(span) or self._shape(*span)[0] for span in spans}
        self._lines = self._lines | lines if len(self._lines) < _KEPT_LINES else lines
        return list(lines.values())

    @cached_property
    def widest_word(self) -> float:
        return max((self._measure(*word) for word in pairwise([0, *self._word_ends])), default=0)

    @cached_property
    def _word_ends(self) -> list[int]:
        return break_opportunities(self._text[: len(self._offsets) - 1])

    def _spans(self, width: float) -> Iterator[tuple[int, int]]:
        start, ends = 0, self._word_ends
        while start < ends[-1]:
            first = last = bisect_right(ends, start)
            while last < len(ends) and self._measure(start, ends[last]) <= width:
                last += 1
            end = ends[last - 1] if last > first else self._cut(start, ends[first], width)
            yield start, self._trimmed(start, end)
            start = end

    def _cut(self, start: int, end: int, width: float) -> int:
        """After the last whole character that fits, or else after the first."""
        clusters = graphemes(self._text[start : min(end, start + _LONGEST_CUT)], is_extended=True)
        cut = start + len(clusters[0])
        for cluster in clusters[1:]:
            if cluster not in _SPACES and self._measure(start, cut + len(cluster)) > width:
                break
            cut += len(cluster)
        return cut

    def _measure(self, start: int, end: int) -> float:
        return self._offsets[self._trimmed(start, end)] - self._offsets[start]

    def _trimmed(self, start: int, end: int) -> int:
        while end > start and self._text[end - 1] in _SPACES:
            end -= 1
        return end

    def _shape(self, start: int, end: int) -> tuple[Line, list[float]]:
        """A line, and how far each of its characters advances."""
        points = self._points[start:end]
        if self._text[start:end].endswith(_SOFT_HYPHEN):
            points[-1] = ord("-")
        glyphs, advances, x = [], [0.0] * len(points), 0.0
        for run in _in_visual_order([r for r in self._runs if r.start < end and r.end > start]):
            first, last = max(run.start, start), min(run.end, end)
            buffer = hb.Buffer()
            buffer.add_codepoints(points, first - start, last - first)  # the rest is context
            buffer.direction, buffer.script = "rtl" if run.level % 2 else "ltr", run.script
            hb.shape(run.font.harfbuzz, buffer)
            scale = 1 / run.font.units_per_em
            places = buffer.glyph_positions or ()  # None, if all of the run is invisible
            for glyph, place in zip(buffer.glyph_infos, places, strict=True):
                at = x + place.x_offset * scale, place.y_offset * scale
                glyphs.append(Glyph(run.font, glyph.codepoint, *at))
                advances[glyph.cluster] += place.x_advance * scale
                x += place.x_advance * scale
        return Line(glyphs, x), advances


def _in_visual_order(runs: list[Run], level: int = 0) -> list[Run]:
    """Rule L2 of the bidirectional algorithm: each deeper level is reversed once more."""
    ordered: list[Run] = []
    for is_deeper, group in groupby(runs, lambda run: run.level > level):
        members = list(group)
        ordered += _in_visual_order(members, level + 1)[::-1] if is_deeper else members
    return ordered
