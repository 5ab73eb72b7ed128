"""Joint angles from the positions of joints."""

import math
from collections.abc import Mapping

import numpy as np

from sensepipe.geometry import Floats

SHORTEST = 0.005
"""Metres. Two joints that are nearer than this give no direction."""
LEAST_ELEVATION = math.radians(10)
"""An arm that is nearer than this to the trunk's axis has no plane of elevation to speak of."""
_HINGES = {"elbow": ("shoulder", "wrist"), "knee": ("hip", "ankle")}


def joint_angles(joints: Mapping[str, Floats]) -> dict[str, float]:
    """By the names of the fields of `BodyAngles`. Those that cannot be had are left out."""
    seen = {name: point for name, point in joints.items() if np.isfinite(point).all()}
    up = _direction(_middle(seen, "hip", "hip"), _middle(seen, "neck", "shoulder"))
    axes = {
        "shoulder": _thorax_axes(_across(seen, "shoulder"), up),
        "hip": _pelvis_axes(_across(seen, "hip"), up),
    }
    angles = {}
    for side, outward in (("left", 1), ("right", -1)):
        for hinge, (root, end) in _HINGES.items():
            start, middle, finish = (seen.get(f"{side}_{name}") for name in (root, hinge, end))
            if (upper := _direction(start, middle)) is None:
                continue
            if (lower := _direction(middle, finish)) is not None:
                angles[f"{side}_{hinge}"] = math.acos(min(max(float(upper @ lower), -1), 1))
            if (frame := axes[root]) is not None:
                left, upward, forward = (frame @ upper).tolist()
                measure = _shoulder_angles if root == "shoulder" else _hip_angles
                found = measure(outward * left, -upward, forward)
                angles |= {f"{side}_{root}_{name}": angle for name, angle in found.items()}
    return angles


def _hip_angles(out: float, down: float, forward: float) -> dict[str, float]:
    """Cardan angles: flexion about the line of the hips, and then abduction."""
    return {
        "flexion": math.atan2(forward, down),
        "abduction": math.atan2(out, math.hypot(forward, down)),
        "elevation": math.atan2(math.hypot(out, forward), down),
    }


def _shoulder_angles(out: float, down: float, forward: float) -> dict[str, float]:
    """Cardan angles would lock at a T pose, so the elevation is shared out by its plane."""
    elevation, plane = math.atan2(math.hypot(out, forward), down), math.atan2(forward, out)
    angles = {
        "flexion": elevation * math.sin(plane),
        "abduction": elevation * math.cos(plane),
        "elevation": elevation,
    }
    has_plane = LEAST_ELEVATION < elevation < math.pi - LEAST_ELEVATION
    return angles | {"plane": plane} if has_plane else angles


def _thorax_axes(left: Floats | None, up: Floats | None) -> Floats | None:
    """Rows of left, up and forward. The trunk's axis is kept, so a shrug does not tilt them."""
    if left is None or up is None or (forward := _unit(np.cross(left, up))) is None:
        return None
    return np.array([np.cross(up, forward), up, forward])


def _pelvis_axes(left: Floats | None, up: Floats | None) -> Floats | None:
    """The same. The line of the hips is kept, so a bend to the side does not tilt them."""
    if left is None or up is None or (forward := _unit(np.cross(left, up))) is None:
        return None
    return np.array([left, np.cross(forward, left), forward])


def _middle(seen: Mapping[str, Floats], name: str, pair: str) -> Floats | None:
    """A joint, or else the point between a pair."""
    left, right = seen.get(f"left_{pair}"), seen.get(f"right_{pair}")
    return seen.get(name, None if left is None or right is None else (left + right) / 2)


def _across(seen: Mapping[str, Floats], pair: str) -> Floats | None:
    return _direction(seen.get(f"right_{pair}"), seen.get(f"left_{pair}"))


def _direction(start: Floats | None, end: Floats | None) -> Floats | None:
    return None if start is None or end is None else _unit(end - start)


def _unit(vector: Floats) -> Floats | None:
    length = math.hypot(*vector.tolist())
    return vector / length if SHORTEST < length < math.inf else None
