"""The person whom `sim.camera` sees."""

import math

from sensepipe import Pose, vec
from sensepipe.geometry import Floats, rotation_matrix
from sensepipe_plugins.sim.anatomy import Arm, Figure, Leg, Posture, Proportions, figure

HEAD_HEIGHT = 1.64
"""From the floor to the middle of the head."""
LEGS, GRAVITY = 0.84, 9.81
CROUCH, CROUCH_SECONDS = 0.16, 0.12


def idling(head: Pose, time: float, crouch: float = 0) -> Figure:
    """Someone under `head`, slowly raising and lowering each hand. Legs shorten by `crouch`."""

    def arm(side: int) -> Arm:
        lift = 0.5 + 0.5 * math.sin(1.1 * time + side)
        hand = vec(side * 0.3, -0.1 + 0.5 * lift, -0.12 - 0.12 * math.sin(math.pi * lift / 2))
        return Arm(hand, elbow=vec(side * 0.3, -1, 0.4), palm=vec(1, 0, 0))

    bend = math.acos(1 - crouch / LEGS)
    leg = Leg(forward=bend, bend=2 * bend)
    standing = figure(Proportions(), Posture(arms=(arm(-1), arm(1)), legs=(leg, leg)))
    turn = rotation_matrix(head.orientation)
    return standing.moved(turn, head.position - turn @ standing.joints["head"])


def wander(time: float) -> Floats:
    """An idle drift, from -1 to 1 on each axis."""
    return vec(math.sin(0.8 * time), 0.4 * math.sin(1.3 * time), math.sin(0.5 * time))


def jump_rise(height: float, seconds: float) -> float | None:
    """How far above standing, so long into a jump: a crouch, a flight and a landing. None after."""
    speed = math.sqrt(2 * GRAVITY * height)
    push, flight = math.pi / 2 * CROUCH / speed, 2 * speed / GRAVITY
    from_ends = flight / 2 + push + CROUCH_SECONDS
    from_ends -= abs(seconds - from_ends)  # the landing is the take-off, backward
    if from_ends < 0:
        return None
    if from_ends < CROUCH_SECONDS:
        return -CROUCH * math.sin(math.pi / 2 * from_ends / CROUCH_SECONDS) ** 2
    if (flown := from_ends - CROUCH_SECONDS - push) < 0:
        return CROUCH * math.sin(math.pi / 2 * flown / push)
    return speed * flown - GRAVITY / 2 * flown**2
