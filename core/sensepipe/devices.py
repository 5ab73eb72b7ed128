"""What device drivers share."""

import math

import numpy as np

from sensepipe.geometry import ZERO, Vec3, yaw_pitch_roll
from sensepipe.messages.tracking import Pose
from sensepipe.node import Node


class Placed:
    """Mix this into a device's node for the settings that place it in the room."""

    position: Vec3 = ZERO
    """The device's place in the room, in metres."""
    rotation_deg: Vec3 = ZERO
    """Its yaw about y, then pitch about x, then roll about z."""

    @property
    def placement(self) -> Pose:
        """The device's pose in the room."""
        orientation = yaw_pitch_roll(np.radians(self.rotation_deg))
        return Pose(position=self.position, orientation=orientation)


class DeviceClock:
    """Turns a device's timestamps into times on the run's clock, which never run backwards.

    A sample arrives some time after it was stamped, so the best guess at the offset between
    the clocks is the smallest seen. The guess creeps upward to follow a slow device, and starts
    afresh when the device's clock wraps, resets or stalls.
    """

    DRIFT = 1e-3
    """Ten times what a poor crystal does."""
    STALL = 1.0
    """A sample that is this many seconds later than expected starts the guess afresh."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._offset = 0.0
        self._stamp = math.inf
        self._time = -math.inf

    def run_time(self, seconds: float) -> float:
        """When a sample that has just arrived, stamped `seconds`, was taken."""
        seen = self._node.now - seconds
        if seconds < self._stamp or seen - self._offset > self.STALL:
            self._offset = seen
        else:
            self._offset = min(seen, self._offset + self.DRIFT * (seconds - self._stamp))
        self._stamp = seconds
        self._time = max(self._time, seconds + self._offset)
        return self._time
