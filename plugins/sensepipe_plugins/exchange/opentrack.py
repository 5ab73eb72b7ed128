"""`opentrack.in` and `opentrack.out`."""

import math
import struct
from typing import Literal, get_args

import numpy as np

from sensepipe import In, Out, Placed, Port, Pose, external
from sensepipe.geometry import Floats, rotation_matrix, yaw_pitch_roll
from sensepipe_plugins.exchange.udp import Destination, UdpSink, UdpSource

PACKET = struct.Struct("<6d")
Axis = Literal["x", "y", "z", "yaw", "pitch", "roll"]
REVERSED: tuple[Axis, ...] = ("x", "yaw")
"""In opentrack, x grows to the left, and yaw to the right."""
SILENT_AFTER, LARGEST = 0.5, 1e6


class _Axes(Placed):
    invert: tuple[Axis, ...] = ()
    """The numbers to reverse, for a program whose signs are not opentrack's."""

    @property
    def _units(self) -> Floats:
        """Centimetres in a metre and degrees in a radian, with their signs."""
        flipped = set(REVERSED) ^ set(self.invert)
        signs = [-1 if axis in flipped else 1 for axis in get_args(Axis)]
        return np.array([100] * 3 + [math.degrees(1)] * 3, np.float64) * np.array(signs, np.int8)


class OpentrackIn(UdpSource, _Axes):
    """A head from opentrack's "UDP over network" output, or a phone's app that speaks it."""

    pose: Out[Pose] = external()
    port: Port = 4242

    def start(self) -> None:
        super().start()
        self._tracked: Pose | None = None

    def wait(self, timeout: float) -> bool:
        if self._tracked and self.now > self._tracked.time + SILENT_AFTER:
            self.pose.send(self._tracked.replace(time=self.now, tracked=False))
            self._tracked = None
        return super().wait(timeout)

    def take(self, packet: bytes) -> None:
        if len(packet) != PACKET.size:
            raise ValueError(f"it has {len(packet)} bytes, and opentrack's have {PACKET.size}.")
        if not all(abs(number) < LARGEST for number in PACKET.unpack(packet)):
            raise ValueError("its numbers are no head's.")
        numbers = PACKET.unpack(packet) / self._units
        own = Pose(time=self.now, position=numbers[:3], orientation=yaw_pitch_roll(numbers[3:]))
        self._tracked = self.placement.carrying(own)
        self.pose.send(self._tracked)


class OpentrackOut(UdpSink, _Axes):
    """Gives a head to opentrack's "UDP over network" input, and so to games.

    `position` and `rotation_deg` are of the head that is sent as all zeros.
    """

    pose: In[Pose]
    port: Destination = 4242

    def step(self) -> None:
        if (pose := self.pose.fresh()) and pose.tracked and pose.is_finite():
            own = self.placement.undone().carrying(pose)
            numbers = np.hstack([own.position, _yaw_pitch_roll_of(own.orientation)])
            self.put(PACKET.pack(*numbers * self._units))


def _yaw_pitch_roll_of(orientation: Floats) -> tuple[float, float, float]:
    (xx, _, xz), (yx, yy, yz), (zx, _, zz) = rotation_matrix(orientation).tolist()
    pitch = math.atan2(-yz, level := math.hypot(yx, yy))
    if level < 1e-9:  # straight up or down, where yaw and roll are one
        return math.atan2(-zx, xx), pitch, 0
    return math.atan2(xz, zz), pitch, math.atan2(yx, yy)
