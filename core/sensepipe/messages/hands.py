"""Hands, with their fingers."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Literal

from sensepipe.geometry import UNROTATED, ZERO, Quaternion, Vec3
from sensepipe.messages.vr import AreaPlace
from sensepipe.records import Message, Record

FINGERS = ("thumb", "index", "middle", "ring", "little")
"""The names of a hand's `fingertips`."""


def _parents() -> dict[str, str | None]:
    parents: dict[str, str | None] = {"wrist": None}
    for finger in FINGERS:
        joints = ("cmc", "mcp", "ip", "tip") if finger == "thumb" else ("mcp", "pip", "dip", "tip")
        names = [f"{finger}_{joint}" for joint in joints]
        parents |= zip(names, ["wrist", *names], strict=False)
    return parents


HAND_JOINTS: Mapping[str, str | None] = MappingProxyType(_parents())
"""Each of a hand's 21 joints, with its parent's name. The root is `wrist`.

A finger has `_mcp` at its knuckle, then `_pip`, `_dip` and `_tip`. The thumb has `thumb_cmc`,
`thumb_mcp`, `thumb_ip` and `thumb_tip`.
"""


class Hand(Record):
    """One hand. Unrotated, it lies palm down, with its fingers along -z."""

    id: int
    """The same from frame to frame, for as long as the tracker follows this hand."""
    side: Literal["left", "right"]
    """The person's own."""
    position: Vec3
    """The middle of the palm. Like every joint, it is in metres, in the room."""
    orientation: Quaternion = UNROTATED
    """Of the palm: +y is out of the back of the hand, and +z is from the knuckles to the wrist."""
    velocity: Vec3 = ZERO
    """Of the palm, in metres a second."""
    fingertips: dict[str, Vec3] = {}
    """By the names in `FINGERS`."""
    joints: dict[str, Vec3] = {}
    """By the names in `HAND_JOINTS`."""
    pinch: float = 0
    """From 0, with the thumb far from the index fingertip, to 1 when they touch. A fist has 0."""
    grip: float = 0
    """From 0 for straight fingers to 1 for a fist."""
    pinching: bool = False
    """Whether the thumb and the index finger are together. It is never true with `gripping`."""
    gripping: bool = False
    """Whether the hand is closed."""

    @property
    def pinch_point(self) -> Vec3:
        """Midway between the tips of the thumb and the index finger, or else the palm."""
        thumb, index = self.fingertips.get("thumb"), self.fingertips.get("index")
        return self.position if thumb is None or index is None else (thumb + index) / 2


class Hands(Message):
    """Every hand in view."""

    hands: tuple[Hand, ...] = ()
    """The longest known first. It is empty when none is seen."""
    play_area: AreaPlace = (0, 0, 0, 0)
    """The x, y, z and yaw of the `PlayArea` that has moved them, if a headset passed them on."""
