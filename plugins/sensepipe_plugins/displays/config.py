"""What a renderer may ask of its display. Nothing here imports OpenGL."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any, NamedTuple

from sensepipe import Display, Key, Pointer, Renderer, View, between

Detail = Annotated[float, between(0.01, 2)]
"""The type of a setting that scales the width and height of what is drawn."""

InputFilter = Callable[[Key | Pointer], Key | Pointer | None]
"""Gives what a window sends in place of a message, if anything. It runs on the input thread."""


class WindowConfig(NamedTuple):
    """How a window, or the offscreen display in its place, is opened."""

    multisampled: bool = True
    """False for one that only shows pictures that were drawn elsewhere."""
    vsync: bool = True
    """Whether it waits for the monitor."""
    default_rate: float = 60
    """For when there is no monitor to ask."""
    on_glass: Callable[[Display], Display] | None = None
    """Decorates the window itself, with what no warp may move."""
    input_filter: InputFilter | None = None


WindowOpener = Callable[[Renderer, WindowConfig], Display]


class Shading(NamedTuple):
    """What the shader of `open_shaded` is given, for one size of window."""

    size: tuple[int, int]
    """Of the picture that the shader reads."""
    uniforms: dict[str, Any]
    """The shader's uniforms, by name. Matrices are numpy arrays. It is read for each frame, so it
    may be changed, and a value may be a function that gives one."""
    view_uniforms: Callable[[Sequence[View]], dict[str, Any]] | None = None
    """Gives those that depend on each frame's views."""
