"""Renderers, and the displays that they draw on. Plugins supply the displays."""

import inspect
from collections.abc import Iterator, Sequence
from typing import Annotated, Any, Literal, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from sensepipe.messages.display import Key, Photo, Pointer, Shown, TimeSource, View, Views
from sensepipe.node import Frame, Node
from sensepipe.plugins import Plugins, load
from sensepipe.ports import In, Out, external, optional, unlisted
from sensepipe.settings import Color, between
from sensepipe.warp import Warp

Pixels = Annotated[int, between(1, 8192, "pixels")]
"""The type of a setting for a window's width or height."""


class Presentation(NamedTuple):
    """When a display showed a frame."""

    time: float
    """On the run's clock."""
    source: TimeSource
    """Where that came from."""
    period: float | None = None
    """The seconds between refreshes, if frames keep step with them."""


class Display(Protocol):
    """Somewhere to draw. Each frame is `activate`, `begin`, `targets`, then `present`.

    It may also have `presented()`, which is called after `present` while frames are being timed. It
    waits until the frame is shown, and gives a `Presentation`, or None if nobody could see it.

    With `wait_for_refresh()`, other frames begin as late as is safe. It is called after their
    `present`, and does the same, but gives None at once if frames keep step with no refresh.
    The next frame's `time` should then be that of the refresh after.
    """

    @property
    def ctx(self) -> Any:
        """The drawing context: a `moderngl.Context`, for the shipped displays."""

    @property
    def rate(self) -> float:
        """Frames a second."""

    def activate(self) -> None:
        """Make the context current. Other displays may share the process."""

    def begin(self) -> Frame:
        """Pass on the user's input."""

    def targets(self, views: Sequence[View]) -> Iterator[View]:
        """Clear the frame, and yield each view with its place in the frame bound."""

    def present(self) -> None:
        """Show the frame that has been drawn."""

    def picture(self) -> NDArray[np.uint8]:
        """The last frame, as rows of RGB from the top. Asked for just before `present`, or
        after it in runs with snapshots.
        """

    def close(self) -> None:
        """Release the window and its context."""


class Renderer(Node):
    """Draws at its `rate`, or its display's. A subclass overrides `draw`."""

    views: In[Views] = optional()
    """Where to draw from. Unwired, a frame is one view whose matrices are the identity."""
    pointer: Out[Pointer] = external()
    """The mouse, over the window."""
    keys: Out[Key] = external()
    """Each key that goes down or comes up in the window, as it does."""
    photos: Out[Photo] = unlisted()
    """Each frame, while a queue wants them."""
    shown: Out[Shown]
    """When each frame was presented, and which labelled scenes came and went with it.

    The runtime sends it, so it is no attribute, and a subclass may use the name for its own ends.
    """

    size: tuple[Pixels, Pixels] = (1280, 720)
    """The window's width and height, in pixels."""
    background: Color = "black"
    """What shows where nothing is drawn."""
    title: str | None = None
    """By default, the pipeline's name."""
    fullscreen: bool = False
    """Whether it fills its monitor, whatever `size` is."""
    monitor: int | str | None = None
    """The monitor to open on: its number from 0, or its name, such as "HDMI-1" or "DISPLAY2"."""
    samples: Literal[1, 2, 4, 8, 16] | None = None
    """Samples a pixel, to smooth edges. By default 4 on a GPU, and 1 in software."""
    escape_ends_run: bool = True
    """If false, Escape is a key like any other, for a node that asks before it ends the run."""
    clicks_are_keys: bool = False
    """Whether `keys` also has the mouse's buttons, each with its own time and place."""
    warp: Warp | None = None
    """For a video projector: keystone, a warp grid, mirroring and masks.

    A subclass that uses the name for its own ends keeps it, and cannot be warped.
    """

    _sensepipe_display: Display
    _sensepipe_frame: Frame

    @property
    def display(self) -> Display:
        """Open from before `start` until after `stop`."""
        return self._sensepipe_display

    @property
    def next_frame(self) -> Frame:
        """The frame that is being drawn. In `start` and `warm_up`, its `time` is now."""
        return self._sensepipe_frame

    def open_display(self) -> Display:
        """Override this to draw somewhere other than a window."""
        display: Display = load(Plugins.installed().displays.target("window"))(self)
        return display

    def draw(self, ctx: Any, view: View) -> None:
        """Draw one view. Its target is bound and cleared. `step` runs first, once a frame."""


def has_warp_setting(cls: type[Node]) -> bool:
    """Whether a class is a renderer whose `warp` is the usual one, and no name of its own."""
    users = (
        base for base in cls.__mro__ if "warp" in {*vars(base), *inspect.get_annotations(base)}
    )
    return next(users, None) is Renderer
