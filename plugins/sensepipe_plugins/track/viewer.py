"""`track.viewer`."""

import numpy as np

from sensepipe import Bodies, In, Vec3
from sensepipe.geometry import ZERO
from sensepipe_plugins.track.follower import Follower


class Viewer(Follower):
    """The viewer's eye: steadied, with its velocity, and held where the head was last seen.

    It keeps to one person while others pass. A second after they leave, it glides to the next.
    """

    bodies: In[Bodies]
    offset: Vec3 = ZERO
    """From the middle of the head to the eye, in the room: [0, 0.01, -0.08] for one facing -z."""

    def step(self) -> None:
        if (seen := self.bodies.fresh()) is None:
            return
        eyes = {
            body.id: body.head + self.offset
            for body in seen.bodies
            if body.head is not None and np.isfinite(body.head).all()
        }
        if (viewer := self.choose(eyes, seen.time)) is None:
            self.hold(seen.time)
        else:
            self.follow(eyes[viewer], seen.time)
