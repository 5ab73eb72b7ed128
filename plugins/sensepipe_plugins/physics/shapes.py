"""A model's mesh and size, as the convex pieces that MuJoCo can collide."""

import math
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np

from sensepipe import Mesh, Model, vec
from sensepipe.assets import file_stamp, load_surface, model_matrix
from sensepipe.geometry import UNROTATED, ZERO, Floats, rotation
from sensepipe_plugins.physics.decomposition import Decomposition
from sensepipe_plugins.physics.hull_cache import cached_decomposition
from sensepipe_plugins.physics.triangles import Indices

Size = float | tuple[float, float, float] | None
_UPRIGHT = rotation(vec(-math.pi / 2, 0, 0))  # MuJoCo's cylinders lie along z
_THINNEST, _THICKEST = 0.001, 0.02
_TOLERANCE, _LARGE = 0.01, 0.5
"""Pieces fit to this share of a mesh's longest side, or of so many metres if it is longer."""
_POOR_FIT = 5
_LEAST_VOLUME = 1e-14
T = TypeVar("T")


class Piece(NamedTuple):
    """One convex solid, in its model's frame."""

    kind: str
    """MuJoCo's name for it."""
    volume: float
    half_sizes: Floats = ZERO
    position: Floats = ZERO
    orientation: Floats = UNROTATED
    vertices: Floats | None = None


class Shape(NamedTuple):
    pieces: list[Piece]
    misfit: float = 0
    """How far they stand off the surface in places, in metres, if that is more than is usual."""


class ShapeCache:
    """`forget_unused` drops the shapes that have not been asked for since it was last called."""

    def __init__(self) -> None:
        self._kept: dict[Hashable, Any] = {}
        self._used: dict[Hashable, Any] = {}

    def shape(self, mesh: str | Mesh, size: Size) -> Shape:
        """Raises BadFile or BadMessage, for a mesh that cannot be loaded."""
        if isinstance(mesh, str) and (piece := primitive(mesh, size)):
            return Shape([piece])
        key = _key_of(mesh)
        vertices, triangles, bounds = self._get(key, lambda: _load(mesh))
        matrix = model_matrix(Model(mesh=mesh, size=size), bounds)
        side = float((matrix.diagonal()[:3] * (bounds[1] - bounds[0])).max())
        # By halves, so that things of about one size share a decomposition.
        tolerance = _TOLERANCE / 2 ** min(math.ceil(math.log2(max(side / _LARGE, 1))), 6)
        found = self._get(
            (key, tolerance), lambda: cached_decomposition(vertices, triangles, tolerance)
        )
        pieces = self._get((key, "pieces", size), lambda: _placed(found, matrix))
        return Shape(pieces, found.error * side if found.error > _POOR_FIT * tolerance else 0)

    def forget_unused(self) -> None:
        self._kept, self._used = self._used, {}

    def _get(self, key: Hashable, make: Callable[[], T]) -> T:
        if key not in self._used:
            self._used[key] = self._kept[key] if key in self._kept else make()
        return cast(T, self._used[key])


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


def _load(mesh: str | Mesh) -> tuple[Floats, Indices, Floats]:
    surface = load_surface(mesh, textures=False)
    return *surface.joined(), surface.bounds


def _placed(found: Decomposition, matrix: Floats) -> list[Piece]:
    scale, shift = matrix.diagonal()[:3], matrix[:3, 3]
    return [
        Piece("mesh", volume, vertices=hull * scale + shift)
        for hull, volume in zip(found.hulls, found.volumes * scale.prod(), strict=True)
        if volume > _LEAST_VOLUME
    ]
