"""What a face's landmarks say of its size and its orientation."""

import math

import numpy as np

from sensepipe import Intrinsics
from sensepipe.geometry import Floats, compose, quaternion_of, rotation, unit, vec
from sensepipe_plugins.track.landmarks.face_mesh import EYE_CORNERS

# Landmarks over bone, which talking and blinking leave alone: the corners of the eyes, the nose,
# the forehead, the temples and the cheekbones. Each on the right is matched by one on the left.
_RIGHT = [33, 133, 130, 243, 109, 67, 103, 54, 21, 162, 127, 234, 143, 116, 117, 118, 119, 121]
_LEFT = [263, 362, 359, 463, 338, 297, 332, 284, 251, 389, 356, 454, 372, 345, 346, 347, 348, 350]
_RIGHT += [198, 129, 108, 69, 123, 50]
_LEFT += [420, 358, 337, 299, 352, 280]
_MIDDLE = [10, 151, 9, 8, 168, 6, 197, 195, 5, 4, 1]
_RIGID = np.array(_RIGHT + _LEFT + _MIDDLE)
_CENTROID = np.full(len(_RIGID), 1 / len(_RIGID))
_RIGHT_LESS_LEFT = np.repeat([1.0, -1.0, 0.0], [len(_RIGHT), len(_LEFT), len(_MIDDLE)])

_FOREHEAD, _UNDER_NOSE = 10, 2
_PROFILE_SLOPE = rotation(vec(-math.radians(8.7), 0, 0))
"""The line between those two leans back by so much, on MediaPipe's upright canonical face."""

MEAN_EYE_DISTANCE = 0.063
SIZE_IN_EYE_DISTANCES = 0.86
"""The `size_of` an ordinary face's rigid points, over the distance between its pupils."""


def from_pixels(landmarks: Floats, lens: Intrinsics) -> Floats:
    """Landmarks along the camera's axes, as they would be if the face were at a depth of 1."""
    return np.asarray((landmarks - (lens.cx, lens.cy, 0)) / (-lens.fx, -lens.fy, lens.fx))


def sightline(points: Floats) -> Floats:
    """The point between the eyes, at a depth of 1."""
    xs, ys, _ = points.take(EYE_CORNERS, axis=0).T.tolist()
    return vec(sum(xs) / len(xs), sum(ys) / len(ys), 1)


def rigid_part(points: Floats) -> Floats:
    """The points that move only with the skull, about their centroid."""
    rigid = points[_RIGID]
    return np.asarray(rigid - _CENTROID @ rigid)


def size_of(centered: Floats) -> float:
    """The root mean square radius. It is in three dimensions, so a turn does not change it."""
    return math.sqrt(np.vdot(centered, centered) / len(centered))


def procrustes_rotation(shape: Floats, target: Floats) -> Floats:
    """The matrix with which `shape @ turn` is nearest to `target`: orthogonal Procrustes."""
    left, _, right = np.linalg.svd(shape.T @ target)
    return np.asarray(left @ right)


def turn_from_sightline(points: Floats) -> Floats:
    """The head's orientation as the model sees it: unrotated, it faces straight at the lens."""
    right = unit(_RIGHT_LESS_LEFT @ points[_RIGID])
    up = points[_FOREHEAD] - points[_UNDER_NOSE]
    up = unit(up - right * (up @ right))
    (a, b, c), (x, y, z) = right.tolist(), up.tolist()
    back = (b * z - c * y, c * x - a * z, a * y - b * x)
    return compose(quaternion_of(np.array([right, up, back]).T), _PROFILE_SLOPE)


def head_orientation(points: Floats) -> Floats:
    """In the camera's frame. Unrotated, the head faces -z."""
    x, y, _ = (ray := sightline(points)).tolist()
    to_sightline = unit(vec(-y, x, 0, 1 + math.hypot(*ray)))
    return compose(to_sightline, turn_from_sightline(points))
