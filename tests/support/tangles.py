"""Random heaps of things that begin inside each other."""

import numpy as np
from scipy.spatial.transform import Rotation

from sensepipe import Model, vec
from support.physics import FLOOR, G, world


def random_thing(rng, is_fixed):
    turn = rng.normal(size=4)
    return Model(
        mesh=str(rng.choice(["box", "sphere", "cylinder", "cone"])),
        size=tuple(rng.uniform(0.01, 0.08, 3).tolist()) if rng.random() < 0.5 else 0.05,
        position=rng.uniform(-0.03, 0.03, 3) + vec(0, 0.03, 0),
        orientation=turn / np.linalg.norm(turn),
        mass=None if is_fixed else 10 ** rng.uniform(-2, 1),
        friction=rng.choice([0, 0.3, 1, 3]).item(),
        bounce=rng.choice([0, 0.5, 1]).item(),
    )


def center_and_velocity(model):
    """Of its mass. A cone's is a quarter of the way up."""
    height = np.broadcast_to(model.size, 3)[1]
    arm = Rotation.from_quat(model.orientation).apply([0, -height / 4 * (model.mesh == "cone"), 0])
    return model.position + arm, model.velocity + np.cross(model.angular_velocity, arm)


def check_tangle(seed, seconds=0.8):
    """All its speed comes from falling, and nothing goes through the floor."""
    rng = np.random.default_rng(seed)
    things = {str(n): random_thing(rng, n % 4 == 3) for n in range(rng.integers(2, 8))}
    with world(things | {"floor": FLOOR}) as w:
        w.run(seconds)
    assert all("are wedged" in line for line in w.rig.said)
    masses = {name: thing.mass for name, thing in things.items() if thing.mass}
    paths = np.array([[center_and_velocity(s) for s in w.states(name)] for name in masses])
    heights, velocities = paths[:, :, 0, 1], paths[:, :, 1]
    assert heights.min() > -0.02 and heights.max() < 0.3
    assert np.hypot(velocities[..., 0], velocities[..., 2]).max() < 2
    # Easing apart lifts things, so each may fall from the highest that it has been.
    falls = np.maximum.accumulate(heights, axis=1) - heights
    energies = list(masses.values()) @ ((velocities**2).sum(axis=2) / 2 - G * falls)
    assert energies.max() < sum(masses.values()) * G * 0.01
