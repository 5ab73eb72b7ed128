"""One person's figure: how it is posed, how large it is, and where it stands."""

import math

import numpy as np

from sensepipe import Model, vec
from sensepipe_plugins.scene.avatar.figure import Figure
from sensepipe_plugins.scene.avatar.posture import Posture
from sensepipe_plugins.scene.avatar.segments import Joints
from sensepipe_plugins.scene.avatar.steadying import GapFiller, OneEuroFilter, eased

ANKLE_HEIGHT = 0.042
"""As a share of a person's."""
LEAST_JUMP, GROUND_MEMORY = 0.04, 1.5
"""Feet are on the ground unless they are so many metres above where they were in these seconds."""


class Follower:
    """Follows one person with a figure, which `model` shows at rest."""

    def __init__(self, figure: Figure, model: Model, smoothing: float) -> None:
        self.model = model
        self.seen_at = -math.inf
        self.sole = 0.0
        """The height of its lowest foot."""
        self.clearance = 0.0
        """How far the person's feet are off the ground."""
        self._figure, self._smoothing = figure, smoothing
        self.posture = Posture(smoothing)
        self._gaps = GapFiller()
        self._lift = 0.0
        """From where its trunk would have it, to where its feet do."""
        self._level: OneEuroFilter | None = None
        self._ground = math.inf

    def update(self, joints: Joints, time: float) -> None:
        seconds = min(max(time - self.seen_at, 1e-3), 0.25)
        joints = self._gaps.filled(joints, seconds)
        self.posture.update(joints, seconds)
        pose, bounds = self._figure.pose(self.posture.turns), self._figure.bounds
        scale = self.posture.height / self._figure.height
        origin = self.posture.middle - scale * pose.middle
        soles = {ankle: origin[1] + scale * sole for ankle, sole in pose.soles.items()}
        self._meet_ground(joints, soles, seconds)
        self.seen_at, self.sole = time, min(soles.values()) + self._lift
        self.model = self.model.replace(
            size=scale * float(np.ptp(bounds, axis=0).max()),
            position=origin + vec(0, self._lift, 0) + scale * bounds.mean(axis=0),
            bone_rotations=pose.rotations,
            bone_positions=pose.positions or None,
        )

    def _meet_ground(self, joints: Joints, soles: dict[str, float], seconds: float) -> None:
        """Its legs are its own, so it is raised or lowered until its lowest foot meets theirs."""
        if not (seen := [ankle for ankle in soles if ankle in joints]):
            self._level = None
            self.clearance *= 1 - eased(seconds, 0.1)
            return
        own = min(soles[ankle] for ankle in seen)
        theirs = min(joints[ankle][1] for ankle in seen) - ANKLE_HEIGHT * self.posture.height
        theirs -= own - min(soles.values())  # the foot that is not seen may be the lower
        if self._level is None:
            first = theirs if math.isinf(self.seen_at) else min(soles.values()) + self._lift
            self._level = OneEuroFilter(vec(0, first, 0), self._smoothing)
            self._ground = theirs
        level = float(self._level.move(vec(0, theirs, 0), seconds)[1])
        self._lift = level - min(soles.values())
        self._ground += max(level - self._ground, 0) * eased(seconds, GROUND_MEMORY)
        self._ground = min(self._ground, level)
        self.clearance = max(level - self._ground - LEAST_JUMP, 0)
