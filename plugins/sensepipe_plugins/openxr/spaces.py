"""OpenXR's poses and frusta as ours. Its axes and units are the same."""

import math
from typing import Any

import xr

from sensepipe import Pose, vec
from sensepipe.geometry import ZERO, Floats, compose, inverse
from sensepipe_plugins.render import Eye

_POSE_VALID = int(
    xr.SpaceLocationFlags.POSITION_VALID_BIT | xr.SpaceLocationFlags.ORIENTATION_VALID_BIT
)
_LINEAR_VALID = int(xr.SpaceVelocityFlags.LINEAR_VALID_BIT)
_ANGULAR_VALID = int(xr.SpaceVelocityFlags.ANGULAR_VALID_BIT)


def locate(space: Any, base: Any, time: int) -> dict[str, Any] | None:
    """The fields of a Pose, or None if it is not tracked."""
    place, speed = xr.locate_space_with_velocity(space, base, time)
    if int(place.location_flags) & _POSE_VALID != _POSE_VALID:
        return None
    known = int(speed.velocity_flags)
    return _fields(place.pose) | {
        "velocity": _vector(speed.linear_velocity) if known & _LINEAR_VALID else ZERO,
        "angular_velocity": _vector(speed.angular_velocity) if known & _ANGULAR_VALID else ZERO,
    }


def eye_from(view: Any, head: Pose) -> Eye:
    """`view` and `head` are in the same space."""
    eye, fov = Pose(**_fields(view.pose)), view.fov
    pose = Pose(
        position=head.from_room(eye.position),
        orientation=compose(inverse(head.orientation), eye.orientation),
    )
    left, right = math.tan(fov.angle_left), math.tan(fov.angle_right)
    return Eye(pose, (left, right, math.tan(fov.angle_down), math.tan(fov.angle_up)))


def _fields(pose: Any) -> dict[str, Any]:
    turn = pose.orientation
    return {"position": _vector(pose.position), "orientation": vec(turn.x, turn.y, turn.z, turn.w)}


def _vector(vector: Any) -> Floats:
    return vec(vector.x, vector.y, vector.z)
