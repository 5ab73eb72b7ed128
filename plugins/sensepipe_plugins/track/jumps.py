"""`track.jumps`."""

from collections import defaultdict

from sensepipe import Bodies, Filter, Out, Queue
from sensepipe_plugins.track.messages import Jump
from sensepipe_plugins.track.takeoff import TakeoffDetector

FORGET_AFTER = 1.5


class JumpDetector(Filter):
    """An event for each jump of anybody in view, soon after they leave the floor.

    Running, bowing and squatting give none. Where the ankles are seen, both must leave the floor.
    The camera's place must be set, so that y is up.
    """

    bodies: Queue[Bodies]
    jumps: Out[Jump]

    def start(self) -> None:
        self._people: defaultdict[int, TakeoffDetector] = defaultdict(TakeoffDetector)

    def step(self) -> None:
        for seen in self.bodies:
            for id, person in list(self._people.items()):
                if abs(seen.time - person.time) > FORGET_AFTER:
                    del self._people[id]
            for body in seen.bodies:
                if strength := self._people[body.id].update(body, seen.time):
                    self.jumps.send(Jump(time=seen.time, id=body.id, strength=strength))
