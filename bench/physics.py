"""What `physics.world` costs with 50 moving blocks, as a share of one core.

Each case runs the whole node in virtual time, scenes and contacts included, and is timed by the
processor's clock. Under 100% keeps real time.
"""

import math
import time

import numpy as np

from common import print_table
from sensepipe import Model, Scene, vec
from sensepipe.geometry import rotation
from sensepipe.testing import Rig

COUNT, SIDE, SECONDS, SCENE_RATE = 50, 0.04, 3, 60
TIMESTEPS_MS = 1, 2, 4  # in real time, it moves to the next when it cannot keep up
FLOOR = {"floor": Model(mesh="plane", size=20.0)}


def blocks(place, **fields):
    return {
        f"block {n}": Model(mesh="box", size=SIDE, mass=0.1, position=place(n), **fields)
        for n in range(COUNT)
    }


def in_rows(n):
    return vec(0.1 * (n % 7 - 3), SIDE / 2, 0.1 * (n // 7 - 3))


def in_layers(n):
    return vec(0.06 * (n % 3 - 1), 0.05 + 0.07 * (n // 9), 0.06 * (n // 3 % 3 - 1))


def tumbled():
    rng = np.random.default_rng(0)
    return {
        name: block.replace(orientation=rotation(rng.normal(0, 0.15, 3)))
        for name, block in blocks(in_layers).items()
    }


def walls(width):
    sizes = (0.02, 0.4, width + 0.04), (width + 0.04, 0.4, 0.02)
    return {
        f"wall {side} {axis}": Model(
            mesh="box",
            size=sizes[axis],
            position=vec(1 - axis, 0, axis) * side * (width / 2 + 0.01) + vec(0, 0.2, 0),
        )
        for side in (-1, 1)
        for axis in (0, 1)
    }


def paddle(seconds):
    turn = rotation(vec(0, math.pi * seconds, 0))
    return {"paddle": Model(mesh="box", size=(0.2, 0.06, 0.02), orientation=turn)}


CASES = {
    "At rest": (FLOOR | blocks(in_rows), None),
    "All sliding": (FLOOR | blocks(in_rows, friction=0.05, velocity=vec(2, 0, 0)), None),
    "Falling in a heap": (FLOOR | tumbled(), None),
    "Stirred in a bin": (FLOOR | walls(0.3) | tumbled(), paddle),
}


def measure(things, moved, **settings):
    """The mean and the worst half second's share of a core."""
    costs = []
    with Rig("physics.world", **settings) as rig:
        rig.send("scene", Scene(objects=things))
        for frame in range(SECONDS * SCENE_RATE):
            if moved:
                rig.send("scene", Scene(objects=things | moved(frame / SCENE_RATE)))
            began = time.process_time()
            rig.run(1 / SCENE_RATE)
            costs.append((time.process_time() - began) * SCENE_RATE)
    return np.mean(costs), np.reshape(costs, (-1, SCENE_RATE // 2)).mean(axis=1).max()


def world_table():
    rows = []
    for name, case in CASES.items():
        shares = [measure(*case, timestep=ms / 1000) for ms in TIMESTEPS_MS]
        rows.append([name, *(f"{mean:.0%} ({worst:.0%})" for mean, worst in shares)])
    headings = [f"{ms} ms steps" for ms in TIMESTEPS_MS]
    print_table([f"{COUNT} blocks: mean (worst half second)", *headings], rows)


if __name__ == "__main__":
    world_table()
