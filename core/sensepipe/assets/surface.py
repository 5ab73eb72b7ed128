"""A loaded mesh, and where a model puts it."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sensepipe import Light, Model
from sensepipe.assets.clips import Clip
from sensepipe.assets.materials import Material
from sensepipe.assets.rig import AnimationRig
from sensepipe.geometry import Floats, rotation_matrix

MAX_TRIANGLES = 5_000_000
MAX_VERTICES = 15_000_000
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
    flat: bool = False
    """Whether, having no `normals`, each triangle is shaded by its own."""


@dataclass(frozen=True, eq=False)
class PointPart:
    """Points, which are drawn unlit, and cannot be touched or painted."""

    vertices: Floats
    """N by 3."""
    colors: Floats | None = None
    """N by 3, in linear RGB. Without them, it is a plain grey."""


@dataclass(frozen=True, eq=False)
class LinePart:
    """Lines, which are drawn unlit, and cannot be touched or painted."""

    vertices: Floats
    """N by 3."""
    segments: NDArray[np.intp]
    """M by 2 indices into `vertices`."""
    colors: Floats | None = None
    """N by 3, in linear RGB. Without them, it is a plain grey."""


@dataclass(frozen=True, eq=False)
class Surface:
    """Raises ValueError unless it can be drawn. Only its `parts` can be touched."""

    parts: tuple[Part, ...]
    """Its triangles, by material. There are none in a file of only points or lines."""
    missing_files: tuple[str, ...] = ()
    """Materials and textures that were named, but could not be read."""
    other_files: tuple[Path, ...] = ()
    """Those that were read."""
    remarks: tuple[str, ...] = ()
    """What the user should be told once, such as a feature that is not shown: whole sentences."""
    points: tuple[PointPart, ...] = ()
    """Its point clouds."""
    lines: tuple[LinePart, ...] = ()
    """Its line segments."""
    lights: tuple[Light, ...] = ()
    """Those that its file holds, in its own frame."""
    rig: AnimationRig | None = None
    """What can move its `parts`, which hold the rest pose."""

    def __post_init__(self) -> None:
        count = sum(len(part.triangles) for part in self.parts)
        if count > MAX_TRIANGLES or not (count or self.points or self.lines):
            raise ValueError(f"it has {count} triangles, and needs from 1 to {MAX_TRIANGLES:,}")
        if sum(len(each.vertices) for each in self._pieces()) > MAX_VERTICES:
            raise ValueError(f"it is past the limit of {MAX_VERTICES:,} vertices")
        for part in self.parts:
            if part.vertices.shape[1:] != (3,) or part.triangles.shape[1:] != (3,):
                raise ValueError("its vertices and triangles must each be N by 3")
            if part.triangles.min() < 0 or part.triangles.max() >= len(part.vertices):
                raise ValueError("a face names a vertex that is not there")
            if part.normals is not None and part.normals.shape != part.vertices.shape:
                raise ValueError("it needs one normal for each vertex")
        for lines in self.lines:
            if lines.segments.min() < 0 or lines.segments.max() >= len(lines.vertices):
                raise ValueError("a line names a vertex that is not there")
        for piece in self._pieces():
            if not len(piece.vertices):
                raise ValueError("it has no vertices")
            if not np.isfinite(piece.vertices).all():
                raise ValueError("it has vertices that are not finite")
            if piece.colors is not None and piece.colors.shape != piece.vertices.shape:
                raise ValueError("it needs one RGB colour for each vertex")

    def _pieces(self) -> tuple[Part | PointPart | LinePart, ...]:
        return (*self.parts, *self.points, *self.lines)

    @cached_property
    def bounds(self) -> Floats:
        """The low and the high corner of the box around the triangles, lines and points."""
        used = np.concatenate(
            [_used(part.vertices, part.triangles) for part in self.parts]
            + [_used(lines.vertices, lines.segments) for lines in self.lines]
            + [points.vertices for points in self.points]
        )
        return np.array([used.min(axis=0), used.max(axis=0)])

    @property
    def starts(self) -> list[int]:
        """Where each part's vertices begin among them all, and then how many there are."""
        return list(accumulate((len(part.vertices) for part in self.parts), initial=0))

    def joined(self) -> tuple[Floats, NDArray[np.intp]]:
        """All the vertices and triangles. `Model.colors` follows this order."""
        if not self.parts:
            return np.empty((0, 3)), np.empty((0, 3), np.intp)
        triangles = [p.triangles + start for p, start in zip(self.parts, self.starts, strict=False)]
        return np.concatenate([part.vertices for part in self.parts]), np.concatenate(triangles)

    def posed(self, clip: Clip, time: float) -> "Surface":
        """A still copy, so many seconds into one of its rig's clips. It has its own `bounds`."""
        if not self.rig:
            return self
        pose, parts = self.rig.pose(clip, time), list(self.parts)
        for index, skin in enumerate(self.rig.skins):
            if skin:
                vertices, normals, tangents = skin.posed(pose)
                parts[index] = replace(
                    parts[index], vertices=vertices, normals=normals, tangents=tangents
                )
        lights = self.rig.posed_lights(self.lights, pose.joint_matrices)
        return replace(self, parts=tuple(parts), lights=lights, rig=None)


def _used(vertices: Floats, indices: NDArray[np.intp]) -> Floats:
    return vertices[np.bincount(indices.ravel(), minlength=len(vertices)) > 0]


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
