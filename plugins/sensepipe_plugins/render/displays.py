"""Chooses a renderer's display: a window where there can be one."""

import os

from sensepipe import Display, Renderer


def open_display(renderer: Renderer) -> Display:
    if not renderer.run.headless and os.environ.get("DISPLAY"):
        from sensepipe_plugins.render.desktop import DesktopWindow

        return DesktopWindow(renderer)
    from sensepipe_plugins.render.offscreen import Offscreen

    display = Offscreen(renderer)
    if not renderer.run.headless:
        renderer.say("there is no display, so it draws headless. --snapshot DIR saves a picture.")
    return display
