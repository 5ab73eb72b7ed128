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
    """The same for as long as the finger stays down."""
    x: float
    """-1 at the left edge, and 1 at the right."""
    y: float
    """-1 at the bottom edge, and 1 at the top."""


class Touches(Message):
    """Every finger that is down."""

    touches: tuple[Touch, ...] = ()
    """It is empty once the last has lifted."""


class Mark(Record):
    """A thing on a chart. Its place and size are in the ground's pixels, from the top left."""

    shape: Literal["disc", "star", "arrow"]
    """What is drawn."""
    x: float
    """From the ground's left edge."""
    y: float
    """Down from the ground's top edge."""
    size: float = 1
    """Scales the shape."""
    color: Color = "white"
    """What it is filled with."""
    angle: float = 0
    """In radians, clockwise from up."""


class Chart(Message):
    """What a phone shows: words, over a picture with marks on it."""

    title: str = ""
    """The main line of words."""
    caption: str = ""
    """A second line."""
    ground: NDArray[np.uint8] | None = None
    """Rows of RGB, from the top. Each pixel is drawn as a square."""
    marks: tuple[Mark, ...] = ()
    """Drawn over the ground, in this order."""


class Place(Message):
    """What the desktop tells a relay."""

    index: int
    """What the relay is to hold as its `position`."""


class Relayed(Message):
    """The two integers that a relay holds."""

    angle: int = 0
    """In degrees, clockwise. It may be negative, or past 360."""
    position: int = 0
    """The last that a desktop gave it, as by a `Place`."""
