"""`scene.hands`."""

from itertools import pairwise

import numpy as np

from sensepipe import (
    HAND_JOINTS,
    Color,
    Filter,
    Hand,
    Hands,
    In,
    Instances,
    Length,
    Out,
    Scene,
    Thing,
)
from sensepipe_plugins.scene.rods import rods

_KNUCKLES = ("thumb_cmc", "index_mcp", "middle_mcp", "ring_mcp", "little_mcp")
_BONES = [*((a, b) for b, a in HAND_JOINTS.items() if a), *pairwise(_KNUCKLES)]
BONE_WIDTH = 0.65
"""As a fraction of a joint's."""


class HandFigures(Filter):
    """Draws each hand's joints and bones. It changes colour while it pinches or grips."""

    hands: In[Hands]
    scene: Out[Scene]
    size: Length = 0.014
    """The width of a joint, in metres."""
    left_color: Color = "deepskyblue"
    """Of a left hand."""
    right_color: Color = "springgreen"
    """Of a right hand."""
    pinching_color: Color = "gold"
    """Of either, while it pinches."""
    gripping_color: Color = "tomato"
    """Of either, while it grips."""

    def step(self) -> None:
        objects: dict[str, Thing] = {}
        for hand in seen.hands if (seen := self.hands.latest()) else ():
            objects |= {f"{hand.id} {name}": part for name, part in self._parts(hand).items()}
        self.scene.send(Scene(objects=objects))

    def _color_of(self, hand: Hand) -> Color:
        if hand.pinching or hand.gripping:
            return self.pinching_color if hand.pinching else self.gripping_color
        return self.left_color if hand.side == "left" else self.right_color

    def _parts(self, hand: Hand) -> dict[str, Instances]:
        """Another tracker may give only fingertips, or only the palm."""
        known = hand.joints or {"palm": hand.position, **hand.fingertips}
        joints = {name: point for name, point in known.items() if np.isfinite(point).all()}
        color, points = self._color_of(hand), np.array([*joints.values()], np.float32)
        ends = [(joints[a], joints[b]) for a, b in _BONES if {a, b} <= joints.keys()]
        return {
            "joints": Instances(
                mesh="sphere",
                positions=points.reshape(-1, 3),
                size=self.size,
                color=color,
                solid=False,
            ),
            "bones": rods(ends, self.size * BONE_WIDTH, color=color, solid=False),
        }
