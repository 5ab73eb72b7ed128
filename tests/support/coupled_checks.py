"""What a block should feel like, on any device and with any hand."""

import numpy as np
import pytest

from support.coupled import coupled, moves
from support.physics import G, block

LIFT = (0.1, (0, 0.04, 0)), (0.02, None, 1), (0.3, (0, 0.07, 0))
"""Down to the top of a block at the origin, a press of the button, and up."""
ABOVE = (0, 0.043, 0)


def between(felt, start, end=np.inf):
    return (start < felt.time) & (felt.time <= end)


def check_weight(model, hand, **more):
    rows = moves(ABOVE, *LIFT, (0.5, None))
    with coupled(rows, {"block": block()}, model=model, hand=hand, **more) as bench:
        felt = bench.run().felt()
    steady = between(felt, 0.7)
    assert felt.force[steady].mean(axis=0) == pytest.approx([0, -0.1 * G, 0], abs=0.01)
    assert felt.force[steady].std(axis=0).max() < 0.015
    assert set(felt.held[steady]) == set(felt.touched[steady]) == {"block"}
    assert not felt.limited[steady].any()
    assert bench.track("block")[1][-1] == pytest.approx(felt.proxy[-1] - (0, 0.02, 0), abs=1e-3)


def check_friction(model, hand, **more):
    rows = [(0, -0.021, 0.012, 0, 0, 1), (0.8, 0.003, 0.012, 0, 0, 1)]
    with coupled(rows, {"block": block(friction=0.5)}, model=model, hand=hand, **more) as bench:
        felt = bench.run().felt()
    pushes = -felt.force[between(felt, 0.45), 0]
    assert pushes.mean() == pytest.approx(0.5 * 0.1 * G, rel=0.02)
    assert pushes.std() < 0.025, "one of an Omni's encoder steps is 0.022 N"
    assert bench.track("block")[1][-1, 0] > 0.02
