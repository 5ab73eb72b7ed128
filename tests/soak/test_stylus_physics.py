"""`make soak`: a stylus in many random worlds, and each device and hand with a block."""

import os

import pytest

from support.coupled_chaos import check_at_random
from support.coupled_checks import check_friction, check_weight


@pytest.mark.parametrize("timestep", [0.001, 0.002])
@pytest.mark.parametrize("hand", ["soft", "rigid"])
@pytest.mark.parametrize("model", ["omni", "premium"])
@pytest.mark.parametrize("check", [check_weight, check_friction])
def test_a_block_feels_as_it_should(check, model, hand, timestep):
    check(model, hand, world={"timestep": timestep})


@pytest.mark.parametrize("seed", range(int(os.environ.get("SOAK_WORLDS", 300))))
def test_random_worlds_paths_delays_and_kills(seed):
    check_at_random(seed)
