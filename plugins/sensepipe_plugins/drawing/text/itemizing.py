"""Cuts a paragraph into runs that each have one font, script and direction."""

import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

import uharfbuzz as hb
from unicode_segmentation_rs import graphemes

from sensepipe.assets import Font, InstalledFonts

EMOJI = "Zsye"
_NO_SCRIPT = "Zyyy"
_KANA = {"Hira", "Kana"}
_RIGHT_TO_LEFT = {"R", "AL", "AN", "RLE", "RLO", "RLI"}
_AS_TEXT, _AS_EMOJI = "\ufe0e", "\ufe0f"


class Run(NamedTuple):
    start: int
    end: int
    font: Font
    script: str
    """By ISO 15924."""
    level: int
    """Of embedding, as the Unicode bidirectional algorithm has it. Odd is right to left."""


class Style(NamedTuple):
    font: Font
    """Others stand in for the characters that it lacks."""
    bold: bool
    italic: bool


def itemize(
    text: str, style: Style, installed: Callable[[], InstalledFonts]
) -> tuple[list[Run], dict[str, str]]:
    """The runs, and the script of each character that no font has.

    `installed` is called only if the style's own font will not do.
    """
    if text.isascii() and style.font.has(text):
        return [Run(0, len(text), style.font, "Latn", 0)] if text else [], {}
    clusters = graphemes(text, is_extended=True)
    fallback = _Fallback(text, style, installed)
    levels = embedding_levels(text)
    keys: list[tuple[Font, str, int]] = []
    script = next(filter(_NO_SCRIPT.__ne__, map(_script_of, text)), "Latn")
    for cluster in clusters:
        if (own := _script_of(cluster[0])) != _NO_SCRIPT:
            script = own  # digits and punctuation take that of what precedes them
        level = levels[len(keys)]
        keys += [(font, script, level) for font in fallback.fonts_for(cluster, script)]
    runs: list[Run] = []
    for key, members in groupby(keys):
        start = runs[-1].end if runs else 0
        runs.append(Run(start, start + len(list(members)), *key))
    return runs, fallback.missing


def embedding_levels(text: str) -> list[int]:
    """One for each character of a paragraph, whose first strong character gives its direction."""
    if _RIGHT_TO_LEFT.isdisjoint(map(unicodedata.bidirectional, text)):
        return [0] * len(text)
    import bidi

    # It tells its levels only in this report, where each byte of UTF-8 has one.
    report = str(bidi.get_display(text, debug=True))
    of_bytes = re.findall(r"^ {8}Level\(\s+(\d+)", report, re.MULTILINE)
    pairs = zip(text.encode(), of_bytes, strict=True)
    return [int(level) for byte, level in pairs if not 0x80 <= byte < 0xC0]


class _Fallback:
    """Chooses a font for each grapheme cluster of a paragraph."""

    def __init__(self, text: str, style: Style, installed: Callable[[], InstalledFonts]) -> None:
        self.missing: dict[str, str] = {}
        self._style, self._installed = style, installed
        self._characters = set(text)
        self._is_japanese = not _KANA.isdisjoint(map(_script_of, self._characters))
        self._fonts = [style.font]

    def fonts_for(self, cluster: str, script: str) -> list[Font]:
        """One for each character. They are all the same, if any one font has the whole cluster."""
        visible = "".join(filter(_needs_glyph, cluster))
        system = EMOJI if _is_emoji(cluster) else self._writing_system(script)
        for wanted in dict.fromkeys([visible, unicodedata.normalize("NFC", visible)]):
            if font := self._covering(wanted, system):
                return [font] * len(cluster)
        if len(cluster) > 1:
            return [font for each in cluster for font in self.fonts_for(each, script)]
        own = self._writing_system(_script_of(cluster))
        self.missing[cluster] = EMOJI if system == EMOJI else own
        return [self._style.font]

    def _covering(self, wanted: str, system: str) -> Font | None:
        for font in self._fonts:
            if font.has(wanted) and (font.has_color or system != EMOJI):
                return font
        peers = [c for c in self._characters if self._writing_system(_script_of(c)) == system]
        found = self._installed().covering(wanted, system, peers, *self._style[1:])
        if found and system != EMOJI and found not in self._fonts:
            self._fonts.append(found)
        if (not found or (system == EMOJI and not found.has_color)) and self._fonts[0].has(wanted):
            return self._fonts[0]
        return found

    def _writing_system(self, script: str) -> str:
        """Han characters have other shapes in Japanese, and must match the kana beside them."""
        return "Jpan" if self._is_japanese and script in ("Hani", *_KANA) else script


@lru_cache(16384)
def _script_of(character: str) -> str:
    buffer = hb.Buffer()
    buffer.add_str(character)
    buffer.guess_segment_properties()
    return buffer.script or _NO_SCRIPT


def _needs_glyph(character: str) -> bool:
    """HarfBuzz hides joiners, selectors and marks of direction, and makes spaces of any width."""
    point = ord(character)
    is_selector = 0xFE00 <= point <= 0xFE0F or 0xE0100 <= point <= 0xE01EF
    return not is_selector and unicodedata.category(character) not in ("Cf", "Zs")


def _is_emoji(cluster: str) -> bool:
    """Whether it should be in colour. Unicode makes the symbols that are so by default wide."""
    first = cluster[0]
    is_wide_symbol = (
        unicodedata.category(first) == "So" and unicodedata.east_asian_width(first) == "W"
    )
    is_usual = "\U0001f1e6" <= first <= "\U0001faff" or (is_wide_symbol and first < "\u2e80")
    return _AS_EMOJI in cluster or (is_usual and _AS_TEXT not in cluster)
