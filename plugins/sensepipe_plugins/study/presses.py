"""Keys, clicks, and the buttons of controllers and styluses, as one kind of event."""

import bisect
from collections.abc import Collection

from sensepipe import Controller, Key, Stylus, suggest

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
_NAMED_KEYS = frozenset(
    [
        *("space", "enter", "tab", "backspace", "insert", "delete", "home", "end", "menu"),
        *("left", "right", "up", "down", "page_up", "page_down", "print_screen", "pause"),
        *(f"{name}_lock" for name in ("caps", "scroll", "num")),
        *(f"f{number}" for number in range(1, 26)),
        *(f"kp_{name}" for name in (*range(10), "decimal", "enter", "equal")),
        *(f"kp_{name}" for name in ("add", "subtract", "multiply", "divide")),
        *(f"{side}_{name}" for side in ("left", "right") for name in ("shift", "control")),
        *(f"{side}_{name}" for side in ("left", "right") for name in ("alt", "super")),
        *("stick_left", "stick_right", *BUTTONS, *CLICKS),
    ]
)
"""Any other key is called by the one character that is printed on it."""
_ELSEWHERE = {" ": "space", "return": "enter", "comma": ",", "period": ".", "slash": "/"}
"""What other toolkits call some keys."""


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


def check_key_name(name: str) -> None:
    """Raises ValueError for one that would never come, so that every answer would be a miss."""
    if name == ESCAPE:
        raise ValueError("Escape cannot be an answer, as it asks whether to end the study.")
    if name in _ELSEWHERE:
        raise ValueError(f'that key is called "{_ELSEWHERE[name]}", and not "{name}".')
    if len(name) != 1 and name not in _NAMED_KEYS:
        raise ValueError(f'no key is called "{name}". {suggest(name, _NAMED_KEYS)}'.strip())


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
