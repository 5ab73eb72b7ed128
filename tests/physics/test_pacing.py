"""A world that is late."""

from itertools import pairwise

import pytest

from support.physics import FLOOR, G, block, world


def slow_down(w, seconds_a_step):
    cost = [seconds_a_step]
    w.rig.node._simulation.before_step.append(lambda: w.rig._clock.advance(cost[0]))
    return cost


def test_lost_time_is_dropped_and_not_made_up():
    with world({"b": block(y=50)}) as w:
        w.run(0.1)
        w.rig._clock.advance(3.2e7)
        sent = w.run(0.1)["b"]
        assert w.scenes[-1].time == pytest.approx(w.rig.now, abs=0.01)
    assert -sent.velocity[1] / G == pytest.approx(0.21, abs=0.02)


def test_a_busy_world_takes_longer_steps_to_keep_real_time_and_then_returns():
    with world({"floor": FLOOR, "rests": block(), "b": block(y=50)}, rate=60) as w:
        cost, simulation = slow_down(w, 0.002), w.rig.node._simulation
        speed, time = w.run(0.5)["b"].velocity[1], w.scenes[-1].time
        sent = w.run(0.5)
        assert sent["b"].velocity[1] - speed == pytest.approx(-G * (w.scenes[-1].time - time))
        assert (simulation.timestep, sent["rests"].position[1]) == pytest.approx(
            (0.004, 0.02), 0.01
        )
        cost[0] = 0
        w.put(b=None)
        w.run(3.3)
        assert simulation.timestep == 0.002 and not w.rig.said


def test_a_world_that_cannot_keep_up_slows_down_and_says_so():
    with world({"b": block(y=50)}) as w:
        slow_down(w, 0.02)
        w.run(2)
    times = [scene.time for scene in w.scenes]
    assert max(b - a for a, b in pairwise(times)) < 0.06
    assert len(w.rig.said) == 1 and "cannot keep up" in w.rig.said[0]
