"""From the models of scenes to solids that the tick can touch."""

from concurrent.futures import Future, ThreadPoolExecutor
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from sensepipe import BadMessage, Many, Mesh, Model, Scene
from sensepipe.geometry import UNROTATED, ZERO, Floats, rotation_matrix, unit
from sensepipe_plugins.haptics._bvh import Tree
from sensepipe_plugins.scene import Surface, load_surface, model_matrix

MOST_SOLIDS = 256
Size = float | tuple[float, float, float] | None


class Material(NamedTuple):
    stiffness: float
    friction: float
    damping: float


class Shape(NamedTuple):
    """A mesh at its size."""

    tree: Tree | None
    """None if it has no area."""
    origin: Floats
    """The tree's, from the model's position."""


class Solid(NamedTuple):
    id: int
    tree: Tree
    position: Floats
    orientation: Floats
    stiffness: float
    friction: float
    damping: float


class Workshop:
    """A tree may take a second to build, so each source's are built on a thread, in real time."""

    def __init__(self, sources: Many[Scene], default: Material) -> None:
        self._sources = sources
        self._benches = {source.source: _Bench(source.source, default) for source in sources}
        self._threads = ThreadPoolExecutor(max(len(sources), 1), "trees")
        self._jobs: dict[str, Future[list[Solid]]] = {}
        self._solids: dict[str, list[Solid]] = {}

    def news(self, wait: bool) -> list[Solid] | None:
        """All the solids, if any have changed. Raises BadFile or BadMessage."""
        done = {name: job.result() for name, job in self._jobs.items() if job.done()}
        for source in self._sources:
            name = source.source
            if name in done:
                del self._jobs[name]
            # A stylus that has connected again starts from the scenes that it had read before.
            read = source.fresh if name in self._solids or name in done else source.latest
            if name not in self._jobs and (scene := read()):
                if wait:
                    done[name] = self._benches[name].solids(scene)
                else:
                    self._jobs[name] = self._threads.submit(self._benches[name].solids, scene)
        if not done:
            return None
        self._solids |= done
        solids = [solid for _, own in sorted(self._solids.items()) for solid in own]
        _check_count(len(solids))
        return solids

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)


class _Bench:
    """Keeps one source's shapes from scene to scene."""

    def __init__(self, source: str, default: Material) -> None:
        self._source = source
        self._default = default
        self._made: dict[str, tuple[str | Mesh, Size, Shape]] = {}

    def solids(self, scene: Scene) -> list[Solid]:
        models = {
            name: model
            for name, model in scene.objects.items()
            if isinstance(model, Model) and model.solid and model.is_present()
        }
        _check_count(len(models))
        self._made = {k: (m.mesh, m.size, self._shape(k, m)) for k, m in models.items()}
        solids = []
        for name, model in models.items():
            tree, origin = self._made[name][2]
            own = (model.stiffness, model.friction, model.damping)
            material = [a if b is None else b for a, b in zip(self._default, own, strict=True)]
            position = model.position + rotation_matrix(model.orientation) @ origin
            if tree:
                id = hash((self._source, name))
                solids.append(Solid(id, tree, position, unit(model.orientation), *material))
        return solids

    def _shape(self, name: str, model: Model) -> Shape:
        mesh, size, shape = self._made.get(name, (None, None, None))
        if shape and size == model.size and type(mesh) is type(model.mesh) and mesh == model.mesh:
            return shape
        if isinstance(model.mesh, str):
            return _named_shape(model.mesh, model.size)
        # Its origin stays put, so that the proxy keeps its place on a mesh that changes.
        return _shape_of(load_surface(model.mesh), model.size, centred=False)


@lru_cache(8)
def _named_shape(mesh: str, size: Size) -> Shape:
    return _shape_of(_named_surface(mesh), size, centred=True)


_named_surface = lru_cache(8)(load_surface)


def _shape_of(surface: Surface, size: Size, centred: bool) -> Shape:
    """A tree holds floats, which are too coarse for a mesh far from its origin unless centred."""
    unplaced = Model(mesh="", size=size, position=ZERO, orientation=UNROTATED)
    matrix = model_matrix(unplaced, surface.bounds)
    scale, shift = np.diag(matrix)[:3], matrix[:3, 3]
    origin = surface.bounds.mean(axis=0) * scale + shift if centred else ZERO
    vertices, triangles = surface.joined()
    try:
        return Shape(Tree(vertices * scale + (shift - origin), triangles), origin)
    except ValueError:
        return Shape(None, origin)


def _check_count(solids: int) -> None:
    if solids > MOST_SOLIDS:
        raise BadMessage(f"{solids} solid models are past the limit of {MOST_SOLIDS}")
