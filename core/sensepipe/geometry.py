"""Vectors and rotations. Space is right-handed with y up; quaternions are x, y, z, w."""

import math
from typing import Annotated, TypeAlias

import msgspec
import numpy as np
from numpy.typing import ArrayLike, NDArray

from sensepipe.settings import Check

Floats: TypeAlias = NDArray[np.float64]
"""A numpy array of 64-bit floats, of any shape."""


def _three_numbers(value: Floats) -> None:
    if value.shape != (3,):
        raise ValueError("needs three numbers, such as [0, 0.2, 1].")


def _unit_quaternion(value: Floats) -> None:
    if value.shape != (4,) or abs(math.hypot(*value) - 1) > 0.01:
        raise ValueError("needs a quaternion [x, y, z, w] of length 1, such as [0, 0, 0, 1].")


# The axes go into a message's schema, which is all that a recording knows of its type.
_XYZ, _XYZW = msgspec.Meta(extra={"axes": "xyz"}), msgspec.Meta(extra={"axes": "xyzw"})
Vec3: TypeAlias = Annotated[Floats, Check(_three_numbers, "[x, y, z]"), _XYZ]
"""The type of a field or a setting that holds x, y and z. `vec` makes one."""
Quaternion: TypeAlias = Annotated[Floats, Check(_unit_quaternion, "[x, y, z, w]"), _XYZW]
"""The type of a field or a setting that holds a rotation: x, y, z and w, of length 1."""


def vec(*components: float) -> Floats:
    """An array of floats: `vec(0, 0.2, 1)`."""
    return np.array(components, dtype=np.float64)


def _constant(*components: float) -> Floats:
    array = vec(*components)
    array.flags.writeable = False
    return array


ZERO = _constant(0, 0, 0)
"""The origin, or no motion. It is read-only."""
UNROTATED = _constant(0, 0, 0, 1)
"""The identity quaternion. It is read-only."""


def unit(vector: Floats) -> Floats:
    """The vector scaled to length 1."""
    return vector / math.hypot(*vector.tolist())


def limited(vector: Floats, longest: float) -> Floats:
    """The vector, shortened if it is longer than `longest`."""
    length = math.hypot(*vector.tolist())
    return vector * (longest / length) if length > longest else vector


def cross(a: Floats, b: Floats) -> Floats:
    """The cross product of two vectors, in a tenth of the time that `np.cross` takes."""
    (ax, ay, az), (bx, by, bz) = a.tolist(), b.tolist()
    return vec(ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx)


def compose(outer: Floats, inner: Floats) -> Floats:
    """The rotation `inner`, followed by `outer`."""
    ax, ay, az, aw = outer.tolist()
    bx, by, bz, bw = inner.tolist()
    return vec(
        aw * bx + ax * bw + ay * bz - az * by,
        aw * by - ax * bz + ay * bw + az * bx,
        aw * bz + ax * by - ay * bx + az * bw,
        aw * bw - ax * bx - ay * by - az * bz,
    )


def compose_each(outer: Floats, inner: Floats) -> Floats:
    """`compose`, for arrays with a quaternion in each row."""
    a, aw, b, bw = outer[..., :3], outer[..., 3:], inner[..., :3], inner[..., 3:]
    real = aw * bw - (a * b).sum(axis=-1, keepdims=True)
    return np.concatenate([aw * b + bw * a + np.cross(a, b), real], axis=-1)


def rotate_each(quaternions: Floats, vectors: Floats) -> Floats:
    """Each row of `vectors`, turned by the unit quaternion in that row."""
    axes, reals = quaternions[..., :3], quaternions[..., 3:]
    turned: Floats = vectors + 2 * np.cross(axes, np.cross(axes, vectors) + reals * vectors)
    return turned


