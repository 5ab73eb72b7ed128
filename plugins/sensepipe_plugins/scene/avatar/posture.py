"""A whole, steady posture, from joints that jitter and come and go."""

import math

import numpy as np

from sensepipe import vec
from sensepipe.geometry import (
    UNROTATED,
    ZERO,
    Floats,
    compose,
    inverse,
    rotation_matrix,
    slerp,
)
from sensepipe_plugins.scene.avatar.segments import (
    DOWN,
    FORWARD,
    LEFT,
    LIMBS,
    TRUNK,
    UP,
    Joints,
    Limb,
    aimed,
    direction,
    hinge_between,
    stature,
    turned,
    upper_turn,
    upright,
)
from sensepipe_plugins.scene.avatar.steadying import OneEuroFilter, eased

RELAX = 0.35
"""The time constant, in seconds, with which an unseen segment eases to rest."""
USUAL_HEIGHT, HEIGHT_MEMORY = 1.7, 3.0
MOST_NECK, MOST_WRIST, MOST_ANKLE = 0.9, 1.2, 0.7
"""Radians."""
PALM = 0.04
"""From the wrist to the middle of the palm, as a share of a person's height."""


class Posture:
    """One person. `update` needs at least one joint of the `TRUNK`."""

    def __init__(self, smoothing: float) -> None:
        self.turns: dict[str, Floats] = {}
        """Of "hip", "chest", "head", and the segments of the `LIMBS`."""
        self.middle = ZERO
        """Of the hips and shoulders."""
        self.height = USUAL_HEIGHT
        self._smoothing = smoothing
        self._filters: dict[str, OneEuroFilter] = {}
        self._bends: dict[str, Floats] = {}
        """Each segment's rotation from the one before."""
        self._stature = np.zeros(2)
        self._seconds = 0.0

    def update(self, joints: Joints, seconds: float) -> None:
        """With what is seen, so long after the last time."""
        self._seconds = seconds
        self._stature = self._stature * (1 - eased(seconds, HEIGHT_MEMORY)) + stature(joints)
        if self._stature.min() > 0.01:
            self.height = float(self._stature[0] / self._stature[1])
        self._turn_trunk(joints)
        joints = self._typical_trunk(joints) | dict(joints)
        middle = np.mean([joints[limb.root] for limb in LIMBS], axis=0)
        self.middle = self._filter("middle", middle).move(middle, seconds)
        for limb in LIMBS:
            self._turn_limb(limb, joints)

    def _turn_trunk(self, joints: Joints) -> None:
        shoulders, hips = _across(joints, "shoulder"), _across(joints, "hip")
        neck = _middle(joints, "neck", "shoulder")
        up = direction(_middle(joints, "hip", "hip"), joints.get("head") if neck is None else neck)
        heading = self.turns.get("heading")
        if heading is None:  # with nothing to go by, they face the camera
            x, _, z = next(point for name, point in joints.items() if name in TRUNK).tolist()
            heading = _level(vec(-z, 0, x) / (math.hypot(x, z) or 1), UNROTATED)
        left = next(each for each in (hips, shoulders, turned(heading, LEFT)) if each is not None)
        heading = self._follow("heading", _level(left, heading), UNROTATED, UNROTATED)
        if up is None and shoulders is not None:  # as at a laptop: the shoulders show the lean
            up = direction(shoulders * shoulders[1], UP)
        pelvis = self._follow("hip", None if up is None else upright(left, up), heading, UNROTATED)
        chest = None if up is None or shoulders is None else upright(shoulders, up)
        chest = self._follow("chest", chest, pelvis, UNROTATED)
        to_head = direction(neck, joints.get("head"))
        head = None if to_head is None else aimed(chest, UP, to_head, MOST_NECK)
        self._follow("head", head, chest, UNROTATED)

    def _typical_trunk(self, joints: Joints) -> dict[str, Floats]:
        """All of the trunk's joints, fitted to those of them that are seen."""
        pelvis, chest = (rotation_matrix(self.turns[n]) * self.height for n in ("hip", "chest"))
        offsets = {n: (pelvis if n.endswith("hip") else chest) @ at for n, at in TRUNK.items()}
        hip = np.mean([joints[name] - offsets[name] for name in TRUNK if name in joints], axis=0)
        return {name: hip + offset for name, offset in offsets.items()}

    def _turn_limb(self, limb: Limb, joints: Joints) -> None:
        is_arm = limb.tip is not None
        trunk = self.turns["chest" if is_arm else "hip"]
        root, hinge, end = (joints.get(name) for name in limb[:3])
        tip = joints.get(limb.tip or "")
        reached = tip if end is None else end
        if hinge is None and reached is not None:
            lengths = np.add(limb.lengths, (0, PALM * (end is None))) * self.height
            hinge = hinge_between(joints[limb.root], reached, lengths, self._hinge_side(limb))
        above, below = direction(root, hinge), direction(hinge, reached)
        upper = None if above is None else upper_turn(limb, trunk, above, below)
        lower = None if upper is None or below is None else aimed(upper, DOWN, below)
        upper = self._follow(
            limb.root, upper, trunk if is_arm else self.turns["heading"], limb.rest[0]
        )
        lower = self._follow(limb.hinge, lower, upper, limb.rest[1])
        if is_arm:
            palm = direction(end, tip)
            hand = None if palm is None else aimed(lower, DOWN, palm, MOST_WRIST)
            self._follow(limb.end, hand, lower, UNROTATED)
        else:  # no tracker of ours sees the toes, so a foot lies as level as its ankle allows
            self.turns[limb.end] = aimed(lower, UP, UP, MOST_ANKLE)

    def _hinge_side(self, limb: Limb) -> Floats:
        """An unseen elbow or knee stays on the side where it was, and drifts to the usual one."""
        if limb.tip:
            usual = turned(self.turns["chest"], 0.5 * limb.middle_of_reach + DOWN - 0.6 * FORWARD)
        else:
            usual = turned(self.turns["hip"], FORWARD + 0.3 * UP)
        if limb.root not in self.turns:
            return usual
        return usual * eased(self._seconds, 1.0) + turned(self.turns[limb.root], DOWN) * 0.5

    def _follow(self, name: str, seen: Floats | None, parent: Floats, rest: Floats) -> Floats:
        """Steadies a segment that is seen. One that is not is carried by its parent."""
        if seen is None:
            share = eased(self._seconds, RELAX)
            self._bends[name] = slerp(self._bends.get(name, rest), rest, share)
            turn = compose(parent, self._bends[name])
            self._filters[name] = OneEuroFilter(turn, self._smoothing)
        else:
            turn = self._filter(name, seen).turn(seen, self._seconds)
            self._bends[name] = compose(inverse(parent), turn)
        self.turns[name] = turn
        return turn

    def _filter(self, name: str, first: Floats) -> OneEuroFilter:
        if name not in self._filters:
            self._filters[name] = OneEuroFilter(first, self._smoothing)
        return self._filters[name]


def _level(left: Floats, otherwise: Floats) -> Floats:
    turn = upright(left, UP)
    return otherwise if turn is None else turn


def _across(joints: Joints, pair: str) -> Floats | None:
    return direction(joints.get(f"right_{pair}"), joints.get(f"left_{pair}"))


def _middle(joints: Joints, name: str, pair: str) -> Floats | None:
    """A joint, or else the point between a pair."""
    left, right = joints.get(f"left_{pair}"), joints.get(f"right_{pair}")
    return joints.get(name, None if left is None or right is None else (left + right) / 2)
