"""How a sound reaches each ear: a spherical head, after Woodworth, and Brown and Duda."""

import math
from typing import NamedTuple

HEAD_RADIUS, SPEED_OF_SOUND = 0.0875, 343.0
FULL_VOLUME_WITHIN = 1.0
_FAR_EAR_LOSS = 0.5  # at every pitch, so that loudspeakers and low notes have a side too
_DULLING_BEHIND = 0.3


class Ears(NamedTuple):
    """Each is the left ear's, then the right's."""

    gains: tuple[float, float]
    delays: tuple[float, float]
    """In seconds. The nearer ear has none, so that a sound begins when it was asked to."""
    trebles: tuple[float, float]
    """The gains above the corner of the head's shadow."""


UNPLACED = Ears((1, 1), (0, 0), (1, 1))
UNHEARD = Ears((0, 0), (0, 0), (1, 1))


def ears_for(x: float, y: float, z: float) -> Ears:
    """For a place in the frame of a head that faces -z, with +x to its right."""
    distance = math.hypot(x, y, z)
    right, behind = (max(min(part / max(distance, HEAD_RADIUS), 1), -1) for part in (x, z))
    gain = FULL_VOLUME_WITHIN / max(distance, FULL_VOLUME_WITHIN)
    lag = HEAD_RADIUS / SPEED_OF_SOUND * (math.asin(abs(right)) + abs(right))
    far_gain = gain * (1 - _FAR_EAR_LOSS * abs(right))
    dulling = 1 - _DULLING_BEHIND * max(behind, 0)
    return Ears(
        (far_gain, gain) if right > 0 else (gain, far_gain),
        (lag, 0) if right > 0 else (0, lag),
        (dulling * _treble(-right), dulling * _treble(right)),
    )


def _treble(toward_ear: float) -> float:
    """From the cosine of the angle to an ear's axis. The shadow is deepest at 150 degrees."""
    return 1.05 + 0.95 * math.cos(math.acos(toward_ear) * 180 / 150)
