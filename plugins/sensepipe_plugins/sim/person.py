"""The person whom `sim.camera` sees."""

import math

from sensepipe import Pose, vec
from sensepipe.geometry import Floats, rotation_matrix
from sensepipe_plugins.sim.anatomy import Arm, Build, Figure, Posture, figure

HEAD_HEIGHT = 1.64
"""From the floor to the middle of the head."""


def idling(head: Pose, time: float) -> Figure:
    """Someone standing under `head`, slowly raising and lowering each hand."""

    def arm(side: int) -> Arm:
        lift = 0.5 + 0.5 * math.sin(1.1 * time + side)
        hand = vec(side * 0.3, -0.1 + 0.5 * lift, -0.12 - 0.12 * math.sin(math.pi * lift / 2))
        return Arm(hand, elbow=vec(side * 0.3, -1, 0.4), palm=vec(1, 0, 0))

    standing = figure(Build(), Posture(arms=(arm(-1), arm(1))))
    turn = rotation_matrix(head.orientation)
    return standing.moved(turn, head.position - turn @ standing.joints["head"])


def wander(time: float) -> Floats:
    """An idle drift, from -1 to 1 on each axis."""
    return vec(math.sin(0.8 * time), 0.4 * math.sin(1.3 * time), math.sin(0.5 * time))
