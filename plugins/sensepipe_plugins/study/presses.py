"""Keys, clicks, and the buttons of controllers and styluses, as one kind of event."""

import bisect
from collections.abc import Collection

from sensepipe import Controller, Key, Stylus

_CONTROLLER_BUTTONS = ("trigger", "grip", "menu", "stick", "a")
_STICK_PUSHED, _STICK_RELEASED = 0.6, 0.3
STYLUS_BUTTONS = ("stylus_1", "stylus_2")
TRIGGERS = ("left_trigger", "right_trigger")
BUTTONS = (
    *STYLUS_BUTTONS,
    *(f"{hand}_{name}" for hand in ("left", "right") for name in _CONTROLLER_BUTTONS),
)
CLICKS = ("mouse_left", "mouse_right", "mouse_middle")
ESCAPE = "escape"


class Presses:
    """Those that no wait has taken, in the order of their own times."""

    def __init__(self) -> None:
        self._keys: list[Key] = []
        self._down: dict[str, set[str]] = {}

    def add(self, key: Key) -> None:
        if key.pressed:
            bisect.insort(self._keys, key, key=lambda each: (each.time, each.name))

    def add_state(self, source: str, state: Controller | Stylus) -> None:
        """A button that is down in a source's first message was not seen to be pressed."""
        before = self._down.get(source)
        self._down[source] = down = _down_in(state, source, before or set())
        for name in () if before is None else down - before:
            self.add(Key(time=state.time, name=name))

    def find(self, names: Collection[str], start: float, end: float) -> Key | None:
        """The first in that time. With no names, it is any key of the keyboard but Escape."""
        for key in self._keys:
            if start <= key.time <= end and is_among(key.name, names):
                return key
        return None

    def take(self, key: Key) -> None:
        self._keys.remove(key)

    def forget_before(self, time: float) -> None:
        self._keys = [key for key in self._keys if key.time >= time or key.name == ESCAPE]


def is_among(name: str, names: Collection[str]) -> bool:
    if names:
        return name in names
    return name not in (ESCAPE, *BUTTONS) and not name.startswith(("mouse_", "stick_"))


def _down_in(state: Controller | Stylus, source: str, before: set[str]) -> set[str]:
    if isinstance(state, Stylus):
        return {name for bit, name in enumerate(STYLUS_BUTTONS) if state.buttons >> bit & 1}
    hand = "left" if "left" in source else "right"
    down = {f"{hand}_{n}" for bit, n in enumerate(_CONTROLLER_BUTTONS) if state.buttons >> bit & 1}
    for name, reach in [("stick_left", -state.stick[0]), ("stick_right", state.stick[0])]:
        if reach > (_STICK_RELEASED if name in before else _STICK_PUSHED):
            down.add(name)
    return down
