"""What comes from a phone, and what it shows."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

from sensepipe import Color, Message, Quaternion, Record, Vec3
from sensepipe.geometry import UNROTATED, ZERO


class Motion(Message):
    """In the screen's axes, however it is held: x to its right, y up it, and z out of it."""

    gravity: Vec3 = ZERO
    """In g. Its x is positive when the right edge is the lower."""
    orientation: Quaternion = UNROTATED
    """From the screen's axes to a room's with y up. Its yaw is from wherever the phone chooses."""
    tracked: bool = True
    """False once the phone has gone, when `gravity` is zero."""


class Touch(Record):
    """A finger: from -1 to 1 across the picture, and from -1 to 1 up it."""

    id: int
    x: float
    y: float


class Touches(Message):
    """Every finger that is down."""

    touches: tuple[Touch, ...] = ()


class Mark(Record):
    """A thing on a chart. Its place and size are in the ground's pixels, from the top left."""

    shape: Literal["disc", "star", "arrow"]
    x: float
    y: float
    size: float = 1
    color: Color = "white"
    angle: float = 0
    """In radians, clockwise from up."""


class Chart(Message):
    """What a phone shows: words, over a picture with marks on it."""

    title: str = ""
    caption: str = ""
    ground: NDArray[np.uint8] | None = None
    """Rows of RGB, from the top. Each pixel is drawn as a square."""
    marks: tuple[Mark, ...] = ()


class Place(Message):
    """What the desktop tells a relay."""

    index: int


class Relayed(Message):
    """The two integers that a relay holds."""

    angle: int = 0
    """In degrees, clockwise. It may be negative, or past 360."""
    position: int = 0
