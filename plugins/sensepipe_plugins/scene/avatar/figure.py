"""Retargeting: poses any humanoid rig from the rotations of a body's segments.

Each driven bone gets a rigid motion in the mesh's frame, from its rest pose. Only at the end are
those expressed in the file's own hierarchy, so its axes, scales and parents do not matter.
"""

from collections.abc import Mapping
from itertools import product
from typing import NamedTuple

import numpy as np

from sensepipe import BadFile
from sensepipe.assets import AnimationRig, listed_bones, load_surface, match_bones
from sensepipe.geometry import (
    Floats,
    compose,
    inverse,
    quaternion_of,
    rotation_matrix,
    slerp,
    unit,
)
from sensepipe_plugins.scene.avatar.segments import (
    DOWN,
    LEGS,
    LIMBS,
    aimed,
    stature,
    upper_turn,
    upright,
)

NEEDED = ("hip", *(joint for limb in LIMBS for joint in limb[:3]))


class _Bone(NamedTuple):
    node: int
    carrier: int
    """The driven node that it hangs from in a body, whatever its parent in the file."""
    segment: str
    twist: float = 1.0
    """For a bone of the spine, how far it is from the pelvis's rotation to the chest's."""


class FigurePose(NamedTuple):
    """Points are in the mesh's frame."""

    rotations: dict[str, Floats]
    positions: dict[str, Floats]
    middle: Floats
    """Of the hips and shoulders."""
    soles: dict[str, float]
    """The height of each foot's lowest point, by its ankle's name."""


class Figure:
    """Raises BadFile, or LookupError for a fault in `bones`."""

    def __init__(self, mesh: str, bones: Mapping[str, str]) -> None:
        surface = load_surface(mesh, textures=False)
        if surface.rig is None:
            raise BadFile(mesh, "has no bones. An avatar is a glTF figure with a skeleton.")
        rig = self._rig = surface.rig
        self.bounds = surface.bounds
        self._world = rig.pose().node_matrices
        self._nodes = _matched_nodes(rig, bones, mesh)
        at = {joint: self._world[node, :3, 3] for joint, node in self._nodes.items()}
        length, share = stature({joint: at[joint] for joint in NEEDED})
        self.height = length / share
        """In the mesh's units: that of a person whose limbs are as long."""
        self._from_rest = {name: inverse(turn) for name, turn in _rest_turns(at, mesh).items()}
        self._bones = self._skeleton()
        self._bones += self._loose_bones()
        self._prepare(mesh)
        vertices = surface.joined()[0]
        self._feet = {leg.end: _foot_box(vertices, at, leg.end) for leg in LEGS}

    def pose(self, turns: Mapping[str, Floats]) -> FigurePose:
        """For the `turns` of a `Posture`. The hip stays where it rests."""
        motions = np.tile(np.eye(4), (len(self._bones) + 1, 1, 1))
        for row, bone in enumerate(self._bones):
            turn = turns[bone.segment]
            if bone.twist < 1:
                turn = slerp(turns["hip"], turn, bone.twist)
            matrix = rotation_matrix(compose(turn, self._from_rest[bone.segment]))
            origin = self._world[bone.node, :, 3]
            moved = motions[self._rows.get(bone.carrier, -1), :3] @ origin
            motions[row, :3, :3], motions[row, :3, 3] = matrix, moved - matrix @ origin[:3]
        local = self._to_parents @ np.linalg.inv(motions[self._above]) @ motions[:-1] @ self._rest
        matrices = local[:, :3, :3] / self._scales[:, None]
        roots = [self._nodes[limb.root] for limb in LIMBS]
        corners = [motions[self._rows[node], :3] @ self._world[node, :, 3] for node in roots]
        feet = {ankle: motions[self._rows[self._nodes[ankle]], 1] for ankle in self._feet}
        return FigurePose(
            dict(zip(self._names, map(quaternion_of, matrices), strict=True)),
            {self._names[row]: local[row, :3, 3] for row in self._detached},
            np.mean(corners, axis=0),
            {ankle: float((box @ feet[ankle]).min()) for ankle, box in self._feet.items()},
        )

    def _skeleton(self) -> list[_Bone]:
        """Each comes after its carrier."""
        nodes, rig = self._nodes, self._rig
        tops = [nodes[joint] for joint in ("neck", "head") if joint in nodes]
        above = _ancestors(rig, tops[0] if tops else nodes["left_shoulder"])
        if not tops:
            above = [node for node in above if node in _ancestors(rig, nodes["right_shoulder"])]
        others = {*nodes.values(), *_ancestors(rig, nodes["hip"])}
        spine = [node for node in reversed(above) if node not in others and _is_named(rig, node)]
        bones = [_Bone(nodes["hip"], -1, "hip")]
        for number, node in enumerate(spine, 1):
            bones.append(_Bone(node, bones[-1].node, "chest", number / len(spine)))
        chest = bones[-1].node
        for node in tops:
            bones.append(_Bone(node, bones[-1].node, "head"))
        for limb in LIMBS:
            carriers = [chest if limb.tip else nodes["hip"], nodes[limb.root], nodes[limb.hinge]]
            bones += [_Bone(nodes[j], by, j) for j, by in zip(limb[:3], carriers, strict=True)]
        return bones

    def _loose_bones(self) -> list[_Bone]:
        """Those that move skin but hang from no driven bone, as in Rigify, follow the nearest."""
        rig, driven = self._rig, {bone.node for bone in self._bones}
        above = {node for bone in driven for node in _ancestors(rig, bone)}
        joints = {j for skin in rig.skins if skin for j in np.unique(skin.joints[skin.weights > 0])}
        weighted = {int(rig.joint_nodes[joint]) for joint in joints} - above
        # What lies by the neck or the root of a limb, as a collarbone does, belongs to the trunk.
        rim = {self._nodes.get(joint) for joint in ("neck", *(limb.root for limb in LIMBS))}
        by_node = {bone.node: bone for bone in self._bones}
        leaders = [by_node[bone.carrier] if bone.node in rim else bone for bone in self._bones]
        places, loose = self._world[list(by_node), :3, 3], []
        for node in sorted(weighted - driven):
            is_carried = any(up in driven or up in weighted for up in _ancestors(rig, node))
            if _is_named(rig, node) and not is_carried:
                distances = np.linalg.norm(places - self._world[node, :3, 3], axis=1)
                leader = leaders[distances.argmin()]
                loose.append(leader._replace(node=node, carrier=leader.node))
        return loose

    def _prepare(self, mesh: str) -> None:
        rig, nodes = self._rig, [bone.node for bone in self._bones]
        rows = self._rows = {node: row for row, node in enumerate(nodes)}
        self._names, self._rest = [rig.names[node] for node in nodes], self._world[nodes]
        self._scales = rig.rest_scales[nodes]
        if not (np.isfinite(self._rest).all() and np.linalg.det(self._rest).all()):
            raise BadFile(mesh, "has a bone that is scaled to nothing.")
        self._to_parents = np.linalg.inv(np.vstack([self._world, [np.eye(4)]])[rig.parents[nodes]])
        above = [next((up for up in _ancestors(rig, node) if up in rows), -1) for node in nodes]
        self._above = [rows.get(node, -1) for node in above]
        """For each bone, the row of the driven one that moves it in the file."""
        self._detached = [r for r, bone in enumerate(self._bones) if bone.carrier != above[r]]


