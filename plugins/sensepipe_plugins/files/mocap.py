"""What the readers of motion capture share: from trees of bones to bodies with our joints."""

from collections.abc import Mapping, Sequence
from itertools import compress
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from sensepipe import JOINTS, BadFile, Body, Pose
from sensepipe.assets import bone_words, listed_bones, match_bones
from sensepipe.geometry import UNROTATED, Floats, compose_each, rotate_each

Up = Literal["y", "z"]
MAX_POINTS, FARTHEST = 10_000_000, 1000.0
_MIDDLES = {
    "head": ("head", "neck", 0.1),
    "left_hand": ("left_wrist", "left_elbow", 0.06),
    "right_hand": ("right_wrist", "right_elbow", 0.06),
}
"""Joints that lie within a bone: where that begins, the joint before, and the most metres along."""


class Skeleton(NamedTuple):
    """One person, as a file has them."""

    names: list[str]
    parents: list[int]
    """Each comes before its children. It is -1 for a root, or for a point that is no bone."""
    points: Floats
    """By frame and bone: where the bone begins, or NaN."""


class Take:
    """Skeletons in metres, frame by frame. Raises BadFile, or LookupError for faulty `bones`."""

    def __init__(
        self,
        path: Path,
        times: Floats,
        skeletons: Sequence[Skeleton],
        bones: Mapping[str, str],
        up: Up | None,
        notes: Sequence[str] = (),
    ) -> None:
        self.times: list[float] = (times - times[0]).tolist()
        self.notes = list(notes)
        """What to tell the user."""
        if any((abs(each.points) > FARTHEST).any() for each in skeletons):
            raise BadFile(path, f"has a joint over {FARTHEST:g} m away. Is its scale right?")
        people = [_named_joints(each, bones) for each in skeletons]
        if missing := [joint for joint in JOINTS if joint not in people[0]]:
            self.notes.append(
                f"no bone is known for {', '.join(missing)}. Name each in `bones`, from: "
                f"{listed_bones(skeletons[0].names)}."
            )
        if up is None and _stands_along_z(people[0]):
            self.notes.append(f'z is taken to be up in {path.name}. If it is not, set up = "y".')
            up = "z"
        self._people = [(list(each), np.stack([*each.values()], axis=1)) for each in people]
        for _, points in self._people if up == "z" else ():
            points[..., 1:] = points[..., :0:-1] * (1, -1)

    def bodies(self, frame: int, placement: Pose) -> tuple[Body, ...]:
        """The people of one frame, in the room, for a capture volume at `placement`."""
        bodies = []
        for id, (names, points) in enumerate(self._people, 1):
            if (is_seen := np.isfinite(points[frame]).all(axis=1)).any():
                joints = zip(names, placement.to_room(points[frame]), strict=True)
                bodies.append(Body(id=id, joints=dict(compress(joints, is_seen))))
        return tuple(bodies)


def check_size(line: int, frames: float, joints: int) -> None:
    """Raises ValueError for more than fits in memory."""
    if frames * joints > MAX_POINTS:
        limit = f"{MAX_POINTS // joints:,} frames of {joints} joints"
        raise ValueError(f"line {line}: it is past the limit of {limit}")


def euler_rotations(axes: Sequence[int], degrees: Floats) -> Floats:
    """Quaternions, from a column of angles for each axis. Each turns about the turned axis."""
    turns = np.tile(UNROTATED, (len(degrees), 1))
    for axis, halves in zip(axes, np.radians(degrees.T) / 2, strict=True):
        own = np.zeros_like(turns)
        own[:, axis], own[:, 3] = np.sin(halves), np.cos(halves)
        turns = compose_each(turns, own)
    return turns


def carried(
    parent: tuple[Floats, Floats] | None, positions: Floats, rotations: Floats
) -> tuple[Floats, Floats]:
    """Forward kinematics: a bone's positions and rotations in the room, from its parent's."""
    if parent is None:
        return positions, rotations
    return parent[0] + rotate_each(parent[1], positions), compose_each(parent[1], rotations)


def typical(values: Floats) -> float:
    """The median of those that are not NaN, or else 0."""
    known = values[np.isfinite(values)]
    return float(np.median(known)) if len(known) else 0.0


def _named_joints(skeleton: Skeleton, bones: Mapping[str, str]) -> dict[str, Floats]:
    names, parents, points = skeleton
    matched = match_bones(names, bones)
    for side in ("left", "right"):  # a rigid body or a marker on a hand is not where a bone begins
        wrist = f"{side}_wrist"
        is_loose = wrist in matched and wrist not in bones and parents[matched[wrist]] < 0
        if is_loose and "hand" in names[matched[wrist]].lower():
            matched.setdefault(f"{side}_hand", matched.pop(wrist))
    joints = {joint: points[:, matched[joint]] for joint in JOINTS if joint in matched}
    for joint, (start, before, most) in _MIDDLES.items():
        if start in matched and before in matched and (joint == start or joint not in matched):
            middle = _within(skeleton, matched[start], joints[start] - joints[before], most)
            if middle is not None:
                joints[joint] = middle
                matched.pop(joint, None)
            joints.setdefault(joint, joints[start])
    for number in sorted(set(range(len(names))) - set(matched.values())):
        name = "_".join(bone_words(names[number])) or "bone"
        name += "_bone" * (name in JOINTS)  # as Mixamo's LeftShoulder, which is the collarbone
        joints[f"{name}_{number}" if name in joints else name] = points[:, number]
    return joints


def _within(skeleton: Skeleton, bone: int, onward: Floats, most: float) -> Floats | None:
    """Halfway along a bone, toward whichever of its children lies farthest `onward`."""
    points, starts, reaches = skeleton.points, {bone}, {}
    for child, parent in enumerate(skeleton.parents):
        if parent in starts:
            offsets = points[:, child] - points[:, bone]
            if (length := typical(np.linalg.norm(offsets, axis=1))) < 1e-3:
                starts.add(child)
            else:
                ahead = typical((offsets * onward).sum(axis=1))
                reaches[ahead] = offsets * min(0.5, most / length)
    return points[:, bone] + reaches[max(reaches)] if reaches else None


def _stands_along_z(joints: Mapping[str, Floats]) -> bool:
    """Someone who lies on a floor at y = 0, with their head toward +z, does not."""
    top, hip = joints.get("neck", joints.get("head")), joints.get("hip")
    if top is None or hip is None:
        return False
    x, y, z = map(typical, (top - hip).T)
    lowest_z = min(typical(points[:, 2]) for points in joints.values())
    is_lying = 0.03 < typical(hip[:, 1]) < 0.4 and abs(lowest_z) > 0.2
    return z > max(abs(x), abs(y)) and not is_lying
