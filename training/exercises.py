"""Random people who use their limbs more than those of `people.py` do."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from people import mirrored, random_arms, random_build, turn
from sensepipe import vec
from sensepipe.geometry import Floats, unit
from sensepipe_plugins.sim.anatomy import SIDES, Arm, Figure, Leg, Posture, Proportions, figure

# How often each stance is taken, and the least and most that its trunk leans, in radians.
STANCES = {
    "standing": (0.40, -0.1, 0.15),
    "stepping": (0.18, -0.08, 0.25),
    "astride": (0.06, -0.1, 0.3),
    "kicking": (0.04, -0.3, 0.2),
    "lunging": (0.04, -0.05, 0.5),
    "squatting": (0.13, 0.05, 0.95),
    "sitting": (0.10, -0.2, 0.8),
    "bowing": (0.05, 0.4, 1.5),
}
# Where a right hand goes, in the trunk's frame: the low and high corners.
GESTURES = {
    "across the chest": ((-0.28, 0.12, -0.36), (0.02, 0.5, -0.14)),
    "meeting the other": ((0.01, 0.05, -0.5), (0.1, 0.55, -0.2)),
    "pumping": ((0.08, -0.08, -0.36), (0.3, 0.4, -0.05)),
    "by the shoulder": ((0.12, 0.3, -0.35), (0.42, 0.7, -0.08)),
    "at arm's length": ((0, 0.15, -0.75), (0.35, 0.75, -0.55)),
    "above the head": ((-0.15, 0.65, -0.45), (0.45, 1.05, -0.05)),
    "out to the side": ((0.35, -0.25, -0.4), (0.9, 0.8, 0.05)),
}


def exercising_person(rng: Generator) -> tuple[Figure, str]:
    """A figure, and which of STANCES it is in."""
    stance = rng.choice(list(STANCES), p=[share for share, *_ in STANCES.values()])
    lean = rng.uniform(*STANCES[stance][1:])
    trunk = turn(rng.normal(0, 0.13), -lean, rng.normal(0, rng.choice([0.04, 0.04, 0.18])))
    left, right = random_arms(rng, trunk, is_sitting=stance == "sitting")
    left, right = (
        _gesture(rng, side) if rng.random() < 0.4 else _relaxed(rng, side, trunk, arm)
        for side, arm in zip(SIDES, (left, right), strict=True)
    )
    if rng.random() < 0.25:
        left = mirrored(rng, right)
    posture = Posture((left, right), _legs(rng, stance), trunk, _head(rng, lean))
    person = figure(_build(rng), posture)
    if stance in ("standing", "stepping", "astride") and rng.random() < 0.12:  # in the air
        person.joints["sole"] = person.joints["sole"] - (0, rng.uniform(0, 0.4), 0)
    return person, stance


def reaching_person(rng: Generator) -> tuple[Figure, str]:
    """A figure that holds a hand, or both, out over a table."""
    lean = rng.uniform(-0.05, 0.7) * rng.random()
    trunk = turn(rng.normal(0, 0.2), -lean, rng.normal(0, 0.08))
    arms = list(random_arms(rng, trunk))
    for index in rng.choice(2, rng.integers(1, 3), replace=False):
        side = SIDES[index]
        hand = rng.uniform((-0.25, 0.02, -0.95), (0.55, 0.45, -0.3)) * (side, 1, 1)
        elbow = vec(side * rng.uniform(0, 1.2), -0.8, 0.2)
        palm = unit(rng.normal((1, 0, 0), 0.5))
        arms[index] = Arm(trunk.T @ hand, elbow, palm, rng.uniform(0, 1) ** 0.6)
    posture = Posture((arms[0], arms[1]), _legs(rng, "standing"), trunk, _head(rng, 0))
    return figure(_build(rng), posture), "standing"


def _build(rng: Generator) -> Proportions:
    return replace(
        random_build(rng),
        arms=rng.uniform(0.92, 1.05),
        legs=rng.uniform(0.86, 1.06),
        trousers=rng.uniform(0.8, 1.35),
    )


def _head(rng: Generator, lean: float) -> Floats:
    return turn(rng.normal(0, 0.25), rng.normal(0.45 * lean - 0.05, 0.2), rng.normal(0, 0.1))


def _gesture(rng: Generator, side: int) -> Arm:
    hand = rng.uniform(*GESTURES[rng.choice(list(GESTURES))]) * (side, 1, 1)
    elbow = rng.normal((side * rng.uniform(0, 1.1), -0.8, 0.5 if hand[1] < 0.15 else -0.1), 0.2)
    return Arm(hand, elbow, unit(rng.normal(0, 1, 3)), rng.uniform(0, 1))


def _relaxed(rng: Generator, side: int, trunk: Floats, otherwise: Arm) -> Arm:
    """As often as not, an arm that hangs close to the body, a little bent."""
    if rng.random() < 0.5:
        return otherwise
    toward = unit(rng.normal((side * 0.08, -1, -0.07), (0.05, 0, 0.08)))
    hand = vec(side * 0.18, 0.375, 0.015) + trunk.T @ toward * rng.uniform(0.59, 0.66)
    elbow = rng.normal((side * 0.35, 0, 1), 0.2)
    return Arm(hand, elbow, unit(rng.normal((0, 0, 1), 0.5)), rng.uniform(0, 0.7))


def _legs(rng: Generator, stance: str) -> tuple[Leg, Leg]:
    apart, depth = rng.normal(0.01, 0.05), rng.random()

    def planted() -> Leg:
        bend = rng.exponential(0.1)
        return Leg(bend / 2 + rng.normal(0, 0.05), apart + rng.normal(0, 0.03), bend)

    def alike(forward: float, outward: float, bend: float) -> list[Leg]:
        return [Leg(*rng.normal((forward, outward, bend), 0.05)) for _ in SIDES]

    match stance:
        case "stepping":
            lifted = Leg(rng.uniform(-0.2, 1.4) * depth, apart, rng.uniform(0.3, 2) * depth + 0.1)
            legs = [planted(), lifted]
        case "astride":
            legs = alike(0.3 * depth, rng.uniform(0.1, 0.45), 0.6 * depth)
        case "kicking":
            legs = [planted(), Leg(rng.uniform(-0.5, 1.3), rng.uniform(-0.2, 0.8), 0.6 * depth)]
        case "lunging":
            ahead = Leg(0.4 + depth, apart, 0.4 + 1.2 * depth)
            legs = [ahead, Leg(-0.45 + 0.3 * depth, apart, 0.1 + depth)]
        case "squatting":
            forward = 0.2 + 1.5 * depth
            legs = alike(
                forward, rng.uniform(0, 0.3), forward + rng.uniform(0.1, 0.4) * (1 + depth)
            )
        case "sitting":
            legs = alike(rng.uniform(1.15, 1.55), rng.uniform(0, 0.35), rng.uniform(1.1, 1.8))
        case _:
            legs = [planted(), planted()]
    first, second = np.roll(legs, rng.integers(2))
    return first, second
