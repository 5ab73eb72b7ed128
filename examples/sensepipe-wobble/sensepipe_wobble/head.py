"""`wobble.head`."""

import math

from sensepipe import Out, Pose, Source, Vec3, vec


class Head(Source):
    """A head that sways from side to side, for trying a screen with no tracker."""

    pose: Out[Pose]
    rate = 60
    middle: Vec3 = vec(0, 0, 0.6)
    reach: float = 0.15
    """How far it sways each way, in metres."""

    def step(self) -> None:
        sway = vec(self.reach, 0, 0)
        position = self.middle + sway * math.sin(self.now)
        self.pose.send(Pose(position=position, velocity=sway * math.cos(self.now)))
