"""A display in a window or full screen, through glfw."""

from typing import Any

import moderngl

from sensepipe import DeviceError, Frame, Key, NoDevice, Pointer, Renderer, platform
from sensepipe_plugins.displays.config import WindowConfig
from sensepipe_plugins.drawing.render_target import RenderTarget

platform.prepare_windowing()
import glfw  # noqa: E402

glfw.ERROR_REPORTING = "ignore"  # each call that matters is checked

_KEY_NAMES = {
    code: name.removeprefix("KEY_").lower()
    for name, code in vars(glfw).items()
    if name.startswith("KEY_") and name != "KEY_LAST"
}


class DesktopWindow:
    """A `Display` that also sends the renderer's keys and pointer."""

    def __init__(self, renderer: Renderer, config: WindowConfig) -> None:
        self._renderer = renderer
        self._monitor = _choose_monitor(renderer.monitor)
        mode = glfw.get_video_mode(self._monitor)
        self._monitor_size = (mode.size.width, mode.size.height)
        self._title = renderer.title or renderer.run.name
        self._titled = False
        self._wheel = 0.0
        self._window = self._create_window(mode)
        self.rate = float(glfw.get_video_mode(self._monitor).refresh_rate or config.default_rate)
        self.activate()
        glfw.swap_interval(int(config.vsync and not renderer.run.virtual))
        self.ctx = moderngl.create_context(330, **platform.WINDOW_GL_OPTIONS)
        self._detected = self.ctx.screen
        # What has been swapped to the screen cannot be read back for a snapshot.
        direct = renderer.run.snapshots is None
        samples = renderer.samples if config.multisampled else 1
        self._target = RenderTarget(self.ctx, self._size(), renderer.background, samples, direct)
        self.targets = self._target.targets
        self.picture = self._target.picture
        glfw.set_key_callback(self._window, self._on_key)
        glfw.set_cursor_pos_callback(self._window, self._on_mouse)
        glfw.set_mouse_button_callback(self._window, self._on_mouse)
        glfw.set_scroll_callback(self._window, self._on_wheel)

    def activate(self) -> None:
        glfw.make_context_current(self._window)

    def begin(self) -> Frame:
        renderer = self._renderer
        glfw.poll_events()
        if glfw.window_should_close(self._window):
            renderer.end_run()
        if not self._titled:
            notes = [f"{node}: {reason}" for node, reason in renderer.run.fallbacks.items()]
            glfw.set_window_title(self._window, " | ".join([self._title, *notes]))
            self._titled = True
        self._target.resize(self._size())
        (x, y), (left, top) = glfw.get_window_pos(self._window), glfw.get_monitor_pos(self._monitor)
        seen_at = renderer.now + 1 / (renderer.rate or self.rate)
        return Frame(seen_at, self._target.size, (x - left, y - top), self._monitor_size)

    def present(self) -> None:
        if not self._target.direct:
            self.ctx.copy_framebuffer(self._screen(), self._target.resolved)
        glfw.swap_buffers(self._window)

    def close(self) -> None:
        glfw.destroy_window(self._window)

    def _create_window(self, mode: Any) -> Any:
        renderer = self._renderer
        glfw.window_hint(glfw.CONTEXT_VERSION_MAJOR, 3)
        glfw.window_hint(glfw.CONTEXT_VERSION_MINOR, 3)
        glfw.window_hint(glfw.OPENGL_PROFILE, glfw.OPENGL_CORE_PROFILE)
        glfw.window_hint(glfw.AUTO_ICONIFY, False)  # a projector's picture outlasts the focus
        # Or full screen would switch the monitor to the highest rate that it has at this size.
        glfw.window_hint(glfw.REFRESH_RATE, mode.refresh_rate)
        size = self._monitor_size if renderer.fullscreen else renderer.size
        monitor = self._monitor if renderer.fullscreen else None
        window = glfw.create_window(*size, self._title, monitor, None)
        if not window:
            advice = platform.OPENGL_ADVICE
            raise NoDevice(f"OpenGL 3.3 is not available ({_last_error()}). {advice}")
        if renderer.monitor is not None and not renderer.fullscreen:
            glfw.set_window_pos(window, *glfw.get_monitor_workarea(self._monitor)[:2])
        return window

    def _screen(self) -> moderngl.Framebuffer:
        """moderngl cuts a copy to the window's size as it last saw it, in the scissor box."""
        if self._detected.size != self._target.size:
            self.ctx.screen.use()
            self.ctx.screen.scissor = (0, 0, *self._target.size)
            self._detected = self.ctx.detect_framebuffer()
        return self._detected

    def _size(self) -> tuple[int, int]:
        width, height = glfw.get_framebuffer_size(self._window)
        return max(width, 1), max(height, 1)  # a minimised window has none

    def _on_key(self, _window: Any, key: int, scancode: int, action: int, _modifiers: int) -> None:
        if key == glfw.KEY_ESCAPE:
            self._renderer.end_run()
        name = glfw.get_key_name(key, scancode) or _KEY_NAMES[key]
        if action != glfw.REPEAT:
            self._renderer.keys.send(Key(name=name, pressed=action == glfw.PRESS))

    def _on_mouse(self, window: Any, *_: Any) -> None:
        (x, y), (width, height) = glfw.get_cursor_pos(window), glfw.get_window_size(window)
        buttons = sum(glfw.get_mouse_button(window, button) << button for button in range(3))
        x, y = 2 * x / max(width, 1) - 1, 1 - 2 * y / max(height, 1)
        self._renderer.pointer.send(Pointer(x=x, y=y, buttons=buttons, wheel=self._wheel))

    def _on_wheel(self, window: Any, _sideways: float, clicks: float) -> None:
        self._wheel += clicks
        self._on_mouse(window)


def monitor_names() -> list[str]:
    if not glfw.init():
        raise NoDevice(f"no window can be opened ({_last_error()}). --headless needs none.")
    return [glfw.get_monitor_name(monitor).decode() for monitor in glfw.get_monitors()]


def _choose_monitor(wanted: int | str | None) -> Any:
    names = monitor_names()
    for number, monitor in enumerate(glfw.get_monitors()):
        if wanted in (None, number, names[number]):
            return monitor
    listed = ", ".join(f"{number} ({name})" for number, name in enumerate(names)) or "none"
    raise DeviceError(f"there is no monitor {wanted}. The monitors are: {listed}.")


def _last_error() -> str:
    return str((glfw.get_error()[1] or b"no reason given").decode())
