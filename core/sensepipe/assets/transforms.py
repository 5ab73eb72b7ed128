"""Affine transforms, many at once."""

import numpy as np
from numpy.typing import NDArray

from sensepipe.geometry import Floats

TRS_WIDTH = 10
"""A translation, a quaternion and a scale, in one row."""


def _rotation_terms() -> Floats:
    """16 by 9: how each product of a quaternion's components enters its rotation matrix."""
    terms = np.zeros((4, 4, 3, 3))
    terms[3, 3] = np.eye(3)
    for i in range(3):
        j, k = (i + 1) % 3, (i + 2) % 3
        terms[i, i] = -np.eye(3)
        terms[i, i, i, i] = 1
        terms[i, j, i, j] = terms[i, j, j, i] = terms[i, 3, k, j] = 2
        terms[i, 3, j, k] = -2
    return terms.reshape(16, 9)


_ROTATION_TERMS = _rotation_terms()
_MINOR_ROWS = (np.arange(3)[:, None] + np.reshape([1, 2, 1, 2], (4, 1, 1))) % 3
_MINOR_COLUMNS = (np.arange(3) + np.reshape([1, 2, 2, 1], (4, 1, 1))) % 3


def trs_matrices(trs: Floats) -> Floats:
    """4 by 4 matrices that scale, rotate and then translate. Quaternions may have any length."""
    translations, rotations, scales = trs[..., :3], trs[..., 3:7], trs[..., 7:]
    shape = rotations.shape[:-1]
    products = (rotations[..., None] * rotations[..., None, :]).reshape(*shape, 16)
    squared_lengths = products[..., ::5].sum(axis=-1, keepdims=True)
    turns = (products @ _ROTATION_TERMS) / np.maximum(squared_lengths, 1e-300)
    turns[..., ::4] += squared_lengths == 0
    matrices = np.zeros((*shape, 4, 4))
    matrices[..., :3, :3] = turns.reshape(*shape, 3, 3) * scales[..., None, :]
    matrices[..., :3, 3] = translations
    matrices[..., 3, 3] = 1
    return matrices


def ancestor_jumps(parents: NDArray[np.intp]) -> list[NDArray[np.intp]]:
    """Each node's parent, grandparent, fourth ancestor and so on. -1 stands for none.

    Raises ValueError if a node is its own ancestor.
    """
    jumps: list[NDArray[np.intp]] = []
    ancestors = np.append(parents, -1)
    while (ancestors >= 0).any():
        if 1 << len(jumps) >= len(parents):
            raise ValueError("one of its nodes is its own ancestor")
        jumps.append(ancestors)
        ancestors = ancestors[ancestors]
    return jumps


def world_matrices(local: Floats, jumps: list[NDArray[np.intp]]) -> Floats:
    """Each node's matrix times its ancestors'. Pointer jumping takes log(depth) steps for all."""
    world = np.empty((*local.shape[:-3], local.shape[-3] + 1, 4, 4))
    world[..., :-1, :, :], world[..., -1, :, :] = local, np.eye(4)
    for ancestors in jumps:
        world = world.take(ancestors, axis=-3) @ world
    return world[..., :-1, :, :]


def cofactors(matrices: Floats) -> Floats:
    """Of the upper 3 by 3: the inverse transpose times the determinant, which always exists."""
    terms = matrices[..., _MINOR_ROWS, _MINOR_COLUMNS]
    return terms[..., 0, :, :] * terms[..., 1, :, :] - terms[..., 2, :, :] * terms[..., 3, :, :]


def mirrors(matrices: Floats) -> NDArray[np.bool_]:
    """Whether each turns a mesh inside out."""
    return np.asarray(np.linalg.det(matrices[..., :3, :3]) < 0)


def normal_matrices(matrices: Floats) -> Floats:
    """The 3 by 3 matrices that take normals along, though not at their lengths."""
    return np.asarray(cofactors(matrices) * np.where(mirrors(matrices), -1, 1)[..., None, None])


def unit_rows(vectors: Floats) -> Floats:
    """Each of length 1, unless it has none."""
    lengths = np.sqrt(np.einsum("...i,...i->...", vectors, vectors))
    return np.asarray(vectors / np.maximum(lengths, 1e-300)[..., None])
