"""Random heaps of things that begin inside each other, and real meshes."""

import numpy as np
import pytest

from sensepipe import Model, vec
from support.physics import FLOOR, world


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


@pytest.mark.parametrize("seed", range(300))
def test_a_tangle_throws_nothing(seed):
    rng = np.random.default_rng(seed)
    things = {str(n): random_thing(rng, n % 4 == 3) for n in range(rng.integers(2, 8))}
    with world(things | {"floor": FLOOR}) as w:
        w.run(0.8)
    moving = [name for name, thing in things.items() if thing.mass]
    states = [state for name in moving for state in w.states(name)]
    assert max(state.position[1] for state in states) < 0.35 and not w.rig.said
    # A heavy thing that settles can squeeze a light one out.
    assert max(np.hypot(*state.velocity[::2]) for state in states) < 3
    if len(moving) == len(things):  # or one may be wedged, with no way out but through the floor
        assert min(state.position[1] for state in states) > -0.04


@pytest.mark.parametrize("file", ["meshes/stanford/stanford-bunny.obj", "models/Fox/Fox.gltf"])
def test_a_real_mesh_falls_and_comes_to_rest(file, data, own_folders):
    thing = Model(mesh=str(data / file), size=0.2, mass=0.3, position=vec(0, 0.15, 0))
    with world({"floor": FLOOR, "thing": thing}) as w:
        rested = w.run(4)["thing"]
    assert 0 < rested.position[1] < 0.11 and np.linalg.norm(rested.velocity) < 0.01
