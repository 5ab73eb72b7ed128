"""What one movement looked like to the device."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sensepipe import vec
from sensepipe.geometry import Floats, rotation, rotation_between, rotation_matrix
from sensepipe_plugins.workbench.hardware_check.profiles import Movement, Profile
from sensepipe_plugins.workbench.hardware_check.trace import Place

MOST_ASTRAY = math.radians(42)
"""How far from the way that was asked a person may go. At 45 degrees it is another axis."""


class Attempt(NamedTuple):
    """Where a movement began, and the farthest that it went."""

    start: Place
    end: Place
    is_faint: bool = False
    """Whether it stood out from the noise, but was far smaller than was asked."""


Attempts = dict[Movement, list[Attempt]]
"""For each movement that was asked for, those that were seen: none, one, or one and its repeat."""


def offset(start: Place, end: Place, is_turn: bool) -> Floats:
    """A displacement or a rotation vector, along the room's axes."""
    if is_turn:
        return rotation_between(start.orientation, end.orientation)
    return end.position - start.position


def heading(orientation: Floats) -> Floats:
    """The turn about y that faces the same way."""
    x, _, z = rotation_matrix(orientation)[:, 2]
    return rotation(vec(0, math.atan2(x, z), 0))


def as_seen(profile: Profile, movement: Movement, attempt: Attempt) -> Floats:
    """An attempt's offset, in the frame that `movement.axis` is in."""
    start = attempt.start.orientation
    vector = offset(attempt.start, attempt.end, movement.is_turn)
    if movement.is_roll and profile.points_forward:
        return vector @ rotation_matrix(start)
    return vector @ rotation_matrix(heading(start)) if profile.follows_heading else vector


def angle_between(one: Floats | Sequence[int], other: Floats | Sequence[int]) -> float:
    lengths = math.hypot(*one) * math.hypot(*other)
    return math.acos(min(max(np.dot(one, other) / lengths, -1), 1)) if lengths else math.pi


def is_as_asked(profile: Profile, movement: Movement, attempt: Attempt) -> bool:
    return angle_between(as_seen(profile, movement, attempt), movement.axis) < MOST_ASTRAY


def conclusive(profile: Profile, movement: Movement, attempts: list[Attempt]) -> Attempt | None:
    """People mistake left for right, so a wrong direction counts only if it was repeated."""
    if not attempts:
        return None
    if is_as_asked(profile, movement, attempts[-1]):
        return attempts[-1]
    vectors = [as_seen(profile, movement, attempt) for attempt in attempts]
    is_repeated = len(vectors) > 1 and angle_between(*vectors[-2:]) < 1.5 * MOST_ASTRAY
    return attempts[-1] if is_repeated else None


def nearest_axis(vector: Floats | Sequence[int]) -> str:
    """Such as "-x"."""
    index = int(np.argmax(np.abs(vector)))
    return "+-"[int(vector[index] < 0)] + "xyz"[index]


def axis_faults(wanted: Sequence[Sequence[int]], seen: Sequence[Floats]) -> str:
    """How the axes are mixed up, such as "y and z are swapped, and x is reversed"."""
    pairs = [(nearest_axis(a), nearest_axis(b)) for a, b in zip(wanted, seen, strict=True)]
    comes_as = {right[1]: got[1] for right, got in pairs}
    parts = []
    for right, got in sorted(comes_as.items()):
        if right != got and comes_as.get(got) != right:
            parts.append(f"{right} comes as {got}")
        elif right < got:
            parts.append(f"{right} and {got} are swapped")
    if backward := sorted(right[1] for right, got in pairs if right[0] != got[0]):
        parts.append(f"{' and '.join(backward)} {'are' if backward[1:] else 'is'} reversed")
    return ", and ".join(parts) or "the axes are askew"
