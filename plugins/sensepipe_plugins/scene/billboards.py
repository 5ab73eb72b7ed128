"""Text, pictures and videos, as one writes them in `scene.objects`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

from sensepipe import (
    BadFile,
    Color,
    Length,
    Picture,
    Problem,
    Text,
    Thing,
    Vec3,
    Video,
    between,
)
from sensepipe.assets import VideoFile, installed_fonts, is_font_file, load_font, load_picture
from sensepipe.geometry import ZERO
from sensepipe_plugins.scene.placement import Placement


class _FlatPlacement(Placement):
    rotation_deg: Vec3 = ZERO
    """Yaw about y, pitch about x and roll about z, from facing +z. Without it, it faces you."""
    overlay: bool = False
    """Whether it lies on the frame, with `position` from -1 to 1 across and up it."""
    facing: Literal["viewer", "screen", "fixed"] | None = None
    """With "fixed", it turns with its parent. With "screen", it rolls with your head."""

    def _fields(self, *names: str) -> dict[str, Any]:
        facing = self.facing or ("viewer" if self.rotation_deg is ZERO else "fixed")
        own = {name: getattr(self, name) for name in ("overlay", *names)}
        return self._place() | own | {"facing": facing}


class Label(_FlatPlacement):
    """Words, as one writes them in a pipeline."""

    text: str
    """A newline begins another line."""
    size: Annotated[float, between(0.001, 100)] = 0.05
    """A line's height: in metres or, for an overlay, as a share of the picture's."""
    color: Color = "white"
    backing: Color | None = None
    """A translucent plate behind them."""
    width: Length | None = None
    """Where lines wrap, in the unit of `size`. Without it, an overlay is fitted to the picture."""
    align: Literal["left", "center", "right"] = "center"
    """Which side of each line, or its middle, lies at `position`."""
    valign: Literal["top", "middle", "bottom"] = "middle"
    """Whether the top, the middle or the bottom of the lines lies at `position`."""
    font: Path | str | None = None
    """A TrueType or OpenType file; an installed family; or "sans-serif", "serif" or "monospace"."""
    bold: bool = False
    italic: bool = False

    def thing(self) -> Thing:
        style = ("size", "color", "backing", "width", "align", "valign", "font", "bold", "italic")
        return Text(**self._fields("text", *style))


class Poster(_FlatPlacement):
    """A picture, as one writes it in a pipeline."""

    picture: Path
    """A PNG, JPEG, WebP, AVIF, TIFF, BMP, GIF, TGA or PPM file."""
    size: Length = 0.2
    """Its height: in metres or, for an overlay, as a share of the frame's."""

    def thing(self) -> Thing:
        return Picture(file=str(self.picture.absolute()), **self._fields("size"))


class Movie(_FlatPlacement):
    """A video, as one writes it in a pipeline. Its sound is not played."""

    video: Path
    """An MP4, MOV, MKV, WebM, AVI, MPEG, Ogg, WMV, FLV, GIF or APNG file."""
    size: Length = 0.2
    """Its height: in metres or, for an overlay, as a share of the frame's."""
    start_time: float = 0.0
    """When it starts to play, in seconds of the run. Below 0, it starts part of the way in."""
    loop: bool = False
    """Whether it plays again and again. If not, it stays on its last frame."""

    def thing(self) -> Thing:
        return Video(file=str(self.video.absolute()), **self._fields("size", "start_time", "loop"))


def billboard_problems(place: str, entry: object) -> Iterator[Problem]:
    """Faults in the font or the file that an entry names."""
    key = (
        "picture" if isinstance(entry, Poster) else "video" if isinstance(entry, Movie) else "font"
    )
    try:
        if isinstance(entry, Poster):
            load_picture(str(entry.picture))
        elif isinstance(entry, Movie):
            VideoFile(str(entry.video)).close()
        elif isinstance(entry, Label | Text) and entry.font is not None:
            name = str(entry.font)
            (load_font if is_font_file(name) else installed_fonts().named)(name)
    except (BadFile, LookupError) as error:
        yield Problem(f"{place}.{key}", str(error))
