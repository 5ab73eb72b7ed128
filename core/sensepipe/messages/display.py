"""What goes to a display, and what comes back from its keyboard and mouse."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

from sensepipe.geometry import Floats
from sensepipe.records import Message, Record


class View(Record):
    """One eye's picture. The matrices are 4 by 4, and act on column vectors as OpenGL's do."""

    view: Floats
    """From the room to the eye's frame."""
    projection: Floats
    """From the eye's frame to clip space."""
    viewport: tuple[float, float, float, float] = (0, 0, 1, 1)
    """Left, bottom, width and height, as shares of the window."""
    screen: Floats | None = None
    """The lower left, lower right and upper left of the real screen, if the picture lies on one."""
    eye: Literal["left", "right"] | None = None
    """For one of a stereo pair, whose viewports lie side by side."""
    panel: Floats | None = None
    """The same three corners, of where overlays float in a headset. Others' fill the picture."""
    head: Floats | None = None
    """In a headset, the point midway between the eyes, toward which text turns."""
    notice: str | None = None
    """Words to show over the picture, from a projector that can give no true one."""


class Views(Message):
    """One view for each eye or screen."""

    views: tuple[View, ...]
    """They are drawn in this order."""


class Photo(Message):
    """A frame that a renderer has drawn."""

    pixels: NDArray[np.uint8]
    """Rows of RGB, from the top."""


class Pointer(Message):
    """The mouse: from -1 to 1 across the window, and from -1 to 1 up it."""

    x: float
    """-1 at the left edge, and 1 at the right."""
    y: float
    """-1 at the bottom edge, and 1 at the top."""
    buttons: int = 0
    """One bit for each button that is down: 1 left, 2 right, 4 middle."""
    wheel: float = 0
    """How many clicks it has been rolled away from the user, in all."""


class Key(Message):
    """A key going down or coming up."""

    name: str
    """What is printed on it, in lower case: "a", "7", "space", "left", "f1"."""
    pressed: bool = True
    """True as it goes down, and false as it comes up."""
