"""`track.viewer`."""

import numpy as np

from sensepipe import Bodies, In, Vec3
from sensepipe.geometry import ZERO
from sensepipe_plugins.track.viewpoint import ViewpointFilter


class ViewerTracker(ViewpointFilter):
    """The viewer's eye: steadied, with its velocity, and held where the head was last seen.

    It keeps to one person while others pass. A second after they leave, it eases to the next.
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
        if (viewer := self.select(eyes, seen.time)) is None:
            self.send_untracked(seen.time)
        else:
            self.send_tracked(eyes[viewer], seen.time)
