"""Chooses a renderer's display: a window where there can be one."""

from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from sensepipe import DeviceError, Display, Renderer, platform
from sensepipe_plugins.displays.config import Shading, WindowConfig

_DEFAULT_CONFIG = WindowConfig()


def open_display(renderer: Renderer, config: WindowConfig = _DEFAULT_CONFIG) -> Display:
    """A window, or an offscreen display if the run is headless or there is no desktop."""
    if not renderer.run.headless and platform.has_desktop():
        from sensepipe_plugins.displays.desktop import DesktopWindow

        return DesktopWindow(renderer, config)
    wants_a_monitor = renderer.fullscreen or renderer.monitor is not None
    if renderer.run.kiosk and not renderer.run.headless:
        reason, advice = platform.NO_DESKTOP_REASON, platform.DESKTOP_ADVICE
        raise DeviceError(f"a kiosk needs --headless or a display, and {reason}. {advice}")
    if wants_a_monitor and not (renderer.run.headless or renderer.run.virtual):
        setting = "fullscreen" if renderer.fullscreen else "monitor"
        raise DeviceError(
            f"{setting} needs a display, and {platform.NO_DESKTOP_REASON}."
            f" {platform.DESKTOP_ADVICE} To draw without one, pass --headless."
        )
    from sensepipe_plugins.displays.offscreen import OffscreenDisplay

    display = OffscreenDisplay(renderer, config)
    if not renderer.run.headless:
        renderer.say("there is no display, so it draws headless. --snapshot DIR saves a picture.")
    return display


def open_shaded(
    renderer: Renderer, shader: Path, plan: Callable[[int, int], Shading], usual_rate: float = 60
) -> Display:
    """A window whose frames pass through a fragment shader, which reads `picture` at `uv`.

    `plan` is given the window's width and height, whenever they change. The uniforms that it gives
    are set for each frame, and so is `time`. `usual_rate` is the frames a second where there is no
    monitor to ask.
    """
    window = open_display(renderer, WindowConfig(multisampled=False, default_rate=usual_rate))
    return shade(window, renderer, shader, plan)


def shade(
    window: Display, renderer: Renderer, shader: Path, plan: Callable[[int, int], Shading]
) -> Display:
    """As `open_shaded`, for a window that is open. If this fails, it is closed."""
    from sensepipe_plugins.displays.post_processing import PostProcessedDisplay

    with ExitStack() as on_failure:
        on_failure.callback(window.close)
        shaded = PostProcessedDisplay(window, renderer, shader, plan)
        on_failure.pop_all()
    return shaded
