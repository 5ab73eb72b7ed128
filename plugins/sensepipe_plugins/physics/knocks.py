"""Tells knocks from resting contacts."""

import math

import numpy as np

from sensepipe import Contact
from sensepipe_plugins.physics.compiler import MOVABLE, CompiledWorld
from sensepipe_plugins.physics.contact_law import Contacts

KNOCK_SPEED = 0.05
"""The slowest closing speed that counts."""
_QUIET_SECONDS = 0.04
"""Two things that go on closing, with no pause of this long, have knocked only once."""


class KnockDetector:
    def __init__(self) -> None:
        self._last: dict[frozenset[str], float] = {}

    def knocks(self, contacts: Contacts, world: CompiledWorld, time: float) -> list[Contact]:
        """One for each pair of things, in the middle of the points at which they close."""
        speeds, geoms = -contacts.velocities[:, 0], contacts.geoms
        rows_of: dict[frozenset[str], list[int]] = {}
        for row in np.flatnonzero(speeds > KNOCK_SPEED).tolist():
            first, second = geoms[row].tolist()
            pair = frozenset((world.geom_names[first], world.geom_names[second]))
            rows_of.setdefault(pair, []).append(row)
        found = []
        for pair, rows in rows_of.items():
            if time - self._last.get(pair, -math.inf) > _QUIET_SECONDS:
                row = max(rows, key=speeds.__getitem__)
                (struck, moving), normal = geoms[row], contacts.frames[row, 0].copy()
                if world.model.geom_group[moving] != MOVABLE:
                    struck, moving, normal = moving, struck, -normal
                names = world.geom_names[moving], world.geom_names[struck]
                point, speed = contacts.points[rows].mean(axis=0), float(speeds[row])
                found.append(
                    Contact(time=time, names=names, point=point, normal=normal, speed=speed)
                )
            self._last[pair] = time
        if found:
            self._last = {
                pair: at for pair, at in self._last.items() if time - at <= _QUIET_SECONDS
            }
        return found
