"""The tree of nodes: where each is at rest, and which of them the default scene shows."""

import numpy as np

from sensepipe.assets.gltf.document import Document
from sensepipe.assets.gltf.schema import Gltf, Node, item
from sensepipe.assets.transforms import TRS_WIDTH, ancestor_jumps, trs_matrices, world_matrices
from sensepipe.geometry import Floats

MAX_NODES = 100_000
_ONE_COPY = np.eye(4)[None]


class NodeTree:
    """Raises ValueError unless the nodes form trees."""

    def __init__(self, gltf: Gltf) -> None:
        self.nodes = nodes = gltf.nodes
        if len(nodes) > MAX_NODES:
            raise ValueError(f"it has {len(nodes):,} nodes, past the limit of {MAX_NODES:,}")
        parents = [-1] * len(nodes)
        for index, node in enumerate(nodes):
            for child in node.children:
                if item(parents, child, "node") not in (-1, index):
                    raise ValueError(f"it is damaged: node {child} has two parents")
                parents[child] = index
        self.parents = np.array(parents, np.intp)
        self.trs = np.array([(*n.translation, *n.rotation, *n.scale) for n in nodes], np.float64)
        self.local = trs_matrices(self.trs.reshape(-1, TRS_WIDTH))
        if given := [index for index, node in enumerate(nodes) if node.matrix]:
            columns = np.array([nodes[index].matrix for index in given]).reshape(-1, 4, 4)
            self.local[given, :3] = columns.mT[:, :3]
        self.world = world_matrices(self.local, ancestor_jumps(self.parents))
        if not np.isfinite(self.world).all():
            raise ValueError("it has transforms that are not finite")
        roots = [index for index, parent in enumerate(parents) if parent < 0]
        self.shown = self._below(
            item(gltf.scenes, gltf.scene, "scene").nodes if gltf.scenes else roots
        )

    def _below(self, roots: tuple[int, ...] | list[int]) -> list[int]:
        # A recorded painting holds its vertices' colours in this order, so it must not change.
        stack, seen = list(roots), dict[int, None]()
        while stack:
            node = item(self.nodes, index := stack.pop(), "node")
            if index not in seen and node.extensions.visibility.visible:
                seen[index] = None
                stack += node.children
        return list(seen)


def instance_count(document: Document, node: Node) -> int:
    attributes = node.extensions.instancing.attributes if node.extensions.instancing else {}
    return max((document.accessor(index).count for index in attributes.values()), default=1)


def instance_matrices(document: Document, node: Node) -> Floats:
    """Of each copy of the node's mesh, in the node's frame."""
    if not node.extensions.instancing:
        return _ONE_COPY
    attributes, count = node.extensions.instancing.attributes, instance_count(document, node)
    document.reserve(count * 512)

    def column(name: str, *default: float) -> Floats:
        if name not in attributes:
            return np.tile(default, (count, 1)).astype(np.float64)
        values = document.floats(attributes[name], (len(default),), f"each instance's {name}")
        if len(values) != count:
            raise ValueError(f"it is damaged: some instances have no {name}")
        return values

    trs = column("TRANSLATION", 0, 0, 0), column("ROTATION", 0, 0, 0, 1), column("SCALE", 1, 1, 1)
    return trs_matrices(np.hstack(trs))


def instance_colors(document: Document, node: Node) -> Floats | None:
    """gltfpack and three.js agree on this attribute, which the extension leaves open."""
    attributes = node.extensions.instancing.attributes if node.extensions.instancing else {}
    if "_COLOR_0" not in attributes:
        return None
    colors = document.floats(attributes["_COLOR_0"], (3, 4), "each instance's colour")
    if len(colors) != instance_count(document, node):
        raise ValueError("it is damaged: some instances have no colour")
    return colors[:, :3]
