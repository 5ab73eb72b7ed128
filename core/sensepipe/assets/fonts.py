"""Finds fonts: the default one, a family by its name, or whichever has some characters."""

import threading
import time
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from sensepipe import BadFile, platform
from sensepipe.assets.loading import file_stamp
from sensepipe.errors import closest

FONT_SUFFIXES = (".ttf", ".otf", ".ttc", ".otc")
MAX_FONT_BYTES = 128 << 20
_GENERIC_NAMES = ("sans-serif", "serif", "monospace")
_REGULAR, _BOLD = 400, 700
_FAMILY, _FULL_NAME, _TYPOGRAPHIC_FAMILY = 1, 4, 16  # in OpenType's table of names
_SYNTHETIC_BOLDNESS, _SYNTHETIC_SLANT = 0.03, 0.2


class Font:
    """A face, made bold or italic as asked: by its own axes if it has them, or by distortion."""

    def __init__(self, face: Any, bold: bool = False, italic: bool = False) -> None:
        import uharfbuzz as hb

        self.harfbuzz: Any = hb.Font(face)
        """Its `uharfbuzz.Font`."""
        self.units_per_em: int = face.upem
        """The scale of all that HarfBuzz says of it."""
        self.family = _family_of(face)
        """Such as "DejaVu Sans"."""
        self.has_color = _has_color(face)
        """Whether some of its glyphs have colours of their own, as emoji do."""
        self.harfbuzz.set_variations({"wght": _BOLD if bold else _REGULAR, "ital": int(italic)})
        weight, is_italic, _ = _style_of(self.harfbuzz)
        if bold and weight < 600 and not self.has_color:
            self.harfbuzz.synthetic_bold = _SYNTHETIC_BOLDNESS
        if italic and not is_italic and not self.has_color:
            self.harfbuzz.synthetic_slant = _SYNTHETIC_SLANT

    def has(self, characters: str) -> bool:
        """Whether it has a glyph for every one."""
        return all(map(self.harfbuzz.get_nominal_glyph, map(ord, characters)))


class _InstalledFace(NamedTuple):
    path: Path
    number: int
    """Within a collection."""
    family: str
    names: tuple[str, ...]
    """All that it goes by."""
    weight: float
    is_italic: bool
    width: float
    """As a percentage of the normal."""
    has_color: bool
    characters: Any

    def distance_from(self, bold: bool, italic: bool) -> tuple[float, bool, float]:
        """In the order by which CSS matches a style."""
        weight = _BOLD if bold else _REGULAR
        return abs(self.width - 100), self.is_italic != italic, abs(self.weight - weight)


class InstalledFonts:
    """An index of this computer's fonts. A thread reads them, and a lookup waits for it."""

    def __init__(self) -> None:
        import uharfbuzz as hb

        self._faces: list[_InstalledFace] = []
        self._characters = hb.Set()
        self._reader = threading.Thread(target=self._read_all, name="fonts", daemon=True)
        self._reader.start()

    def is_ready(self) -> bool:
        """Whether a lookup would return at once."""
        return not self._reader.is_alive()

    def named(self, name: str, bold: bool = False, italic: bool = False) -> Font:
        """By family, full name or generic name, in any case. Raises LookupError, with advice."""
        self._reader.join()
        is_generic = _folded(name) in map(_folded, _GENERIC_NAMES)
        generic = {_folded(each): platform.PREFERRED_FONTS[each] for each in _GENERIC_NAMES}
        for wanted in map(_folded, generic[_folded(name)] if is_generic else [name]):
            if faces := [face for face in self._faces if wanted in map(_folded, face.names)]:
                best = min(faces, key=lambda face: face.distance_from(bold, italic))
                return _open_installed(best.path, best.number, bold, italic)
        if is_generic:
            raise LookupError(f"no {name} font is installed. {platform.font_advice('Latn')}")
        raise LookupError(f'no font called "{name}" is installed. {self._suggestion(name)}')

    def covering(
        self, characters: str, script: str, others: Collection[str], bold: bool, italic: bool
    ) -> Font | None:
        """A font with all these characters of a script, and as many of the `others` as may be."""
        self._reader.join()
        points = list(map(ord, characters))
        if not all(point in self._characters for point in points):
            return None
        preferred = (
            platform.PREFERRED_FONTS.get(script, ()) + platform.PREFERRED_FONTS["sans-serif"]
        )

        def rank(face: _InstalledFace) -> tuple[Any, ...]:
            return (
                face.has_color != (script == "Zsye"),
                -sum(ord(other) in face.characters for other in others),
                (*preferred, face.family).index(face.family),
                "Sans" not in face.family,
                face.distance_from(bold, italic),
            )

        faces = self._faces
        for point in points:
            faces = [face for face in faces if point in face.characters]
        best = min(faces, key=rank, default=None)
        return best and _open_installed(best.path, best.number, bold, italic)

    def _suggestion(self, name: str) -> str:
        families = {face.family.lower(): face.family for face in self._faces}
        alike = [families[each] for each in sorted(families) if _folded(name) in _folded(each)]
        families |= {each: each for each in _GENERIC_NAMES}
        if match := closest(name, families):
            alike = [families[match], *(each for each in alike if each != families[match])]
        if alike:
            return f"Did you mean {' or '.join(alike[:3])}?"
        some = sorted(set(families.values()) - set(_GENERIC_NAMES))[:8]
        return f"Give a font's file, or a name such as {', '.join([*_GENERIC_NAMES, *some])}."

    def _read_all(self) -> None:
        import uharfbuzz as hb

        for folder in dict.fromkeys(platform.font_folders()):
            for path in sorted(folder.rglob("*")):
                if path.suffix.lower() in FONT_SUFFIXES:
                    with suppress(hb.HarfBuzzError, UnicodeError):
                        self._faces += _faces_in(path)
                    time.sleep(0)  # gives the GIL to a thread that draws
        for face in self._faces:
            self._characters.update(face.characters)


