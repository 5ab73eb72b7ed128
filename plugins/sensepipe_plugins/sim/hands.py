"""`sim.hands`."""

import math
from typing import Literal

from sensepipe import (
    FINGERS,
    HAND_JOINTS,
    Hand,
    Hands,
    In,
    Out,
    Pointer,
    Pose,
    Source,
    Vec3,
    external,
    optional,
    vec,
)
from sensepipe.geometry import rotation
from sensepipe_plugins.sim.buttons import LEFT, RIGHT
from sensepipe_plugins.sim.fingers import hand_joints

SMOOTHING_SECONDS = 0.04
CLICK_DEPTH = 0.01
CLOSED = 0.8
_RAISED = rotation(vec(math.radians(60), 0, 0))


class SimulatedHands(Source):
    """One hand, of someone who faces -z. The mouse moves it, and the wheel moves it in and out.

    The left button pinches, and the right button grips.
    """

    pointer: In[Pointer] = optional()
    hands: Out[Hands] = external()
    side: Literal["left", "right"] = "right"
    """Which hand it is."""
    center: Vec3 = vec(0, 0, 0.5)
    """Where the palm is, with the mouse in the middle of the window."""
    travel: Vec3 = vec(0.3, 0.2, 0.2)
    """How far it goes each way: to the window's side, to its top, and by the wheel."""
    rate = 60

    def start(self) -> None:
        self._place, self._closure, self._time = self.center, vec(0, 0), self.now
        self._depth = self._wheel = 0.0

    def step(self) -> None:
        pointer, now = self.pointer.latest() or Pointer(x=0, y=0), self.now
        weight, self._time = -math.expm1((self._time - now) / SMOOTHING_SECONDS), now
        aim = self._aim(pointer)
        self._place = self._place + weight * (aim - self._place)
        buttons = pointer.buttons & (LEFT | RIGHT)
        closure = vec(buttons == LEFT, buttons >= RIGHT)
        self._closure = self._closure + weight * (closure - self._closure)
        pinch, grip = self._closure.tolist()
        palm = Pose(position=self._place, orientation=_RAISED)
        points = palm.to_room(hand_joints(pinch, grip, self.side == "right"))
        joints = dict(zip(HAND_JOINTS, points, strict=True))
        hand = Hand(
            id=1,
            side=self.side,
            position=palm.position,
            orientation=palm.orientation,
            velocity=(aim - self._place) / SMOOTHING_SECONDS,
            fingertips={finger: joints[f"{finger}_tip"] for finger in FINGERS},
            joints=joints,
            pinch=pinch,
            grip=grip,
            pinching=pinch > CLOSED,
            gripping=grip > CLOSED,
        )
        self.hands.send(Hands(time=now, hands=(hand,)))

    def _aim(self, pointer: Pointer) -> Vec3:
        rolled, self._wheel = pointer.wheel - self._wheel, pointer.wheel
        deepest = abs(float(self.travel[2]))
        self._depth = min(max(self._depth - rolled * CLICK_DEPTH, -deepest), deepest)
        across = vec(pointer.x, pointer.y).clip(-1, 1) * self.travel[:2]
        return self.center + vec(*across, self._depth)
