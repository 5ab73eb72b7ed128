"""A simulated head, which the mouse turns and the keys walk."""

import math
from collections.abc import Iterable

from sensepipe import Key, Pointer, Pose, vec
from sensepipe.geometry import ZERO, rotation_matrix, yaw_pitch_roll

MOST_YAW, MOST_PITCH = math.pi, math.radians(80)
SMOOTHING_SECONDS = 0.06
_WALKS = {
    "w": (0, 0, -1),
    "s": (0, 0, 1),
    "a": (-1, 0, 0),
    "d": (1, 0, 0),
    "e": (0, 1, 0),
    "q": (0, -1, 0),
}


class MouseHead:
    """It starts at the origin, facing -z."""

    def __init__(self, speed: float, now: float) -> None:
        self._speed, self._time = speed, now
        self._held: set[str] = set()
        self._position = self._velocity = self._angles = ZERO

    def pose(self, pointer: Pointer | None, keys: Iterable[Key], now: float) -> Pose:
        elapsed, self._time = now - self._time, now
        kept = math.exp(-elapsed / SMOOTHING_SECONDS)
        x, y = vec(pointer.x, pointer.y).clip(-1, 1) if pointer else (0, 0)
        aim = vec(-x * MOST_YAW, y * MOST_PITCH, 0)
        self._angles = aim + (self._angles - aim) * kept
        yawing, pitching, _ = (aim - self._angles) / SMOOTHING_SECONDS
        level = rotation_matrix(yaw_pitch_roll([self._angles[0], 0, 0]))
        walk = level @ sum((vec(*_WALKS[name]) for name in sorted(self._held)), ZERO) * self._speed
        self._velocity = walk + (self._velocity - walk) * kept
        self._position = self._position + self._velocity * elapsed
        for key in keys:
            if key.name in _WALKS:
                (self._held.add if key.pressed else self._held.discard)(key.name)
        return Pose(
            time=now,
            position=self._position,
            orientation=yaw_pitch_roll(self._angles),
            velocity=self._velocity,
            angular_velocity=level @ vec(pitching, yawing, 0),
        )
