"""What a hand's 21 joints say: its palm's pose, and how far it pinches and grips.

Joints are rows in the order of `HAND_JOINTS`, in any right-handed frame.
"""

import numpy as np

from sensepipe.geometry import Floats, quaternion_of, unit

WRIST, THUMB_TIP, INDEX_TIP = 0, 4, 8
KNUCKLES, TIPS = [5, 9, 13, 17], [8, 12, 16, 20]
"""Of the four fingers, from the index to the little one."""
PALM = [WRIST, *KNUCKLES]
USUAL_PALM = np.array([(0, 0), (-0.108, 0.476), (0, 0.47), (0.097, 0.443), (0.19, 0.378)])
"""Those five joints, across the palm and along it, as fractions of the hand's length."""
_FIT_PALM = np.linalg.pinv(USUAL_PALM - USUAL_PALM.mean(axis=0))

STRAIGHT, CURLED = 1.8, 0.9
"""A fingertip's distance from the wrist, over its knuckle's."""
APART, TOUCHING = 0.5, 0.08
"""From the thumb's tip to the index finger's, as a fraction of the hand's length."""
FIST_BEGINS, FIST = 0.62, 0.78
"""Grips between which a pinch fades, as the thumb lies by the index finger in any fist."""


def palm_middle(joints: Floats) -> Floats:
    return np.asarray(0.4 * joints[WRIST] + 0.6 * joints[KNUCKLES].mean(axis=0))


def length_by_palm(joints: Floats) -> float:
    """The length of a hand with this palm, in the same units. The joints may be a flat picture.

    However a plane is turned, one direction in it is not foreshortened. That is the largest
    singular value of the affine map from the usual palm to this one.
    """
    return max(float(np.linalg.norm(_FIT_PALM @ joints[PALM], ord=2)), 1e-6)


def palm_orientation(joints: Floats, is_right: bool) -> Floats:
    """+y is out of the back of the hand, and +z from the knuckles to the wrist."""
    z = unit(joints[WRIST] - joints[KNUCKLES[:3]].mean(axis=0))
    across = (joints[KNUCKLES[-1]] - joints[KNUCKLES[0]]) * (1 if is_right else -1)
    y = unit(np.cross(z, across))
    return quaternion_of(np.column_stack([np.cross(y, z), y, z]))


def pinch_and_grip(joints: Floats, length: float, sight: Floats) -> tuple[float, float]:
    """Each from 0 to 1, for a hand of that length. `sight` is the direction it is seen along.

    A gap along that direction is mostly the model's guess, so it counts for half.
    """
    tips, knuckles = (np.linalg.norm(joints[j] - joints[WRIST], axis=1) for j in (TIPS, KNUCKLES))
    curls = np.interp(tips / knuckles, (CURLED, STRAIGHT), (1, 0))
    # Many people curl their other fingers to pinch or to point, so the index finger has a veto.
    grip = float(min(curls[0], curls[1:].mean()))
    between = joints[THUMB_TIP] - joints[INDEX_TIP]
    gap = np.linalg.norm(between - sight * (between @ sight) / 2) / length
    closeness = np.interp(gap, (TOUCHING, APART), (1, 0))
    return float(closeness * np.interp(grip, (FIST_BEGINS, FIST), (1, 0))), grip
