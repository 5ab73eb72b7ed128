"""What PLY and OFF files hold, and the parts, lines and points that it makes."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sensepipe.assets.materials import Material, Texture
from sensepipe.assets.polygons import Indices, triangles_and_owners, triangulate
from sensepipe.assets.surface import PLAIN_GREY, LinePart, Part, PointPart, linear
from sensepipe.geometry import Floats

_LINEAR_OF_BYTE = linear(np.arange(256) / 255)


@dataclass(frozen=True, eq=False)
class Colors:
    """Of some vertices, faces or edges."""

    light: Floats
    """N by 3, in linear RGB."""
    opacities: Floats | None = None

    @classmethod
    def decode(cls, rgb: NDArray[Any], alpha: NDArray[Any] | None = None) -> "Colors":
        """From sRGB, as bytes, as 16-bit integers, or from 0 to 1."""
        light = _LINEAR_OF_BYTE.take(rgb) if rgb.dtype == np.uint8 else linear(_fractions(rgb))
        # An alpha of 0 throughout is one that the exporter never set.
        if alpha is None or not alpha.any() or _fractions(alpha.min(keepdims=True), alpha) == 1:
            return cls(light)
        return cls(light, _fractions(alpha))

    def at(self, rows: Indices) -> "Colors":
        opacities = None if self.opacities is None else self.opacities[rows]
        return Colors(self.light.take(rows, axis=0), opacities)

    @property
    def vary(self) -> bool:
        return bool((self.light[1:] != self.light[:-1]).any())


def _fractions(values: NDArray[Any], among: NDArray[Any] | None = None) -> Floats:
    """From 0 to 1. No type tells the scale: exporters put bytes in floats and in 16 bits."""
    highest = np.fmax.reduce(values if among is None else among, axis=None, initial=0)
    full = 1 if values.dtype.kind == "f" and highest <= 2 else 255 if highest < 256 else 65535
    return np.asarray(np.fmin(np.fmax(values / full, 0), 1), np.float64)


def whole_numbers(values: NDArray[Any]) -> Indices:
    """Counts or indices, as integers."""
    integers = values.astype(np.intp, copy=False)
    if values.dtype.kind == "f" and (integers != values).any():
        raise ValueError(f"it has {values[integers != values][0]:g} for a count or an index")
    return integers


def check_indices(indices: Indices, count: int, owner: str = "a face") -> None:
    if indices.size and indices.view(np.uintp).max() >= count:  # negative ones wrap around
        raise ValueError(f"{owner} names a vertex that is not there")


def line_part(vertices: Floats, segments: Indices, colors: Floats | None) -> LinePart:
    """With only the vertices that it uses."""
    check_indices(segments, len(vertices), "a line")
    used, ends = np.unique(segments, return_inverse=True)
    return LinePart(vertices[used], ends.reshape(-1, 2), None if colors is None else colors[used])


@dataclass(frozen=True, eq=False)
class PolygonMesh:
    """Vertices, and faces with any number of corners: one of two is a line, and of one a point."""

    vertices: Floats
    corners: Indices
    sides: Indices
    normals: Floats | None = None
    uvs: Floats | None = None
    colors: Colors | None = None
    face_colors: Colors | None = None
    """They are used only if the vertices have none."""

    def with_vertices(self, origins: Indices, corners: Indices) -> "PolygonMesh":
        """With copies of the vertices at `origins` for its vertices, which `corners` index."""
        return replace(
            self,
            vertices=self.vertices.take(origins, axis=0),
            corners=corners,
            normals=None if self.normals is None else self.normals.take(origins, axis=0),
            uvs=None if self.uvs is None else self.uvs.take(origins, axis=0),
            colors=self.colors and self.colors.at(origins),
        )

    def without_unused_vertices(self) -> "PolygonMesh":
        used = np.zeros(len(self.vertices), bool)
        used[self.corners] = True
        if used.all():
            return self
        return self.with_vertices(np.flatnonzero(used), (np.cumsum(used) - 1)[self.corners])

    def with_faces(self, chosen: NDArray[np.bool_]) -> "PolygonMesh":
        return replace(
            self,
            corners=self.corners[np.repeat(chosen, self.sides)],
            sides=self.sides[chosen],
            face_colors=self.face_colors and self.face_colors.at(np.flatnonzero(chosen)),
        )

    def parts(self, texture: Texture | None = None) -> tuple[Part, ...]:
        """Its triangles, if it has any. A texture takes the place of its colours."""
        mesh, colors = self, None if texture else self.colors
        if self.face_colors and not (texture or colors):
            triangles, faces = triangles_and_owners(self.vertices, self.corners, self.sides)
            mesh = self.with_vertices(triangles.ravel(), np.arange(triangles.size))
            triangles, colors = mesh.corners.reshape(-1, 3), self.face_colors.at(faces.repeat(3))
        else:
            triangles = triangulate(self.vertices, self.corners, self.sides)
        if not len(triangles):
            return ()
        light, opacities = (colors.light, colors.opacities) if colors else (None, None)
        material = Material(color_texture=texture) if texture else None
        if opacities is not None:
            material = Material(alpha_mode="blend")
        uvs = () if mesh.uvs is None else (mesh.uvs,)
        normals = unit_normals(mesh.normals)
        return (Part(mesh.vertices, triangles, normals, light, uvs, material, opacities),)

    def lines(self) -> tuple[LinePart, ...]:
        if not (chosen := self.sides == 2).any():
            return ()
        ends = self.with_faces(chosen)._separate_corners()
        return (LinePart(ends.vertices, np.arange(2 * chosen.sum()).reshape(-1, 2), ends.colors),)

    def points(self) -> tuple[PointPart, ...]:
        """Its faces of one corner or, if it has no faces, all of its vertices."""
        if len(self.corners):
            chosen = self.sides == 1
            return (self.with_faces(chosen)._separate_corners(),) if chosen.any() else ()
        vertices, colors = self.vertices, self.colors.light if self.colors else None
        if not np.isfinite(vertices).all():  # which is how a depth camera writes "no reading"
            seen = np.isfinite(vertices).all(axis=1)
            vertices, colors = vertices[seen], None if colors is None else colors[seen]
        return (PointPart(vertices, colors),) if len(vertices) else ()

    def remarks(self) -> list[str]:
        remarks = []
        if self.colors and self.face_colors and self.face_colors.vary:
            remarks.append("Its faces' colours are not shown, as its vertices have their own.")
        if self.colors and self.colors.opacities is not None and not (self.sides > 2).any():
            remarks.append("Its points and lines are drawn opaque, though they have an alpha.")
        return remarks

    def _separate_corners(self) -> PointPart:
        light = None
        if self.face_colors:
            light = np.repeat(self.face_colors.light, self.sides, axis=0)
        elif self.colors:
            light = self.colors.light[self.corners]
        return PointPart(self.vertices[self.corners], light)


def unit_normals(normals: Floats | None) -> Floats | None:
    """None if any has no direction, so that a renderer works them all out."""
    if normals is None:
        return None
    squares = np.einsum("ij,ij->i", normals, normals)
    least, most = squares.min(), squares.max()
    if not 0 < least <= most < np.inf:
        return None
    return normals if least > 0.99 and most < 1.01 else normals / np.sqrt(squares)[:, None]


def plain_grey(count: int) -> Floats:
    return np.full((count, 3), PLAIN_GREY)
