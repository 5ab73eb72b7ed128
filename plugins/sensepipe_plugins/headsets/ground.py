"""Casts rays at the solid things of some scenes."""

from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from sensepipe import BadFile, BadMessage, Instances, Mesh, Model, Scene, SceneTracker
from sensepipe.geometry import UNROTATED, ZERO, Floats, compose_each, rotate_each

if TYPE_CHECKING:
    from sensepipe_plugins.haptics import Tree


class _Shape(NamedTuple):
    mesh: str | Mesh
    """Kept, so that no other takes its `id`."""
    tree: "Tree"
    bounds: Floats


class _Solid(NamedTuple):
    """A thing's copies, each with a row in every array."""

    shape: _Shape
    is_floor: bool
    centres: Floats
    """Of the copies' bounds, in the room."""
    orientations: Floats
    scales: Floats


class Ground:
    """`floors` names the things that may be stood on. Without it, any that stands still may be."""

    def __init__(self, sources: int, floors: Sequence[str] | None) -> None:
        self._trackers = [SceneTracker() for _ in range(sources)]
        self._floors = floors
        self._solids: dict[tuple[int, str], _Solid] = {}
        self._shapes: dict[Hashable, _Shape | None] = {}

    def update(self, scenes: Sequence[Scene | None]) -> None:
        for index, (tracker, scene) in enumerate(zip(self._trackers, scenes, strict=True)):
            changed, positions, orientations, removed = tracker.update(scene)
            for name in [*removed, *changed]:
                self._solids.pop((index, name), None)
            places = zip(changed.items(), positions, orientations, strict=True)
            for (name, thing), position, orientation in places:
                if not (scene and isinstance(thing, Model | Instances) and thing.solid):
                    continue
                mover = _mover(scene, name)
                if mover and not getattr(mover, "joint", None):
                    continue  # such as what the hand holds
                if shape := self._shape_of(thing.mesh):
                    is_floor = not mover and (self._floors is None or name in self._floors)
                    copies = _copies(thing, shape.bounds, position, orientation)
                    self._solids[index, name] = _Solid(shape, is_floor, *copies)
        used = {id(solid.shape) for solid in self._solids.values()}
        self._shapes = {k: v for k, v in self._shapes.items() if v is None or id(v) in used}

    def cast(self, starts: Floats, ends: Floats) -> tuple[Floats, "np.typing.NDArray[np.bool_]"]:
        """For each segment: the share of it that is clear, or infinity; and if it meets a floor."""
        shares, on_floor = np.full(len(starts), np.inf), np.zeros(len(starts), bool)
        points = np.stack([starts, ends])
        low, high = points.min(axis=(0, 1)), points.max(axis=(0, 1))
        for shape, is_floor, centres, orientations, scales in self._solids.values():
            radii = np.linalg.norm(scales * np.ptp(shape.bounds, axis=0), axis=1) / 2
            is_near = np.linalg.norm(centres - centres.clip(low, high), axis=1) <= radii
            for row in np.flatnonzero(is_near):
                turned = rotate_each(orientations[row] * (-1, -1, -1, 1), points - centres[row])
                start, end = np.ascontiguousarray(turned / scales[row] + shape.bounds.mean(axis=0))
                hits = shape.tree.cast(start, end - start)
                on_floor[hits < shares] = is_floor
                shares = np.minimum(shares, hits)
        return shares, on_floor

    def _shape_of(self, mesh: str | Mesh) -> _Shape | None:
        from sensepipe.assets import load_surface
        from sensepipe_plugins.haptics import Tree

        if (key := mesh if isinstance(mesh, str) else id(mesh)) in self._shapes:
            return self._shapes[key]
        try:
            surface = load_surface(mesh, textures=False)
            shape = _Shape(mesh, Tree(*surface.joined()), surface.bounds) if surface.parts else None
        except (BadFile, BadMessage):  # the renderer says so, and draws nothing there
            shape = None
        if shape or isinstance(mesh, str):
            self._shapes[key] = shape
        return shape


def _mover(scene: Scene, name: str | None) -> object | None:
    """The thing with a mass that this one is, or hangs from."""
    while name is not None:
        if getattr(thing := scene.objects[name], "mass", None):
            return thing
        name = thing.parent
    return None


def _copies(
    thing: Model | Instances, bounds: Floats, position: Floats, orientation: Floats
) -> tuple[Floats, Floats, Floats]:
    """The centres, orientations and scales of those copies that have a usable place and size."""
    places, turns = ZERO[None], UNROTATED[None]
    sizes = None if thing.size is None else np.array([thing.size], float)
    if isinstance(thing, Instances):
        places = thing.positions.astype(float)
        turns = turns if thing.orientations is None else thing.orientations.astype(float)
        sizes = sizes if thing.sizes is None else thing.sizes.astype(float)
    with np.errstate(all="ignore"):
        turns = np.broadcast_to(turns, (len(places), 4))
        turns = compose_each(orientation, turns / np.linalg.norm(turns, axis=1, keepdims=True))
        centres = position + rotate_each(orientation, places)
        scales, sides = np.ones_like(places), np.ptp(bounds, axis=0)
        if sizes is None:
            centres += rotate_each(turns, bounds.mean(axis=0))
        elif sizes.ndim == 1:
            scales *= sizes[:, None] / sides.max()
        else:
            scales *= np.where(sides > 0, sizes / sides, 1)
        usable = np.isfinite(np.hstack([centres, turns, scales, 1 / scales])).all(axis=1)
    return centres[usable], turns[usable], scales[usable]
