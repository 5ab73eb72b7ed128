"""Chooses a renderer's display: a window where there can be one."""

from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from weakref import WeakValueDictionary

from sensepipe import DeviceError, Display, Renderer, Warp, has_warp_setting, platform
from sensepipe_plugins.displays.config import Shading, WindowConfig, WindowOpener

_DEFAULT_CONFIG = WindowConfig()
_WARPED: WeakValueDictionary[int, Renderer] = WeakValueDictionary()
"""The renderers whose display has just been opened behind their warp."""


def open_display(renderer: Renderer, config: WindowConfig = _DEFAULT_CONFIG) -> Display:
    """A window, or an offscreen display if the run is headless or there is no desktop.

    Its frames pass through the renderer's `warp`, if it has one.
    """
    return _warped(renderer, config, _open_glass)


def ensure_warped(renderer: Renderer) -> Display:
    """A renderer's open display, which is put behind its `warp` if it is one of its own making."""
    display = renderer.display
    if _WARPED.pop(id(renderer), None) is renderer:
        return display
    import moderngl

    if not isinstance(display.ctx, moderngl.Context):
        display.close()
        raise DeviceError("its display does not draw with moderngl, so it cannot take a warp.")
    display.activate()
    warped = _warped(renderer, _DEFAULT_CONFIG, lambda *_: display)
    del _WARPED[id(renderer)]
    return warped


def _warped(renderer: Renderer, config: WindowConfig, open_window: WindowOpener) -> Display:
    warp, run = renderer.warp if has_warp_setting(type(renderer)) else None, renderer.run
    if not isinstance(warp, Warp):
        return open_window(renderer, config)
    _WARPED[id(renderer)] = renderer
    if "edit_warp" in run.flags and run.file and warp.renderer:
        from sensepipe_plugins.displays.warp.editing_display import EditingDisplay

        return EditingDisplay(renderer, warp, config, open_window, run.file)
    from sensepipe_plugins.displays.warp.display import WarpedDisplay

    return WarpedDisplay(renderer, warp, config, open_window)


def _open_glass(renderer: Renderer, config: WindowConfig) -> Display:
    window = _open_window(renderer, config)
    return config.on_glass(window) if config.on_glass else window


def _open_window(renderer: Renderer, config: WindowConfig) -> Display:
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
