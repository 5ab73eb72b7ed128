"""`track.viewer`."""

from typing import Annotated

import numpy as np

from sensepipe import Bodies, Filter, In, Out, Pose, Vec3, between, vec
from sensepipe.geometry import ZERO
from sensepipe_plugins.track.motion import MotionFilter

FORGET_AFTER = 0.3
"""Seconds without a head, after which its old motion says nothing."""
USUAL_LATENCY = 0.05


class Viewer(Filter):
    """The viewer's eye: steadied, with its velocity, and held where the head was last seen."""

    bodies: In[Bodies]
    pose: Out[Pose]
    rest: Vec3 = vec(0, 0, 1)
    """The eye before anyone is seen."""
    offset: Vec3 = ZERO
    """From the middle of the head to the eye, in the room: [0, 0.01, -0.08] for one facing -z."""
    noise: Annotated[float, between(1e-5, 0.1, "metres")] = 0.003
    """The tracker's jitter on each axis. More is steadier, and slower to follow."""

    def start(self) -> None:
        self._motion: MotionFilter | None = None
        self._eye = self.rest
        self.pose.send(Pose(position=self.rest, tracked=False))

    def step(self) -> None:
        if (seen := self.bodies.fresh()) is None:
            return
        heads = [b.head for b in seen.bodies if b.head is not None and np.isfinite(b.head).all()]
        if not heads:
            self.pose.send(Pose(time=seen.time, position=self._eye, tracked=False))
            return
        eye = heads[0] + self.offset
        if self._motion and 0 <= seen.time - self._motion.time < FORGET_AFTER:
            self._motion.update(eye, seen.time)
        else:
            self._motion = MotionFilter(eye, seen.time, self.noise)
        self._eye = self._motion.position
        velocity = self._motion.velocity(over=USUAL_LATENCY)
        self.pose.send(Pose(time=seen.time, position=self._eye, velocity=velocity))
