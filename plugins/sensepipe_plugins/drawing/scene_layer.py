"""One source's scene, made ready to draw. Only what has changed in it costs anything."""

from collections import defaultdict
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import moderngl
import numpy as np

from sensepipe import (
    Environment,
    EyeSide,
    Instances,
    Light,
    Lines,
    Model,
    Picture,
    Points,
    Scene,
    SceneTracker,
    Text,
    Thing,
    Video,
)
from sensepipe.geometry import Floats, rotation_matrix
from sensepipe_plugins.drawing.animated_batch import AnimatedBatch
from sensepipe_plugins.drawing.batches import Batch, rows_of_instances, rows_of_models
from sensepipe_plugins.drawing.gpu_mesh import VertexColors
from sensepipe_plugins.drawing.lights import PlacedEnvironment, PlacedLight, lights_in
from sensepipe_plugins.drawing.mesh_cache import MeshCache, MeshKey, MeshValue
from sensepipe_plugins.drawing.model_shaders import ModelShaders
from sensepipe_plugins.drawing.posed_batch import PosedBatch
from sensepipe_plugins.drawing.primitives import Primitives
from sensepipe_plugins.drawing.rigged_batch import RiggedBatch
from sensepipe_plugins.drawing.shading import Finish, Style
from sensepipe_plugins.drawing.shadows import SUN_AXES

if TYPE_CHECKING:
    from sensepipe_plugins.drawing.billboards import Billboard

T = TypeVar("T")
BatchKey = tuple[
    MeshKey, bool, EyeSide | None, bool, bool, Finish | None, bool, str | int | None, str | None
]
"""The mesh; whether it casts shadows; its eye; the fields of its `Style`; whether its bones are
posed; its animation; and its only user, if any. It is a plain tuple, as one is made for every model
that moves."""


class _Put(NamedTuple):
    """The models that go into one batch."""

    names: list[str]
    models: list[Model]
    rows: list[int]


