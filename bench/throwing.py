"""How far a thrown ball lands from where the hand's true motion would put it, in virtual time."""

import math
from collections.abc import Callable

import numpy as np

from common import print_table
from sensepipe import Hand, Hands, Model, Scene, vec
from sensepipe.geometry import Floats
from sensepipe.testing import Rig

GRAVITY, THROWS, STILL, SWING = 9.81, 10, 0.6, 0.4
WAY = vec(0, 1, -1) / math.sqrt(2)
NOISES = (0, 0.0003, 0.001, 0.003)


def minimum_jerk(share: float) -> float:
    return 10 * share**3 - 15 * share**4 + 6 * share**5


def swung(angle: float) -> Floats:
    return 0.7 * vec(0, 1 - math.cos(angle), -math.sin(angle))


PATHS: dict[str, Callable[[float], Floats]] = {
    "Straight, at a steady 3 m/s": lambda time: WAY * 3 * time,
    "Straight, gaining speed to 3 m/s": lambda time: WAY * 3.75 * time**2,
    "Straight, at the peak of a smooth reach": lambda time: WAY * 1.28 * minimum_jerk(time / 0.8),
    "An underarm swing, gaining speed": lambda time: swung(5.4 * time**2),
}


def landing(position: Floats, velocity: Floats, height: float) -> Floats:
    rise = math.sqrt(max(velocity[1] ** 2 + 2 * GRAVITY * (position[1] - height), 0))
    return (position + velocity * (velocity[1] + rise) / GRAVITY)[::2]


def miss(path: Callable[[float], Floats], rate: int, noise: float, seed: int) -> float:
    """As a share of the throw's length. The hand gives only its poses."""
    rng, frames = np.random.default_rng(seed), round((STILL + SWING) * rate)
    with Rig("physics.world", rate=rate, timestep=0.002) as rig:
        for frame in range(frames + 1):
            swinging = frame / rate - STILL
            if frame == round(STILL * rate) - 2:
                rig.send(
                    "scene", Scene(objects={"ball": Model(mesh="sphere", size=0.06, mass=0.1)})
                )
            place = path(max(swinging, 0)) + rng.normal(0, noise, 3)
            is_held = -1.5 / rate < swinging and frame < frames
            hand = Hand(id=1, side="right", position=place, pinching=is_held)
            rig.send("hands", Hands(hands=(hand,)))
            rig.run(1 / rate)
        rig.run(1 / rate)
        taken, thrown = rig.sent("grabs")
    start = path(SWING) + taken.position  # as it fell a little before it was caught
    velocity = (path(SWING + 1e-6) - path(SWING - 1e-6)) / 2e-6
    aimed = landing(start, velocity, start[1])
    landed = landing(thrown.position, thrown.velocity, start[1])
    return math.dist(landed, aimed) / math.dist(aimed, start[::2])


def main() -> None:
    rows = []
    for name, path in PATHS.items():
        for rate in (90, 30):
            misses = [
                [miss(path, rate, noise, seed) for seed in range(THROWS if noise else 1)]
                for noise in NOISES
            ]
            cells = [f"{math.sqrt(np.mean(np.square(each))):.1%}" for each in misses]
            rows.append([name, f"{rate} Hz", *cells])
    print_table(["Throw", "Rate", *(f"{1000 * noise:g} mm" for noise in NOISES)], rows)


if __name__ == "__main__":
    main()
