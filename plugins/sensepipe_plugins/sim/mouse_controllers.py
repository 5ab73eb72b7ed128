"""A simulated headset's controllers, which the mouse and the keys work."""

import math
from collections.abc import Iterable

import numpy as np

from sensepipe import Controller, Key, Pointer, vec
from sensepipe.geometry import ZERO, rotation_matrix, yaw_pitch_roll
from sensepipe_plugins.sim.buttons import MIDDLE

RIGHT_HAND_OFFSET = vec(0.18, -0.25, -0.4)
"""The right hand at rest, from the head."""
HINT = """\
the mouse looks about. W, A, S and D walk, and Q and E sink and rise.
  Hands: Shift + mouse moves the right, and Ctrl + mouse the left. The wheel reaches. R resets.
  The middle button turns a hand. The left and right buttons are the right and left triggers.
  Space: grip. G: keep gripping. Arrows: stick. N: click. B: A or X. M: menu. Ctrl: left hand."""
SMOOTHING_SECONDS = 0.04
TRAVEL, LONGEST_REACH, CLICK_DEPTH = 0.6, 1.2, 0.04
TURN, CLICK_ROLL = math.radians(120), math.radians(15)
_LEFT, _RIGHT = 0, 1
_GRIP = 2
_MODIFIERS = {"left_shift": 1, "right_shift": 1, "left_control": 0, "right_control": 0}
_BUTTONS = {"space": _GRIP, "m": 4, "n": 8, "b": 16}
_STICK = {"left": (-1, 0), "right": (1, 0), "up": (0, 1), "down": (0, -1)}
_AT_REST = np.array([[*RIGHT_HAND_OFFSET * (side, 1, 1), 0, 0, 0] for side in (-1, 1)])


class MouseControllers:
    """Each hand has a row: its x, y and z from the head, and its yaw, pitch and roll."""

    def __init__(self, now: float) -> None:
        self._aims, self._rows, self._time = _AT_REST.copy(), _AT_REST.copy(), now
        self._held: dict[str, int] = {}
        """The keys that are down, each with the hand that it was pressed for."""
        self._latched = [0, 0]
        self._pointer = Pointer(x=0, y=0)
        self._hand_travel = vec(0, 0)
        """The mouse's travel that went to the hands, and so does not turn the head."""

    def take(self, events: Iterable[Key | Pointer]) -> None:
        for event in events:
            if isinstance(event, Key):
                self._press(event)
            else:
                self._drag(event)

    def head_pointer(self) -> Pointer:
        x, y = self._hand_travel
        return Pointer(x=self._pointer.x - x, y=self._pointer.y - y)

    def controllers(self, now: float) -> list[Controller]:
        """Left and right, from the head."""
        kept, self._time = math.exp((self._time - now) / SMOOTHING_SECONDS), now
        self._rows = self._aims + (self._rows - self._aims) * kept
        return [self._controller(side, now) for side in (_LEFT, _RIGHT)]

    def _controller(self, side: int, now: float) -> Controller:
        row = self._rows[side]
        rates = (self._aims[side] - row) / SMOOTHING_SECONDS
        keys = [name for name, hand in self._held.items() if hand == side]
        pulled = self._pointer.buttons >> (1 - side) & 1
        across, forward = sum((vec(*_STICK.get(name, (0, 0))) for name in keys), vec(0, 0))
        length = max(math.hypot(across, forward), 1)
        orientation, spin = yaw_pitch_roll(row[3:]), ZERO
        if rates[3:].any():
            pitch_axis = vec(math.cos(row[3]), 0, -math.sin(row[3]))
            spin = rates[3:] @ [vec(0, 1, 0), pitch_axis, rotation_matrix(orientation)[:, 2]]
        return Controller(
            time=now,
            position=row[:3],
            orientation=orientation,
            velocity=rates[:3],
            angular_velocity=spin,
            buttons=pulled | self._latched[side] | sum(_BUTTONS.get(name, 0) for name in keys),
            trigger=pulled,
            stick=(float(across / length), float(forward / length)),
        )

    def _chosen(self) -> int | None:
        """The hand of the modifier that was pressed last."""
        return next((_MODIFIERS[key] for key in reversed(self._held) if key in _MODIFIERS), None)

    def _press(self, key: Key) -> None:
        side = _LEFT if self._chosen() == _LEFT else _RIGHT
        if not key.pressed:
            self._held.pop(key.name, None)
            return
        self._held[key.name] = side
        if key.name == "g":
            self._latched[side] ^= _GRIP
        elif key.name == "r":
            self._aims, self._hand_travel = _AT_REST.copy(), vec(0, 0)

    def _drag(self, pointer: Pointer) -> None:
        last, self._pointer = self._pointer, pointer
        moved, rolled = vec(pointer.x - last.x, pointer.y - last.y), pointer.wheel - last.wheel
        chosen = self._chosen()
        aim = self._aims[_RIGHT if chosen is None else chosen]
        if pointer.buttons & MIDDLE:
            aim[3:] += (-moved[0] * TURN, moved[1] * TURN, -rolled * CLICK_ROLL)
        elif chosen is None:
            aim[2] -= rolled * CLICK_DEPTH
            moved[:] = 0
        else:
            aim[:3] += (*moved * TRAVEL, -rolled * CLICK_DEPTH)
        aim[:3] = aim[:3].clip(-LONGEST_REACH, LONGEST_REACH)
        self._hand_travel = self._hand_travel + moved