def rotation(vector: Floats) -> Floats:
    """The rotation about a vector, by its length in radians."""
    x, y, z = vector.tolist()
    angle = math.hypot(x, y, z)
    if angle == 0:
        return UNROTATED
    scale = math.sin(angle / 2) / angle
    return vec(x * scale, y * scale, z * scale, math.cos(angle / 2))


def axis_times_angle(quaternion: Floats) -> Floats:
    """The inverse of `rotation`, by the shorter way round."""
    x, y, z, w = quaternion.tolist()
    sine = math.hypot(x, y, z)
    return vec(x, y, z) * (math.copysign(2, w) * math.atan2(sine, abs(w)) / sine) if sine else ZERO


def rotation_between(start: Floats, end: Floats) -> Floats:
    """The rotation from one orientation to another, as its axis times its angle in radians."""
    return axis_times_angle(compose(end, inverse(start)))


def inverse(quaternion: Floats) -> Floats:
    """The rotation that undoes this one."""
    x, y, z, w = quaternion.tolist()
    return vec(-x, -y, -z, w)


def yaw_pitch_roll(radians: ArrayLike) -> Floats:
    """A turn about y, then about the turned x, then about the turned z."""
    yaw, pitch, roll = np.asarray(radians, dtype=np.float64)
    turned = compose(rotation(vec(0, yaw, 0)), rotation(vec(pitch, 0, 0)))
    return compose(turned, rotation(vec(0, 0, roll)))


def slerp(start: Floats, end: Floats, fraction: float) -> Floats:
    """The rotation part of the way from `start` to `end`, by the shorter way round."""
    cosine = float(start @ end)
    if cosine < 0:
        end, cosine = -end, -cosine
    if cosine > 1 - 1e-9:
        return unit(start + fraction * (end - start))
    angle = math.acos(cosine)
    return unit(math.sin((1 - fraction) * angle) * start + math.sin(fraction * angle) * end)


def rotation_matrix(quaternion: Floats) -> Floats:
    """The 3 by 3 matrix that turns column vectors as the quaternion does."""
    x, y, z, w = unit(quaternion).tolist()
    return np.array(
        [
            [1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w)],
            [2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w)],
            [2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y)],
        ]
    )


def quaternion_of(matrix: Floats) -> Floats:
    """The inverse of `rotation_matrix`."""
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = matrix.tolist()
    # Each row is the answer times one of its own parts. The largest is the most exact.
    rows = [
        (1 + xx - yy - zz, xy + yx, xz + zx, zy - yz),
        (xy + yx, 1 - xx + yy - zz, yz + zy, xz - zx),
        (xz + zx, yz + zy, 1 - xx - yy + zz, yx - xy),
        (zy - yz, xz - zx, yx - xy, 1 + xx + yy + zz),
    ]
    return unit(vec(*max(rows, key=lambda row: math.hypot(*row))))


def facing(direction: Floats) -> Floats:
    """The upright orientation whose -z points along a direction, as a light's or an eye's does."""
    x, y, z = direction.tolist()
    return yaw_pitch_roll([math.atan2(-x, 0.0 - z), math.atan2(y, math.hypot(x, z)), 0])


def view_matrix(axes: Floats, eye: Floats) -> Floats:
    """From the room to an eye's frame. The rows of `axes` are its right, up and backward."""
    x, y, z = eye.tolist()
    rows = [[a, b, c, -(a * x + b * y + c * z)] for a, b, c in axes.tolist()]
    return np.array([*rows, [0.0, 0.0, 0.0, 1.0]])


def frustum(
    left: float, right: float, bottom: float, top: float, near: float, far: float
) -> Floats:
    """An OpenGL projection. The four edges are tangents: where they are at distance 1."""
    return np.array(
        [
            [2 / (right - left), 0, (right + left) / (right - left), 0],
            [0, 2 / (top - bottom), (top + bottom) / (top - bottom), 0],
            [0, 0, (near + far) / (near - far), 2 * near * far / (near - far)],
            [0, 0, -1, 0],
        ]
    )
