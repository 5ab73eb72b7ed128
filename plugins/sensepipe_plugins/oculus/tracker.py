"""`oculus.tracker`."""

import numpy as np

from sensepipe import (
    Disconnected,
    In,
    Key,
    Out,
    Placed,
    Pose,
    Queue,
    Source,
    VelocityEstimator,
    external,
    optional,
)
from sensepipe.geometry import UNROTATED, ZERO, Floats
from sensepipe_plugins.oculus.fusion import HeadPoseFilter
from sensepipe_plugins.oculus.openhmd import Rift

STALE_AFTER, PROBE_EVERY = 0.02, 0.25
"""A real gyro is never quite still, so the same reading for this long may mean an unplugging."""


class OculusTracker(Source, Placed):
    """The pose of the eyes in an Oculus DK2, through OpenHMD. They swing about a neck.

    `position` is where they rest, and the yaw of `rotation_deg` is the way that is forward.
    """

    keys: Queue[Key] = optional()
    head: In[Pose] = optional()
    """The middle of the head, from another tracker. It gives the position, and steadies the yaw."""
    pose: Out[Pose] = external()
    rate = 250
    recentre_key: str = "r"
    """Makes the way that the wearer faces forward."""

    _last: Pose | None = None

    def is_live(self) -> bool:
        return True

    def start(self) -> None:
        self._hmd, self._velocities = Rift(), VelocityEstimator()
        self._sensed: Floats = UNROTATED
        self._probe_at = self.now + PROBE_EVERY
        if self._last:  # it has been plugged in again, and the library's yaw has started afresh
            self._head.recentre(UNROTATED, self._last.orientation)
        else:
            self._head: HeadPoseFilter = HeadPoseFilter(self.placement)

    def step(self) -> None:
        sensed, now = self._hmd.orientation(), self.now
        if not (np.isfinite(sensed).all() and sensed.any()):
            raise Disconnected("its readings are not numbers")
        if not np.array_equal(sensed, self._sensed):
            self._sensed, self._probe_at = sensed, now + STALE_AFTER
        elif now > self._probe_at:
            self._probe_at = now + PROBE_EVERY
            if not self._hmd.is_plugged_in():
                raise Disconnected("the DK2 has been unplugged")
        if [key for key in self.keys if key.pressed and key.name == self.recentre_key.lower()]:
            self._head.recentre(sensed)
        _, angular_velocity = self._velocities.update(now, ZERO, sensed)
        self._last = self._head.update_orientation(sensed, angular_velocity, now)
        self.pose.send(self._last)
        if seen := self.head.fresh():
            self._head.update_position(seen, now)

    def stop(self) -> None:
        if last := self._last:
            self.pose.send(last.replace(velocity=ZERO, angular_velocity=ZERO, tracked=False))
        self._hmd.close()
