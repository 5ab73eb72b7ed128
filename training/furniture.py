"""Random things for a room. Each stands on y = 0. Many are meant to look a little like a head."""

import numpy as np
from numpy.random import Generator

from people import turn
from sensepipe_plugins.sim.solids import BOX, Solids

ROUND = 0.0


def pieces(*rows: tuple) -> Solids:
    """Each row is a centre, three half sides, and BOX, ROUND or a capsule's half length."""
    centres, sides, halves = (np.array(column, float) for column in zip(*rows, strict=True))
    return Solids(centres, np.eye(3) * sides[:, None], halves)


def chair(rng: Generator, seat: float = 0.45) -> Solids:
    """A chair with its seat at that height."""
    width, back = rng.uniform(0.18, 0.33), rng.uniform(0.1, 0.35)
    low = seat + rng.uniform(0, 0.2)
    rows = [
        ((0, seat - 0.04, 0), (width, 0.04, 0.23), rng.choice([BOX, 0.3])),
        ((0, low + back, 0.25), (width, back / rng.uniform(1, 1.3), 0.05), rng.choice([BOX, 0.3])),
        ((0, seat, 0.27), (0.03, 0.25, 0.015), BOX),
        ((0, seat / 2, 0), (rng.choice([0.03, width]), seat / 2, 0.03), BOX),
    ]
    if rng.random() < 0.3:
        headrest = (rng.uniform(0.1, 0.17), rng.uniform(0.06, 0.1), 0.04)
        rows.append(((0, low + 2 * back + 0.08, 0.26), headrest, rng.choice([BOX, 0.3])))
    if rng.random() < 0.5:
        rows += [((side * width, seat + 0.2, 0.02), (0.04, 0.03, 0.2), BOX) for side in (-1, 1)]
    return pieces(*rows)


def table(rng: Generator, height: float | None = None) -> Solids:
    """A table, of a random height unless one is given."""
    x, y, z = rng.uniform(0.3, 0.9), height or rng.uniform(0.4, 1), rng.uniform(0.25, 0.45)
    rows = [((0, y, 0), (x, 0.02, z), BOX)]
    leg = (0.025, y / 2, rng.choice([0.025, z]))
    rows += [((side * (x - 0.05), y / 2, 0), leg, BOX) for side in (-1, 1)]
    return Solids.joined([pieces(*rows), *_ornaments(rng, x, y, z)])


def cabinet(rng: Generator) -> Solids:
    """A box with ornaments on it."""
    x, y, z = rng.uniform((0.12, 0.2, 0.12), (0.7, 1, 0.35))
    return Solids.joined([pieces(((0, y, 0), (x, y, z), BOX)), *_ornaments(rng, x, 2 * y, z)])


def shelves(rng: Generator) -> Solids:
    """Or, when they step back, stairs."""
    x, rise, run = rng.uniform(0.25, 0.6), rng.uniform(0.17, 0.4), rng.choice([0, 0.22])
    levels = range(1, rng.integers(4, 9))
    rows = [((0, level * rise, level * run), (x, 0.02, 0.15), BOX) for level in levels]
    rows += [((side * x, 1, 0), (0.03, 1, 0.03), BOX) for side in (-1, 1)]
    return Solids.joined([pieces(*rows), *_ornaments(rng, x, rise * rng.choice(levels), 0.1)])


def plant(rng: Generator) -> Solids:
    """A plant in a pot."""
    height, spread = rng.uniform(0.6, 1.9), rng.uniform(0.08, 0.3)
    stem = pieces(
        ((0, 0.15, 0), (0.16, 0.15, 0.16), 0.5),
        ((0, height / 2, 0), (0.015, height / 2, 0.015), BOX),
    )
    count = rng.integers(10, 40)
    centres = rng.normal(0, spread, (count, 3))
    centres[:, 1] = rng.uniform(0.4, height, count)
    axes = (
        np.linalg.qr(rng.normal(size=(count, 3, 3)))[0] * rng.uniform(0.5, 1.5) * (0.11, 0.06, 0.01)
    )
    return Solids.joined([stem, Solids(centres, axes, np.zeros(count))])


def lamp(rng: Generator) -> Solids:
    """Or a fan, a speaker or a camera: a lump on a pole."""
    height = rng.uniform(0.8, 1.8)
    pole = ((0, height / 2, 0), (radius := rng.uniform(0.01, 0.05), height / 2, radius), BOX)
    return pieces(pole, ((0, height, 0), rng.uniform(0.06, 0.22, 3), rng.choice([BOX, ROUND, 0.4])))


def heap(rng: Generator) -> Solids:
    """Bags, cushions and coats."""
    count = rng.integers(2, 9)
    centres = rng.normal(0, 0.22, (count, 3))
    centres[:, 1] = rng.uniform(0.1, rng.uniform(0.4, 1.7), count)
    axes = np.linalg.qr(rng.normal(size=(count, 3, 3)))[0] * rng.uniform(0.05, 0.3, (count, 1, 3))
    return Solids(centres, axes, rng.choice([BOX, ROUND, 0.7], count))


def pillar(rng: Generator) -> Solids:
    """Or a door, a curtain or a partition."""
    sides = (rng.uniform(0.04, 0.5), height := rng.uniform(0.6, 1.4), rng.uniform(0.02, 0.15))
    return pieces(((0, height, 0), sides, rng.choice([BOX, BOX, 0.2])))


def _ornaments(rng: Generator, x: float, y: float, z: float) -> list[Solids]:
    made = []
    for _ in range(rng.integers(0, 4)):
        sides = rng.uniform(0.03, (0.16, 0.18, 0.14))
        rows = [((0, sides[1], 0), sides, rng.choice([BOX, BOX, ROUND, 0.3]))]
        if rng.random() < 0.3:  # a monitor
            screen = (rng.uniform(0.15, 0.3), rng.uniform(0.1, 0.18), 0.02)
            rows = [((0, 0.08, 0), (0.03, 0.08, 0.02), BOX), ((0, 0.1 + screen[1], 0), screen, BOX)]
        place = np.array([rng.uniform(-x, x), y, rng.uniform(-z, z)])
        made.append(pieces(*rows).moved(turn(rng.normal(0, 0.6), 0, 0), place))
    return made


KINDS = [chair, chair, table, table, cabinet, cabinet, shelves, plant, lamp, heap, heap, pillar]
