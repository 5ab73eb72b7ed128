"""A glfw window's place, size and input. Its methods run on the event thread."""

from collections.abc import Callable
from typing import Any, NamedTuple

from sensepipe import DeviceError, Disconnected, NoDevice, Renderer, platform
from sensepipe_plugins.displays.config import InputFilter
from sensepipe_plugins.displays.event_thread import event_thread, glfw, last_error
from sensepipe_plugins.displays.monitors import choose_monitor, list_monitors
from sensepipe_plugins.displays.window_input import WindowInput

_PLACE = ("names", "position", "size")


class Geometry(NamedTuple):
    """Of the part of a window that is drawn, in the desktop's pixels."""

    position: tuple[int, int]
    size: tuple[int, int]


class NativeWindow:
    """Sends a renderer's keys and pointer as they come. Any thread may read its attributes."""

    def __init__(self, renderer: Renderer, title: str, input_filter: InputFilter | None) -> None:
        self._renderer = renderer
        self._input = WindowInput(renderer, self._close, input_filter)
        self.why_closed: str | None = None
        self._is_measured = False
        self.failure: Exception | None = None
        self.monitor = choose_monitor(list_monitors(), renderer.monitor)
        self.geometry = Geometry(self.monitor.position, renderer.size)
        self.handle = window = self._create(title)
        callbacks: list[tuple[Any, Callable[..., None]]] = [
            (glfw.set_window_pos_callback, self._measure),
            (glfw.set_framebuffer_size_callback, self._measure),
            (glfw.set_window_close_callback, lambda _: self._close("its window was closed")),
        ]
        for register, callback in callbacks:
            register(window, self._keeping_failure(callback))
        event_thread().listen(window, self._keeping_failure(self._input.handle))
        if renderer.run.kiosk:
            glfw.set_input_mode(window, glfw.CURSOR, glfw.CURSOR_HIDDEN)
        if not renderer.fullscreen:
            if renderer.monitor is not None:
                self._move_to_monitor()
            glfw.show_window(window)
        self._measure()

    def refresh(self) -> None:
        """No event tells of a monitor that is rearranged. One that is unplugged is remembered."""
        if self._renderer.run.kiosk:
            platform.postpone_screen_saver()
            self._keeping_failure(self._check_monitor)()
        same = (each for each in list_monitors() if each.names[0] == self.monitor.names[0])
        self.monitor = next(same, self.monitor)
        self._measure()

    def set_title(self, title: str) -> None:
        glfw.set_window_title(self.handle, title)

    def destroy(self) -> None:
        event_thread().stop_listening(self.handle)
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

    def _check_monitor(self) -> None:
        """A desktop moves the window of a monitor that goes, and nobody is there to put it back."""
        renderer = self._renderer
        if renderer.fullscreen or renderer.monitor is not None:
            try:
                found = choose_monitor(list_monitors(), renderer.monitor)
            except DeviceError as error:
                raise Disconnected(str(error)) from None
            is_same = all(getattr(found, key) == getattr(self.monitor, key) for key in _PLACE)
            if not is_same or (renderer.fullscreen and not glfw.get_window_monitor(self.handle)):
                raise Disconnected("its monitor has changed")

    def _move_to_monitor(self) -> None:
        """To its corner, with room for the title bar, whose height depends on the monitor."""
        x, y, *_ = glfw.get_monitor_workarea(self.monitor.handle)
        glfw.set_window_pos(self.handle, x, y)
        left, top, *_ = glfw.get_window_frame_size(self.handle)
        glfw.set_window_pos(self.handle, x + left, y + top)
        glfw.set_window_size(self.handle, *self._renderer.size)

    def _keeping_failure(self, callback: Callable[..., None]) -> Callable[..., None]:
        """glfw would raise it from its next call, whichever window or thread that was for."""

        def guarded(*arguments: Any) -> None:
            try:
                callback(*arguments)
            except Exception as error:
                self.failure = error

        return guarded

    def _measure(self, *_: object) -> None:
        size = glfw.get_framebuffer_size(self.handle)
        if all(size) and not glfw.get_window_attrib(self.handle, glfw.ICONIFIED):
            before, self.geometry = self.geometry, Geometry(glfw.get_window_pos(self.handle), size)
            self._input.size = size
            if self.geometry.position != before.position or not self._is_measured:
                self._input.cursor = glfw.get_cursor_pos(self.handle)  # it moved under the mouse
            self._is_measured = True

    def _close(self, why: str) -> None:
        if not self._renderer.run.kiosk:
            self.why_closed = why
