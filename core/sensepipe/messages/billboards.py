"""Text and pictures: the flat, unlit things of a scene."""

from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from sensepipe.messages.fields import check_color
from sensepipe.messages.visible import VisibleThing
from sensepipe.settings import Color, between


class Text(VisibleThing):
    """Words in a scene, about their middle. They always face the viewer."""

    text: str
    """A newline begins another line. Only the first 2,000 characters are drawn."""
    size: Annotated[float, between(0.001, 100)] = 0.05
    """A line's height: in metres or, for an overlay, as a share of the picture's."""
    color: Color = "white"
    """Of the letters."""
    overlay: bool = False
    """Whether they lie on the picture, with `position` from -1 to 1 across and up it."""
    backing: Color | None = None
    """A translucent plate behind them."""

    def __post_init__(self) -> None:
        _check_billboard(self)
        check_color(self, "color")
        if self.backing is not None:
            check_color(self, "backing")


class Picture(VisibleThing):
    """Pixels in a scene, unlit. It faces the viewer, and is placed as a `Text` is.

    ```python
    Picture(pixels=np.full((48, 64, 3), 255, np.uint8), position=vec(0.7, 0.7, 0), overlay=True)
    ```
    """

    pixels: NDArray[np.uint8]
    """Rows of sRGB from the top, perhaps with opacity as a fourth byte."""
    size: float = 0.2
    """Its height: in metres or, for an overlay, as a share of the frame's."""
    overlay: bool = False
    """Whether it lies on the frame, with `position` from -1 to 1 across and up it."""

    def __post_init__(self) -> None:
        _check_billboard(self)
        if np.shape(self.pixels)[2:] not in [(3,), (4,)] or not np.size(self.pixels):
            raise ValueError("the pixels of a Picture are rows by columns by 3 or 4")


def _check_billboard(thing: Text | Picture) -> None:
    VisibleThing.__post_init__(thing)
    if thing.overlay and thing.parent is not None:
        raise ValueError("an overlay lies on the picture, so it cannot have a parent")
