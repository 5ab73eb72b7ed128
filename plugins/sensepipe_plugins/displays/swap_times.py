"""Finds when a window's swap reached the monitor, by the best means that the system has.

Times here are readings of `platform.monotonic`.
"""

import ctypes
import math
import time
from collections.abc import Callable
from ctypes import CFUNCTYPE, POINTER, c_int, c_int64, c_ulong, c_void_p

from sensepipe import Presentation, platform

_SHORT, _SHORTS_THAT_DISPROVE = 0.75, 3
"""Frames that come this share of a period apart, so many times running, wait for no refresh."""
_REGULAR = 0.1
SAME_RATE = 0.02
_NOMINAL_WEIGHT = 10

SwapWait = Callable[[], float | None]
"""Waits until the last swap is complete, and gives the system's time for that."""


def oml_swap_wait(address_of: Callable[[str], int | None]) -> SwapWait:
    """By GLX_OML_sync_control, for the context that is current.

    Mesa answers with the X server's PresentCompleteNotify, in microseconds of CLOCK_MONOTONIC.
    """
    counter = POINTER(c_int64)
    prototype = CFUNCTYPE(c_int, c_void_p, c_ulong, c_int64, counter, counter, counter)
    wait_for_swap = prototype(address_of("glXWaitForSbcOML") or 0)
    display = CFUNCTYPE(c_void_p)(address_of("glXGetCurrentDisplay") or 0)()
    drawable = CFUNCTYPE(c_ulong)(address_of("glXGetCurrentDrawable") or 0)()

    def wait() -> float | None:
        microseconds, _refreshes, _swaps = counters = c_int64(), c_int64(), c_int64()
        is_known = wait_for_swap(display, drawable, 0, *map(ctypes.byref, counters))  # 0 is all
        return microseconds.value / 1e6 if is_known else None

    return wait


class SwapTimer:
    """For one window, whose monitor is said to have this `rate`.

    `finish` waits for all that OpenGL has been given. `may_sync` is false if swaps are known not to
    wait for a refresh. Otherwise they are taken to, until frames come too close together.
    """

    def __init__(
        self, rate: float, may_sync: bool, finish: Callable[[], None], swap_wait: SwapWait | None
    ) -> None:
        self._nominal, self.is_synced = 1 / rate, may_sync
        self._finish, self._swap_wait = finish, swap_wait
        self._last = -math.inf
        self._shorts = 0
        self._regular_seconds, self._regular_count = _NOMINAL_WEIGHT / rate, _NOMINAL_WEIGHT

    @property
    def period(self) -> float:
        """As measured, since a monitor that says 60 may well have 59.94."""
        return self._regular_seconds / self._regular_count

    def next_refresh(self, now: float) -> float | None:
        """None unless frames keep step with refreshes, and one has been timed lately."""
        if not self.is_synced or now - self._last > 1:
            return None
        return self._last + self.period * max(math.ceil((now - self._last) / self.period), 1)

    def presented(self, swapped_at: float, is_on_main_monitor: bool) -> Presentation:
        """Waits for the swap that was asked for at that time."""
        found = self._from_oml(swapped_at) if self.is_synced else None
        if not found:
            self._finish()
            now = platform.monotonic()
            if self.is_synced and is_on_main_monitor:
                found = self._from_compositor(swapped_at, now)
            found = found or Presentation(now, "swap")
        self._note_interval(found.time - self._last)
        self._last = found.time
        return found._replace(period=self.period) if self.is_synced else found

    def _from_oml(self, swapped_at: float) -> Presentation | None:
        """The extension names no clock, so a time that cannot be on ours is not believed."""
        if not self._swap_wait or (stamp := self._swap_wait()) is None:
            return None
        is_ours = swapped_at - self._nominal < stamp < platform.monotonic() + self._nominal
        return Presentation(stamp, "glx_oml") if is_ours else None

    def _from_compositor(self, swapped_at: float, finished_at: float) -> Presentation | None:
        """Windows tells only when refreshes are. A swap that waited for none gets the next."""
        if not (refreshes := platform.compositor_refresh()):
            return None
        known, period = refreshes
        if abs(period / self._nominal - 1) > SAME_RATE:
            return None
        refresh = known + period * math.floor((finished_at - known) / period)
        if refresh < swapped_at or refresh < self._last + period / 2:
            refresh += period
            while (left := refresh - platform.monotonic()) > 0:
                time.sleep(left)
        return Presentation(refresh, "dwm")

    def _note_interval(self, seconds: float) -> None:
        self._shorts = self._shorts + 1 if seconds < _SHORT * self._nominal else 0
        if self._shorts == _SHORTS_THAT_DISPROVE:
            self.is_synced = False
        if abs(seconds / self._nominal - 1) < _REGULAR:
            self._regular_seconds += seconds
            self._regular_count += 1
