"""Play areas, controllers' vibrations, and what hands do with things."""

import math
from typing import Literal, TypeAlias

from sensepipe.geometry import ZERO, Vec3
from sensepipe.records import Message

AreaPlace: TypeAlias = tuple[float, float, float, float]
"""A play area's x, y, z and yaw."""
LONGEST_RUMBLE = 2.0
_HIGHEST_RUMBLE = 1000.0
_FARTHEST_AREA = 5000.0


class PlayArea(Message):
    """How far the wearer's real surroundings have been moved through the room.

    All that is tracked is first turned by `yaw` about the room's y axis, and then shifted.
    """

    position: Vec3 = ZERO
    """The shift, in metres."""
    yaw: float = 0
    """In radians, to the left."""

    def __post_init__(self) -> None:
        if len(self.position) != 3 or not math.hypot(*self.position) < _FARTHEST_AREA:
            raise ValueError(f"position must be three numbers, within {_FARTHEST_AREA:g} m")
        if not math.isfinite(self.yaw):
            raise ValueError(f"yaw must be finite: {self.yaw}")


class Rumble(Message):
    """A vibration of a controller. It replaces any that is under way in that hand.

    ```python
    Rumble(side="right", amplitude=0.5, seconds=0.04)
    ```
    """

    side: Literal["left", "right", "both"] = "both"
    """Which hand feels it."""
    amplitude: float = 0.5
    """From 0, which stops a vibration, to 1."""
    seconds: float = 0.05
    """How long it lasts: 2 at most. For more, send another before it ends."""
    frequency: float = 160
    """In hertz. Many controllers have only one, and ignore this."""

    def __post_init__(self) -> None:
        if self.side not in ("left", "right", "both"):
            raise ValueError(f'side is "left", "right" or "both", not {self.side!r}')
        if not 0 <= self.amplitude <= 1:
            raise ValueError(f"amplitude must be from 0 to 1: {self.amplitude}")
        if not 0 <= self.seconds <= LONGEST_RUMBLE:
            raise ValueError(f"seconds must be from 0 to {LONGEST_RUMBLE:g}: {self.seconds}")
        if not 1 <= self.frequency <= _HIGHEST_RUMBLE:
            raise ValueError(f"frequency must be from 1 to {_HIGHEST_RUMBLE:g}: {self.frequency}")


class Grab(Message):
    """A hand has taken hold of a thing, or has parted with it."""

    action: Literal["grab", "release", "pass", "drop"]
    """A "release" is meant, and may be a throw. A "pass" is to another hand. A "drop" is not meant,
    as when the hand is lost."""
    name: str
    """The thing's, in the scene that `physics.world` sends."""
    hand: str
    """The output that told of the hand, as "node.port". A tracked hand's `id` follows a space."""
    position: Vec3
    """Of the thing's centre of mass."""
    velocity: Vec3 = ZERO
    """Of that, in metres a second, as it leaves the hand."""
    angular_velocity: Vec3 = ZERO
    """In radians a second."""
