"""What moves a model: its joints, skins, morph targets and clips."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sensepipe import Light
from sensepipe.assets.clips import Clip
from sensepipe.assets.humanoid import listed_bones
from sensepipe.assets.transforms import (
    TRS_WIDTH,
    ancestor_jumps,
    mirrors,
    normal_matrices,
    trs_matrices,
    unit_rows,
    world_matrices,
)
from sensepipe.geometry import Floats, facing

MAX_JOINTS = 4096
MAX_INFLUENCES = 8
MAX_MORPH_TARGETS = 1024


class RigPose(NamedTuple):
    """A rig at one time. At several, each array has one more axis, in front."""

    joint_matrices: Floats
    """J by 4 by 4: from the bind pose to the mesh's frame."""
    morph_weights: Floats
    """Of all the parts' morph targets."""
    node_matrices: Floats
    """For each of the rig's `names`, 4 by 4: from that node's frame to the mesh's."""


@dataclass(frozen=True, eq=False)
class Morphs:
    """A part's T morph targets, as displacements from its bind pose."""

    first_weight: int
    """Where its T weights begin in a pose's `morph_weights`."""
    vertices: NDArray[np.float32]
    """T by N by 3."""
    normals: NDArray[np.float32] | None = None
    """T by N by 3."""
    tangents: NDArray[np.float32] | None = None
    """T by N by 3."""


@dataclass(frozen=True, eq=False)
class Skin:
    """A part in its bind pose, vertex for vertex. Morphs apply first, and then the joints.

    A part that moves rigidly has all its weight on one joint.
    """

    vertices: Floats
    """N by 3."""
    joints: NDArray[np.uint16]
    """N by 4, or by 8 if some vertex needs more: indices into a pose's `joint_matrices`."""
    weights: Floats
    """One for each of `joints`. Each row sums to 1."""
    normals: Floats | None = None
    """N by 3, if the part has them."""
    tangents: Floats | None = None
    """N by 4, if the part has them. The fourth is the part's."""
    morphs: Morphs | None = None
    """Its morph targets."""

    def posed(self, pose: RigPose) -> tuple[Floats, Floats | None, Floats | None]:
        """Its vertices, normals and tangents at one time, by linear blend skinning."""
        vertices, normals = self.vertices, self.normals
        tangents = None if self.tangents is None else self.tangents[:, :3]
        if morphs := self.morphs:
            weights = pose.morph_weights[morphs.first_weight :][: len(morphs.vertices)]
            vertices = morphed(vertices, morphs.vertices, weights)
            normals = None if normals is None else morphed(normals, morphs.normals, weights)
            tangents = None if tangents is None else morphed(tangents, morphs.tangents, weights)

        def blended(matrices: Floats) -> Floats:
            influences = zip(self.joints.T, self.weights.T, strict=True)
            return np.asarray(sum(matrices[j] * w[:, None, None] for j, w in influences if w.any()))

        def times(matrices: Floats, vectors: Floats) -> Floats:
            return np.asarray(np.einsum("nij,nj->ni", matrices[:, :, :3], vectors))

        matrices = blended(pose.joint_matrices[:, :3])
        if normals is not None:
            normals = unit_rows(times(normal_matrices(matrices), normals))
        if tangents is not None and self.tangents is not None:
            tangents = np.column_stack([unit_rows(times(matrices, tangents)), self.tangents[:, 3]])
        return times(matrices, vertices) + matrices[:, :, 3], normals, tangents


