"""Keeps one steady eye on one viewer, while people come and go."""

import math
from typing import Annotated

from sensepipe import Filter, Out, Pose, Vec3, between, vec
from sensepipe.geometry import ZERO, Floats, slerp
from sensepipe_plugins.track._motion import MotionFilter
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
        self._sent = self._blend_from = Pose(position=self.rest, tracked=False)
        self._blend_began, self._has_tracked = -math.inf, False
        self.pose.send(self._sent)

    def send_untracked(self, time: float) -> None:
        held = Pose(time=time, position=self._sent.position, orientation=self._sent.orientation)
        self.pose.send(held.replace(tracked=False))

    def send_tracked(self, eye: Floats, time: float, turn: Pose | None = None) -> None:
        """Filter a measured eye. `turn` has its orientation and angular velocity, if known."""
        if self._motion and is_recent(self._motion.time, time):
            self._motion.update(eye, time)
        else:
            self._motion = MotionFilter(eye, time, self.noise)
            self.begin_track(time)
        position, velocity = self._motion.position, self._motion.velocity(over=USUAL_LATENCY)
        pose = turn or Pose(position=ZERO)
        self.send_filtered(pose.replace(time=time, position=position, velocity=velocity))

    def begin_track(self, time: float) -> None:
        """What follows does not continue what went before, so the eye is to ease over to it."""
        if self._has_tracked:
            self._blend_from, self._blend_began = self._sent, time
        self._has_tracked = True

    def send_filtered(self, pose: Pose) -> None:
        if 0 <= (done := (pose.time - self._blend_began) / BLEND_SECONDS) < 1:
            start, weight = self._blend_from, done * done * (3 - 2 * done)
            way = pose.position - start.position
            pose = pose.replace(
                position=start.position + weight * way,
                velocity=weight * pose.velocity + way * 6 * done * (1 - done) / BLEND_SECONDS,
                orientation=slerp(start.orientation, pose.orientation, weight),
                angular_velocity=weight * pose.angular_velocity,
            )
        self._sent = pose
        self.pose.send(pose)


def is_recent(last: float, time: float) -> bool:
    """Whether a filter that was last fed then may go on."""
    return 0 <= time - last < FORGET_AFTER
