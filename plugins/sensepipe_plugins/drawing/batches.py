"""Things that share a mesh, as the rows of one array and so as one draw."""

import struct
from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import filterfalse
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sensepipe import EyeSide, Instances, Light, Model, rgb
from sensepipe.assets import linear
from sensepipe.geometry import UNROTATED, Floats, compose_each, rotation_matrix
from sensepipe_plugins.drawing._culling import INSTANCE_FLOATS, SIZINGS, extent, select
from sensepipe_plugins.drawing.gpu_mesh import LINEAR_LEVELS, GpuMesh, Rows, VertexColors
from sensepipe_plugins.drawing.shading import (
    Shading,
    Style,
    shading_of,
    shadow_shading_of,
    user_shading_of,
)

if TYPE_CHECKING:
    from sensepipe_plugins.drawing.model_shaders import ModelShader

OWN_SIZE, LONGEST_SIDE, EACH_SIDE = SIZINGS
# The columns of `Instance`, in culling.pyx.
_POSITION, _ORIENTATION, _SIZE, _SIZING = slice(0, 3), slice(3, 7), slice(7, 10), 10
_GEOMETRY, _APPEARANCE, _PAINT = slice(0, 11), slice(7, 16), slice(12, 15)
NOWHERE = np.array([[np.inf] * 3, [-np.inf] * 3])
"""The extent of nothing."""
_NO_PLANES, _NO_EYE = np.empty((0, 4), np.float32), np.full(3, 1e30, np.float32)

Size = float | tuple[float, float, float] | None


class Visible(NamedTuple):
    """Instances that can be one draw."""

    rows: Rows
    """As the vertex shader takes them. The first 12 floats are the matrix, by rows."""
    is_outside: bool
    """Whether the eye is outside their boxes."""
    is_mirrored: bool


class Shadings(NamedTuple):
    """How to draw each part of a batch."""

    opaque: list[Shading]
    blended: list[list[Shading]]
    """In the groups that are sorted as one."""
    per_pixel: bool
    """Whether any is lit for each pixel."""


class Batch:
    """`light_axes` are the sun's, if these cast shadows."""

    def __init__(
        self, mesh: GpuMesh, light_axes: Rows | None, style: Style, eye: EyeSide | None
    ) -> None:
        self.mesh, self.eye, self._style = mesh, eye, style
        self.colors: VertexColors | None = None
        self.shader: ModelShader | None = None
        self.casts_shadow = light_axes is not None
        self._light_axes = light_axes
        self._rows: Rows = np.empty((0, INSTANCE_FLOATS), np.float32)
        self._count = 0
        self._names: list[str] = []
        self._indices: dict[str, int] = {}
        self._extent: Floats | None = None
        self._has_had_mirrored = False
        self._shadings: dict[bool, Shadings] = {}

    def __len__(self) -> int:
        return self._count

    def shadings(self, has_lights: bool) -> Shadings:
        if has_lights not in self._shadings:
            parts, pictures = self.mesh.parts + self.mesh.lines_and_points, self.mesh.pictures
            if self.shader:
                every = [user_shading_of(part, pictures, self._style) for part in parts]
            else:
                every = [shading_of(part, pictures, self._style, has_lights) for part in parts]
            every = [self._adapted(each) for each in every]
            blended = [[each] for each in every if each.is_blended]
            if len(blended) > 1 and not any(each.sorts_triangles(False) for [each] in blended):
                blended = [[each for [each] in blended]]
            opaque = [each for each in every if not each.is_blended]
            per_pixel = any(each.variant.vertex == "pbr" for each in every)
            self._shadings[has_lights] = Shadings(opaque, blended, per_pixel)
        return self._shadings[has_lights]

    @cached_property
    def shadow_shadings(self) -> list[Shading]:
        pictures = self.mesh.pictures
        return [self._adapted(shadow_shading_of(part, pictures)) for part in self.mesh.parts]

    def _adapted(self, shading: Shading) -> Shading:
        """For a subclass to add to."""
        return shading

    def visible(self, planes: Rows, eye: Rows) -> list[Visible]:
        """Those that are on the positive side of all the planes."""
        rows, bounds = self._rows[: self._count], self.mesh.bounds
        sets = [rows]
        if self._has_had_mirrored:
            is_negative = (rows[:, _SIZE] < 0) & (bounds[1] > bounds[0])
            are_mirrored = is_negative.sum(axis=1) % 2 == 1
            sets = [rows[~are_mirrored], rows[are_mirrored]]
        visible = []
        for index, own in enumerate(sets):
            outside, inside = select(own, bounds, planes, eye)
            if len(outside):
                visible.append(Visible(outside, True, index > 0))
            if len(inside):
                visible.append(Visible(inside, False, index > 0))
        return visible

    def matrices(self, most: int) -> Floats:
        """From the mesh to the room, each 3 by 4, for the first few instances."""
        rows = placed_rows(self._rows[: min(self._count, most)], self.mesh.bounds)
        return rows[:, :12].reshape(-1, 3, 4).astype(np.float64)

    def lights_of(self, copy: int) -> Sequence[Light]:
        """In the mesh's frame, for one of `matrices`."""
        return self.mesh.lights

    def release(self) -> None:
        if self.colors:
            self.colors.release()

    def extent_along(self, axes: Rows) -> Floats:
        if axes is self._light_axes:
            return self.shadow_extent()
        return extent(self._rows[: self._count], self.mesh.bounds, axes)

    def shadow_extent(self) -> Floats:
        if self._extent is None:
            self._extent = self._extent_of(self._rows[: self._count])
        return self._extent

    # Each of the next three returns the extent, along the sun's axes, of the shadows that changed.

    def put(self, names: Sequence[str], rows: Rows) -> Floats:
        """Add or change a row for each name."""
        for name in filterfalse(self._indices.__contains__, names):
            self._indices[name] = len(self._names)
            self._names.append(name)
        if len(self._names) > len(self._rows):
            spare = np.empty((2 * len(self._names), INSTANCE_FLOATS), np.float32)
            self._rows = np.concatenate([self._rows[: self._count], spare])
        self._rows[self._count : len(self._names)] = np.nan
        self._count = len(self._names)
        indices = np.fromiter(map(self._indices.__getitem__, names), np.intp, len(names))
        self._note_mirrored(rows)
        old, self._rows[indices] = self._rows[indices], rows
        return self._shadow_change(old, rows)

    def remove(self, names: Sequence[str]) -> Floats:
        old = self._rows[[self._indices[name] for name in names]]
        for name in names:
            index, last = self._indices.pop(name), self._names.pop()
            if last != name:
                self._names[index], self._indices[last] = last, index
                self._rows[index] = self._rows[len(self._names)]
        self._count = len(self._names)
        return self._shadow_change(old, old[:0])

    def replace_all(self, rows: Rows) -> Floats:
        """For a batch whose rows have no names."""
        before, old = self.shadow_extent(), self._rows
        self._rows, self._count = rows, len(rows)
        self._note_mirrored(rows)
        if not self.casts_shadow or np.array_equal(old[:, _GEOMETRY], rows[:, _GEOMETRY]):
            return NOWHERE
        self._extent = None
        return union([before, self.shadow_extent()])

    def _note_mirrored(self, rows: Rows) -> None:
        self._has_had_mirrored |= bool((rows[:, _SIZE] < 0).any())

    def _shadow_change(self, old: Rows, new: Rows) -> Floats:
        if not self.casts_shadow or np.array_equal(old[:, _GEOMETRY], new[:, _GEOMETRY]):
            return NOWHERE
        was, now, whole = self._extent_of(old), self._extent_of(new), self._extent
        # Only what touched the whole's edge can have shrunk it.
        was_within = whole is not None and (was[0] > whole[0]).all() and (was[1] < whole[1]).all()
        if len(new) == self._count:
            self._extent = now
        else:
            self._extent = union([whole, now]) if whole is not None and was_within else None
        return union([was, now])

    def _extent_of(self, rows: Rows) -> Floats:
        if self._light_axes is None:
            return NOWHERE
        return extent(rows, self.mesh.bounds, self._light_axes)


