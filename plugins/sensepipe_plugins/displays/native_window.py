"""A glfw window's place, size and input. Its methods run on the event thread."""

from collections.abc import Callable
from typing import Any, NamedTuple

from sensepipe import Key, NoDevice, Pointer, Renderer, platform
from sensepipe_plugins.displays.event_thread import glfw, last_error
from sensepipe_plugins.displays.monitors import choose_monitor, list_monitors

_KEY_NAMES = {
    code: name.removeprefix("KEY_").lower()
    for name, code in vars(glfw).items()
    if name.startswith("KEY_") and name != "KEY_LAST"
}


class Geometry(NamedTuple):
    """Of the part of a window that is drawn, in the desktop's pixels."""

    position: tuple[int, int]
    size: tuple[int, int]


class NativeWindow:
    """Sends a renderer's keys and pointer as they come. Any thread may read its attributes."""

    def __init__(self, renderer: Renderer, title: str) -> None:
        self._renderer = renderer
        self._wheel = 0.0
        self.why_closed: str | None = None
        self.failure: Exception | None = None
        self.monitor = choose_monitor(list_monitors(), renderer.monitor)
        self.geometry = Geometry(self.monitor.position, renderer.size)
        self.handle = window = self._create(title)
        callbacks: list[tuple[Any, Callable[..., None]]] = [
            (glfw.set_key_callback, self._on_key),
            (glfw.set_cursor_pos_callback, self._on_mouse),
            (glfw.set_mouse_button_callback, self._on_mouse),
            (glfw.set_scroll_callback, self._on_wheel),
            (glfw.set_window_pos_callback, self._measure),
            (glfw.set_framebuffer_size_callback, self._measure),
            (glfw.set_window_close_callback, self._on_close),
        ]
        for register, callback in callbacks:
            register(window, self._keeping_failure(callback))
        if not renderer.fullscreen:
            if renderer.monitor is not None:
                self._move_to_monitor()
            glfw.show_window(window)
        self._measure()

    def refresh(self) -> None:
        """No event tells of a monitor that is rearranged. One that is unplugged is remembered."""
        same = (each for each in list_monitors() if each.names[0] == self.monitor.names[0])
        self.monitor = next(same, self.monitor)
        self._measure()

    def set_title(self, title: str) -> None:
        glfw.set_window_title(self.handle, title)

    def destroy(self) -> None:
        glfw.destroy_window(self.handle)

    def _create(self, title: str) -> Any:
        glfw.window_hint(glfw.CONTEXT_VERSION_MAJOR, 3)
        glfw.window_hint(glfw.CONTEXT_VERSION_MINOR, 3)
        glfw.window_hint(glfw.OPENGL_PROFILE, glfw.OPENGL_CORE_PROFILE)
        glfw.window_hint(glfw.VISIBLE, False)  # until it is in its place
        glfw.window_hint(glfw.AUTO_ICONIFY, False)  # a projector's picture outlasts the focus
        # Or full screen would switch the monitor to the highest rate that it has at this size.
        glfw.window_hint(glfw.REFRESH_RATE, glfw.get_video_mode(self.monitor.handle).refresh_rate)
        if self._renderer.fullscreen:  # for which glfw also keeps the screen awake
            window = glfw.create_window(*self.monitor.size, title, self.monitor.handle, None)
        else:
            window = glfw.create_window(*self._renderer.size, title, None, None)
        if not window:
            advice = platform.OPENGL_ADVICE
            raise NoDevice(f"OpenGL 3.3 is not available ({last_error()}). {advice}")
        return window

    def _move_to_monitor(self) -> None:
        """To its corner, with room for the title bar, whose height depends on the monitor."""
        x, y, *_ = glfw.get_monitor_workarea(self.monitor.handle)
        glfw.set_window_pos(self.handle, x, y)
        left, top, *_ = glfw.get_window_frame_size(self.handle)
        glfw.set_window_pos(self.handle, x + left, y + top)
        glfw.set_window_size(self.handle, *self._renderer.size)

    def _keeping_failure(self, callback: Callable[..., None]) -> Callable[..., None]:
        """glfw would raise it from its next call, whichever window or thread that was for."""

        def guarded(_window: Any, *arguments: Any) -> None:
            try:
                callback(*arguments)
            except Exception as error:
                self.failure = error

        return guarded

    def _measure(self, *_: int) -> None:
        size = glfw.get_framebuffer_size(self.handle)
        if all(size) and not glfw.get_window_attrib(self.handle, glfw.ICONIFIED):
            self.geometry = Geometry(glfw.get_window_pos(self.handle), size)

    def _on_close(self) -> None:
        self.why_closed = "its window was closed"

    def _on_key(self, key: int, scancode: int, action: int, _modifiers: int) -> None:
        time = self._renderer.now
        if action != glfw.REPEAT:
            name = glfw.get_key_name(key, scancode) or _KEY_NAMES[key]
            self._renderer.keys.send(Key(time=time, name=name, pressed=action == glfw.PRESS))
        if key == glfw.KEY_ESCAPE and self._renderer.escape_ends_run:
            self.why_closed = "Escape was pressed"

    def _on_mouse(self, *_: float) -> None:
        time, (width, height) = self._renderer.now, self.geometry.size
        x, y = glfw.get_cursor_pos(self.handle)
        buttons = sum(glfw.get_mouse_button(self.handle, button) << button for button in range(3))
        x, y = 2 * x / width - 1, 1 - 2 * y / height
        pointer = Pointer(time=time, x=x, y=y, buttons=buttons, wheel=self._wheel)
        self._renderer.pointer.send(pointer)

    def _on_wheel(self, _sideways: float, clicks: float) -> None:
        self._wheel += clicks
        self._on_mouse()
