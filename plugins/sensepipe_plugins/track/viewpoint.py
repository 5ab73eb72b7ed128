"""Keeps one steady eye on one viewer, while people come and go."""

import math
from typing import Annotated

import numpy as np

from sensepipe import Filter, Out, Pose, Vec3, between, vec
from sensepipe.geometry import Floats
from sensepipe_plugins.track.motion import MotionFilter
from sensepipe_plugins.track.selection import PersonSelector

FORGET_AFTER = 0.3
"""Seconds without a head, after which its old motion says nothing."""
WAIT_FOR_RETURN = 1.0
BLEND_SECONDS = 0.6
USUAL_LATENCY = 0.05


class ViewpointFilter(Filter):
    """The base of nodes that pick one viewer, and send that eye's filtered pose."""

    pose: Out[Pose]
    rest: Vec3 = vec(0, 0, 1)
    """The eye before anyone is seen. Of several newcomers, the nearest to it becomes the viewer."""
    noise: Annotated[float, between(1e-5, 0.1, "metres")] = 0.003
    """The tracker's jitter on each axis. More is steadier, and slower to follow."""

    def start(self) -> None:
        self.select = PersonSelector(self.rest, WAIT_FOR_RETURN).select
        self._motion: MotionFilter | None = None
        self._eye = self._blend_from = self.rest
        self._blend_began = -math.inf
        self.pose.send(Pose(position=self.rest, tracked=False))

    def send_untracked(self, time: float) -> None:
        self.pose.send(Pose(time=time, position=self._eye, tracked=False))

    def send_tracked(self, eye: Floats, time: float) -> None:
        if self._motion and 0 <= time - self._motion.time < FORGET_AFTER:
            self._motion.update(eye, time)
        else:
            if self._motion:
                self._blend_from, self._blend_began = self._eye, time
            self._motion = MotionFilter(eye, time, self.noise)
        position, velocity = self._motion.position, self._motion.velocity(over=USUAL_LATENCY)
        if (done := (time - self._blend_began) / BLEND_SECONDS) < 1:
            way, weight = position - self._blend_from, done * done * (3 - 2 * done)
            position = self._blend_from + weight * way
            velocity = weight * velocity + way * 6 * done * (1 - done) / BLEND_SECONDS
        self._eye = np.asarray(position)
        self.pose.send(Pose(time=time, position=self._eye, velocity=velocity))
