"""Turns `Text`s into blocks of lines, and shapes a paragraph only once."""

import re
import unicodedata
from collections.abc import Callable

from sensepipe import Text, platform
from sensepipe.assets import (
    Font,
    InstalledFonts,
    default_font,
    installed_fonts,
    is_font_file,
    load_font,
)
from sensepipe_plugins.drawing.recent_cache import RecentCache
from sensepipe_plugins.drawing.text.itemizing import Style, itemize
from sensepipe_plugins.drawing.text.layout import Block, lay_out
from sensepipe_plugins.drawing.text.shaping import Box, Paragraph

MAX_CHARACTERS = 10_000
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f]")


class _StillReadingFonts(Exception):
    pass


class Typesetter:
    """`say_once` tells the user of fonts and characters that are missing."""

    def __init__(self, say_once: Callable[[str], None]) -> None:
        self._say_once = say_once
        self._styles: RecentCache[Style] = RecentCache(spare=64)
        self._paragraphs: RecentCache[Paragraph] = RecentCache(256, 50_000, len)
        self._blocks: RecentCache[Block | None] = RecentCache(spare=0)
        self._mentioned: set[str] = set()
        self._waits = True

    def next_frame(self, waits: bool) -> None:
        """Unless it `waits`, a text that needs the index of fonts is left out until it is read."""
        self._waits = waits
        for cache in (self._styles, self._paragraphs, self._blocks):
            cache.next_frame()

    def block(self, text: Text, font_stamp: object, frame: Box | None) -> Block | None:
        """None if there is nothing to draw. Raises BadFile for a font's file."""
        font = (text.font, text.bold, text.italic, font_stamp)
        key = (text.text, font, text.size, text.width, text.align, text.valign, frame)
        try:
            style = self._styles.get(font, lambda: Style(self._font(*font[:3]), *font[1:3]))
            return self._blocks.get(key, lambda: self._laid_out(text, style, frame))
        except _StillReadingFonts:
            return None

    def _laid_out(self, text: Text, style: Style, frame: Box | None) -> Block | None:
        if len(text.text) > MAX_CHARACTERS:
            self._say_once(f"a text is cut off at the limit of {MAX_CHARACTERS:,} characters.")
        lines = text.text[:MAX_CHARACTERS].splitlines()
        paragraphs = [self._paragraph(line, style) for line in lines]
        return lay_out(text, paragraphs, style.font, frame) if paragraphs else None

    def _paragraph(self, text: str, style: Style) -> Paragraph:
        def shaped() -> Paragraph:
            plain = _CONTROLS.sub("", text.expandtabs(4))
            runs, missing = itemize(plain, style, self._installed)
            self._mention(missing)
            return Paragraph(plain, runs)

        return self._paragraphs.get((text, style), shaped)

    def _font(self, name: str | None, bold: bool, italic: bool) -> Font:
        if name is None and not (bold or italic):
            return default_font()
        if name is not None and is_font_file(name):
            return load_font(name, bold, italic)
        try:
            return self._installed().named(name or "sans-serif", bold, italic)
        except LookupError as error:
            self._say_once(f"text is drawn in the default font, as {error}")
            return self._font(None, bold, italic) if name else default_font()

    def _installed(self) -> InstalledFonts:
        fonts = installed_fonts()
        if not (self._waits or fonts.is_ready()):
            raise _StillReadingFonts
        return fonts

    def _mention(self, missing: dict[str, str]) -> None:
        """Once for each script, since one font mends all of its characters."""
        for script in dict.fromkeys(missing.values()):
            if script not in self._mentioned:
                self._mentioned.add(script)
                first, *rest = (each for each in missing if missing[each] == script)
                name = f"U+{ord(first):04X} {unicodedata.name(first, '')}".strip()
                others = f", or {len(rest)} more of its kind" if rest else ""
                self._say_once(f"no font has {name}{others}. {platform.font_advice(script)}")
