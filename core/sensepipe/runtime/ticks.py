"""The task of a haptic loop, whose statistics are its ticks' and not its steps'."""

from sensepipe import platform
from sensepipe.node import HapticLoop
from sensepipe.runtime.stats import MISSED, REALTIME
from sensepipe.runtime.task import NODE_ERRORS, Task

TICKS_PER_SECOND = 1000
STEPS_PER_SECOND = 250
"""Beside a thread that ticks. More would cost CPU, and fewer would age what the ticks saw."""


class HapticTask(Task):
    node: HapticLoop
    stop_flag = platform.stop_flag_address()

    def count_tick(self, cost: float, late: float, missed: int, realtime: bool) -> None:
        self.stats.steps.add(cost)
        self.stats.lateness.add(late)
        self.stats.counters[MISSED] += missed
        self.stats.counters[REALTIME] = 1 + realtime

    def step(self, late: float, is_timed: bool = False) -> None:
        try:
            self.node.step()
        except NODE_ERRORS as error:
            self._fail(error)

    def last_step(self, drain: bool) -> None:
        try:
            if self.running:
                self.node.end_ticks()
        except NODE_ERRORS as error:
            self._fail(error)

    def _count_missed(self, steps: int) -> None:
        pass

    def _schedule(self) -> None:
        self.timer.tick_at(TICKS_PER_SECOND if self.run.virtual else STEPS_PER_SECOND, self.now())
