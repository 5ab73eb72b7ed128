"""How a body's segments are turned, from the directions of its bones.

Each rotation is from the neutral stance: upright, facing +z with +x to the left, limbs hanging.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from sensepipe import vec
from sensepipe.geometry import (
    UNROTATED,
    Floats,
    compose,
    cross,
    inverse,
    quaternion_of,
    rotation,
    rotation_matrix,
    unit,
)

Joints = Mapping[str, Floats]
LEFT, UP, DOWN, FORWARD = vec(1, 0, 0), vec(0, 1, 0), vec(0, -1, 0), vec(0, 0, 1)
SHORTEST = 0.005
_STRAIGHT, _BENT = math.sin(math.radians(8)), math.sin(math.radians(30))


class Limb(NamedTuple):
    """Its three segments are named by the joints at which they begin."""

    root: str
    hinge: str
    end: str
    tip: str | None
    """The joint that aims its last segment. A leg has none."""
    middle_of_reach: Floats
    """A direction in the midst of its range. Twist is only undefined opposite this."""
    bends_to: Floats
    """Where its lower half goes when it hangs and then bends."""
    most_twist: float
    lengths: tuple[float, float]
    """Of its upper and lower halves, as shares of a person's height."""
    rest: tuple[Floats, Floats]
    """The rotations of those halves while unseen, each from the segment before."""


def _arm(side: str, out: int) -> Limb:
    root, hinge, end, tip = (f"{side}_{name}" for name in ("shoulder", "elbow", "wrist", "hand"))
    rest = rotation(vec(0, 0, 0.16 * out)), rotation(vec(-0.25, 0, 0))
    return Limb(root, hinge, end, tip, out * LEFT, FORWARD, 2.3, (0.17, 0.146), rest)


def _leg(side: str, out: int) -> Limb:
    root, hinge, end = (f"{side}_{name}" for name in ("hip", "knee", "ankle"))
    rest = rotation(vec(0, 0, 0.03 * out)), UNROTATED
    return Limb(root, hinge, end, None, unit(vec(0, -1, 1)), -FORWARD, 1.2, (0.24, 0.24), rest)


ARMS, LEGS = (_arm("left", 1), _arm("right", -1)), (_leg("left", 1), _leg("right", -1))
LIMBS = ARMS + LEGS
_SHOULDER_WIDTH = 0.2
TRUNK = {
    "hip": vec(0, 0, 0),
    "left_hip": vec(0.05, -0.04, 0),
    "right_hip": vec(-0.05, -0.04, 0),
    "left_shoulder": vec(_SHOULDER_WIDTH / 2, 0.225, 0),
    "right_shoulder": vec(-_SHOULDER_WIDTH / 2, 0.225, 0),
    "neck": vec(0, 0.26, 0),
    "head": vec(0, 0.365, 0),
}
"""Where a typical person's joints lie, as shares of their height."""
_SHARES = {("left_shoulder", "right_shoulder"): _SHOULDER_WIDTH} | {
    (start, end): length
    for limb in LIMBS
    for start, end, length in zip(limb[:2], limb[1:3], limb.lengths, strict=True)
}


def stature(joints: Joints) -> tuple[float, float]:
    """The sum of the bones that are seen, and the share of a person's height that they make."""
    shares = {(a, b): share for (a, b), share in _SHARES.items() if a in joints and b in joints}
    if not shares and "hip" in joints and "head" in joints:
        shares = {("hip", "head"): TRUNK["head"][1]}
    return sum(math.dist(joints[a], joints[b]) for a, b in shares), sum(shares.values())


def direction(start: Floats | None, end: Floats | None) -> Floats | None:
    """None unless both points are there, and apart."""
    if start is None or end is None or (length := math.dist(start, end)) < SHORTEST:
        return None
    return (end - start) / length


def turned(turn: Floats, vector: Floats) -> Floats:
    return rotation_matrix(turn) @ vector


def swing(start: Floats, end: Floats, most: float = math.pi) -> Floats:
    """The least rotation from one direction to another, by no more than the angle `most`."""
    axis = cross(start, end)
    if (sine := math.hypot(*axis.tolist())) < 1e-9:
        across = unit(cross(start, LEFT if abs(start[0]) < 0.9 else UP))
        return UNROTATED if start @ end > 0 else rotation(across * most)
    return rotation(axis * (min(math.atan2(sine, start @ end), most) / sine))


def aimed(turn: Floats, axis: Floats, toward: Floats, most: float = math.pi) -> Floats:
    """The rotation nearest to `turn` that points `axis` along a direction."""
    return compose(swing(turned(turn, axis), toward, most), turn)


def upright(left: Floats, up: Floats) -> Floats | None:
    """The rotation that takes +y to `up`, and +x as near as it can to `left`."""
    if math.hypot(*(forward := cross(left, up)).tolist()) < 0.1:
        return None
    forward = unit(forward)
    return quaternion_of(np.column_stack([cross(up, forward), up, forward]))


def upper_turn(limb: Limb, trunk: Floats, upper: Floats, lower: Floats | None) -> Floats:
    """Of an upper arm or a thigh. It twists so that its hinge bends as the lower half lies.

    That plane is only noise while the limb is nearly straight, and so is a bend the wrong way.
    """
    middle = compose(trunk, swing(DOWN, limb.middle_of_reach))
    untwisted = aimed(middle, DOWN, upper)
    if lower is None:
        return untwisted
    x, _, z = (turned(inverse(untwisted), lower) * limb.bends_to[2]).tolist()
    twist = math.atan2(x, z)
    trust = min(max((math.hypot(x, z) - _STRAIGHT) / (_BENT - _STRAIGHT), 0), 1)
    if abs(twist) > limb.most_twist:
        trust *= limb.most_twist / abs(twist) * (math.pi - abs(twist)) / (math.pi - limb.most_twist)
    return compose(untwisted, rotation(UP * (twist * trust)))


def hinge_between(root: Floats, end: Floats, lengths: Floats, toward: Floats) -> Floats | None:
    """Two-bone inverse kinematics: where an elbow or a knee lies, on the side of `toward`."""
    if (along := direction(root, end)) is None:
        return None
    (upper, lower), span = lengths.tolist(), math.dist(root, end)
    reach = span * upper / (upper + lower)
    if span < upper + lower:
        reach = min((upper**2 - lower**2 + span**2) / (2 * span), upper)
    aside = direction(along * (toward @ along), toward)
    height = math.sqrt(max(upper**2 - reach**2, 0))
    return np.asarray(root + reach * along + (0 if aside is None else height * aside))
