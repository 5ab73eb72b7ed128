"""Reads skins and animations, and numbers the joints and morph weights that the parts use."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from sensepipe.assets.clips import Clip, Curve
from sensepipe.assets.gltf import schema
from sensepipe.assets.gltf.document import Document
from sensepipe.assets.gltf.nodes import NodeTree
from sensepipe.assets.gltf.schema import item
from sensepipe.assets.rig import MAX_JOINTS, MAX_MORPH_TARGETS, AnimationRig, Skin
from sensepipe.assets.transforms import (
    TRS_WIDTH,
    ancestor_jumps,
    mirrors,
    unit_rows,
    world_matrices,
)
from sensepipe.geometry import Floats, quaternion_of

_PATHS = {"translation": (0, 3), "rotation": (3, 4), "scale": (7, 3)}
"""Where each lies in a node's state, and its width."""
_OBJECT_BYTES = 1024
"""What each curve and morph weight counts towards the limit, so that there cannot be millions."""


class RigBuilder:
    """Raises ValueError, before it decodes anything, if the file is past a limit."""

    def __init__(self, document: Document, tree: NodeTree) -> None:
        self._document, self._tree = document, tree
        gltf = document.gltf
        targets = [channel.target for clip in gltf.animations for channel in clip.channels]
        self._animated = sorted(
            {t.node for t in targets if t.node is not None and t.path in _PATHS}
        )
        shown = [
            (index, node) for index in tree.shown if (node := tree.nodes[index]).mesh is not None
        ]
        skins = {n.skin: item(gltf.skins, n.skin, "skin") for _, n in shown if n.skin is not None}
        self._joint_nodes: list[int] = []
        self._first_joints = {number: self._add(skin.joints) for number, skin in skins.items()}
        self._movable = [*self._animated, *self._joint_nodes]
        item(tree.nodes, max(self._movable, default=0), "node")
        self._rigid_joints: dict[int, int] = {}
        self._weights: list[float] = []
        self._morphs: dict[int, slice] = {}
        for index, node in shown:
            self._add_weights(index, node)
        self._inverse_binds = {n: self._read_inverse_binds(skin) for n, skin in skins.items()}

    def skin(self, number: int) -> tuple[int, Floats]:
        """Its first joint, and its joints' matrices at rest."""
        nodes = list(self._document.gltf.skins[number].joints)
        return self._first_joints[number], self._tree.world[nodes] @ self._inverse_binds[number]

    def morph_weights(self, node: int) -> tuple[int, Floats]:
        """Where a node's begin, and what they are at rest."""
        span = self._morphs.get(node, slice(0, 0))
        return span.start, np.array(self._weights[span], np.float64)

    def anchor(self, node: int) -> int | None:
        """The nearest node at or above it that can move."""
        if node in self._morphs:
            return node
        found = int(self._anchors[0][node]) if self._movable else -1
        return None if found < 0 else found

    def rigid_joint(self, nodes: list[int]) -> tuple[int, Floats] | None:
        """The joint that carries some nodes of one anchor, and their matrices in its frame."""
        if (anchor := self.anchor(nodes[0])) is None:
            return None
        if anchor not in self._rigid_joints:
            self._rigid_joints[anchor] = self._add((anchor,))
        matrices = np.eye(4)[None] if nodes == [anchor] else self._anchors[1][nodes]
        return self._rigid_joints[anchor], matrices

    def rig(self, skins: tuple[Skin | None, ...], light_nodes: list[int]) -> AnimationRig | None:
        tree, animations = self._tree, self._document.gltf.animations
        if not animations and not any(skins):
            return None
        mounts = [self.rigid_joint([node]) if animations else None for node in light_nodes]
        kept = self._with_ancestors([*self._animated, *self._joint_nodes])
        numbers = np.full(len(tree.nodes) + 1, -1, np.intp)
        numbers[kept] = np.arange(len(kept))
        rigid = np.tile(np.eye(4), (len(self._rigid_joints), 1, 1))
        places = {node: TRS_WIDTH * number for number, node in enumerate(self._animated)}
        return AnimationRig(
            skins,
            tuple(Clip(each.name, self._curves(each, places)) for each in animations),
            tuple(tree.nodes[index].name for index in kept),
            numbers[tree.parents[kept]],
            tree.local[kept],
            numbers[self._joint_nodes],
            np.concatenate([*self._inverse_binds.values(), rigid]),
            numbers[self._animated],
            np.concatenate([*map(self._rest_trs, self._animated), np.array(self._weights)]),
            tuple(mount and (mount[0], mount[1][0]) for mount in mounts),
        )

    def _add(self, nodes: tuple[int, ...]) -> int:
        self._joint_nodes += nodes
        if len(self._joint_nodes) > MAX_JOINTS:
            raise ValueError(f"it is past the limit of {MAX_JOINTS:,} joints and moving parts")
        return len(self._joint_nodes) - len(nodes)

    def _add_weights(self, index: int, node: schema.Node) -> None:
        mesh = item(self._document.gltf.meshes, node.mesh or 0, "mesh")
        count = max((len(primitive.targets) for primitive in mesh.primitives), default=0)
        if count > MAX_MORPH_TARGETS:
            raise ValueError(f"a mesh is past the limit of {MAX_MORPH_TARGETS:,} morph targets")
        if count:
            self._document.reserve(_OBJECT_BYTES * count)
            self._morphs[index] = slice(len(self._weights), len(self._weights) + count)
            self._weights += [*(node.weights or mesh.weights), *[0.0] * count][:count]

    def _read_inverse_binds(self, skin: schema.Skin) -> Floats:
        matrices = np.tile(np.eye(4), (len(skin.joints), 1, 1))
        if skin.inverse_bind_matrices is not None:
            columns = self._document.floats(skin.inverse_bind_matrices, (16,), "matrices")
            if len(columns) < len(matrices):
                raise ValueError("it is damaged: a skin has more joints than matrices")
            matrices[:, :3] = columns[: len(matrices)].reshape(-1, 4, 4).mT[:, :3]
        return matrices

    @cached_property
    def _anchors(self) -> tuple[NDArray[np.intp], Floats]:
        """For each node, the nearest at or above it that can move, and its matrix in that one."""
        parents, local = self._tree.parents.copy(), self._tree.local.copy()
        parents[self._movable], local[self._movable] = -1, np.eye(4)
        jumps = ancestor_jumps(parents)
        anchors = np.full(len(parents) + 1, -1, np.intp)
        anchors[self._movable] = self._movable
        for ancestors in jumps:
            anchors = np.maximum(anchors, anchors[ancestors])
        return anchors, world_matrices(local, jumps)

    def _with_ancestors(self, nodes: list[int]) -> list[int]:
        kept, parents = set[int](), self._tree.parents.tolist()
        for node in nodes:
            ancestor = node
            while ancestor >= 0 and ancestor not in kept:
                kept.add(ancestor)
                ancestor = parents[ancestor]
        return sorted(kept)

    def _rest_trs(self, node: int) -> Floats:
        if not self._tree.nodes[node].matrix:
            return np.asarray(self._tree.trs[node])
        matrix = self._tree.local[node]  # glTF forbids it on an animated node, but it is met
        signs = np.array([-1 if mirrors(matrix) else 1, 1, 1])
        rotation = quaternion_of(unit_rows(matrix[:3, :3].T).T * signs)
        return np.hstack([matrix[:3, 3], rotation, np.linalg.norm(matrix[:3, :3], axis=0) * signs])

    def _curves(self, animation: schema.Animation, places: dict[int, int]) -> Iterator[Curve]:
        document, all_times = self._document, dict[int, Floats]()
        for channel in animation.channels:
            sampler = item(animation.samplers, channel.sampler, "animation sampler")
            node, path = channel.target.node, channel.target.path
            if node is not None and path in _PATHS:
                first, width, count = places[node] + _PATHS[path][0], _PATHS[path][1], 1
            elif node is not None and path == "weights" and (span := self._morphs.get(node)):
                first, width, count = (
                    TRS_WIDTH * len(places) + span.start,
                    1,
                    span.stop - span.start,
                )
            else:
                continue
            if sampler.input not in all_times:
                all_times[sampler.input] = self._times(sampler.input)
            times = all_times[sampler.input]
            values = document.floats(sampler.output, (width,), f"a node's {path}")
            shape = len(times), 3 if sampler.interpolation == "CUBICSPLINE" else 1, count, width
            if len(values) != shape[0] * shape[1] * count:
                raise ValueError("it is damaged: an animation's times and values do not pair up")
            document.reserve(24 * len(values) + _OBJECT_BYTES * count)
            values = values.reshape(shape)
            for number in range(count):
                yield Curve(first + number, sampler.interpolation, times, values[:, :, number])

    def _times(self, accessor: int) -> Floats:
        times = self._document.floats(accessor, (1,), "times")[:, 0]
        if not len(times) or (times[1:] < times[:-1]).any():
            raise ValueError("it is damaged: an animation's times are missing, or out of order")
        return times
