"""A loaded mesh, and where a model puts it."""

from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sensepipe import Model
from sensepipe.assets.materials import Material
from sensepipe.geometry import Floats, rotation_matrix

MAX_TRIANGLES = 5_000_000
PLAIN_GREY = 0.6
"""The light that a mesh with no colours of its own gives back."""


@dataclass(frozen=True, eq=False)
class Part:
    """Triangles that share a material. Each array but `triangles` has a row a vertex."""

    vertices: Floats
    """N by 3."""
    triangles: NDArray[np.intp]
    """M by 3 indices into `vertices`."""
    normals: Floats | None = None
    """N by 3. Without them, a renderer works out its own."""
    colors: Floats | None = None
    """Linear RGB, which multiplies the material's."""
    uvs: tuple[Floats, ...] = ()
    """Sets of texture coordinates, each N by 2, with v running up the texture."""
    material: Material | None = None
    """Without one, or `colors`, it is a plain grey."""
    opacities: Floats | None = None
    """N, which multiply the material's."""
    tangents: Floats | None = None
    """N by 4, for a normal map. The bitangent is the fourth times `cross(normal, tangent)`."""
    closed: bool = False
    """Whether it is known to be watertight, with its triangles facing out."""


@dataclass(frozen=True, eq=False)
class Surface:
    """Raises ValueError unless it can be drawn and touched."""

    parts: tuple[Part, ...]
    """One for each material."""
    missing_files: tuple[str, ...] = ()
    """Materials and textures that were named, but could not be read."""
    other_files: tuple[Path, ...] = ()
    """Those that were read."""
    remarks: tuple[str, ...] = ()
    """What the user should be told once, such as a feature that is not shown: whole sentences."""

    def __post_init__(self) -> None:
        count = sum(len(part.triangles) for part in self.parts)
        if not 0 < count <= MAX_TRIANGLES:
            raise ValueError(f"it has {count} triangles, and needs from 1 to {MAX_TRIANGLES:,}")
        for part in self.parts:
            if part.vertices.shape[1:] != (3,) or part.triangles.shape[1:] != (3,):
                raise ValueError("its vertices and triangles must each be N by 3")
            if not np.isfinite(part.vertices).all():
                raise ValueError("it has vertices that are not finite")
            if part.triangles.min() < 0 or part.triangles.max() >= len(part.vertices):
                raise ValueError("a face names a vertex that is not there")
            if part.colors is not None and part.colors.shape != part.vertices.shape:
                raise ValueError("it needs one RGB colour for each vertex")
            if part.normals is not None and part.normals.shape != part.vertices.shape:
                raise ValueError("it needs one normal for each vertex")

    @cached_property
    def bounds(self) -> Floats:
        """The low and the high corner of the box around the triangles."""
        vertices, triangles = self.joined()
        used = vertices[np.bincount(triangles.ravel(), minlength=len(vertices)) > 0]
        return np.array([used.min(axis=0), used.max(axis=0)])

    @property
    def starts(self) -> list[int]:
        """Where each part's vertices begin among them all, and then how many there are."""
        return list(accumulate((len(part.vertices) for part in self.parts), initial=0))

    def joined(self) -> tuple[Floats, NDArray[np.intp]]:
        """All the vertices and triangles. `Model.colors` follows this order."""
        triangles = [p.triangles + start for p, start in zip(self.parts, self.starts, strict=False)]
        return np.concatenate([part.vertices for part in self.parts]), np.concatenate(triangles)


def model_matrix(model: Model, bounds: Floats) -> Floats:
    """From the coordinates of a mesh with these bounds to the room's."""
    scale, middle = np.ones(3), np.zeros(3)
    if model.size is not None:
        sides, middle = bounds[1] - bounds[0], bounds.mean(axis=0)
        if not isinstance(model.size, tuple):
            sides = np.full(3, sides.max())
        np.divide(model.size, sides, out=scale, where=sides > 0)
    matrix = np.eye(4)
    matrix[:3, :3] = rotation_matrix(model.orientation) * scale
    matrix[:3, 3] = model.position - matrix[:3, :3] @ middle
    return matrix


def linear(srgb: ArrayLike) -> Floats:
    """Amounts of light, from sRGB components between 0 and 1."""
    values = np.clip(np.asarray(srgb, dtype=np.float64), 0, 1)
    light: Floats = np.where(values <= 0.04045, values / 12.92, ((values + 0.055) / 1.055) ** 2.4)
    return light


def srgb(light: ArrayLike) -> Floats:
    """The inverse of `linear`."""
    values = np.clip(np.asarray(light, dtype=np.float64), 0, 1)
    coded: Floats = np.where(
        values <= 0.0031308, values * 12.92, 1.055 * values ** (1 / 2.4) - 0.055
    )
    return coded
