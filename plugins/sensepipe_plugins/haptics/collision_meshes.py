"""The trees of meshes. The tick scales a tree along each axis, so that sizes can share one."""

import hashlib
from collections import deque
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray

from sensepipe import BadFile, Mesh
from sensepipe.geometry import ZERO, Floats
from sensepipe_plugins.haptics._bvh import Tree
from sensepipe_plugins.haptics.bump_maps import BumpMaps

if TYPE_CHECKING:  # every command imports this module, and `assets` is slow to import
    from sensepipe.assets import Surface

TREE_SIZE = 0.1
"""Metres. A mesh that is given sizes has its tree built at about this one."""
LEAST_SIDE = 1e-12
LEAST_SCALE, LEAST_STRETCH = 1e-6, 2.0**-8
"""Of any axis, over the greatest: as it is felt, and as its tree is built."""
Stretch = tuple[float, ...] | None


class HeldPose(NamedTuple):
    """A moment of one of a file's clips."""

    animation: str | int
    seconds: float
    loops: bool


class Fit(NamedTuple):
    """How some copies of a mesh get their sizes."""

    trees: list[Tree]
    addresses: NDArray[np.uint64]
    """Of each copy's tree, or 0 for a copy with no area."""
    scales: Floats
    origin: Floats
    """The trees', in a copy's own frame."""


class CollisionMesh:
    """A mesh, and its trees.

    Which edges are sharp, and which holes are mouths, depends on its proportions. So it has a
    tree for each set of proportions that is asked for, rounded to powers of two.

    A `posed` copy of the surface is felt in its place, at the scale that the rest pose would have.
    """

    def __init__(
        self,
        surface: "Surface",
        centred: bool,
        stamp: object = None,
        posed: "Surface | None" = None,
    ) -> None:
        self.stamp, self._is_posed = stamp, posed is not None
        self._vertices, self._triangles = (posed or surface).joined()
        self._bumps = BumpMaps(surface)
        self._middle, self._sides = surface.bounds.mean(axis=0), np.ptp(surface.bounds, axis=0)
        # A tree holds floats, which are too coarse for a mesh far from its origin unless centred.
        self._origin = self._middle if centred else ZERO
        self._trees: WeakValueDictionary[Stretch, Tree] = WeakValueDictionary()
        self._recent: deque[Tree] = deque(maxlen=4)
        self._has_area = bool(self._sides.any())

    def fit(self, sizes: Floats | None, count: int, one_tree: bool = False) -> Fit:
        """`sizes` is N, or N by 3. With `one_tree`, all take the tree of the median proportions."""
        addresses, scales = np.zeros(count, np.uint64), np.ones((count, 3))
        if sizes is None:
            tree = self._tree(None)
            addresses[:] = tree.address if tree else 0
            return Fit([tree] if tree else [], addresses, scales, self._origin)
        wanted = self._scales_for(sizes)
        rows = np.flatnonzero((abs(wanted) * self._sides > LEAST_SIDE).sum(axis=1) >= 2)
        if not len(rows):
            return Fit([], addresses, scales, ZERO)
        lengths, mirrored = abs(wanted[rows]), wanted[rows] < 0
        greatest = lengths.max(axis=1, keepdims=True)
        lengths = np.maximum(lengths, LEAST_SCALE * greatest)
        powers = np.log2(np.maximum(lengths / greatest, LEAST_STRETCH))
        powers = np.rint(np.median(powers, axis=0) if one_tree else powers)
        factors = 2 ** (powers + np.rint(np.log2(TREE_SIZE / self._sides.max())))
        scales[rows] = lengths / factors
        stretches = np.where(mirrored, -factors, factors)
        trees = []
        while len(rows):
            alike = (stretches == stretches[0]).all(axis=1)
            if tree := self._tree(tuple(stretches[0].tolist())):
                addresses[rows[alike]] = tree.address
                trees.append(tree)
            rows, stretches = rows[~alike], stretches[~alike]
        return Fit(trees, addresses, scales, ZERO)

    def _scales_for(self, sizes: Floats) -> Floats:
        sides = self._sides if sizes.ndim == 2 else np.full(3, self._sides.max())
        scales = sizes.reshape(len(sizes), -1) / np.where(sides > 0, sides, np.inf)
        if self._is_posed:  # it may rise from a flat rest pose, where a renderer keeps its scale
            return np.where(sides > 0, scales, 1)
        # Along an axis in which the mesh is flat, any scale will do.
        return np.where(sides > 0, scales, abs(scales).max(axis=1, keepdims=True))

    def _tree(self, stretch: Stretch) -> Tree | None:
        tree = self._trees.get(stretch)
        if tree is None and self._has_area:
            vertices = self._vertices - (self._middle if stretch else self._origin)
            vertices *= stretch or 1
            try:
                tree = self._trees[stretch] = Tree(vertices, self._triangles, self._bumps)
            except ValueError:
                return None
            self._recent.append(tree)
        return tree


_Key = tuple[str, HeldPose | None] | bytes


class CollisionMeshes:
    """Gives all that have the same file, shape or triangles one `CollisionMesh`."""

    def __init__(self) -> None:
        self._in_use: WeakValueDictionary[_Key, CollisionMesh] = WeakValueDictionary()

    def get(self, mesh: str | Mesh, pose: HeldPose | None = None) -> CollisionMesh:
        """Raises BadFile or BadMessage."""
        from sensepipe.assets import file_stamp, load_surface

        key = (mesh, pose) if isinstance(mesh, str) else _digest(mesh)
        if (found := self._in_use.get(key)) is None:
            if isinstance(mesh, str):
                stamp = file_stamp(mesh)
                found = _load_posed(mesh, stamp, pose) if pose else _load_named(mesh, stamp)
            else:  # its origin stays put, so that the proxy keeps its place on one that changes
                found = CollisionMesh(load_surface(mesh), centred=False)
            self._in_use[key] = found
        return found

    def forget_saved(self) -> bool:
        """Drop those whose files have been saved since they were read. False if none has."""
        from sensepipe.assets import file_stamp

        saved = [
            key
            for key, mesh in list(self._in_use.items())
            if isinstance(key, tuple) and file_stamp(key[0]) != mesh.stamp
        ]
        for key in saved:
            self._in_use.pop(key, None)
        return bool(saved)


@lru_cache(8)
def _load_named(name: str, stamp: object) -> CollisionMesh:
    return CollisionMesh(_read(name), centred=True, stamp=stamp)


def _load_posed(name: str, stamp: object, pose: HeldPose) -> CollisionMesh:
    from sensepipe.assets import find_clip, time_in_clip

    surface = _load_rigged(name, stamp)
    clip = find_clip(surface.rig, pose.animation, name)
    posed = surface.posed(clip, float(time_in_clip(clip.duration, pose.seconds, pose.loops)))
    return CollisionMesh(surface, centred=True, stamp=stamp, posed=posed)


@lru_cache(8)
def _load_rigged(name: str, stamp: object) -> "Surface":
    return _read(name)


def _read(name: str) -> "Surface":
    from sensepipe.assets import load_surface

    surface = load_surface(name, textures="normal")
    if not surface.parts:
        raise BadFile(name, "has only points or lines, which cannot be felt. Set solid = false.")
    return surface


def _digest(mesh: Mesh) -> bytes:
    digest = hashlib.sha256()
    for array in (mesh.vertices, mesh.triangles):
        digest.update(f"{array.dtype}{array.shape}".encode())
        digest.update(np.ascontiguousarray(array).data)
    return digest.digest()
