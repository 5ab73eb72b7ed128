"""The things that a world was given, kept up to date from its scenes."""

import math
from collections.abc import Callable

import numpy as np

from sensepipe import BadFile, BadMessage, Instances, Model, Scene, SceneTracker, Thing
from sensepipe_plugins.physics import solids
from sensepipe_plugins.physics.followers import Follower
from sensepipe_plugins.physics.shapes import Piece, ShapeCache
from sensepipe_plugins.physics.solids import Solid

MAX_MOVING, MAX_COPIES, MAX_PIECES = 1000, 5000, 20_000


class Layout:
    """Says what the simulation must do about each change. That resets the flags when it has."""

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
        self._warn, self._tracker, self._shapes = warn, SceneTracker(), ShapeCache(warn)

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
            old, self.solids[name] = self.solids.get(name), solid
            self.needs_compiling |= old is None or not solids.is_built_alike(old, solid)
            if solid.mass is None:
                self.lost.discard(name)
            elif old is None or old.mass is None or not solids.starts_alike(old, solid):
                self.restarted[name] = None
                self.needs_compiling |= name in self.lost
                self.lost.discard(name)
            self._follow(name, solid, stamps.get(name, now), now, slack)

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
                copies = [self._shapes.pieces(solid.thing.mesh, size) for size in solid.sizes()]
                if not all(copies):
                    raise ValueError("its mesh has no triangles")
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

    def _solid_of(self, name: str, thing: Thing, pose: np.ndarray) -> Solid | None:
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
        self.lost.discard(name)


def _reach(piece: Piece) -> float:
    if piece.vertices is None:
        return math.hypot(*piece.half_sizes)
    return float(np.linalg.norm(piece.vertices, axis=1).max())
