"""Text, pictures and videos: the flat, unlit things of a scene."""

import math
from typing import Annotated, Any, Literal, Self, get_args

import msgspec
import numpy as np
from numpy.typing import NDArray

from sensepipe.geometry import UNROTATED
from sensepipe.messages.fields import check_color, make_plain
from sensepipe.messages.visible import VisibleThing
from sensepipe.records import Time
from sensepipe.settings import Color, between

Facing = Literal["viewer", "screen", "fixed"]
"""Which way a text, a picture or a video turns."""
Align = Literal["left", "center", "right"]
"""Which side of a text lies at its position."""
VerticalAlign = Literal["top", "middle", "bottom"]
"""Whether a text hangs from its position, lies across it or stands on it."""
_CHOICES = {"facing": get_args(Facing), "align": get_args(Align), "valign": get_args(VerticalAlign)}


class Billboard(VisibleThing, abstract=True):
    """What a `Text`, a `Picture` and a `Video` share."""

    overlay: bool = False
    """Whether it lies on the frame, with `position` from -1 to 1 across and up it."""
    facing: Facing | None = None
    """With "viewer" it turns to the viewer, upright, and with "screen" it rolls with the head too.
    With "fixed" it faces its own +z. That is the default for one that is given an `orientation`."""

    def __post_init__(self) -> None:
        VisibleThing.__post_init__(self)
        if self.overlay and self.parent is not None:
            raise ValueError("an overlay lies on the picture, so it cannot have a parent")
        if self.facing is None:  # by identity, so that one turned by no angle is fixed too
            facing = "viewer" if self.orientation is UNROTATED else "fixed"
            msgspec.structs.force_setattr(self, "facing", facing)
        _check_choice(self, "facing")

    def replace(self, **changes: Any) -> Self:
        """A copy with some fields changed. An `orientation` fixes it, unless `facing` is given."""
        implied = {"facing": "fixed"} if "orientation" in changes else {}
        return VisibleThing.replace(self, **implied | changes)


class Text(Billboard):
    """Words in a scene, in any script that an installed font covers.

    ```python
    Text(text="Please stand on the mark", size=0.06, width=0.5, align="left", bold=True)
    ```
    """

    text: str
    """A newline begins another line. Only the first 10,000 characters are drawn."""
    size: Annotated[float, between(0.001, 100)] = 0.05
    """A line's height: in metres or, for an overlay, as a share of the picture's."""
    color: Color = "white"
    """Of the letters."""
    backing: Color | None = None
    """A translucent plate behind them."""
    width: float | None = None
    """Where lines wrap, in the unit of `size`. By default, at 30 times `size` in the room, and an
    overlay is fitted into the picture."""
    align: Align = "center"
    """Which side of each line, or its middle, lies at `position`."""
    valign: VerticalAlign = "middle"
    """Whether the top, the middle or the bottom of the lines lies at `position`."""
    font: str | None = None
    """An installed family; "sans-serif", "serif" or "monospace"; or a font file's absolute path."""
    bold: bool = False
    """A font with no bold face is thickened."""
    italic: bool = False
    """A font with no italic face is slanted."""

    def __post_init__(self) -> None:
        Billboard.__post_init__(self)
        check_color(self, "color")
        if self.backing is not None:
            check_color(self, "backing")
        if self.width is not None and not self.width > 0:
            raise ValueError(f"the width of a Text must be more than 0, not {self.width}")
        _check_choice(self, "align")
        _check_choice(self, "valign")
        make_plain(self, "font")


class Picture(Billboard):
    """A picture about its middle, unlit: from a file, or as pixels.

    ```python
    Picture(pixels=np.full((48, 64, 3), 255, np.uint8), position=vec(0.7, 0.7, 0), overlay=True)
    ```
    """

    pixels: NDArray[np.uint8] | None = None
    """Rows of sRGB from the top, perhaps with opacity as a fourth byte."""
    file: str | None = None
    """In place of `pixels`, a file's absolute path. The renderer reads it."""
    size: float = 0.2
    """Its height: in metres or, for an overlay, as a share of the frame's."""

    def __post_init__(self) -> None:
        Billboard.__post_init__(self)
        make_plain(self, "file")
        if (self.pixels is None) == (self.file is None):
            raise ValueError("a Picture has either pixels or a file")
        shape = None if self.pixels is None else np.shape(self.pixels)
        if shape is not None and (shape[2:] not in [(3,), (4,)] or 0 in shape):
            raise ValueError("the pixels of a Picture are rows by columns by 3 or 4")


class Video(Billboard):
    """A video's pictures, by the run's clock, placed as a `Picture` is. Its sound is not played."""

    file: str
    """A file's absolute path. The renderer reads it."""
    size: float = 0.2
    """Its height: in metres or, for an overlay, as a share of the frame's."""
    start_time: Time = 0.0
    """When it starts to play. Until then, it shows its first frame."""
    loop: bool = False
    """Whether it plays again and again. If not, it stays on its last frame."""

    def __post_init__(self) -> None:
        Billboard.__post_init__(self)
        make_plain(self, "file")
        if not math.isfinite(self.start_time):
            raise ValueError(f"the start_time of a Video must be finite, not {self.start_time}")


def _check_choice(thing: Billboard, name: str) -> None:
    if (value := getattr(thing, name)) not in _CHOICES[name]:
        raise ValueError(f"{name} is one of {', '.join(_CHOICES[name])}, and not {value!r}")
