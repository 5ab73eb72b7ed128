"""What goes to a display, and what comes back from its keyboard and mouse."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

from sensepipe.geometry import Floats
from sensepipe.records import Message, Record, Time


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
    """What is printed on it, in lower case: "a", "7", "space", "left", "f1".

    With a renderer's `clicks_are_keys`, also "mouse_left", "mouse_right" or "mouse_middle".
    """
    pressed: bool = True
    """True as it goes down, and false as it comes up."""
    x: float | None = None
    """For a button of the mouse, where it was, as `Pointer` has it."""
    y: float | None = None
    """Likewise."""


TimeSource = Literal["virtual", "glx_oml", "dwm", "openxr", "openvr", "predicted", "swap", "finish"]
"""Where the time of a `Shown` came from."""


class Exposure(Record):
    """A labelled scene's time on a display, now that it is over."""

    label: str
    """The scene's."""
    began: Time | None = None
    """When its first frame was presented. None if this renderer never showed it."""
    frames: int = 0
    """For how many refreshes it really stayed."""
    wanted: int | None = None
    """The scene's `frames`."""
    missed: int = 0
    """How many of its refreshes only repeated the frame before."""
    delay: int = 0
    """How many refreshes after its `at` it began."""

    @property
    def exact(self) -> bool:
        """Whether it was shown when it was asked to be, for as long, and with no refresh missed."""
        is_whole = self.frames > 0 and self.wanted in (None, self.frames)
        return is_whole and not (self.missed or self.delay)


class Shown(Message):
    """A frame that a renderer has presented. Its `time` is when that was."""

    frame: int
    """Its number, from 0. A renderer that restarts counts anew."""
    period: float
    """The seconds from one refresh to the next."""
    source: TimeSource
    """Where `time` came from."""
    synced: bool = False
    """Whether frames are known to keep step with the display's refreshes."""
    missed: int = 0
    """How many refreshes since the frame before went without a new frame."""
    new: tuple[str, ...] = ()
    """The labels of the scenes whose first frame it is."""
    ended: tuple[Exposure, ...] = ()
    """The labelled scenes that it took off the display, or that will now never be shown."""

    @property
    def late(self) -> bool:
        """Whether any refresh was missed."""
        return self.missed > 0
