"""What a reader of scenes needs, so that it pays only for what has changed."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from sensepipe.channels._scenes import update_in_place
from sensepipe.geometry import Floats, compose_each, rotate_each
from sensepipe.messages.scene import Scene
from sensepipe.messages.things import Thing


class SceneChanges(NamedTuple):
    """How a scene differs from the one before it."""

    changed: dict[str, Thing]
    """The things that are new or different, or that are carried by one that is."""
    positions: Floats
    """A row for each of those, in the room. It is NaN for one that has no usable place."""
    orientations: Floats
    """A quaternion for each of those, in the room."""
    removed: list[str]
    """The names of the things that have gone."""


class SceneTracker:
    """Follows the scenes of one source."""

    def __init__(self) -> None:
        self._things: dict[str, Thing] = {}
        self._children: defaultdict[str, set[str]] = defaultdict(set)

    def update(self, scene: Scene | None) -> SceneChanges:
        """An input gives the very same object for a thing that has not changed."""
        things, removed = scene.objects if scene else {}, []
        if (before := update_in_place(self._things, things)) is not None:
            changed = {name: things[name] for name in before}
        else:
            before, self._things = self._things, dict(things)
            changed = {name: new for name, new in things.items() if new is not before.get(name)}
            removed = [name for name in before if name not in things]
        for name in removed:
            self._move(name, before[name].parent, None)
        for name, thing in changed.items():
            if thing.parent != (old_parent := before[name].parent if name in before else None):
                self._move(name, old_parent, thing.parent)
        waiting = [name for name in changed if name in self._children] if self._children else []
        while waiting:
            for child in sorted(self._children.get(waiting.pop(), ())):
                if child not in changed:
                    changed[child] = things[child]
                    waiting.append(child)
        return SceneChanges(changed, *room_places(changed, things), removed)

    def _move(self, name: str, old_parent: str | None, new_parent: str | None) -> None:
        if old_parent is not None:
            self._children[old_parent].discard(name)
            if not self._children[old_parent]:
                del self._children[old_parent]
        if new_parent is not None:
            self._children[new_parent].add(name)


def room_places(wanted: dict[str, Thing], things: dict[str, Thing]) -> tuple[Floats, Floats]:
    """The positions and unit orientations of some of a scene's things, in the room."""
    rows, members = {name: row for row, name in enumerate(wanted)}, list(wanted.values())
    parents = []
    for thing in members:  # which grows, to hold their ancestors
        if thing.parent is not None and thing.parent not in rows:
            rows[thing.parent] = len(members)
            members.append(things[thing.parent])
        parents.append(-1 if thing.parent is None else rows[thing.parent])
    positions = np.concatenate([(), *[thing.position for thing in members]]).reshape(-1, 3)
    turns = np.concatenate([(), *[thing.orientation for thing in members]]).reshape(-1, 4)
    with np.errstate(all="ignore"):
        turns /= np.linalg.norm(turns, axis=1, keepdims=True)
        above = np.array(parents, np.intp)
        # Pointer jumping: each round doubles the length of the chains that have been joined.
        while (below := np.flatnonzero(above >= 0)).size:
            up = above[below]
            positions[below] = positions[up] + rotate_each(turns[up], positions[below])
            turns[below] = compose_each(turns[up], turns[below])
            above[below] = above[up]
        positions[~np.isfinite(positions.sum(axis=1) + turns.sum(axis=1))] = np.nan
    return positions[: len(wanted)], turns[: len(wanted)]
