"""A hand and its arm, reaching over a surface: x is to the right, y up, and z toward the person."""

import math

import numpy as np

from sensepipe import vec
from sensepipe.geometry import Floats, rotation, rotation_matrix
from sensepipe_plugins.sim.fingers import hand_joints
from sensepipe_plugins.sim.hand_script import Action
from sensepipe_plugins.sim.solids import Solids

FINGER_RADIUS = 0.007
LIFTS = {"away": 0.08, "hover": 0.04, "touch": 0, "dig": 0, "heap": 0, "rain": 0.25}
"""From the surface to the underside of the fingertip, for each action."""
LIFT_SPEED, REACH_SECONDS = 0.8, 0.3
_WRIST, _INDEX, _INDEX_TIP = 0, slice(5, 9), 8
_BONES = [
    (start, end, radius)
    for root in range(1, 21, 4)
    for start, end, radius in [
        (_WRIST, root, 0.014),
        *[(joint, joint + 1, FINGER_RADIUS) for joint in range(root, root + 3)],
    ]
]
_STARTS, _ENDS, _RADII = (np.array(column) for column in zip(*_BONES, strict=True))
_FOREARM_RADIUS, _UPPER_ARM_RADIUS = 0.028, 0.04


def _pointing() -> Floats:
    """About the index fingertip, which slopes down from a fist."""
    joints = hand_joints(pinch=0, grip=1, is_right=True)
    joints[_INDEX] = hand_joints(pinch=0, grip=0, is_right=True)[_INDEX]
    slope = rotation_matrix(rotation(vec(-math.radians(28), 0, 0)))
    return np.asarray((joints - joints[_INDEX_TIP]) @ slope.T)


_POINTING, _OPEN = _pointing(), hand_joints(pinch=0, grip=0, is_right=True)


class ReachingHand:
    """A hand that takes time to come, go, rise and land. Its person stands at z = `edge`."""

    def __init__(self, edge: float) -> None:
        self._edge = edge
        self._reach, self._lift = 0.0, LIFTS["away"]

    @property
    def is_down(self) -> bool:
        return self._lift == 0

    def advance(self, action: Action, seconds: float) -> None:
        onward = -1 if action == "away" else 1
        self._reach = min(max(self._reach + onward * seconds / REACH_SECONDS, 0), 1)
        goal = LIFTS[action] if self._reach == 1 else max(LIFTS[action], LIFTS["hover"])
        most = LIFT_SPEED * seconds
        self._lift = min(max(goal, self._lift - most), self._lift + most)

    def solids(self, place: Floats) -> Solids | None:
        """Over a place on the surface. None while it is away."""
        if not self._reach:
            return None
        withdrawn = (1 - self._reach) ** 2 * (self._edge + 0.4 - place[2])
        opened = min(max(2 * self._lift / LIFTS["rain"] - 1, 0), 1)
        joints = _POINTING + opened * (_OPEN - _POINTING)
        joints += place + vec(0, FINGER_RADIUS + self._lift, withdrawn)
        wrist = joints[_WRIST]
        elbow = wrist + vec(0.05, 0.1 * (1 - opened), 0.25)
        # The arm is as long as it needs to be, to leave the picture.
        shoulder = vec(elbow[0] + 0.1, elbow[1] + 0.1, max(self._edge, elbow[2]) + 0.8)
        starts = np.vstack([joints[_STARTS], wrist, elbow])
        ends = np.vstack([joints[_ENDS], elbow, shoulder])
        radii = np.append(_RADII, [_FOREARM_RADIUS, _UPPER_ARM_RADIUS])
        return Solids.limbs(starts, ends, vec(1, 0, 0), np.repeat(radii[:, None], 3, axis=1))
