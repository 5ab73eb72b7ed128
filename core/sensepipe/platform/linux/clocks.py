"""The time of day."""

import time


def wall_clock_ns() -> int:
    """Nanoseconds since 1970 in UTC, as finely as the system can tell."""
    return time.time_ns()
