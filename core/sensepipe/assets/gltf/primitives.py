"""Decodes one primitive, in its mesh's own frame."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import count, takewhile
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sensepipe.assets.gltf.document import WIDTHS, Document, as_floats
from sensepipe.assets.gltf.draco import decode_draco
from sensepipe.assets.gltf.schema import Primitive
from sensepipe.assets.rig import MAX_INFLUENCES
from sensepipe.geometry import Floats

POINTS, LINES, LINE_LOOP, LINE_STRIP, TRIANGLES, TRIANGLE_STRIP, TRIANGLE_FAN = range(7)
Indices = NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class Geometry:
    vertices: Floats
    elements: Indices
    """M by 1, 2 or 3: points, lines or triangles."""
    normals: Floats | None
    tangents: Floats | None
    colors: Floats | None
    """RGB or RGBA."""
    uvs: tuple[Floats, ...]
    """With v running up."""
    influences: tuple[Indices, Floats] | None
    """Joints and their weights, each N by 4 or by 8."""
    targets: dict[str, NDArray[np.float32]]
    """The morph targets' displacements of each attribute, T by N by 3."""


@dataclass(frozen=True)
class Size:
    """At most, as the file's JSON says."""

    vertices: int
    triangles: int
    bytes: int


def size_of(document: Document, primitive: Primitive) -> Size:
    corners = vertices = document.accessor(primitive.attributes["POSITION"]).count
    if primitive.indices is not None:
        corners = document.accessor(primitive.indices).count
        vertices = min(vertices, 2 * corners)
    fanned = max(corners - 2, 0) if primitive.mode > TRIANGLES else 0
    triangles = corners // 3 if primitive.mode == TRIANGLES else fanned
    numbers = sum(WIDTHS[document.accessor(index).type] for index in primitive.attributes.values())
    morphed = len({name for target in primitive.targets for name in target} | {"POSITION"})
    row = 8 * numbers + 12 * morphed * len(primitive.targets)
    return Size(vertices, triangles, vertices * row + 8 * max(3 * triangles, corners))


def read_geometry(document: Document, primitive: Primitive) -> Geometry:
    attributes = _Attributes(document, primitive)
    normals = attributes.floats("NORMAL", (3,))
    uvs = tuple(attributes.required(name, (2,)) for name in attributes.sets("TEXCOORD"))
    for uv in uvs:
        uv[:, 1] = 1 - uv[:, 1]
    targets = {
        name: attributes.displacements(name)
        for name in ("POSITION", "NORMAL", "TANGENT")
        if primitive.targets and (name == "POSITION" or any(name in t for t in primitive.targets))
    }
    others = {name for target in primitive.targets for name in target} - targets.keys()
    if any(name.startswith(("COLOR", "TEXCOORD")) for name in others):
        document.remark("Its morph targets change its shape, but not its colours or textures.")
    return Geometry(
        attributes.required("POSITION", (3,)),
        _elements(attributes.corners, attributes.mode),
        normals,
        None if normals is None else attributes.floats("TANGENT", (4,)),
        attributes.floats("COLOR_0", (3, 4)),
        uvs,
        _influences(document, attributes),
        targets,
    )


