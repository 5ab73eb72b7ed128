"""`scene.turntable`."""

import math
from typing import Annotated

from sensepipe import Out, Placed, Pose, Source, between, computed, vec
from sensepipe.geometry import rotation


class Turntable(Source, Placed):
    """A pose that turns steadily about its own y. `scene.hud` can carry things round on it."""

    pose: Out[Pose] = computed()
    rate = 30
    speed_deg: Annotated[float, between(-3600, 3600, "degrees a second")] = 20.0
    """In a second."""

    def step(self) -> None:
        now, spin = self.now, vec(0, math.radians(self.speed_deg), 0)
        turned = Pose(
            time=now, position=vec(0, 0, 0), orientation=rotation(spin * now), angular_velocity=spin
        )
        self.pose.send(self.placement.carrying(turned))
