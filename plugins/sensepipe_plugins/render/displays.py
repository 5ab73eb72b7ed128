"""Chooses a renderer's display: a window where there can be one."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from sensepipe import Display, Renderer, between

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


_PLAIN = WindowOptions()


def open_display(renderer: Renderer, options: WindowOptions = _PLAIN) -> Display:
    if not renderer.run.headless and os.environ.get("DISPLAY"):
        from sensepipe_plugins.render.desktop import DesktopWindow

        return DesktopWindow(renderer, options)
    from sensepipe_plugins.render.offscreen import Offscreen

    display = Offscreen(renderer, options)
    if not renderer.run.headless:
        renderer.say("there is no display, so it draws headless. --snapshot DIR saves a picture.")
    return display


def open_shaded(
    renderer: Renderer, shader: Path, plan: Callable[[int, int], Shading], usual_rate: float = 60
) -> Display:
    """A window whose frames pass through a fragment shader, which reads `picture` at `uv`.

    `plan` is given the window's width and height, whenever they change.
    """
    window = open_display(renderer, WindowOptions(flat=True, usual_rate=usual_rate))
    from sensepipe_plugins.render.shaded import Shaded

    return Shaded(window, renderer, shader, plan)
