"""Relates another clock of this computer to `monotonic`."""

from collections.abc import Callable
from typing import TypeVar

from sensepipe.platform._native import monotonic
from sensepipe.platform.backend import wall_clock_ns

T = TypeVar("T", int, float)


def paired_reading(clock: Callable[[], T], tries: int = 20) -> tuple[float, T]:
    """`monotonic` and `clock` at one moment: that of the try which was least interrupted."""
    brackets = [(monotonic(), clock(), monotonic()) for _ in range(tries)]
    before, reading, after = min(brackets, key=lambda bracket: bracket[2] - bracket[0])
    return (before + after) / 2, reading


def wall_clock_ns_at(reading: float, tries: int = 20) -> int:
    """The wall clock at a reading of `monotonic`, going by how the two clocks stand now."""
    now, wall = paired_reading(wall_clock_ns, tries)
    return wall + round((reading - now) * 1e9)
