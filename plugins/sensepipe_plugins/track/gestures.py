"""`track.gestures`."""

import math

from sensepipe import Filter, Gesture, In, Length, Out, Pose, vec
from sensepipe.geometry import Floats, rotation_matrix, yaw_pitch_roll

_DIRECTIONS = {
    "lean_in": vec(0, 0, -1),
    "lean_back": vec(0, 0, 1),
    "dodge_left": vec(-1, 0, 0),
    "dodge_right": vec(1, 0, 0),
    "duck": vec(0, -1, 0),
}
RELEASE = 0.6
"""A gesture ends within this share of the distance that began it, so that it cannot flutter."""
SETTLES_IN = 4.0
GONE_AFTER = 0.5


class GestureDetector(Filter):
    """Leaning and dodging, as events: lean_in, lean_back, dodge_left, dodge_right and duck.

    Each is a move away from where the head has been resting, and ends when the head comes
    back, is lost, or has stayed so long that this is its new rest.
    """

    pose: In[Pose]
    gestures: Out[Gesture]
    distance: Length = 0.1
    """How far the head must move, in metres."""
    yaw_deg: float = 0.0
    """Which way the player faces. At 0, it is -z."""

    def start(self) -> None:
        turn = rotation_matrix(yaw_pitch_roll([math.radians(self.yaw_deg), 0, 0]))
        self._directions = {name: turn @ way for name, way in _DIRECTIONS.items()}
        self._rest: Floats | None = None
        self._seen_at = -math.inf
        self._active: list[str] = []

    def step(self) -> None:
        if (pose := self.pose.fresh()) is None:
            return
        seconds = abs(pose.time - self._seen_at)
        if seconds > GONE_AFTER:
            self._rest = None
            self._send_changes([])
        if not (pose.tracked and pose.is_finite()):
            return
        moved = pose.position - (pose.position if self._rest is None else self._rest)
        self._rest = pose.position - moved * math.exp(-seconds / SETTLES_IN)
        self._seen_at = pose.time
        active = [
            name
            for name, way in self._directions.items()
            if moved @ way > self.distance * (RELEASE if name in self._active else 1)
        ]
        self._send_changes(active)

    def _send_changes(self, active: list[str]) -> None:
        for name in self._active:
            if name not in active:
                self.gestures.send(Gesture(name=name, began=False))
        for name in active:
            if name not in self._active:
                self.gestures.send(Gesture(name=name))
        self._active = active
