"""Chooses when to begin each frame: as late as will still make the display's next refresh.

A timer drifts against the refreshes, so its frames wait in the driver's queue, for a time that
nobody knows. A frame that begins a known lead before its refresh takes a newer pose, and predicts
that to the right time.
"""

import math
from collections import deque

REMEMBERED_FRAMES, FRAMES_TO_LEARN = 600, 30
HEADROOM = 1.25
"""Times the worst cost that is remembered."""
FIRST_MARGIN = 0.004
"""Seconds more, for the swap and a compositor, whose deadline no system tells."""
_ON_TIME = 1.15
"""Periods from one frame to the next, allowing for the jitter of their times."""
SHORTEST_PAUSE, LONGEST_PAUSE, _PAUSE_GROWTH = 2.0, 600.0, 4
_SETTLED_AFTER = 60.0


class FramePacer:
    """It backs off in two ways.

    If a frame misses a refresh that an early start would have made, the margin doubles for good.
    So at 60 Hz, starting late can cost a window two refreshes in all.

    Waiting for a refresh also stops the CPU and the GPU overlapping, and empties the queue that
    would hide a slow frame. So when a frame misses, or nearly fills its period, it pauses,
    for longer each time.
    """

    def __init__(self) -> None:
        self.next_start: float | None = None
        """None unless it has paced the last frame."""
        self.missed = 0
        """How many refreshes went by before the last frame."""
        self._costs: deque[float] = deque(maxlen=REMEMBERED_FRAMES)
        self._margin, self._is_delayed = FIRST_MARGIN, False
        self._shown_at = self._resumes_at = -math.inf
        self._pause = SHORTEST_PAUSE

    def is_paused(self, now: float) -> bool:
        return now < self._resumes_at

    def skip(self) -> None:
        """For a frame whose refresh was not waited for."""
        self.next_start, self.missed = None, 0

    def update(self, ready_at: float, shown_at: float, period: float, now: float) -> None:
        """For a frame that was finished at `ready_at`, and has just been shown."""
        periods, self._shown_at = (shown_at - self._shown_at) / period, shown_at
        if self.next_start is not None:
            cost = ready_at - self.next_start  # so a late wake-up counts too
            self._costs.append(cost)
            self.missed = max(round(periods) - 1, 0)
            if periods > _ON_TIME and self._is_delayed and cost < period:
                self._margin *= 2
            if self.missed or HEADROOM * cost > period:
                self._begin_pause(now)
                return
        latest = shown_at + period - self._lead()
        self.next_start, self._is_delayed = max(latest, now), latest > now

    def _lead(self) -> float:
        if len(self._costs) < FRAMES_TO_LEARN:
            return math.inf
        return HEADROOM * max(self._costs) + self._margin

    def _begin_pause(self, now: float) -> None:
        is_relapse = now - self._resumes_at < _SETTLED_AFTER
        longer = min(self._pause * _PAUSE_GROWTH, LONGEST_PAUSE)
        self._pause = longer if is_relapse else SHORTEST_PAUSE
        self.next_start, self._resumes_at = None, now + self._pause
        self._costs.clear()
