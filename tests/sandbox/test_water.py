"""`sandbox.water`, against sums that are made from what it sends."""

import numpy as np
import pytest
from scipy.optimize import brentq

from sensepipe import Blob, Blobs, Heights, Key, vec
from sensepipe.testing import Rig

CELL = 0.015
Z, X = np.indices((30, 40)) * CELL
BOWL = 0.8 * ((X - 0.35) ** 2 + (Z - 0.2) ** 2)
ROUGH = np.random.default_rng(0).uniform(-1, 1, X.shape)
HAND = Blob(id=1, position=vec(0.1, 0.6, 0.1))


def ground(heights, cell=CELL):
    steps = {"across": vec(cell, 0, 0), "down": vec(0, 0, cell)}
    return Heights(heights=heights.astype(np.float32), origin=vec(0, 0, 0), **steps)


def litres(water):
    area = water.across[0] * water.down[2]
    return 1000 * area * water.depths.sum(dtype=np.float64)


def after(rig, seconds, *blobs, each=0.25):
    for _ in range(round(seconds / each)):
        rig.send("blobs", Blobs(blobs=blobs))
        rig.run(each)
        sent = rig.sent("water")
    return sent[-1]


@pytest.mark.wine
def test_rain_runs_over_dry_land_into_a_level_lake_of_the_right_height():
    with Rig("sandbox.water", rate=8, rain_litres=0.5) as rig:
        rig.send("heights", ground(BOWL))
        after(rig, 2.25, HAND)  # for the first quarter second, it might be only passing
        water = after(rig, 20)
    assert litres(water) == pytest.approx(1, rel=1e-5)
    level = brentq(lambda y: np.maximum(y - BOWL, 0).sum() * CELL**2 - 0.001, 0, 1)
    assert abs(water.depths - np.maximum(level - BOWL, 0)).max() < 0.0001


@pytest.mark.parametrize("degrees", [15, 30, 70])
def test_it_runs_straight_down_a_slope_whichever_way_the_grid_lies(degrees):
    slope = -0.4 * (X * np.cos(np.radians(degrees)) + Z * np.sin(np.radians(degrees)))
    with Rig("sandbox.water", rate=8, rain_litres=0.2) as rig:
        rig.send("heights", ground(slope))
        after(rig, 0.5, HAND)
        depths = after(rig, 0.75).depths
    x, z = (np.average(axis, weights=depths) - 0.1 for axis in (X, Z))
    assert np.hypot(x, z) > 0.05 and np.degrees(np.arctan2(z, x)) == pytest.approx(degrees, abs=4)


def test_a_ridge_keeps_water_in_until_it_is_breached():
    ridge = 0.1 * (abs(X - 0.3) < 0.02)
    with Rig("sandbox.water", rate=8) as rig:
        rig.send("heights", ground(ridge))
        after(rig, 3, HAND)
        assert not after(rig, 3).depths[X > 0.3].any()
        rig.send("heights", ground(ridge * (abs(Z - 0.2) > 0.1)))
        water = after(rig, 25)
    assert np.ptp(water.depths[water.heights == 0]) < 0.0002


@pytest.mark.parametrize(
    "bed",
    [
        lambda t: 0.08 * np.sin(20 * X + 9 * t) * np.cos(15 * Z),
        lambda t: 3 * X * (-1) ** round(t),
        lambda t: 0.3 * np.roll(ROUGH, round(8 * t), axis=1),
        lambda t: 1e4 * ROUGH * (round(8 * t) % 2),
        lambda t: np.where(ROUGH > 0.9, [np.nan, np.inf][round(t) % 2], BOWL),
    ],
    ids=["waves of sand", "a cliff that flips", "spikes", "absurd spikes", "holes"],
)
def test_none_is_made_or_lost_while_the_sand_moves_and_it_settles_again(bed):
    with Rig("sandbox.water", rate=8, rain_litres=2) as rig:
        rig.send("heights", ground(BOWL))
        after(rig, 1.25, HAND)
        for t in np.arange(24) / 8:
            rig.send("heights", ground(bed(t)))
            water = after(rig, 1 / 8, each=1 / 8)
            assert litres(water) == pytest.approx(2, rel=1e-5) and water.depths.min() >= 0
        rig.send("heights", ground(BOWL))
        water = after(rig, 20, each=1)
    assert np.ptp((water.heights + water.depths)[water.depths > 0.001]) < 0.0003


@pytest.mark.parametrize(("rate", "cell"), [(0.5, CELL), (500, CELL), (8, 0.001), (8, 0.5)])
def test_it_is_stable_at_any_rate_on_any_grid(rate, cell):
    with Rig("sandbox.water", rate=rate, rain_litres=min(2e4 * cell**2, 100), fullest=5) as rig:
        rig.send("heights", ground(BOWL, cell))
        hand = Blob(id=1, position=vec(5 * cell, 1, 5 * cell))
        each = max(1 / rate, 0.02)
        first = after(rig, max(0.5, 3 * each), hand, each=each)
        last = after(rig, max(0.5, 10 * each), each=each)

    def energy(water):
        return (water.depths * (water.heights + water.depths / 2)).sum(dtype=np.float64)

    assert litres(last) == pytest.approx(litres(first), rel=1e-5) and litres(first) > 0
    assert energy(last) < energy(first)


def test_a_grid_that_changes_or_is_very_fine_keeps_its_water():
    with Rig("sandbox.water", rate=8) as rig:
        rig.send("heights", ground(BOWL))
        before = after(rig, 1, HAND)
        rig.send("heights", ground(np.zeros((480, 640)), 0.001))
        water = after(rig, 0.25)
    assert litres(water) == pytest.approx(litres(before), rel=1e-5)
    assert water.depths.size < 30_000
    assert water.points()[-1, -1] == pytest.approx([0.639, 0, 0.479])


@pytest.mark.parametrize(
    "blob",
    [
        HAND.replace(position=vec(0.1, 0.15, 0.1)),
        HAND.replace(position=vec(-0.1, 0.6, 0.1)),
        HAND.replace(hand=vec(0.1, 0.08, 0.1)),
        HAND.replace(settled=True),
    ],
    ids=["low", "beside the box", "a raised arm whose hand digs", "a thing"],
)
def test_what_makes_no_rain(blob):
    with Rig("sandbox.water", rate=8) as rig:
        rig.send("heights", ground(BOWL))
        assert litres(after(rig, 1, blob)) == 0


def test_the_rain_stops_when_the_tracker_does_or_the_box_is_full():
    with Rig("sandbox.water", rate=8, rain_litres=1, fullest=0.01) as rig:
        rig.send("heights", ground(BOWL))
        assert 0 < litres(after(rig, 3, HAND, each=3)) < 0.5
        assert after(rig, 5, HAND).depths.mean() == pytest.approx(0.01, abs=0.0005)


@pytest.mark.parametrize("by_key", [False, True])
def test_it_drains_by_the_key_or_when_it_has_been_left(by_key):
    with Rig("sandbox.water", rate=8, drain_after=100 if by_key else 3) as rig:
        rig.send("heights", ground(0 * BOWL))
        fallen = litres(after(rig, 1, HAND))
        assert litres(after(rig, 2.5)) == pytest.approx(fallen, rel=1e-5)
        rig.send("keys", Key(name="d", pressed=by_key))
        water = after(rig, 4)
    assert litres(water) == 0
    assert [1000 * water.rained, 1000 * water.drained] == pytest.approx([fallen] * 2, rel=1e-5)