@dataclass(frozen=True, eq=False)
class AnimationRig:
    """A tree of nodes, the clips that move them, and the joints by which they move a surface."""

    skins: tuple[Skin | None, ...]
    """One for each of the surface's parts. None is for a part that never moves."""
    clips: tuple[Clip, ...]
    """In the file's order."""
    names: tuple[str, ...]
    """Of the nodes. One that the file does not name has an empty name."""
    parents: NDArray[np.intp]
    """Each node's, or -1."""
    rest_matrices: Floats
    """Each node's, in its parent's frame."""
    joint_nodes: NDArray[np.intp]
    """The node that each joint follows."""
    inverse_binds: Floats
    """For each joint, from the bind pose to its node's frame."""
    animated_nodes: NDArray[np.intp]
    """Those that some clip moves."""
    rest_state: Floats
    """What clips write over: each animated node's translation, quaternion and scale, and then
    the morph weights."""
    light_mounts: tuple[tuple[int, Floats] | None, ...] = ()
    """For each of the surface's lights that can move: its joint, and its matrix in that frame."""

    def clip(self, which: str | int) -> Clip:
        """By its name, or its number from 0. Raises LookupError, which names those there are."""
        for number, clip in enumerate(self.clips):
            if which in (number, clip.name):
                return clip
        known = ", ".join(repr(clip.name or number) for number, clip in enumerate(self.clips))
        raise LookupError(f"it has no animation {which!r}. It has {known or 'none'}")

    def pose(self, clip: Clip | None = None, time: ArrayLike = 0.0) -> RigPose:
        """At so many seconds into a clip, which does not loop. With no clip, the rest pose.

        `time` may be a list, and one call for twenty times costs far less than twenty calls.
        """
        times = np.asarray(time, np.float64)
        states = self.rest_state[None].repeat(times.size, axis=0)
        if clip:
            clip.write(times.ravel(), states)
        count = len(self.animated_nodes)
        trs = states[:, : count * TRS_WIDTH].reshape(times.size, count, TRS_WIDTH)
        local = self.rest_matrices[None].repeat(times.size, axis=0)
        local[:, self.animated_nodes] = trs_matrices(trs)
        weights = states[:, count * TRS_WIDTH :]
        return self.pose_of(local, weights) if times.ndim else self.pose_of(local[0], weights[0])

    def pose_of(self, local_matrices: Floats, morph_weights: Floats) -> RigPose:
        """The pose in which the nodes have these matrices, in place of `rest_matrices`."""
        world = world_matrices(local_matrices, self._jumps)
        joints = world.take(self.joint_nodes, axis=-3) @ self.inverse_binds
        return RigPose(joints, morph_weights, world)

    def pose_with(
        self, rotations: Mapping[str, Floats], positions: Mapping[str, Floats]
    ) -> RigPose:
        """As a `Model` with these `bone_rotations` and `bone_positions` has it.

        Raises LookupError, which names the bones that there are.
        """
        local, numbers = self.rest_matrices.copy(), self.bone_numbers
        for name in (*rotations, *positions):
            if name not in numbers:
                raise LookupError(f"it has no bone {name!r}. It has {listed_bones(self.names)}")
        if rotations:
            nodes = [numbers[name] for name in rotations]
            trs = np.hstack([local[nodes, :3, 3], [*rotations.values()], self.rest_scales[nodes]])
            local[nodes] = trs_matrices(trs)
        for name, position in positions.items():
            local[numbers[name], :3, 3] = position
        return self.pose_of(local, self.rest_state[len(self.animated_nodes) * TRS_WIDTH :])

    @cached_property
    def bone_numbers(self) -> dict[str, int]:
        """The node that each name stands for. Where several share one, a skin's joint has it."""
        nodes = [*self.joint_nodes.tolist(), *range(len(self.names))]
        return {self.names[node]: node for node in reversed(nodes) if self.names[node]}

    @cached_property
    def rest_scales(self) -> Floats:
        """Each node's, along its own axes. One that mirrors has a negative x."""
        scales = np.linalg.norm(self.rest_matrices[:, :3, :3], axis=1)
        scales[mirrors(self.rest_matrices), 0] *= -1
        return np.asarray(scales)

    def posed_lights(self, lights: Sequence[Light], joint_matrices: Floats) -> tuple[Light, ...]:
        """The surface's lights, where one pose puts them."""
        posed = list(lights)
        for index, mount in enumerate(self.light_mounts):
            if mount:
                matrix, light = joint_matrices[mount[0]] @ mount[1], lights[index]
                turn = facing(-matrix[:3, 2]) if matrix[:3, 2].any() else light.orientation
                posed[index] = light.replace(position=matrix[:3, 3], orientation=turn)
        return tuple(posed)

    @cached_property
    def _jumps(self) -> list[NDArray[np.intp]]:
        return ancestor_jumps(self.parents)


def morphed(base: Floats, targets: NDArray[np.float32] | None, weights: Floats) -> Floats:
    """Vectors with their morph targets' displacements added."""
    if targets is None or not len(active := np.flatnonzero(weights)):
        return base
    return np.asarray(base + np.tensordot(weights[active], targets[active], 1))
