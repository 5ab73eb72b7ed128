"""Turns a window's stamped events into its renderer's keys and pointer."""

from collections.abc import Callable

from sensepipe import Key, Pointer, Renderer
from sensepipe_plugins.displays._input_queue import BUTTON, KEY, MOTION
from sensepipe_plugins.displays.config import InputFilter
from sensepipe_plugins.displays.event_thread import InputEvent, glfw
from sensepipe_plugins.displays.run_clock import on_run_clock

_KEY_NAMES = {
    code: name.removeprefix("KEY_").lower()
    for name, code in vars(glfw).items()
    if name.startswith("KEY_") and name != "KEY_LAST"
}
_BUTTON_NAMES = ("mouse_left", "mouse_right", "mouse_middle")


class WindowInput:
    """`close` is given the reason, when a key should end the run."""

    def __init__(
        self,
        renderer: Renderer,
        close: Callable[[str], None],
        input_filter: InputFilter | None = None,
    ) -> None:
        self._renderer, self._close, self._filter = renderer, close, input_filter
        self.size = renderer.size
        self.cursor = (0.0, 0.0)
        """In pixels from the top left."""
        self._buttons, self._wheel = 0, 0.0

    def handle(self, event: InputEvent) -> None:
        renderer, pressed = self._renderer, event.action == glfw.PRESS
        time = on_run_clock(renderer, event.time)
        if event.kind == KEY:
            if event.code == glfw.KEY_ESCAPE and renderer.run.kiosk:
                return
            name = event.name or _KEY_NAMES[event.code]
            self._send(Key(time=time, name=name, pressed=pressed))
            if event.code == glfw.KEY_ESCAPE and renderer.escape_ends_run:
                self._close("Escape was pressed")
            return
        is_click = event.kind == BUTTON and event.code < len(_BUTTON_NAMES)
        if is_click:
            self._buttons = self._buttons & ~(1 << event.code) | pressed << event.code
        elif event.kind == MOTION:
            self.cursor = (event.x, event.y)
        elif event.kind != BUTTON:
            self._wheel += event.y
        (across, down), (width, height) = self.cursor, self.size
        x, y = 2 * across / width - 1, 1 - 2 * down / height
        self._send(Pointer(time=time, x=x, y=y, buttons=self._buttons, wheel=self._wheel))
        if is_click and renderer.clicks_are_keys:
            name = _BUTTON_NAMES[event.code]
            self._send(Key(time=time, name=name, pressed=pressed, x=x, y=y))

    def _send(self, message: Key | Pointer) -> None:
        filtered = self._filter(message) if self._filter else message
        if isinstance(filtered, Key):
            self._renderer.keys.send(filtered)
        elif filtered is not None:
            self._renderer.pointer.send(filtered)
