"""What one person's feet, or failing those their arms, say of a rise: is it a jump or a stride?"""

from collections import deque

import numpy as np

from sensepipe import Body
from sensepipe.geometry import Floats, unit

FEET_PASSING, HANDS_PASSING = 0.14, 0.15
"""How far a runner's feet, or hands, move against each other. A jumper's move alike."""
OFF_THE_FLOOR = 0.025
"""How far the lower ankle must have risen. In a jump it has risen as far as the hip."""
FEWEST_SAMPLES = 3


class StrideDetector:
    """Keeps the ankles and hands of the last `memory` seconds, in which both were seen."""

    def __init__(self, memory: float) -> None:
        self._memory = memory
        self._pairs: dict[str, deque[tuple[float, Floats]]] = {"ankle": deque(), "hand": deque()}
        self._has_feet = False

    def update(self, body: Body, time: float) -> None:
        for joint, kept in self._pairs.items():
            pair = [body.joints.get(f"{side}_{joint}", (np.nan,) * 3) for side in ("left", "right")]
            if np.isfinite(points := np.array(pair)).all():
                kept.append((time, points))
            while kept and kept[0][0] < time - self._memory:
                kept.popleft()
        ankles = self._pairs["ankle"]
        self._has_feet = len(ankles) >= FEWEST_SAMPLES and ankles[-1][0] == time

    def is_on_the_floor(self) -> bool:
        """Whether a foot is seen to be still where it stood."""
        if not self._has_feet:
            return False
        lower = self._recent("ankle")[..., 1].min(axis=1)
        # Not the very lowest, which may be the tracker's noise.
        return bool(lower[-1] - np.quantile(lower, 0.2) < OFF_THE_FLOOR)

    def is_running(self) -> bool | None:
        """None if neither the feet nor the hands are seen."""
        if self._has_feet:
            heights = self._recent("ankle")[..., 1]
            return bool(np.ptp(heights[:, 1] - heights[:, 0]) > FEET_PASSING)
        hands = self._recent("hand")
        spans = hands[:, 1] - hands[:, 0]
        if len(spans) < FEWEST_SAMPLES or not (across := spans.mean(axis=0) * (1, 0, 1)).any():
            return None
        passing = spans - np.outer(spans @ unit(across), unit(across))
        together = np.ptp(hands[..., 1].mean(axis=1))
        return bool(np.linalg.norm(np.ptp(passing, axis=0)) > max(HANDS_PASSING, together / 2))

    def _recent(self, joint: str) -> Floats:
        """By sample, side and axis."""
        return np.array([points for _, points in self._pairs[joint]]).reshape(-1, 2, 3)
