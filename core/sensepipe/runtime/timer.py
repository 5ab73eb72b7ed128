"""When a node is next due, by its rate and by the times that it asked for."""

import heapq
import math


class Timer:
    def __init__(self) -> None:
        self.deadline = math.inf
        self._alarms: list[float] = []
        self._rate = 0.0
        self._tick = 0

    def tick_at(self, rate: float, now: float) -> None:
        """Ticks fall on whole multiples of the period, so they never drift. 0 stops them."""
        self._rate, self._tick = rate, math.ceil(now * rate)
        self._update()

    def alarm_at(self, time: float) -> None:
        heapq.heappush(self._alarms, time)
        self._update()

    @property
    def next_alarm(self) -> float:
        return self._alarms[0] if self._alarms else math.inf

    def advance(self, now: float) -> int:
        """Use up what the step now due answers. Returns how many ticks were missed altogether."""
        earliest = min(self.deadline, now)  # later alarms get steps of their own
        while self._alarms and self._alarms[0] <= earliest:
            heapq.heappop(self._alarms)
        missed = 0
        if self._rate and self._tick / self._rate <= now:
            missed = max(0, math.floor(now * self._rate) - self._tick)
            self._tick += missed + 1
        self._update()
        return missed

    def _update(self) -> None:
        tick = self._tick / self._rate if self._rate else math.inf
        self.deadline = min(tick, self.next_alarm)