class SceneLayer:
    def __init__(
        self, meshes: MeshCache, shaders: ModelShaders, primitive_program: moderngl.Program
    ) -> None:
        self.scene: Scene | None = None
        self.batches: dict[BatchKey, Batch] = {}
        self.primitives: dict[str, Primitives] = {}
        self.billboards: dict[str, Billboard] = {}
        self.environments: dict[str, PlacedEnvironment] = {}
        self.eyes: dict[str, EyeSide] = {}
        """Of the things that only one eye sees, by their own word or by an ancestor's."""
        self._lights: dict[str, PlacedLight] = {}
        self._meshes, self._shaders, self._primitive_program = meshes, shaders, primitive_program
        self._tracker = SceneTracker()
        self._keys: dict[str, BatchKey] = {}

    def lights(self, most_copies: int) -> list[PlacedLight]:
        """The scene's own, and then those of its models' files."""
        lights = list(self._lights.values())
        for key, batch in self.batches.items():
            if batch.mesh.lights:
                lights += lights_in(batch, str(key[0]), most_copies)
        return lights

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
        eyes = self._follow_eyes(changed, scene.objects if scene else {})
        puts: defaultdict[BatchKey, _Put] = defaultdict(lambda: _Put([], [], []))
        shadows = []
        for row, (name, thing) in enumerate(changed.items()):
            if isinstance(thing, Model) and (key := _key_of(name, thing, eyes.get(name))):
                self._keys[name] = key
                names, models, indices = puts[key]
                names.append(name)
                models.append(thing)
                indices.append(row)
            elif isinstance(thing, Instances) and (key := _key_of(name, thing, eyes.get(name))):
                self._keys[name] = key
                rows = rows_of_instances(thing, positions[row], orientations[row])
                shadows.append((batch := self._batch(key)).replace_all(rows))
                if isinstance(batch, AnimatedBatch):
                    batch.play_copies(thing)
                self._shade(batch, name, thing)
            elif isinstance(thing, Points | Lines):
                place = positions[row], orientations[row]
                self.primitives[name] = Primitives(self._primitive_program, thing, *place)
            elif isinstance(thing, Light | Environment):
                self._add_lighting(name, thing, positions[row], orientations[row])
            elif isinstance(thing, Text | Picture | Video):
                from sensepipe_plugins.drawing.billboards import Billboard  # which imports fonts

                self.billboards[name] = Billboard.of(thing, positions[row], orientations[row])
        for key, (names, models, indices) in puts.items():
            rows = rows_of_models(models, positions[indices], orientations[indices])
            batch = self._batch(key)
            shadows.append(batch.put(names, rows))
            if isinstance(batch, RiggedBatch):
                batch.pose_models(names, models)
            if (colors := models[0].colors) is not None:  # then it has the batch to itself
                batch.colors = batch.colors or VertexColors(batch.mesh)
                batch.colors.write(colors)
            self._shade(batch, names[0], models[0])
        if scene and len(self.billboards) > 1:  # later ones cover earlier
            self.billboards = _in_order(self.billboards, scene)
        if scene and (len(self._lights) > 1 or len(self.environments) > 1):  # the first ones count
            self._lights = _in_order(self._lights, scene)
            self.environments = _in_order(self.environments, scene)
        return shadows + self._leave_batches(old_keys)

    def _shade(self, batch: Batch, name: str, thing: Model | Instances) -> None:
        if thing.shader:  # then it has the batch to itself
            batch.shader = batch.shader or self._shaders.of(name, thing.shader, batch.mesh.bounds)
            batch.shader.values = thing.uniforms or {}

    def _drop_unbatched(self, names: list[str]) -> None:
        for name in self.primitives.keys() & names if self.primitives else ():
            self.primitives.pop(name).release()
        for kept in (self.billboards, self._lights, self.environments, self.eyes):
            for name in kept.keys() & names if kept else ():
                del kept[name]

    def _follow_eyes(
        self, changed: dict[str, Thing], things: dict[str, Thing]
    ) -> dict[str, EyeSide]:
        """The children of a thing that has changed are among the changed too."""
        eyes = self.eyes
        own = {name: eye for name, thing in changed.items() if (eye := getattr(thing, "eye", None))}
        eyes |= own
        settled = set(own)
        for name in changed if eyes else ():
            chain: list[str] = []
            ancestor: str | None = name
            while ancestor in changed and ancestor not in settled:
                chain.append(ancestor)
                ancestor = things[ancestor].parent
            settled.update(chain)
            if ancestor in eyes:
                eyes |= dict.fromkeys(chain, eyes[ancestor])
        return eyes

    def _add_lighting(
        self, name: str, thing: Light | Environment, position: Floats, orientation: Floats
    ) -> None:
        is_placed, eye = np.isfinite(position).all(), self.eyes.get(name)
        turn = rotation_matrix(orientation) if is_placed else np.eye(3)
        if isinstance(thing, Light):
            self._lights[name] = PlacedLight(name, thing, position, -turn[:, 2], eye)
        elif is_placed:
            self.environments[name] = PlacedEnvironment(name, thing, turn.T, eye)

    def _batch(self, key: BatchKey) -> Batch:
        if (batch := self.batches.get(key)) is None:
            mesh, casts_shadow, eye, keeps_colors, is_translucent, finish, is_posed, clip, _ = key
            style = Style(keeps_colors, is_translucent, finish)
            common = self._meshes.acquire(mesh), SUN_AXES if casts_shadow else None, style, eye
            if clip is not None:
                batch = AnimatedBatch(*common, str(mesh), clip)
            else:
                batch = PosedBatch(*common, str(mesh)) if is_posed else Batch(*common)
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
            batch, (mesh, *_, only_user) = self.batches[key], key
            if only_user is None and len(names) < len(batch):
                shadows.append(batch.remove(names))
                continue
            shadows.append(batch.shadow_extent())
            batch.release()
            self._meshes.release(mesh)
            del self.batches[key]
        return shadows


def _in_order(some: dict[str, T], scene: Scene) -> dict[str, T]:
    return {name: some[name] for name in scene.objects if name in some}


def _key_of(name: str, thing: Model | Instances, eye: EyeSide | None) -> BatchKey | None:
    """None for a thing with nothing to draw."""
    mesh = thing.mesh
    if not isinstance(mesh, str) and thing.is_empty():
        return None
    is_opaque, is_plain = thing.opacity >= 1, thing.colors is None
    own = None if is_plain and isinstance(thing, Model) else f"{type(thing).__name__} {name}"
    if thing.shader:
        own = f"{type(thing).__name__} {name} {thing.shader}"
    metallic, roughness, emissive, finish = thing.metallic, thing.roughness, thing.emissive, None
    if not is_plain and emissive is None and isinstance(thing, Model):
        emissive = "black"  # its vertex colours stand for all of its look
    if not (metallic is None and roughness is None and emissive is None and thing.lit):
        finish = Finish(metallic, roughness, emissive, thing.lit)
    return (
        mesh if isinstance(mesh, str) else MeshValue(mesh),
        thing.shadow and is_opaque and eye is None,  # or the other eye would see its shadow
        eye,
        is_plain and thing.color is None,
        not is_opaque,
        finish,
        isinstance(thing, Model) and bool(thing.bone_rotations or thing.bone_positions),
        thing.animation,
        own,
    )
