"""Turns a noisy level into a state that does not flicker."""

import math

LONGEST_GAP = 1.0
"""Seconds without a level, after which the state is off again."""


class SchmittTrigger:
    """It goes on above one level and off below another, once that has held for `delay` seconds."""

    def __init__(self, on: float, off: float, delay: float) -> None:
        self._on, self._off, self._delay = on, off, delay
        self._is_on, self._time, self._crossed_at = False, -math.inf, math.inf

    def update(self, level: float, time: float) -> bool:
        if not 0 <= time - self._time < LONGEST_GAP:
            self._is_on, self._crossed_at = False, math.inf
        self._time = time
        has_crossed = level < self._off if self._is_on else level > self._on
        self._crossed_at = min(self._crossed_at, time) if has_crossed else math.inf
        if time - self._crossed_at >= self._delay:
            self._is_on, self._crossed_at = not self._is_on, math.inf
        return self._is_on
