"""Reaches on the simulated Premium, with the simulator's true velocity beside what was felt."""

import numpy as np

from sensepipe_plugins.haptics import Forces
from sensepipe_plugins.sim.stylus import SimulatedStylus
from support.touch import PREMIUM_PEAK, run_out, stylus_on

BEGINS, ENDS = 400, 900
"""The ticks of a reach."""


class TruthfulStylus(SimulatedStylus):
    def open_device(self):
        self._true_velocities = []
        return super().open_device()

    def tend_device(self, newest):
        self._true_velocities.append(self._hand.velocity)
        super().tend_device(newest)


def reach_to(target, seconds=1.0, grip=1, lets_go_at=np.inf):
    """Rows of a minimum-jerk path, with a column for the grip."""
    time = np.arange(0, seconds + 1e-9, 0.002)
    part = np.clip((time * 1000 - BEGINS) / (ENDS - BEGINS), 0, 1)
    done = 10 * part**3 - 15 * part**4 + 6 * part**5
    return np.column_stack([time, np.outer(done, target), grip * (time < lets_go_at)])


def premium_on(rows, objects=None, hand="soft", **settings):
    columns = "time,x,y,z,grip"
    return stylus_on(rows, objects, columns, hand, TruthfulStylus, model="premium", **settings)


def feel_effects(rows, *effects, each_frame=None, **settings):
    with premium_on(rows, **settings) as rig:
        rig.send("forces", Forces(effects={str(i): each for i, each in enumerate(effects)}))
        on_frame = each_frame and (lambda time: each_frame(rig, time))
        touch = run_out(rig, on_frame, peak=PREMIUM_PEAK)
        touch.true_velocity = np.array(rig.node._true_velocities)
    touch.said = " ".join(rig.said)
    return touch


def rms(vectors):
    return np.sqrt(np.mean(np.sum(vectors**2, axis=1)))
