"""Follows the scenes of one source, and works out again only the colliders that have changed."""

import math
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from sensepipe import BadMessage, Instances, Mesh, Model, Scene, SceneChanges, SceneTracker
from sensepipe.geometry import ZERO, Floats, compose_each, rotate_each
from sensepipe_plugins.haptics._colliders import ColliderSet
from sensepipe_plugins.haptics.collider_table import ColliderTable
from sensepipe_plugins.haptics.collision_meshes import CollisionMesh, CollisionMeshes, HeldPose

MOST_SOLIDS = 1_000_000


class Material(NamedTuple):
    """How a surface feels."""

    stiffness: float
    friction: float
    damping: float


class Location(NamedTuple):
    """Where the tick has a model, and where that row's origin is in the model's frame."""

    source: int
    row: int
    id: int
    origin: Floats


class SceneColliders:
    """Each solid thing keeps one row of a table. That of an `Instances` points to its own table."""

    def __init__(self, source: int, default: Material, watched: bool) -> None:
        self.count = 0
        """Of solid models and copies."""
        self.next_expiry = math.inf
        """When `update` must be called again, even with no scene."""
        self.first_unfelt: str | None = None
        """The first solid thing that was passed over, as it had no one pose."""
        self._source, self._default, self._watched = source, default, watched
        self._tracker, self._meshes = SceneTracker(), CollisionMeshes()
        self._table = ColliderTable((source,))
        self._rows: dict[str, int] = {}
        self._free_rows: list[int] = []
        self._names: dict[int, str] = {}
        self._removed_names: dict[int, str] = {}
        self._mesh_of: dict[str, tuple[str | Mesh, HeldPose | None, CollisionMesh]] = {}
        self._copies: dict[int, ColliderTable] = {}
        self._copy_sets: dict[int, ColliderSet] = {}

    def update(self, scene: Scene | None, now: float) -> ColliderSet:
        """With no scene, it only lets go of what it has held. Raises BadFile or BadMessage."""
        if scene is not None:
            self._apply(self._changes_in(scene), now)
        for row, table in self._copies.items():
            if table.next_expiry <= now:
                self._build_copies(row, now)
        built = self._table.build(now, self._copy_sets.values())
        self.next_expiry = min(t.next_expiry for t in [self._table, *self._copies.values()])
        return built

    def name_of(self, thing: int) -> str:
        """By its id, or nothing. The tick may still feel one that the last update removed."""
        return self._names.get(thing) or self._removed_names.get(thing, "")

    def locate(self, name: str) -> Location | None:
        """None for what is not felt. An update may be under way, so the tick checks the id."""
        if (row := self._rows.get(name)) is None:
            return None
        return Location(self._source, row, self._id_of(name), self._table.origins.get(row, ZERO))

    def _id_of(self, name: str) -> int:
        """Halved, to leave room for adding a copy's row."""
        return hash((self._source, name)) >> 1

    def _changes_in(self, scene: Scene) -> SceneChanges:
        changes = self._tracker.update(scene)
        if self._watched and self._meshes.forget_saved():
            self._mesh_of = {k: v for k, v in self._mesh_of.items() if isinstance(v[0], Mesh)}
            return SceneTracker().update(scene)._replace(removed=changes.removed)
        return changes

    def _apply(self, changes: SceneChanges, now: float) -> None:
        gone = list(changes.removed)
        models: list[tuple[int, str, Model]] = []
        instances: list[tuple[int, str, Instances]] = []
        for index, (name, thing) in enumerate(changes.changed.items()):
            had_copies = self._rows.get(name) in self._copies
            if not isinstance(thing, Model | Instances) or not thing.solid or thing.is_empty():
                gone.append(name)
            elif (thing.animation is not None and not _has_one_pose(thing)) or _is_posed(thing):
                # Its rest pose would push the hand where nothing is seen.
                self.first_unfelt = self.first_unfelt or name
                gone.append(name)
            elif isinstance(thing, Model):
                models.append((index, name, thing))
                if had_copies:
                    gone.append(name)
            else:
                instances.append((index, name, thing))
                if not had_copies:
                    gone.append(name)
        self._remove(gone)
        self._add([name for _, name, _ in [*models, *instances] if name not in self._rows])
        counts = {row: len(table.rows) for row, table in self._copies.items()}
        counts |= {self._rows[name]: len(thing.positions) for _, name, thing in instances}
        self.count = len(self._rows) - len(counts) + sum(counts.values())
        check_count(self.count)
        self._place_models(models, changes, now)
        for index, name, thing in instances:
            self._place_copies(
                name, thing, changes.positions[index], changes.orientations[index], now
            )

    def _remove(self, names: list[str]) -> None:
        rows = [self._rows.pop(name) for name in names if name in self._rows]
        ids = self._table.rows["id"][rows].tolist()
        self._removed_names = {thing: self._names[thing] for thing in ids}
        for thing in ids:
            del self._names[thing]
        for name in names:
            self._mesh_of.pop(name, None)
        for row in rows:
            self._copies.pop(row, None)
            self._copy_sets.pop(row, None)
        self._table.clear(rows)
        self._free_rows += rows

    def _add(self, names: list[str]) -> None:
        for name in names:
            self._rows[name] = self._free_rows.pop() if self._free_rows else len(self._rows)
        self._table.grow_to(len(self._rows))
        ids = [self._id_of(name) for name in names]
        self._table.rows["id"][[self._rows[name] for name in names]] = ids
        self._names.update(zip(ids, names, strict=True))

    def _place_models(
        self, models: list[tuple[int, str, Model]], changes: SceneChanges, now: float
    ) -> None:
        batches = defaultdict(list)
        for index, name, model in models:
            batch = self._mesh_for(name, model), model.size is None, type(model.size) is tuple
            batches[batch].append((index, self._rows[name], model.size, self._material_of(model)))
        for (mesh, is_unsized, _), members in batches.items():
            indices, rows, sizes, materials = map(np.array, zip(*members, strict=True))
            poses = changes.positions[indices], changes.orientations[indices]
            self._table.place(rows, mesh, poses, None if is_unsized else sizes, materials, now)

    def _place_copies(
        self, name: str, thing: Instances, position: Floats, orientation: Floats, now: float
    ) -> None:
        row, count = self._rows[name], len(thing.positions)
        table = self._copies.get(row)
        if table is None or len(table.rows) != count:
            table = self._copies[row] = ColliderTable((self._source, row), count)
            table.rows["id"] = self._table.rows["id"][row] + np.arange(count)
        if count:
            mesh, poses = self._mesh_for(name, thing), _poses_of(thing, position, orientation)
            materials = np.broadcast_to(self._material_of(thing), (count, 5))
            table.place(np.arange(count), mesh, poses, _sizes_of(thing), materials, now, True)
        self._build_copies(row, now)

    def _build_copies(self, row: int, now: float) -> None:
        self._copy_sets[row] = built = self._copies[row].build(now)
        self._table.rows["members"][row] = built.address

    def _mesh_for(self, name: str, thing: Model | Instances) -> CollisionMesh:
        last, mesh, pose = self._mesh_of.get(name), thing.mesh, None
        if thing.animation is not None:
            pose = HeldPose(thing.animation, thing.animation_time or 0, thing.animation_loop)
        if last is None or type(last[0]) is not type(mesh) or last[0] != mesh or last[1] != pose:
            last = self._mesh_of[name] = mesh, pose, self._meshes.get(mesh, pose)
        return last[2]

    def _material_of(self, thing: Model | Instances) -> tuple[float, ...]:
        """As the tick's own `Material`."""
        stiffness, friction, damping = self._default
        friction = friction if thing.friction is None else thing.friction
        static_friction = friction if thing.static_friction is None else thing.static_friction
        return (
            stiffness if thing.stiffness is None else thing.stiffness,
            min(friction, static_friction),
            damping if thing.damping is None else thing.damping,
            static_friction,
            thing.bumps,
        )