def placed_rows(rows: Rows, bounds: Floats) -> Rows:
    """As the vertex shader takes them, and in order, for those whose places are usable."""
    return select(rows, bounds, _NO_PLANES, _NO_EYE)[0]


def union(extents: Sequence[Floats]) -> Floats:
    if len(extents) < 2:
        return extents[0] if extents else NOWHERE
    ends = np.array(extents)
    return np.array([ends[:, 0].min(axis=0), ends[:, 1].max(axis=0)])


def rows_of_models(
    models: Sequence[Model | Instances], positions: Floats, orientations: Floats
) -> Rows:
    rows = np.empty((len(models), INSTANCE_FLOATS), np.float32)
    rows[:, _POSITION], rows[:, _ORIENTATION] = positions, orientations
    looks = b"".join([_appearance(model.size, model.opacity, model.color) for model in models])
    rows[:, _APPEARANCE] = np.frombuffer(looks, np.float32).reshape(len(models), -1)
    return rows


def rows_of_instances(thing: Instances, position: Floats, orientation: Floats) -> Rows:
    """`position` and `orientation` are those of the whole, in the room."""
    rows = np.repeat(rows_of_models([thing], position, orientation), len(thing.positions), axis=0)
    positions: NDArray[np.floating] = thing.positions
    orientations: NDArray[np.floating] | None = thing.orientations
    if not np.array_equal(orientation, UNROTATED) and np.isfinite(position).all():
        positions = positions @ rotation_matrix(orientation).T
        if thing.orientations is not None:
            orientations = compose_each(orientation, thing.orientations.astype(np.float64))
    rows[:, _POSITION] = positions + position if position.any() else positions
    if orientations is not None:
        rows[:, _ORIENTATION] = orientations
    if thing.sizes is not None:
        rows[:, _SIZE] = thing.sizes if thing.sizes.ndim == 2 else thing.sizes[:, None]
        rows[:, _SIZING] = EACH_SIDE if thing.sizes.ndim == 2 else LONGEST_SIDE
    if thing.colors is not None:
        rows[:, _PAINT], rows[:, -1] = LINEAR_LEVELS.take(thing.colors), 1
    return rows


@lru_cache(1 << 14)
def _appearance(
    size: Size, opacity: float, color: str | tuple[float, float, float] | None
) -> bytes:
    sizing = OWN_SIZE if size is None else EACH_SIDE if isinstance(size, tuple) else LONGEST_SIDE
    sides = size if isinstance(size, tuple) else (size or 0,) * 3
    return struct.pack("9f", *sides, sizing, min(opacity, 1), *_paint(color))


@lru_cache(1 << 12)
def _paint(color: str | tuple[float, float, float] | None) -> tuple[float, ...]:
    """What replaces the mesh's own colours, and whether it does."""
    return (0, 0, 0, 0) if color is None else (*linear(rgb(color)).tolist(), 1)
