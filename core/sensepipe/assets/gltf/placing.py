"""Puts a primitive where its node is, as a part at rest and, if it can move, a skin."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sensepipe.assets.gltf.primitives import Geometry
from sensepipe.assets.rig import Morphs, RigPose, Skin, morphed
from sensepipe.assets.transforms import cofactors, mirrors, unit_rows
from sensepipe.geometry import Floats

_UNTURNED = [np.eye(3).tolist()]


def with_weights(geometry: Geometry, weights: Floats) -> Geometry:
    """With its morph targets applied, and then dropped."""
    if not (targets := geometry.targets):
        return geometry
    weights = weights[: len(targets["POSITION"])]
    normals, tangents = geometry.normals, geometry.tangents
    if normals is not None:
        normals = unit_rows(morphed(normals, targets.get("NORMAL"), weights))
    if tangents is not None:
        along = unit_rows(morphed(tangents[:, :3], targets.get("TANGENT"), weights))
        tangents = np.column_stack([along, tangents[:, 3]])
    vertices = morphed(geometry.vertices, targets["POSITION"], weights)
    return replace(geometry, vertices=vertices, normals=normals, tangents=tangents, targets={})


def copies(geometry: Geometry, matrices: Floats) -> Geometry:
    """One copy for each matrix. Those that are mirrored still face out."""
    if len(matrices) == 1 and matrices[:, :3, :3].tolist() == _UNTURNED:
        shift = matrices[0, :3, 3]
        return replace(geometry, vertices=geometry.vertices + shift) if shift.any() else geometry
    count, mirrored = len(matrices), mirrors(matrices)
    turns, sides = matrices[:, :3, :3], np.where(mirrored, -1, 1)
    vertices = geometry.vertices @ turns.mT
    vertices += matrices[:, None, :3, 3]
    elements = geometry.elements + len(geometry.vertices) * np.arange(count)[:, None, None]
    if mirrored.any():
        elements[mirrored] = elements[mirrored, :, ::-1]
    normals, tangents, normal_turns = geometry.normals, geometry.tangents, turns
    if normals is not None:
        normal_turns = cofactors(matrices) * sides[:, None, None]
        normals = unit_rows(_turned(normals, normal_turns))
    if tangents is not None:
        hands = np.outer(sides, tangents[:, 3]).ravel()
        tangents = np.column_stack([unit_rows(_turned(tangents[:, :3], turns)), hands])
    targets = {
        name: _turned(stack, turns if name == "POSITION" else _unscaled(normal_turns))
        for name, stack in geometry.targets.items()
    }

    def tiled(array: Floats) -> Floats:
        return array if count == 1 else np.tile(array, (count, 1))

    return Geometry(
        vertices.reshape(-1, 3),
        elements.reshape(-1, elements.shape[2]),
        normals,
        tangents,
        None if geometry.colors is None else tiled(geometry.colors),
        tuple(map(tiled, geometry.uvs)),
        None,
        {name: stack.astype(np.float32) for name, stack in targets.items()},
    )


def skinned(geometry: Geometry, joint_matrices: Floats) -> Geometry:
    """Moved by its joints."""
    assert geometry.influences
    joints, weights = geometry.influences
    if joints.min() < 0 or joints.max() >= len(joint_matrices):
        raise ValueError("it is damaged: a vertex names a joint that is not there")
    # Most files rest in their bind pose, where every joint moves the mesh alike.
    reach = np.array([*[abs(geometry.vertices).max()] * 3, 1])
    spread = (abs(joint_matrices - joint_matrices[0]) @ reach).max()
    if spread <= 1e-5 * reach[0] * abs(joint_matrices[0, :3, :3]).max():
        return copies(geometry, joint_matrices[:1])
    skin = Skin(
        geometry.vertices, joints.astype(np.uint16), weights, geometry.normals, geometry.tangents
    )
    vertices, normals, tangents = skin.posed(RigPose(joint_matrices, np.empty(0), joint_matrices))
    elements = geometry.elements
    if (weights * mirrors(joint_matrices)[joints]).sum() > len(weights) / 2:
        elements = elements[:, ::-1]
        tangents = None if tangents is None else tangents * (1, 1, 1, -1)
    return replace(
        geometry, vertices=vertices, elements=elements, normals=normals, tangents=tangents
    )


def skin_of(bind: Geometry, rest: Geometry, first_joint: int, first_weight: int) -> Skin:
    """With no influences, all of it follows its first joint."""
    count, targets = len(bind.vertices), bind.targets
    joints, weights = bind.influences or (
        np.zeros((count, 4), np.intp),
        np.eye(1, 4).repeat(count, 0),
    )
    tangents = None
    if bind.tangents is not None and rest.tangents is not None:
        tangents = np.column_stack([bind.tangents[:, :3], rest.tangents[:, 3]])
    morphs = None
    if targets:
        morphs = Morphs(
            first_weight,
            targets["POSITION"],
            None if bind.normals is None else targets.get("NORMAL"),
            None if tangents is None else targets.get("TANGENT"),
        )
    numbers = (joints + first_joint).astype(np.uint16)
    return Skin(bind.vertices, numbers, weights, bind.normals, tangents, morphs)


def _turned(vectors: NDArray[Any], turns: Floats) -> Floats:
    """Rows of vectors by each matrix in turn, end to end."""
    return np.asarray(vectors[..., None, :, :] @ turns.mT).reshape(*vectors.shape[:-2], -1, 3)


def _unscaled(turns: Floats) -> Floats:
    sizes = np.linalg.norm(turns, axis=(1, 2), keepdims=True) / np.sqrt(3)
    return np.asarray(turns / np.maximum(sizes, 1e-300))