class _Attributes:
    """A primitive's arrays, whether they are plain or in Draco's stream."""

    def __init__(self, document: Document, primitive: Primitive) -> None:
        self._document, self._primitive = document, primitive
        self._decoded: dict[str, NDArray[Any]] = {}
        self.mode: int = primitive.mode
        corners = None
        if draco := primitive.extensions.draco:
            size, data = size_of(document, primitive), bytes(document.view(draco.buffer_view))
            # Exporters often give the counts from before the encoder split or dropped anything.
            most = max(size.vertices, 3 * size.triangles)
            self._decoded, corners = decode_draco(data, draco, most, size.triangles or most)
            self.mode = min(self.mode, TRIANGLES)  # even a strip comes out as a list
        elif primitive.indices is not None:
            indices = document.array(primitive.indices)
            if indices.shape[1] != 1 or indices.dtype.kind == "f":
                raise ValueError("it is damaged: a primitive's indices are not whole numbers")
            corners = indices[:, 0].astype(np.intp)
        self._count = len(self._stored("POSITION"))
        self.corners = np.arange(self._count) if corners is None else corners
        if corners is not None and (corners.view(np.uintp).max(initial=0) >= self._count):
            raise ValueError("a face names a vertex that is not there")
        self._rows: Indices | slice = slice(None)
        if self._count > 2 * len(self.corners):  # many primitives may share one long array
            self._rows, self.corners = np.unique(self.corners, return_inverse=True)

    def sets(self, prefix: str) -> list[str]:
        names = (f"{prefix}_{number}" for number in count())
        return list(takewhile(self._primitive.attributes.__contains__, names))

    def floats(self, name: str, widths: Collection[int]) -> Floats | None:
        return self.required(name, widths) if name in self._primitive.attributes else None

    def required(self, name: str, widths: Collection[int]) -> Floats:
        if name not in self._primitive.attributes:
            raise ValueError(f"it is damaged: a primitive has no {name}")
        accessor = self._document.accessor(self._primitive.attributes[name])
        # Whole numbers can mean nothing else in these, so an exporter may leave the flag out.
        normalized = accessor.normalized or name.startswith(("COLOR", "NORMAL", "TANGENT"))
        return self._checked(self._stored(name), name, widths, normalized)

    def displacements(self, name: str) -> NDArray[np.float32]:
        targets = self._primitive.targets
        count = self._count if isinstance(self._rows, slice) else len(self._rows)
        stack = np.zeros((len(targets), count, 3), np.float32)
        for layer, target in zip(stack, targets, strict=True):
            if name in target:
                normalized = self._document.accessor(target[name]).normalized
                layer[:] = self._checked(self._document.array(target[name]), name, (3,), normalized)
        if not np.isfinite(stack).all():
            raise ValueError("it has morph targets that are not finite")
        return stack

    def _stored(self, name: str) -> NDArray[Any]:
        if name in self._decoded:
            return self._decoded[name]
        return self._document.array(self._primitive.attributes[name])

    def _checked(
        self, array: NDArray[Any], name: str, widths: Collection[int], normalized: bool
    ) -> Floats:
        if len(array) != self._count or array.ndim != 2 or array.shape[1] not in widths:
            raise ValueError(f"it is damaged: a primitive's {name} does not fit its vertices")
        return as_floats(array[self._rows], normalized)


def _elements(corners: Indices, mode: int) -> Indices:
    if mode in (POINTS, LINES, TRIANGLES):
        width = {POINTS: 1, LINES: 2, TRIANGLES: 3}[mode]
        return corners[: len(corners) // width * width].reshape(-1, width)
    if mode in (LINE_LOOP, LINE_STRIP):
        segments = np.column_stack([corners, np.roll(corners, -1)])
        return segments if mode == LINE_LOOP else segments[:-1]
    if mode == TRIANGLE_FAN:
        return np.column_stack(
            [np.resize(corners[:1], len(corners[2:])), corners[1:-1], corners[2:]]
        )
    triangles = np.column_stack([corners[:-2], corners[1:-1], corners[2:]])
    triangles[1::2] = triangles[1::2, [0, 2, 1]]
    # Strips are joined by triangles that repeat a corner.
    return np.asarray(triangles[(triangles != np.roll(triangles, 1, axis=1)).all(axis=1)])


def _influences(document: Document, attributes: _Attributes) -> tuple[Indices, Floats] | None:
    if not (names := attributes.sets("JOINTS")):
        return None
    joints = np.hstack([attributes.required(name, (4,)) for name in names]).astype(np.intp)
    weights = np.hstack([attributes.required(f"WEIGHTS_{i}", (4,)) for i in range(len(names))])
    if not np.isfinite(weights).all():
        raise ValueError("it has skin weights that are not finite")
    weights = np.maximum(weights, 0)
    if len(names) > 1:
        most = np.count_nonzero(weights, axis=1).max(initial=0)
        if most > MAX_INFLUENCES:
            document.remark(f"A vertex follows only the {MAX_INFLUENCES} joints that weigh most.")
        kept = np.argsort(-weights, axis=1)[:, : 4 if most <= 4 else MAX_INFLUENCES]
        joints, weights = np.take_along_axis(joints, kept, 1), np.take_along_axis(weights, kept, 1)
    weights[~weights.any(axis=1), 0] = 1
    joints[weights == 0] = 0  # an unused place may hold anything
    return joints, weights / weights.sum(axis=1, keepdims=True)
