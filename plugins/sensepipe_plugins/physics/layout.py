"""The things that a world was given, kept up to date from its scenes."""

import math
from collections.abc import Callable

import numpy as np

from sensepipe import BadFile, BadMessage, Instances, Mesh, Model, Scene, SceneTracker, Thing
from sensepipe.geometry import Floats
from sensepipe_plugins.physics import solids
from sensepipe_plugins.physics.followers import Follower
from sensepipe_plugins.physics.shapes import Piece, ShapeCache
from sensepipe_plugins.physics.solids import Solid

MAX_MOVING, MAX_COPIES, MAX_PIECES = 1000, 5000, 20_000
_SMALLEST = 0.001
_STEADY_SECONDS, _QUICK_TRIANGLES = 0.25, 100


class Layout:
    """Its flags say what the simulation must do about a change. `take_changes` resets them."""

    def __init__(self, warn: Callable[[str], None]) -> None:
        self.things: dict[str, Thing] = {}
        self.solids: dict[str, Solid] = {}
        self.followers: dict[str, Follower] = {}
        """For each solid that its node places, whether or not it has yet moved."""
        self.lost: set[str] = set()
        """Those that fell off the world. Each is left out until its node places it anew."""
        self.needs_compiling = False
        self.paths_changed = False
        self.restarted: dict[str, None] = {}
        """Those with a mass that are to begin from what their node wrote."""
        self._warn, self._tracker, self._shapes = warn, SceneTracker(), ShapeCache()
        self._reshaped: dict[str, float] = {}
        """When each mesh last changed, if that was lately."""
        self._deferred: dict[str, Mesh] = {}

    def update(
        self, things: dict[str, Thing], stamps: dict[str, float], now: float, slack: float
    ) -> None:
        """`stamps` has the time of the scene that gave each thing that has changed."""
        self.things = things
        changes = self._tracker.update(Scene(objects=things))
        for name in changes.removed:
            self._remove(name)
        poses = np.concatenate([changes.positions, changes.orientations], axis=1)
        for (name, thing), pose in zip(changes.changed.items(), poses, strict=True):
            if (solid := self._solid_of(name, thing, pose)) is None:
                self._remove(name)
                continue
            solid = self._debounced(name, solid, now)
            old, self.solids[name] = self.solids.get(name), solid
            self.needs_compiling |= old is None or not solids.is_built_alike(old, solid)
            if solid.mass is None:
                self.lost.discard(name)
            elif old is None or old.mass is None or not solids.starts_alike(old, solid):
                self.restarted[name] = None
                self.needs_compiling |= name in self.lost
                self.lost.discard(name)
            self._follow(name, solid, stamps.get(name, now), now, slack)

    def apply_deferred_meshes(self, now: float) -> None:
        """Take up the meshes that have stopped changing."""
        for name in [name for name, at in self._reshaped.items() if now - at > _STEADY_SECONDS]:
            del self._reshaped[name]
            if mesh := self._deferred.pop(name, None):
                solid = self.solids[name]
                self.solids[name] = solid._replace(thing=solid.thing.replace(mesh=mesh))
                self.needs_compiling = True

    def lose(self, name: str) -> None:
        self.lost.add(name)
        self.needs_compiling = True

    def pieces(self) -> dict[str, list[list[Piece]]]:
        """For each copy of each solid that can be simulated. The rest are named in a warning."""
        found: dict[str, list[list[Piece]]] = {}
        count = moving = 0
        for name, solid in self.solids.items():
            if name in self.lost:
                continue
            try:
                copies = self._pieces_of(name, solid)
                if count + sum(map(len, copies)) > MAX_PIECES:
                    raise ValueError(f"a world holds at most {MAX_PIECES:,} convex pieces")
                if moving == MAX_MOVING and solid.mass:
                    raise ValueError(f"a world holds at most {MAX_MOVING:,} things with a mass")
            except (BadFile, BadMessage, ValueError) as error:
                self._leave_out(name, error)
                continue
            found[name] = copies
            count, moving = count + sum(map(len, copies)), moving + bool(solid.mass)
            if name in self.followers and copies:
                self.followers[name].radius = max(map(_reach, copies[0]))
        self._shapes.forget_unused()
        return found

    def _pieces_of(self, name: str, solid: Solid) -> list[list[Piece]]:
        sizes = solid.sizes()
        shapes = {size: self._shapes.shape(solid.thing.mesh, size) for size in dict.fromkeys(sizes)}
        for pieces, misfit in shapes.values():
            if not pieces:
                raise ValueError("its mesh has no surface")
            if solid.mass and 2 * max(map(_reach, pieces)) < _SMALLEST:
                raise ValueError(f"it is under {_SMALLEST * 1000:g} mm across")
            if misfit:
                self._warn(
                    f'"{name}" is too intricate, so things may stop {misfit * 100:.1f} cm short of '
                    "it. Give it solid = false, and add simpler shapes with opacity = 0."
                )
        return [shapes[size].pieces for size in sizes]

    def _debounced(self, name: str, solid: Solid, now: float) -> Solid:
        """A large mesh that changes again and again keeps its old shape, until it pauses."""
        old, mesh = self.solids.get(name), solid.thing.mesh
        waiting = self._deferred.pop(name, None)
        if not (old and isinstance(mesh, Mesh) and len(mesh.triangles) > _QUICK_TRIANGLES):
            return solid
        changed_lately = name in self._reshaped
        if not solids.is_same_mesh(mesh, waiting or old.thing.mesh):
            self._reshaped[name] = now
        if not changed_lately or solids.is_same_mesh(mesh, old.thing.mesh):
            return solid
        self._deferred[name] = mesh
        self._warn(f'the mesh of "{name}" keeps changing. Physics takes it up only when it pauses.')
        return solid._replace(thing=solid.thing.replace(mesh=old.thing.mesh))

    def _solid_of(self, name: str, thing: Thing, pose: Floats) -> Solid | None:
        if not (isinstance(thing, Model | Instances) and solids.takes_part(thing)):
            return None
        try:
            if isinstance(thing, Instances) and len(thing.positions) > MAX_COPIES:
                raise ValueError(f"it has over {MAX_COPIES:,} copies. Give it solid = false")
            return solids.solid_of(thing, self.things, pose)
        except ValueError as error:
            self._leave_out(name, error)
            return None

    def _leave_out(self, name: str, error: Exception) -> None:
        self._warn(f'"{name}" is left out of the physics: {str(error).rstrip(".")}.')

    def _follow(self, name: str, solid: Solid, stamp: float, now: float, slack: float) -> None:
        follower = self.followers.get(name)
        if not solid.is_placed_by_node:
            self.followers.pop(name, None)
        elif follower is None or len(follower.targets) != len(solid.poses):
            self.followers[name] = Follower(solid.poses)
        else:
            was_still = not follower.has_moved
            follower.aim(solid.poses, stamp, now, slack)
            self.paths_changed |= follower.has_moved
            self.needs_compiling |= was_still and follower.has_moved

    def _remove(self, name: str) -> None:
        self.needs_compiling |= self.solids.pop(name, None) is not None
        self.followers.pop(name, None)
        self.restarted.pop(name, None)
        self._deferred.pop(name, None)
        self.lost.discard(name)


def _reach(piece: Piece) -> float:
    if piece.vertices is None:
        return math.hypot(*piece.half_sizes)
    return float(np.linalg.norm(piece.vertices, axis=1).max())
