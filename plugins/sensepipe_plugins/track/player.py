"""`track.player`."""

import math

import numpy as np

from sensepipe import Bodies, Filter, In, Out, Pose, Vec3, vec
from sensepipe.geometry import rotation
from sensepipe_plugins.track.messages import Player
from sensepipe_plugins.track.selection import PersonSelector

WAIT_FOR_RETURN = 2.0
SMOOTHING_SECONDS = 0.08


class PlayerTracker(Filter):
    """Picks the person nearest to a spot as the player, and tells where they stand.

    They stay the player, whoever else comes nearer, until they have been gone for two seconds.
    """

    bodies: In[Bodies]
    player: Out[Player]
    spot: Vec3 = vec(0, 0, 2.5)
    """Where the player should stand. Its height does not matter."""
    yaw_deg: float = 0.0
    """Which way the player faces. At 0, it is -z."""

    def start(self) -> None:
        self._spot = Pose(
            position=self.spot, orientation=rotation(vec(0, math.radians(self.yaw_deg), 0))
        )
        self._selector = PersonSelector(vec(0, 0), WAIT_FOR_RETURN)
        self._place, self._time = vec(0, 0), -math.inf

    def step(self) -> None:
        if (seen := self.bodies.fresh()) is None:
            return
        places = {
            body.id: self._spot.from_room(part)[::2]
            for body in seen.bodies
            for part in (body.head, body.hip)  # the hip, if there is one
            if part is not None and np.isfinite(part).all()
        }
        id = self._selector.select(places, seen.time)
        if id is not None:
            kept = math.exp(-abs(seen.time - self._time) / SMOOTHING_SECONDS)
            self._place, self._time = places[id] + (self._place - places[id]) * kept, seen.time
        body = next((body for body in seen.bodies if body.id == id), None)
        right, back = self._place.tolist()
        self.player.send(Player(body=body, place=(right, back)))
