"""Puts the system's timestamps on the run's clock."""

from sensepipe import Renderer, platform

_LONGEST_READING = 50e-6
_TRIES = 5


def on_run_clock(renderer: Renderer, reading: float) -> float:
    """For a recent reading of `platform.monotonic`."""
    if renderer.run.virtual:
        return renderer.now
    for _ in range(_TRIES):  # again if another thread ran between the two clocks
        before, now, after = platform.monotonic(), renderer.now, platform.monotonic()
        if after - before < _LONGEST_READING:
            break
    return max(now - ((before + after) / 2 - reading), 0)
