"""OSC's time tags: NTP's 32 bits of seconds since 1900, and 32 of a second's fraction."""

import math

from sensepipe import Run, platform

IMMEDIATELY = 1
_FROM_1900_TO_1970 = 2_208_988_800 * 10**9
_WRAP = 2**64
"""The seconds begin again in 2036."""


def tag_for(time: float, run: Run) -> int:
    """The tag of a time on the run's clock."""
    if not abs(time) < 2**31:
        return IMMEDIATELY
    # The clocks are paired afresh, so that tags follow a wall clock that is set or drifts.
    wall = platform.wall_clock_ns_at(run.monotonic_at(time), tries=3)
    return (((wall + _FROM_1900_TO_1970) << 32) // 10**9) % _WRAP


def time_of(tag: int, now: float, run: Run) -> float:
    """The time on the run's clock that a tag names, or NaN if it names none."""
    if tag <= IMMEDIATELY:
        return math.nan
    ahead = (tag - tag_for(now, run) + _WRAP // 2) % _WRAP - _WRAP // 2
    return now + ahead / 2**32 * run.speed
