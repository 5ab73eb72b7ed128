"""What a renderer may ask of its display."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any, NamedTuple

from sensepipe import View, between

Detail = Annotated[float, between(0.01, 2)]


class WindowOptions(NamedTuple):
    flat: bool = False
    """Whether it only shows pictures that were drawn elsewhere, and so needs no samples."""
    synced: bool = True
    """Whether it waits for the monitor."""
    usual_rate: float = 60
    """For when there is no monitor to ask."""


class Shading(NamedTuple):
    size: tuple[int, int]
    """Of the picture that the shader reads."""
    uniforms: dict[str, Any]
    view_uniforms: Callable[[Sequence[View]], dict[str, Any]] | None = None
    """Gives those that depend on each frame's views."""
