"""A model of a monitor and its driver, for machines that have no vsync."""

import math
from typing import NamedTuple

from sensepipe import Presentation


class ShownFrame(NamedTuple):
    began: float
    expected: float
    shown: float


class ModelledMonitor:
    """Wraps a display. It claims 60 Hz, and lets one finished frame wait while the next is drawn.

    A frame must be swapped and finished `deadline` before a refresh, as for a compositor. Without
    `tells`, it has no `wait_for_refresh`, so a timer paces its frames.
    """

    rate = 60

    def __init__(self, inner, now, sleep, true_rate=59.94, deadline=0.0, tells=True):
        self._inner, self._now, self._sleep = inner, now, sleep
        self.period, self._deadline = 1 / true_rate, deadline
        self.frames = []
        self.gpu_busy_until = self._queued_for = 0.0
        self._has_waited = False
        if tells:
            self.wait_for_refresh = self.presented

    def __getattr__(self, name):
        return getattr(self._inner, name)

    def begin(self):
        frame, self._began = self._inner.begin(), self._now()
        if self._has_waited:
            frame = frame._replace(time=self._refresh_after(self._began))
        self._expected, self._has_waited = frame.time, False
        return frame

    def present(self):
        self._inner.present()
        self.sleep_until(self._queued_for)
        ready = max(self._now(), self.gpu_busy_until)
        self._queued_for = self._refresh_after(ready + self._deadline)
        self.frames.append(ShownFrame(self._began, self._expected, self._queued_for))

    def presented(self):
        self.sleep_until(self._queued_for)
        self._has_waited = True
        return Presentation(self._queued_for, "swap", self.period)

    def sleep_until(self, time):
        self._sleep(max(time - self._now(), 0))

    def _refresh_after(self, time):
        return (math.floor(time / self.period + 1e-6) + 1) * self.period
