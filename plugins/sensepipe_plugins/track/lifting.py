"""Lifts a person's landmarks from the picture to three dimensions, outward from their trunk."""

import numpy as np

from sensepipe.geometry import Floats, unit
from sensepipe_plugins.track.landmarks import pose

_LIMBS = (
    (pose.SHOULDERS + pose.HIPS, pose.ELBOWS + pose.KNEES, np.repeat([0.28, 0.41], 2)),
    (pose.ELBOWS + pose.KNEES, pose.WRISTS + pose.ANKLES, np.repeat([0.25, 0.4], 2)),
    (pose.WRISTS * 2, pose.INDEX_KNUCKLES + pose.LITTLE_KNUCKLES, np.full(4, 0.08)),
)
"""In rounds: where bones start, where they end, and their lengths for the usual height."""
LENGTH_ERROR, DEPTH_ERROR = 0.08, 0.3
"""As fractions of a bone's length: of that length, and of the model's guess at its depth."""
_DEPTHS = np.linspace(-1.1, 1.1, 45)


def lift(rays: Floats, world: Floats, distances: Floats, scale: float) -> Floats:
    """Each landmark's place on its line of sight, in the camera's frame.

    `world` is the model's figure, and `distances` are of the head, the chest and the pelvis.
    `scale` is this person's height over the usual one.
    """
    ranges = np.full(len(rays), distances[0])
    for pair, distance in zip((pose.EARS, pose.SHOULDERS, pose.HIPS), distances, strict=True):
        offsets = (world[pair] - world[pair].mean(axis=0)) * scale
        ranges[pair] = ((distance * unit(rays[pair].sum(axis=0)) + offsets) * rays[pair]).sum(1)
    nearest = distances[1] / 4
    for starts, ends, lengths in _LIMBS:
        points = rays[starts] * ranges[starts, None].clip(nearest)
        ranges[ends] = bone_ranges(points, rays[ends], world[ends] - world[starts], lengths * scale)
    return np.asarray(rays * ranges[:, None].clip(nearest))


def bone_ranges(starts: Floats, rays: Floats, guesses: Floats, lengths: Floats) -> Floats:
    """How far along each ray a bone ends, given where it starts and a guess at its direction.

    A bone that looks as long as it is cannot point at the camera, whatever the guess. The answer
    is the mean of the posterior, which unlike its peak never flips between near and far.
    """
    along = (starts * rays).sum(axis=1)
    across = np.linalg.norm(starts - along[:, None] * rays, axis=1) / lengths
    guessed = (guesses * rays).sum(axis=1) / np.linalg.norm(guesses, axis=1).clip(1e-9)
    stretches = np.hypot(across[:, None], _DEPTHS) - 1
    costs = (stretches / LENGTH_ERROR) ** 2 + ((_DEPTHS - guessed[:, None]) / DEPTH_ERROR) ** 2
    weights = np.exp((costs.min(axis=1, keepdims=True) - costs) / 2)
    return np.asarray(along + lengths * (weights @ _DEPTHS) / weights.sum(axis=1))