def _matched_nodes(rig: AnimationRig, bones: Mapping[str, str], mesh: str) -> dict[str, int]:
    depths = np.zeros(len(rig.parents), np.intp)
    above = rig.parents
    while (above >= 0).any():
        depths += above >= 0
        above = np.where(above >= 0, rig.parents[above], -1)
    named = sorted(rig.bone_numbers.values(), key=lambda node: (depths[node], node))
    names = [rig.names[node] for node in named]
    nodes = {joint: named[number] for joint, number in match_bones(names, bones).items()}
    if missing := [joint for joint in NEEDED if joint not in nodes]:
        advice = f'Name each, as in bones.{missing[0]} = "..."'
        text = f"has no bone that is known for {', '.join(missing)}. {advice}"
        raise BadFile(mesh, f"{text}. Its bones are {listed_bones(names)}.")
    if len(set(nodes.values())) < len(nodes):
        raise LookupError("one bone cannot begin at two joints.")
    return nodes


def _rest_turns(at: Mapping[str, Floats], mesh: str) -> dict[str, Floats]:
    """How the segments are turned as the figure rests, be that a T pose, an A pose or another."""
    pairs = [("right_hip", "left_hip"), *(p for b in LIMBS for p in (b[:2], b[1:3]))]
    if same := [pair for pair in pairs if np.allclose(at[pair[0]], at[pair[1]], 1e-6, 0)]:
        raise BadFile(mesh, f"has its {same[0][0]} and its {same[0][1]} in the same place.")
    rise = at["left_shoulder"] + at["right_shoulder"] - at["left_hip"] - at["right_hip"]
    axis = abs(rise).argmax()  # which is y, unless the file forgot to stand it up
    trunk = upright(unit(at["left_hip"] - at["right_hip"]), np.eye(3)[axis] * np.sign(rise[axis]))
    if trunk is None:
        raise BadFile(mesh, "has no trunk between its hips and its shoulders.")
    turns = dict.fromkeys(("hip", "chest", "head"), trunk)
    for limb in LIMBS:
        upper, lower = unit(at[limb.hinge] - at[limb.root]), unit(at[limb.end] - at[limb.hinge])
        turns[limb.root] = upper_turn(limb, trunk, upper, lower)
        turns[limb.hinge] = aimed(turns[limb.root], DOWN, lower)
        turns[limb.end] = turns[limb.hinge] if limb.tip else trunk
    return turns


def _foot_box(vertices: Floats, at: Mapping[str, Floats], ankle: str) -> Floats:
    """The eight corners, as (x, y, z, 1), of what lies below an ankle and on its side."""
    other = next(leg.end for leg in LEGS if leg.end != ankle)
    rise = at["hip"] - at[ankle]
    axis = abs(rise).argmax()
    offsets = vertices - at[ankle]
    distances = np.linalg.norm(offsets, axis=1)
    is_foot = (offsets[:, axis] * rise[axis] <= 0) & (distances < 0.4 * np.linalg.norm(rise))
    is_foot &= distances <= np.linalg.norm(vertices - at[other], axis=1)
    points = np.vstack([vertices[is_foot], at[ankle]])
    return np.array([*product(*zip(points.min(axis=0), points.max(axis=0), strict=True), [1])])


def _ancestors(rig: AnimationRig, node: int) -> list[int]:
    """The nearest first."""
    found = []
    while (node := int(rig.parents[node])) >= 0:
        found.append(node)
    return found


def _is_named(rig: AnimationRig, node: int) -> bool:
    """Whether a `Model` can name it."""
    return rig.bone_numbers.get(rig.names[node]) == node
