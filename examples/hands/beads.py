"""A pinch leaves a trail of beads in the air, and a fist sweeps them up."""

import numpy as np

from sensepipe import Filter, Hands, Instances, Length, Out, Queue, Scene

MOST_BEADS = 5000


class Beads(Filter):
    """Draws with the point between the thumb and the index finger."""

    hands: Queue[Hands]
    scene: Out[Scene]
    size: Length = 0.012
    reach: Length = 0.08
    """How near a fist a bead must be, to be swept up."""

    def start(self) -> None:
        self._beads = np.zeros((0, 3), np.float32)

    def step(self) -> None:
        for seen in self.hands:
            for hand in seen.hands:
                if hand.gripping:
                    self._beads = self._beads[self._distances(hand.position) > self.reach]
                elif hand.pinching and (self._distances(hand.pinch_point) > self.size / 2).all():
                    beads = np.vstack([self._beads, hand.pinch_point], dtype=np.float32)
                    self._beads = beads[-MOST_BEADS:]
        beads = Instances(mesh="sphere", positions=self._beads, size=self.size, color="hotpink")
        self.scene.send(Scene(objects={"beads": beads}))

    def _distances(self, point: np.ndarray) -> np.ndarray:
        return np.linalg.norm(self._beads - point, axis=1)
