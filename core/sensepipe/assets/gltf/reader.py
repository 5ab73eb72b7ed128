"""From a glTF file's default scene to a `Surface`."""

from collections.abc import Hashable
from dataclasses import replace
from pathlib import Path

import numpy as np

from sensepipe import Light
from sensepipe.assets.baking import vertex_colors
from sensepipe.assets.gltf.animations import RigBuilder
from sensepipe.assets.gltf.document import Document
from sensepipe.assets.gltf.lights import placed_light
from sensepipe.assets.gltf.materials import Materials
from sensepipe.assets.gltf.merging import Piece, merged_lines, merged_pieces, merged_points
from sensepipe.assets.gltf.nodes import NodeTree, instance_colors, instance_count, instance_matrices
from sensepipe.assets.gltf.placing import copies, skin_of, skinned, with_weights
from sensepipe.assets.gltf.primitives import Geometry, Size, read_geometry, size_of
from sensepipe.assets.gltf.schema import Primitive, item
from sensepipe.assets.materials import Material, Textures
from sensepipe.assets.rig import Skin
from sensepipe.assets.surface import MAX_TRIANGLES, MAX_VERTICES, LinePart, Part, PointPart, Surface

MAX_PRIMITIVES = 100_000
MOST_SEPARATE_PARTS = 64
"""Up to so many primitives keep the file's order, which `Model.colors` follows. More are merged."""
_STILL = "Its points and lines stay where they rest, as only triangles are animated."


def read_gltf(path: Path, textures: Textures = True) -> Surface:
    """Raises ValueError if the file is faulty, past a limit, or needs what is not read."""
    with np.errstate(all="ignore"):  # a Surface refuses whatever has overflowed
        return _Reader(Document(path), textures).surface()


class _Reader:
    def __init__(self, document: Document, textures: Textures) -> None:
        self._document, self._tree = document, NodeTree(document.gltf)
        self._placements = self._shown_primitives()
        self._rigging = RigBuilder(document, self._tree)
        used = {p.material for _, p in self._placements if p.material is not None}
        self._materials = Materials(document, sorted(used), textures)
        self._geometries: dict[int, Geometry] = {}

    def surface(self) -> Surface:
        pieces: list[Piece] = []
        points: list[PointPart] = []
        lines: list[LinePart] = []
        merging = len(self._placements) > MOST_SEPARATE_PARTS
        batches = self._batches() if merging else [([n], p) for n, p in self._placements]
        for nodes, primitive in batches:
            if id(primitive) not in self._geometries:
                self._geometries[id(primitive)] = read_geometry(self._document, primitive)
            if not len((geometry := self._geometries[id(primitive)]).elements):
                continue
            rest, skin = self._place(geometry, nodes)
            part = _part(rest, self._materials.get(primitive.material, len(rest.uvs)))
            if rest.elements.shape[1] == 3:
                pieces.append(Piece(part, skin))
                continue
            if skin and self._document.gltf.animations:
                self._document.remark(_STILL)
            colors = vertex_colors(part) if part.material else part.colors
            if rest.elements.shape[1] == 2:
                lines.append(LinePart(rest.vertices, rest.elements, colors))
            else:
                rows = rest.elements[:, 0]
                points.append(
                    PointPart(rest.vertices[rows], None if colors is None else colors[rows])
                )
        pieces = merged_pieces(pieces) if merging else pieces
        lights, files = self._lights(), self._document.files
        return Surface(
            tuple(piece.part for piece in pieces),
            tuple(files.missing),
            tuple(files.found),
            tuple(files.remarks),
            merged_points(points),
            merged_lines(lines),
            tuple(lights.values()),
            self._rigging.rig(tuple(piece.skin for piece in pieces), list(lights)),
        )

    def _shown_primitives(self) -> list[tuple[int, Primitive]]:
        """With their nodes. It checks their sizes, from the JSON alone."""
        document, vertices, triangles = self._document, 0, 0
        placements: list[tuple[int, Primitive]] = []
        meshes: dict[int, list[tuple[Primitive, Size]]] = {}
        for index in self._tree.shown:
            node = self._tree.nodes[index]
            if node.mesh is None or not (count := instance_count(document, node)):
                continue
            if node.mesh not in meshes:
                primitives = item(document.gltf.meshes, node.mesh, "mesh").primitives
                drawn = [each for each in primitives if "POSITION" in each.attributes]
                meshes[node.mesh] = [(each, size_of(document, each)) for each in drawn]
            for primitive, size in meshes[node.mesh]:
                placements.append((index, primitive))
                vertices += count * size.vertices
                triangles += count * size.triangles
                _check_limit(triangles, MAX_TRIANGLES, "triangles")
                _check_limit(vertices, MAX_VERTICES, "vertices")
                _check_limit(len(placements), MAX_PRIMITIVES, "primitives")
                document.reserve(count * size.bytes)
        if not placements:
            raise ValueError("its scene has no mesh")
        return placements

    def _batches(self) -> list[tuple[list[int], Primitive]]:
        """Each primitive, with nodes that differ only in where they put it."""
        batches: dict[Hashable, tuple[list[int], Primitive]] = {}
        materials = self._document.gltf.materials
        for index, primitive in self._placements:
            node, material = self._tree.nodes[index], primitive.material
            blends = material is not None and materials[material].alpha_mode == "BLEND"
            alone = blends or node.skin is not None or node.extensions.instancing
            key = id(primitive), self._rigging.anchor(index), index if alone else None
            batches.setdefault(key, ([], primitive))[0].append(index)
        return list(batches.values())

    def _place(self, geometry: Geometry, nodes: list[int]) -> tuple[Geometry, Skin | None]:
        node, rigging = self._tree.nodes[nodes[0]], self._rigging
        first_weight, weights = rigging.morph_weights(nodes[0])
        rest = with_weights(geometry, weights)
        if node.skin is not None and geometry.influences:  # only its joints place it
            first_joint, joint_matrices = rigging.skin(node.skin)
            rest = skinned(rest, joint_matrices)
            return rest, skin_of(geometry, rest, first_joint, first_weight)
        instances = instance_matrices(self._document, node)
        rest = copies(rest, self._tree.world[nodes] @ instances)
        if (tints := instance_colors(self._document, node)) is not None:
            colors = np.ones_like(rest.vertices) if rest.colors is None else rest.colors.copy()
            colors[:, :3] *= tints.repeat(len(geometry.vertices), axis=0)
            rest = replace(rest, colors=colors)
        if not (carrier := rigging.rigid_joint(nodes)):
            return rest, None
        joint, matrices = carrier
        bind = copies(replace(geometry, influences=None), matrices @ instances)
        return rest, skin_of(bind, rest, joint, first_weight)

    def _lights(self) -> dict[int, Light]:
        """By their nodes."""
        lights, known = {}, self._document.gltf.extensions.punctual.lights
        for index in self._tree.shown:
            if reference := self._tree.nodes[index].extensions.light:
                given = item(known, reference.light, "light")
                lights[index] = placed_light(given, self._tree.world[index])
        return lights


def _check_limit(amount: int, limit: int, what: str) -> None:
    if amount > limit:
        raise ValueError(f"it is past the limit of {limit:,} {what}")


def _part(geometry: Geometry, material: Material | None) -> Part:
    colors = geometry.colors
    return Part(
        geometry.vertices,
        geometry.elements,
        geometry.normals,
        None if colors is None else colors[:, :3],
        geometry.uvs,
        material,
        colors[:, 3] if colors is not None and colors.shape[1] == 4 else None,
        geometry.tangents,
        flat=geometry.normals is None,
    )
