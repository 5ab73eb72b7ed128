"""Rows of colliders, which hold a solid that has lost its place where it last was, for a while."""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from sensepipe.geometry import Floats, rotate_each
from sensepipe_plugins.haptics._bvh import Tree
from sensepipe_plugins.haptics._colliders import COLLIDER, ColliderSet
from sensepipe_plugins.haptics.collision_meshes import CollisionMesh

HELD_FOR = 0.25
"""Seconds for which a solid that has no usable place is still felt where it last was."""
FARTHEST = 1e9
"""Metres. A place or a size past this is as unusable as an infinite one."""


class ColliderTable:
    """The rows of one `ColliderSet`, which may be changed between one set and the next."""

    def __init__(self, path: tuple[int, ...], count: int = 0) -> None:
        self.rows = np.zeros(count, COLLIDER)
        self.origins: dict[int, Floats] = {}
        """By a model's row: its tree's origin in its own frame. One that is absent is zero."""
        self.next_expiry = math.inf
        self._path = path
        self._expiries = np.full(count, math.inf)
        self._trees: dict[int, Tree] = {}
        self._built: ColliderSet | None = None

    def grow_to(self, count: int) -> None:
        if (extra := count - len(self.rows)) > 0:
            self.rows = np.concatenate([self.rows, np.zeros(extra, COLLIDER)])
            self._expiries = np.concatenate([self._expiries, np.full(extra, math.inf)])

    def clear(self, indices: list[int] | NDArray[np.intp]) -> None:
        self.rows["mesh"][indices] = self.rows["members"][indices] = 0
        self._expiries[indices] = math.inf

    def place(
        self,
        indices: NDArray[np.intp],
        mesh: CollisionMesh,
        poses: tuple[Floats, Floats],
        sizes: Floats | None,
        materials: Floats,
        now: float,
        one_tree: bool = False,
    ) -> None:
        """Make these rows copies of a mesh. `poses` are their positions and unit orientations."""
        positions, orientations = poses
        usable = _is_usable(positions, orientations, sizes)
        if not usable.all():
            held = indices[~usable & (self.rows["mesh"][indices] != 0)]
            self._expiries[held] = np.minimum(self._expiries[held], now + HELD_FOR)
            indices, positions = indices[usable], positions[usable]
            orientations, materials = orientations[usable], materials[usable]
            sizes = None if sizes is None else sizes[usable]
        if not len(indices):
            return
        fit = mesh.fit(sizes, len(indices), one_tree)
        self._trees.update({tree.address: tree for tree in fit.trees})
        if fit.origin.any():
            positions = positions + rotate_each(orientations, fit.origin[None])
        if not one_tree and (self.origins or fit.origin.any()):
            self.origins |= dict.fromkeys(indices.tolist(), fit.origin)
        rows, self._expiries[indices] = self.rows, math.inf
        rows["mesh"][indices], rows["scale"][indices] = fit.addresses, fit.scales
        rows["position"][indices], rows["orientation"][indices] = positions, orientations
        rows["material"][indices] = materials

    def build(self, now: float, members: Iterable[ColliderSet] = ()) -> ColliderSet:
        """`members` are the sets whose addresses are in the rows."""
        self.clear(np.flatnonzero(self._expiries <= now))
        self.next_expiry = float(self._expiries.min(initial=math.inf))
        if len(self._trees) > 1:
            in_use = np.unique(self.rows["mesh"]).tolist()
            self._trees = {address: self._trees[address] for address in in_use if address}
        owners = [*self._trees.values(), *members]
        self._built = ColliderSet(self.rows, owners, self._path, self._built)
        return self._built


def _is_usable(positions: Floats, orientations: Floats, sizes: Floats | None) -> NDArray[np.bool_]:
    """False where a tracker has lost it, which most show by NaNs, or by a quaternion of zeros."""
    usable = np.asarray((abs(positions) < FARTHEST).all(axis=1))
    usable &= abs(np.einsum("ij,ij->i", orientations, orientations) - 1) < 1e-6
    if sizes is not None:
        usable &= (abs(sizes.reshape(len(sizes), -1)) < FARTHEST).all(axis=1)
    return usable