@cache
def installed_fonts() -> InstalledFonts:
    """The one index of a process. The first call sets it reading."""
    return InstalledFonts()


@cache
def default_font() -> Font:
    """The system's usual sans-serif, found with no search; or else Pillow's, of ASCII alone."""
    import uharfbuzz as hb

    for name in platform.DEFAULT_FONT_FILES:
        for folder in platform.font_folders():
            if (folder / name).is_file():
                return _open_installed(folder / name, 0, False, False)
    from PIL import ImageFont

    built_in: Any = ImageFont.load_default(10)
    return Font(hb.Face(built_in.font_bytes))


def is_font_file(name: str) -> bool:
    """Whether a `Text`'s `font` is a path, and not a family's name."""
    path = Path(name)
    return path.name != name or path.suffix.lower() in (*FONT_SUFFIXES, ".woff", ".woff2")


def load_font(file: str, bold: bool = False, italic: bool = False) -> Font:
    """From a TrueType or OpenType file, or the first of a collection. Raises BadFile."""
    return _load_font(file, file_stamp(file), bold, italic)


@lru_cache(16)
def _load_font(file: str, stamp: object, bold: bool, italic: bool) -> Font:
    import uharfbuzz as hb

    try:
        if platform.long_path(file).stat().st_size > MAX_FONT_BYTES:
            raise BadFile(file, f"is past the limit of {MAX_FONT_BYTES >> 20} MiB for a font.")
        data = platform.long_path(file).read_bytes()  # not mapped, as the user may save over it
    except OSError as error:
        raise BadFile(file, f"cannot be read: {error.strerror}.") from None
    if data.startswith(b"wOF"):
        raise BadFile(file, "is a web font. Give its TrueType or OpenType file.")
    if not _is_drawable(face := hb.Face(data)):
        raise BadFile(file, "is not a TrueType or OpenType font, or is damaged.")
    return Font(face, bold, italic)


@cache
def _open_installed(path: Path, number: int, bold: bool, italic: bool) -> Font:
    import uharfbuzz as hb

    return Font(hb.Face(hb.Blob.from_file_path(str(path)), number), bold, italic)


def _faces_in(path: Path) -> Iterator[_InstalledFace]:
    import uharfbuzz as hb

    blob = hb.Blob.from_file_path(str(path))
    for number in range(hb.Face(blob).count):
        if _is_drawable(face := hb.Face(blob, number)):
            family = _family_of(face)
            names = (family, *filter(None, map(face.get_name, (_FAMILY, _FULL_NAME))))
            style = _style_of(hb.Font(face))
            yield _InstalledFace(
                path, number, family, names, *style, _has_color(face), face.unicodes
            )


def _is_drawable(face: Any) -> bool:
    shapes = filter(None, map(face.reference_table, ("glyf", "CFF ", "CFF2")))
    return bool(face.glyph_count and (any(shapes) or _has_color(face)) and face.unicodes)


def _has_color(face: Any) -> bool:
    return bool(face.has_color_png or face.has_color_layers or face.has_color_paint)


def _family_of(face: Any) -> str:
    return face.get_name(_TYPOGRAPHIC_FAMILY) or face.get_name(_FAMILY) or ""


def _style_of(font: Any) -> tuple[float, bool, float]:
    """Its weight, whether it leans, and its width."""
    from uharfbuzz import StyleTag

    value = font.get_style_value
    leans = bool(value(StyleTag.ITALIC) or value(StyleTag.SLANT_ANGLE))
    return value(StyleTag.WEIGHT), leans, value(StyleTag.WIDTH)


def _folded(name: str) -> str:
    return name.casefold().replace(" ", "").replace("-", "")
