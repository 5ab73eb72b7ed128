"""Notices a covered lens and a slowed camera, which would otherwise pass for poor tracking."""

import math
import statistics
from collections import deque
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

BLACK_LEVEL, BLACK_SHARE, BLACK_SECONDS = 24, 0.99, 1.5
"""A camera that has just started gives black frames too, until it has found its exposure."""
SLOW_SHARE, GAPS_JUDGED = 0.75, 30


class Symptoms:
    """Watches a camera's frames, and reports each symptom once."""

    def __init__(self) -> None:
        self._black_since = math.inf
        self._gaps: deque[float] = deque(maxlen=GAPS_JUDGED)
        self._told_black = self._told_slow = False

    def of(self, pixels: NDArray[np.uint8], time: float, gap: float, rate: float) -> Iterator[str]:
        """What to tell the user, given a frame, the gap before it, and the rate of its mode."""
        if not self._told_black:
            is_black = np.mean(pixels[::16, ::16] < BLACK_LEVEL) >= BLACK_SHARE
            self._black_since = min(self._black_since, time) if is_black else math.inf
            if time - self._black_since > BLACK_SECONDS:
                self._told_black = True
                yield "its pictures are black. Is the lens covered, or its shutter closed?"
        if gap > 0 and not self._told_slow:
            self._gaps.append(gap)
            seen = 1 / statistics.median_high(self._gaps)
            if len(self._gaps) == GAPS_JUDGED and seen < SLOW_SHARE * rate:
                self._told_slow = True
                yield (
                    f"it gives {seen:.0f} frames a second, not {rate:.0f}. Webcams slow down to "
                    "expose for longer in a dim room: add light."
                )
