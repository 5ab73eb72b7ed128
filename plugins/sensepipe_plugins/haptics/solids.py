"""From the models of scenes to solids that the tick can touch."""

import math
import time
from concurrent.futures import Future, ThreadPoolExecutor
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from sensepipe import BadMessage, Many, Mesh, Model, Scene
from sensepipe.assets import Surface, load_surface, model_matrix
from sensepipe.geometry import UNROTATED, ZERO, Floats, rotation_matrix, unit
from sensepipe_plugins.haptics._bvh import Tree

MOST_SOLIDS = 256
HELD_FOR = 0.25
"""Seconds for which a model that has no usable place is still felt where it last was."""
FARTHEST = 1e9
"""Metres. A place or a size past this is as unusable as an infinite one."""
_TICK = 0.001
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
    held_since: float | None = None
    """When its model lost its place."""


class Workshop:
    """A tree may take a second to build, so each source's are built on a thread, in real time."""

    def __init__(self, sources: Many[Scene], default: Material) -> None:
        self._sources = sources
        self._benches = {source.source: _Bench(source.source, default) for source in sources}
        self._threads = ThreadPoolExecutor(max(len(sources), 1), "trees")
        self._jobs: dict[str, Future[list[Solid]]] = {}
        self._solids: dict[str, list[Solid]] = {}
        self._now, self._next_expiry = 0.0, math.inf

    def news(self, wait: bool) -> list[Solid] | None:
        """All the solids, if any have changed. Raises BadFile or BadMessage."""
        # In virtual time, which is when it waits, it is asked once in each tick.
        now = self._now = self._now + _TICK if wait else time.monotonic()
        done = {name: job.result() for name, job in self._jobs.items() if job.done()}
        for source in self._sources:
            name = source.source
            if name in done:
                del self._jobs[name]
            # A stylus that has connected again starts from the scenes that it had read before.
            read = source.fresh if name in self._solids or name in done else source.latest
            if name not in self._jobs and (scene := read()):
                if wait:
                    done[name] = self._benches[name].solids(scene, now)
                else:
                    build = self._benches[name].solids
                    self._jobs[name] = self._threads.submit(build, scene, now)
        if not done and now < self._next_expiry:
            return None
        self._solids = {
            name: [solid for solid in own if now < _expiry(solid)]
            for name, own in (self._solids | done).items()
        }
        solids = [solid for _, own in sorted(self._solids.items()) for solid in own]
        _check_count(len(solids))
        self._next_expiry = min(map(_expiry, solids), default=math.inf)
        return solids

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)


class _Bench:
    """Keeps one source's shapes from scene to scene."""

    def __init__(self, source: str, default: Material) -> None:
        self._source = source
        self._default = default
        self._made: dict[str, tuple[str | Mesh, Size, Shape]] = {}
        self._solids: dict[str, Solid] = {}

    def solids(self, scene: Scene, now: float) -> list[Solid]:
        models = {
            name: model
            for name, model in scene.objects.items()
            if isinstance(model, Model) and model.solid
        }
        lost = {name for name, model in models.items() if not _has_place(model)}
        present = {k: m for k, m in models.items() if k not in lost and m.is_present()}
        _check_count(len(present))
        self._made = {k: made for k, made in self._made.items() if k in lost} | {
            k: (m.mesh, m.size, self._shape(k, m)) for k, m in present.items()
        }
        solids = {}
        for name, model in models.items():
            if name in lost and (last := self._solids.get(name)):
                solids[name] = last._replace(held_since=now) if last.held_since is None else last
            elif name in present and (solid := self._solid(name, model)):
                solids[name] = solid
        self._solids = solids
        return list(solids.values())

    def _solid(self, name: str, model: Model) -> Solid | None:
        tree, origin = self._made[name][2]
        if not tree:
            return None
        own = (model.stiffness, model.friction, model.damping)
        stiffness, friction, damping = (
            a if b is None else b for a, b in zip(self._default, own, strict=True)
        )
        position = model.position + rotation_matrix(model.orientation) @ origin
        id = hash((self._source, name))
        return Solid(id, tree, position, unit(model.orientation), stiffness, friction, damping)

    def _shape(self, name: str, model: Model) -> Shape:
        mesh, size, shape = self._made.get(name, (None, None, None))
        if shape and size == model.size and type(mesh) is type(model.mesh) and mesh == model.mesh:
            return shape
        if isinstance(model.mesh, str):
            return _named_shape(model.mesh, model.size)
        # Its origin stays put, so that the proxy keeps its place on a mesh that changes.
        return _shape_of(load_surface(model.mesh), model.size, centred=False)


def _has_place(model: Model) -> bool:
    """False when a tracker has lost it, which most show by NaNs, or by a quaternion of zeros."""
    numbers = np.abs(np.hstack([model.position, model.size or 1, model.orientation]))
    return bool(numbers.max() < FARTHEST and numbers[-4:].max() > 1 / FARTHEST)


def _expiry(solid: Solid) -> float:
    return math.inf if solid.held_since is None else solid.held_since + HELD_FOR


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
