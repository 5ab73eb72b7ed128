"""A hundred random rigs, each calibrated and then drawn with."""

import numpy as np
import pytest

from sensepipe_plugins.calibrate.fitting import PoorFit
from support.projector_rigs import World, calibrated_misses


@pytest.mark.timeout(3600)
def test_calibrated_projectors_land_within_2_pixels():
    worst, refused = [], []
    for seed in range(100, 200):
        try:
            worst.append(calibrated_misses(World(seed)).max())
            print(f"rig {seed}: {worst[-1]:.2f} pixels")
        except PoorFit as refusal:
            refused.append(seed)
            print(f"rig {seed}: {refusal}")
    print(f"The median rig is {np.median(worst):.2f} pixels off, and the worst {max(worst):.2f}.")
    assert max(worst) < 2
    assert len(refused) <= 2
