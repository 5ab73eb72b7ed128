"""Random people, in random postures."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from sensepipe import vec
from sensepipe.geometry import Floats, rotation_matrix, unit, yaw_pitch_roll
from sensepipe_plugins.sim.anatomy import Arm, Figure, Leg, Posture, Proportions, figure

# Where a right hand goes, in the trunk's frame: how often, then the low and high corners.
HAND_PLACES = {
    "hanging": (0.27, (0.17, -0.28, -0.13), (0.31, -0.2, 0.06)),
    "swinging": (0.08, (0.18, -0.25, -0.35), (0.45, -0.05, 0.2)),
    "on the hip": (0.03, (0.17, -0.1, -0.1), (0.22, 0.05, 0)),
    "before the trunk": (0.16, (-0.15, -0.15, -0.45), (0.3, 0.42, -0.17)),
    "folded": (0.05, (-0.22, 0.1, -0.22), (-0.05, 0.4, -0.13)),
    "by the face": (0.08, (-0.08, 0.45, -0.35), (0.18, 0.72, -0.16)),
    "waving": (0.08, (0.2, 0.4, -0.3), (0.55, 0.85, 0.02)),
    "overhead": (0.04, (0, 0.8, -0.3), (0.55, 1.1, 0.05)),
    "pushing": (0.08, (-0.15, 0.1, -0.7), (0.45, 0.6, -0.45)),
    "anywhere": (0.10, (0.25, -0.2, -0.55), (0.85, 0.9, 0.1)),
}
_SHARES = np.array([share for share, *_ in HAND_PLACES.values()])


def turn(yaw: float, pitch: float, roll: float) -> Floats:
    """A rotation matrix, from angles in radians."""
    return rotation_matrix(yaw_pitch_roll([yaw, pitch, roll]))


def random_person(rng: Generator) -> tuple[Figure, str]:
    """A figure, and whether it is "standing", "walking", "sitting" or "squatting"."""
    stance = rng.choice(["standing", "walking", "sitting", "squatting"], p=[0.45, 0.2, 0.25, 0.1])
    lean = {"sitting": rng.uniform(-0.25, 0.7), "squatting": rng.uniform(0.1, 0.9)}.get(
        stance, rng.uniform(0, 0.8) if rng.random() < 0.1 else rng.normal(0.03, 0.07)
    )
    trunk = turn(rng.normal(0, 0.18), -lean, rng.normal(0, 0.09))
    head = turn(rng.normal(0, 0.35), rng.normal(0.35 * lean - 0.05, 0.2), rng.normal(0, 0.12))
    arms = random_arms(rng, trunk, is_sitting=stance == "sitting")
    return figure(random_build(rng), Posture(arms, _legs(rng, stance), trunk, head)), stance


def random_arms(rng: Generator, trunk: Floats, is_sitting: bool = False) -> tuple[Arm, Arm]:
    """The left and the right, with each hand in one of HAND_PLACES or in the lap."""
    places = rng.choice(list(HAND_PLACES), 2, p=_SHARES / _SHARES.sum())
    paired = rng.random() < 0.35
    if paired:
        places[1] = places[0]
    if is_sitting and rng.random() < 0.5:
        places[rng.integers(2)] = "lap"
    left, right = (
        _arm(rng, side, place, trunk) for side, place in zip((-1, 1), places, strict=True)
    )
    if paired and rng.random() < 0.5:  # people often move both arms alike
        left = mirrored(rng, right)
    return left, right


def mirrored(rng: Generator, arm: Arm) -> Arm:
    """The other arm, doing nearly the same."""
    hand = arm.hand * (-1, 1, 1) + rng.normal(0, 0.03, 3)
    return replace(arm, hand=hand, elbow=arm.elbow * (-1, 1, 1))


def random_build(rng: Generator) -> Proportions:
    """Mostly adults, of any girth, hair and clothes."""
    return Proportions(
        height=rng.uniform(0.68, 0.9) if rng.random() < 0.08 else rng.uniform(0.87, 1.1),
        girth=rng.uniform(0.85, 1.15) + rng.exponential(0.06),
        shoulders=rng.uniform(0.85, 1.15),
        head=rng.uniform(0.9, 1.12),
        neck=rng.uniform(0.2, 1.4),
        sleeves=rng.uniform(0.85, 1.35),
        hair=min(rng.exponential(0.012), 0.05),
        hair_length=rng.uniform(0.03, 0.25) * (rng.random() < 0.3),
        hem=rng.uniform(0, 0.35) * (rng.random() < 0.15),
    )


def _arm(rng: Generator, side: int, place: str, trunk: Floats) -> Arm:
    if place == "lap":
        hand = rng.uniform((0.05, -0.05, -0.45), (0.22, 0.05, -0.22))
    else:
        hand = rng.uniform(*HAND_PLACES[place][1:])
    hand[0] *= side
    if place == "lap":
        hand = trunk.T @ hand
    elif place == "hanging":  # from the shoulder, under gravity
        shoulder = vec(side * 0.18, 0.375, 0)
        hand = shoulder + trunk.T @ (hand - shoulder)
    outward = 2.0 if place == "on the hip" else rng.uniform(0, 1.2)
    elbow = vec(side * outward, -0.7, 0.5 if hand[1] < 0.2 else 0) + rng.normal(0, 0.2, 3)
    palm = unit(rng.normal(0, 0.5, 3) + ((0, 0, 1) if place == "hanging" else (1, 0, 0)))
    return Arm(hand, elbow, palm, spread=rng.uniform(0, 0.7 if place == "hanging" else 1))


def _legs(rng: Generator, stance: str) -> tuple[Leg, Leg]:
    stride, depth = rng.uniform(-0.5, 0.5), rng.uniform(0.4, 1.7)

    def leg(side: int) -> Leg:
        outward = abs(rng.normal(0.02, 0.1))
        if stance == "sitting":
            return Leg(rng.uniform(1.3, 1.6), 2 * outward, rng.uniform(1.1, 1.8))
        if stance == "squatting":
            return Leg(depth, 2 * outward, 1.4 * depth)
        if stance == "walking":
            return Leg(side * stride + rng.exponential(0.15), outward, rng.exponential(0.35))
        return Leg(rng.normal(0.03, 0.05), outward, rng.uniform(0, 0.15))

    return leg(-1), leg(1)
