"""A model's mesh and size, as the convex pieces that MuJoCo can collide."""

import math
from collections.abc import Callable, Hashable
from typing import NamedTuple

import numpy as np

from sensepipe import Mesh, Model, vec
from sensepipe.assets import file_stamp, load_surface, model_matrix
from sensepipe.geometry import UNROTATED, ZERO, Floats, rotation
from sensepipe_plugins.physics.decomposition import Hull, convex_pieces

Size = float | tuple[float, float, float] | None
_UPRIGHT = rotation(vec(-math.pi / 2, 0, 0))  # MuJoCo's cylinders lie along z
_THINNEST, _THICKEST = 0.001, 0.02


class Piece(NamedTuple):
    """One convex solid, in its model's frame."""

    kind: str
    """MuJoCo's name for it."""
    volume: float
    half_sizes: Floats = ZERO
    position: Floats = ZERO
    orientation: Floats = UNROTATED
    vertices: Floats | None = None


class ShapeCache:
    """Keeps the pieces of what is in use. `forget_unused` ends one round of asking."""

    def __init__(self, say: Callable[[str], None]) -> None:
        self._say = say
        self._hulls: dict[Hashable, tuple[list[Hull], Floats]] = {}
        self._pieces: dict[tuple[Hashable, Size], list[Piece]] = {}
        self._used: set[tuple[Hashable, Size]] = set()

    def pieces(self, mesh: str | Mesh, size: Size) -> list[Piece]:
        """Raises BadFile or BadMessage, for a mesh that cannot be loaded."""
        if isinstance(mesh, str) and (piece := primitive(mesh, size)):
            return [piece]
        key = _key_of(mesh)
        self._used.add((key, size))
        if key not in self._hulls:
            surface = load_surface(mesh, textures=False)
            self._hulls[key] = convex_pieces(*surface.joined()), surface.bounds
        if (key, size) not in self._pieces:
            hulls, bounds = self._hulls[key]
            matrix = model_matrix(Model(mesh=mesh, size=size), bounds)
            self._pieces[key, size] = [_placed(hull, matrix) for hull in hulls]
        return self._pieces[key, size]

    def forget_unused(self) -> None:
        meshes = {key for key, _ in self._used}
        self._hulls = {key: kept for key, kept in self._hulls.items() if key in meshes}
        self._pieces = {key: kept for key, kept in self._pieces.items() if key in self._used}
        self._used = set()


def primitive(shape: str, size: Size) -> Piece | None:
    """The built-in shapes that MuJoCo has exactly. Flat ones are slabs, whose top is the shape."""
    x, y, z = (np.broadcast_to(1.0 if size is None else size, 3) / 2).tolist()
    middle = ZERO
    if shape in ("plane", "disc"):
        y = min(max(min(x, z) / 50, _THINNEST), _THICKEST) / 2
        middle = vec(0, -y, 0)
    if shape in ("box", "plane"):
        return Piece("box", 8 * x * y * z, vec(x, y, z), middle)
    if shape in ("cylinder", "disc") and x == z:
        return Piece("cylinder", 2 * math.pi * x * y * z, vec(x, y, 0), middle, _UPRIGHT)
    if shape == "sphere":
        kind = "sphere" if x == y == z else "ellipsoid"
        return Piece(kind, 4 / 3 * math.pi * x * y * z, vec(x, y, z))
    return None


def _key_of(mesh: str | Mesh) -> Hashable:
    if isinstance(mesh, str):
        return mesh, file_stamp(mesh)
    return mesh.vertices.tobytes(), mesh.triangles.tobytes()


def _placed(hull: Hull, matrix: Floats) -> Piece:
    volume = hull.volume * float(np.linalg.det(matrix))
    return Piece("mesh", volume, vertices=hull.vertices @ matrix[:3, :3].T + matrix[:3, 3])
