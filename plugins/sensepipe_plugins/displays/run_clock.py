"""Puts the system's timestamps on the run's clock."""

from sensepipe import Renderer


def on_run_clock(renderer: Renderer, reading: float) -> float:
    """For a reading of `platform.monotonic`."""
    run, now = renderer.run, renderer.now
    if run.virtual or now == 0:  # the clock stands still
        return now
    return max((reading - run.epoch) * run.speed, 0)
