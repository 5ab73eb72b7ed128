"""Things that overlap, and have no room to come apart."""

import math
from typing import Any

import mujoco
import numpy as np

from sensepipe_plugins.physics.contact_law import DEEP_OVERLAP

_SECONDS, _LEAST_PROGRESS = 0.5, 0.001
_AWAKE = mujoco.mjtSleepState.mjS_AWAKE.value
Pair = tuple[int, int]


class WedgeDetector:
    """Two geoms are wedged if they are deeply sunk, and no less so than half a second ago."""

    def __init__(self, model: Any) -> None:
        self._geom_bodies = model.geom_bodyid
        self._sunk: dict[Pair, tuple[float, float]] = {}
        """Each pair's depth when it last made progress, and the time of that."""

    def wedged(self, data: Any, time: float) -> list[Pair]:
        depths: dict[Pair, float] = {}
        for row in np.flatnonzero(data.contact.dist < -DEEP_OVERLAP):
            pair = tuple(data.contact.geom[row].tolist())
            depths[pair] = max(depths.get(pair, 0), -data.contact.dist[row])
        self._sunk = {
            pair: progress
            for pair, progress in self._sunk.items()
            # What has gone to sleep has no contacts, but is as sunk as it was.
            if pair in depths or _AWAKE not in data.body_awake[self._geom_bodies[list(pair)]]
        }
        for pair, depth in depths.items():
            if depth < self._sunk.get(pair, (math.inf, time))[0] - _LEAST_PROGRESS:
                self._sunk[pair] = depth, time
        return [pair for pair, (_, since) in self._sunk.items() if time - since > _SECONDS]
