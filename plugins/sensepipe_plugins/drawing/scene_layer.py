"""One source's scene, made ready to draw. Only what has changed in it costs anything."""

from collections import defaultdict
from typing import TYPE_CHECKING, NamedTuple

import moderngl

from sensepipe import Instances, Lines, Model, Picture, Points, Scene, SceneTracker, Text, Video
from sensepipe.geometry import Floats
from sensepipe_plugins.drawing.batches import Batch, rows_of_instances, rows_of_models
from sensepipe_plugins.drawing.gpu_mesh import VertexColors
from sensepipe_plugins.drawing.mesh_cache import MeshCache, MeshKey, MeshValue
from sensepipe_plugins.drawing.primitives import Primitives
from sensepipe_plugins.drawing.shadows import SUN_AXES

if TYPE_CHECKING:
    from sensepipe_plugins.drawing.billboards import Billboard

BatchKey = tuple[MeshKey, bool, bool, bool, str | None]
"""The mesh; whether it casts shadows, is textured and is translucent; and its only user, if any."""


class _Put(NamedTuple):
    """The models that go into one batch."""

    names: list[str]
    models: list[Model]
    rows: list[int]


class SceneLayer:
    def __init__(self, meshes: MeshCache, primitive_program: moderngl.Program) -> None:
        self.scene: Scene | None = None
        self.batches: dict[BatchKey, Batch] = {}
        self.primitives: dict[str, Primitives] = {}
        self.billboards: dict[str, Billboard] = {}
        self._meshes, self._primitive_program = meshes, primitive_program
        self._tracker = SceneTracker()
        self._keys: dict[str, BatchKey] = {}

    def show(self, scene: Scene | None) -> list[Floats]:
        """Returns the extents, along the sun's axes, of the shadows that have changed."""
        if scene is self.scene:
            return []
        self.scene = scene
        changed, positions, orientations, removed = self._tracker.update(scene)
        old_keys = {
            name: self._keys.pop(name) for name in (*changed, *removed) if name in self._keys
        }
        self._drop_unbatched([*changed, *removed])
        puts: defaultdict[BatchKey, _Put] = defaultdict(lambda: _Put([], [], []))
        shadows = []
        for row, (name, thing) in enumerate(changed.items()):
            if isinstance(thing, Model) and (key := _key_of(name, thing)):
                self._keys[name] = key
                names, models, indices = puts[key]
                names.append(name)
                models.append(thing)
                indices.append(row)
            elif isinstance(thing, Instances) and (key := _key_of(name, thing)):
                self._keys[name] = key
                rows = rows_of_instances(thing, positions[row], orientations[row])
                shadows.append(self._batch(key).replace_all(rows))
            elif isinstance(thing, Points | Lines):
                place = positions[row], orientations[row]
                self.primitives[name] = Primitives(self._primitive_program, thing, *place)
            elif isinstance(thing, Text | Picture | Video):
                from sensepipe_plugins.drawing.billboards import Billboard  # which imports fonts

                self.billboards[name] = Billboard.of(thing, positions[row], orientations[row])
        for key, (names, models, indices) in puts.items():
            rows = rows_of_models(models, positions[indices], orientations[indices])
            batch = self._batch(key)
            shadows.append(batch.put(names, rows))
            if (colors := models[0].colors) is not None:  # then it has the batch to itself
                batch.colors = batch.colors or VertexColors(batch.mesh)
                batch.colors.write(colors)
        if scene and len(self.billboards) > 1:  # later ones cover earlier
            self.billboards = {k: self.billboards[k] for k in scene.objects if k in self.billboards}
        return shadows + self._leave_batches(old_keys)

    def _drop_unbatched(self, names: list[str]) -> None:
        for name in self.primitives.keys() & names if self.primitives else ():
            self.primitives.pop(name).release()
        for name in self.billboards.keys() & names if self.billboards else ():
            del self.billboards[name]

    def _batch(self, key: BatchKey) -> Batch:
        if (batch := self.batches.get(key)) is None:
            mesh, casts_shadow, is_textured, is_translucent, _ = key
            axes = SUN_AXES if casts_shadow else None
            batch = Batch(self._meshes.acquire(mesh), axes, is_textured, is_translucent)
            self.batches[key] = batch
        return batch

    def _leave_batches(self, old_keys: dict[str, BatchKey]) -> list[Floats]:
        """Last, so that a mesh that only moves from one batch to another is not loaded again."""
        leavers = defaultdict(list)
        for name, key in old_keys.items():
            if self._keys.get(name) != key:
                leavers[key].append(name)
        shadows = []
        for key, names in leavers.items():
            batch = self.batches[key]
            if key[-1] is None and len(names) < len(batch):
                shadows.append(batch.remove(names))
                continue
            shadows.append(batch.shadow_extent())
            if batch.colors:
                batch.colors.release()
            self._meshes.release(key[0])
            del self.batches[key]
        return shadows


def _key_of(name: str, thing: Model | Instances) -> BatchKey | None:
    """None for a thing with nothing to draw."""
    mesh = thing.mesh
    if not isinstance(mesh, str) and thing.is_empty():
        return None
    is_opaque, is_plain = thing.opacity >= 1, thing.colors is None
    own = None if is_plain and isinstance(thing, Model) else f"{type(thing).__name__} {name}"
    return (
        mesh if isinstance(mesh, str) else MeshValue(mesh),
        thing.shadow and is_opaque,
        is_plain and thing.color is None,
        not is_opaque,
        own,
    )
