"""The water, through long runs on random ground that keeps changing."""

import numpy as np
import pytest

from sensepipe_plugins.sandbox.basin import Basin


@pytest.mark.parametrize("seed", range(20))
def test_it_is_conserved_and_comes_to_rest(seed):
    rng, basin = np.random.default_rng(seed), Basin()
    shape, cell = tuple(rng.integers(2, 60, 2)), tuple(10 ** rng.uniform(-2.5, -1.8, 2))
    size, fallen = np.multiply(shape[::-1], cell), 0
    for _ in range(300):
        basin.set_bed(rng.normal(0, 10 ** rng.uniform(-4, 1), shape), cell)
        fallen += (volume := rng.uniform(0, 2e-4) * size.prod())
        basin.rain(rng.random(2) * size, 0.07, volume)
        basin.flow(rng.uniform(0, 0.2))
        assert basin.depths.min() >= 0
        assert basin.depths.sum() * cell[0] * cell[1] == pytest.approx(fallen, rel=1e-9)
    basin.set_bed(bed := rng.uniform(0, 0.01, shape), cell)
    basin.flow(60)
    assert np.ptp(bed + basin.depths) < 1e-5
