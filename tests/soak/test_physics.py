"""Random heaps of things that begin inside each other, and real meshes."""

import numpy as np
import pytest

from sensepipe import Model, vec
from support.physics import FLOOR, world
from support.tangles import check_tangle


@pytest.mark.parametrize("seed", range(300))
def test_a_tangle_throws_nothing(seed):
    check_tangle(seed)


@pytest.mark.parametrize("file", ["meshes/stanford/stanford-bunny.obj", "models/Fox/Fox.gltf"])
def test_a_real_mesh_falls_and_comes_to_rest(file, data, own_folders):
    thing = Model(mesh=str(data / file), size=0.2, mass=0.3, position=vec(0, 0.15, 0))
    with world({"floor": FLOOR, "thing": thing}) as w:
        rested = w.run(4)["thing"]
    assert 0 < rested.position[1] < 0.11 and np.linalg.norm(rested.velocity) < 0.01