def check_count(solids: int) -> None:
    """Raises BadMessage if a stylus cannot take so many."""
    if solids > MOST_SOLIDS:
        raise BadMessage(
            f"{solids:,} solid models and instances are past a stylus's limit of {MOST_SOLIDS:,}. "
            "Set solid = false on those that need not be felt."
        )


def _is_posed(thing: Model | Instances) -> bool:
    return isinstance(thing, Model) and bool(thing.bone_rotations or thing.bone_positions)


def _has_one_pose(thing: Model | Instances) -> bool:
    phases = thing.animation_phases if isinstance(thing, Instances) else None
    return thing.animation_time is not None and (phases is None or not phases.any())


def _poses_of(thing: Instances, position: Floats, orientation: Floats) -> tuple[Floats, Floats]:
    """Of its copies, in the room."""
    with np.errstate(all="ignore"):
        positions = position + rotate_each(orientation, thing.positions.astype(np.float64))
        if thing.orientations is None:
            return positions, np.broadcast_to(orientation, (len(positions), 4))
        own = thing.orientations.astype(np.float64)
        return positions, compose_each(orientation, own / np.linalg.norm(own, axis=1)[:, None])


def _sizes_of(thing: Instances) -> Floats | None:
    if thing.sizes is not None:
        return thing.sizes.astype(np.float64)
    if thing.size is None:
        return None
    return np.broadcast_to(thing.size, (len(thing.positions), *np.shape(thing.size)))
