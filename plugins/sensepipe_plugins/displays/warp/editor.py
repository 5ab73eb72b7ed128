"""What the mouse and the keys do to a warp, under `--edit-warp`. Nothing here draws."""

from collections.abc import Callable
from functools import partial

import numpy as np

from sensepipe import Key, Pointer, Warp
from sensepipe.geometry import Floats
from sensepipe_plugins.displays.warp import edits
from sensepipe_plugins.displays.warp.edits import Mode

PATTERNS = ("picture", "grid", "grey")
"""In the order of the shader's `pattern`."""
HIDE_KEY = "h"

_MODE_KEYS: dict[str, Mode] = {"c": "corners", "g": "grid", "m": "masks"}
_ARROWS = {"left": (-1, 0), "right": (1, 0), "down": (0, -1), "up": (0, 1)}
_REACH = 0.05
"""How near to a handle a press must be, as a share of the window's height."""
_REPEAT_DELAY, _REPEAT_PERIOD = 0.4, 0.03
_SHIFTED_PIXELS = 10
_GAMMA_STEP = 0.05


class WarpEditor:
    """`warp` is always fit to run: a change that is not is refused, and `refusal` says why."""

    def __init__(self, warp: Warp, size: tuple[int, int]) -> None:
        self.warp = warp
        self.settled = warp
        """The warp as the last whole gesture left it."""
        self.size = size
        self.mode: Mode = "corners"
        self.selected = [0]
        self.pattern = PATTERNS.index("grid")
        self.is_shown = True
        self.refusal = ""
        self._undone: list[Warp] = []
        self._history: list[Warp] = []
        self._held: set[str] = set()
        self._cursor, self._is_pressed = np.full(2, 0.5), False
        self._grip: Floats | None = None
        """In a drag, where the selected handles are from the cursor."""
        self._repeat_at = 0.0

    def handle(self, message: Key | Pointer) -> None:
        if isinstance(message, Pointer):
            self._on_pointer(message)
        elif message.pressed:
            self._held.add(message.name)
            self._on_key(message)
        else:
            self._held.discard(message.name)
        if self.warp != self.settled and self._grip is None and not self._held & _ARROWS.keys():
            self._history.append(self.settled)
            self.settled, self._undone = self.warp, []

    def repeat_keys(self, now: float) -> None:
        """Go on nudging, while an arrow is held."""
        if self.is_shown and now >= self._repeat_at:
            self._repeat_at = now + _REPEAT_PERIOD
            for arrow in self._held & _ARROWS.keys():
                self._nudge(arrow)

    def shown_handles(self) -> Floats:
        """One that lies outside the window waits at its edge."""
        return edits.handles(self.warp, self.mode).clip(0, 1)

    def _on_pointer(self, pointer: Pointer) -> None:
        cursor, was_pressed = (np.array([pointer.x, pointer.y]) + 1) / 2, self._is_pressed
        has_moved, self._cursor = (cursor != self._cursor).any(), cursor
        self._is_pressed = self.is_shown and bool(pointer.buttons & 1)
        if not self._is_pressed:
            self._grip = None
        elif not was_pressed:
            self._grab()
        elif self._grip is not None and has_moved:
            self._move_to(cursor + self._grip)

    def _grab(self) -> None:
        handles, is_masking = self.shown_handles(), self.mode == "masks"
        targets = np.vstack([handles, edits.edge_middles(self.warp)]) if is_masking else handles
        distances = np.linalg.norm((targets - self._cursor) * self.size, axis=1) / self.size[1]
        if distances.min(initial=1) > (_REACH / 2 if is_masking else _REACH):
            chosen = edits.handles_around(self.warp, self._cursor) if is_masking else []
        elif (edge := int(distances.argmin()) - len(handles)) < 0:
            chosen = [int(distances.argmin())]
        else:
            chosen = [edge + 1] if self._try(edits.with_edge_split, edge) else []
        if chosen:
            self.selected = chosen
            self._grip = edits.handles(self.warp, self.mode)[chosen] - self._cursor

    def _on_key(self, key: Key) -> None:
        name = key.name
        if name == HIDE_KEY:
            self.is_shown, self._grip = not self.is_shown, None
        if not self.is_shown or self._grip is not None:
            return
        if name in _ARROWS:
            self._repeat_at = key.time + _REPEAT_DELAY
            self._nudge(name)
        elif name in _MODE_KEYS:
            self.mode, self.selected, self.refusal = _MODE_KEYS[name], [0], ""
        elif action := self._actions().get(name):
            action()
        count = len(self.shown_handles())
        self.selected = [number for number in self.selected if number < count] or [0][:count]

    def _actions(self) -> dict[str, Callable[[], object]]:
        undo = partial(self._step_through, self._history, self._undone)
        redo = partial(self._step_through, self._undone, self._history)
        actions: dict[str, Callable[[], object]] = {
            "tab": self._select_next,
            "t": self._show_next_pattern,
            "f": partial(self._try, edits.with_next_mirror),
            "r": partial(self._try, edits.reset, self.mode),
            "z": redo if self._is_shifted else undo,
            "y": redo,
        }
        if self.mode == "grid":
            actions |= dict.fromkeys("+=", partial(self._try, edits.regridded, True))
            actions["-"] = partial(self._try, edits.regridded, False)
        if self.mode == "masks":
            delete = partial(self._try, edits.without_handles, self.selected)
            actions |= {"n": self._add_mask, "delete": delete, "backspace": delete}
        if self.warp.blend:
            actions["page_up"] = partial(self._try, edits.with_gamma_raised, _GAMMA_STEP)
            actions["page_down"] = partial(self._try, edits.with_gamma_raised, -_GAMMA_STEP)
        return actions

    @property
    def _is_shifted(self) -> bool:
        return bool(self._held & {"left_shift", "right_shift"})

    def _nudge(self, arrow: str) -> None:
        """Arrows point as someone who sees the picture the right way round expects."""
        pixels = np.where(self.warp.flips, -1, 1) * _ARROWS[arrow]
        shift = pixels * (_SHIFTED_PIXELS if self._is_shifted else 1) / self.size
        if self.selected:
            self._move_to(edits.handles(self.warp, self.mode)[self.selected] + shift)

    def _move_to(self, places: Floats) -> None:
        self._try(edits.moved, self.mode, self.selected, places)

    def _select_next(self) -> None:
        if count := len(self.shown_handles()):
            self.selected = [(self.selected[-1] + (-1 if self._is_shifted else 1)) % count]

    def _show_next_pattern(self) -> None:
        self.pattern = (self.pattern + 1) % len(PATTERNS)

    def _add_mask(self) -> None:
        first = len(self.shown_handles())
        if self._try(edits.with_new_mask, self._cursor):
            self.selected = list(range(first, len(self.shown_handles())))

    def _step_through(self, source: list[Warp], other: list[Warp]) -> None:
        if source:
            other.append(self.warp)
            self.warp = self.settled = source.pop()
            self.refusal = ""

    def _try(self, edit: Callable[..., Warp], *arguments: object) -> bool:
        try:
            self.warp, self.refusal = edit(self.warp, *arguments), ""
        except ValueError as error:
            self.refusal = str(error).partition(". ")[0].rstrip(".")  # the rest is for typists
        return not self.refusal
