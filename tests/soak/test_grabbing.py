"""Random hands, with noise, delay and glitches."""

import math

import numpy as np
import pytest

from sensepipe import Controller, Model, vec
from support.physics import FLOOR, block, world


@pytest.mark.parametrize("seed", range(12))
def test_a_wild_hand_takes_nothing_out_of_a_thin_box(seed):
    rng = np.random.default_rng(seed)
    walls = {
        f"wall {axis} {side}": Model(
            mesh="box",
            size=tuple(np.where(np.arange(3) == axis, 0.005, 0.5).tolist()),
            position=0.2 * side * np.eye(3)[axis],
        )
        for axis in range(3)
        for side in (-1, 1)
    }
    held = block(y=0, mesh=str(rng.choice(["box", "sphere"])), mass=10 ** rng.uniform(-2, 1))
    rate, delay, rates = rng.choice([30, 90]), rng.uniform(0, 0.06), rng.uniform(4, 16, 3)
    with world(walls | {"held": held}) as w:
        w.run(0.01)
        for frame in range(rate):
            place = 0.3 * np.sin(rates * frame / rate) + rng.normal(0, 0.001, 3)
            turn = vec(0, math.sin(3 * frame / rate), 0, math.cos(3 * frame / rate))
            time = w.rig.now - delay
            w.rig.send("hands", Controller(time=time, position=place, orientation=turn, buttons=2))
            w.run(1 / rate)
        assert w.rig.sent("grabs")
    assert max(abs(state.position).max() for state in w.states("held")) < 0.2


@pytest.mark.parametrize("seed", range(60))
def test_a_slow_hand_that_jumps_about_as_it_opens_throws_nothing(seed):
    rng = np.random.default_rng(seed)
    rate, jump = rng.choice([30, 90]), rng.normal(0, 1, 3)
    jump *= rng.choice([0.1, 0.2, 0.5, 3]) / math.hypot(*jump)
    opens, jumps = rate // 2, rate // 2 - rng.integers(0, 4)
    with world({"floor": FLOOR, "held": block(y=1)}, gravity=[0, 0, 0]) as w:
        for frame in range(opens + 1):
            place = (
                vec(0.2 * frame / rate, 1, 0) + rng.normal(0, 0.001, 3) + jump * (frame >= jumps)
            )
            w.rig.send("hands", Controller(position=place, buttons=2 * (frame < opens)))
            w.run(1 / rate)
        assert math.hypot(*w.run(0.05)["held"].velocity) < 0.6
