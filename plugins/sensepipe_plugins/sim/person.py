"""A simulated person, made of capsules."""

import math

import numpy as np

from sensepipe import Pose, vec
from sensepipe.geometry import Floats

HEAD_HEIGHT = 1.62
"""From the floor to the middle of the head."""


def capsules(head: Pose, time: float) -> Floats:
    """Rows of two ends and a radius, in the room. The person stands upright under `head`."""
    rows = [
        ((0, 0.025, 0), (0, -0.025, -0.005), 0.088),  # head
        ((0, -0.08, 0.02), (0, -0.2, 0.03), 0.052),  # neck
        ((-0.16, -0.245, 0.03), (0.16, -0.245, 0.03), 0.065),  # shoulders
    ]
    for side in (-1, 1):
        lift = 0.5 + 0.5 * math.sin(1.1 * time + side)
        elbow = vec(side * 0.26, -0.52, 0.02)
        hand = elbow + 0.32 * vec(
            side * 0.3, -math.cos(0.3 + 1.6 * lift), -math.sin(0.3 + 1.6 * lift)
        )
        rows += [
            ((side * 0.065, -0.31, 0.02), (side * 0.055, -0.68, 0.02), 0.105),  # trunk
            ((side * 0.2, -0.26, 0.03), tuple(elbow), 0.046),  # upper arm
            (tuple(elbow), tuple(hand), 0.038),  # forearm and hand
            ((side * 0.085, -0.75, 0.02), (side * 0.11, -1.14, 0), 0.078),  # thigh
            ((side * 0.11, -1.14, 0), (side * 0.12, 0.05 - HEAD_HEIGHT, 0.03), 0.052),  # shin
        ]
    starts, ends, radii = map(np.array, zip(*rows, strict=True))
    return np.column_stack([head.to_room(starts), head.to_room(ends), radii])


def wander(time: float) -> Floats:
    """An idle drift, from -1 to 1 on each axis."""
    return vec(math.sin(0.8 * time), 0.4 * math.sin(1.3 * time), math.sin(0.5 * time))
