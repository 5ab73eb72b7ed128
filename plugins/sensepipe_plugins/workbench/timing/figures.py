"""What a short run's frames and keys say of a computer. Times are in seconds."""

from collections.abc import Sequence
from statistics import median, pstdev
from typing import Any

import numpy as np

from sensepipe import Shown

FEWEST_KEYS = 30
_POLLING_PERIODS = (0.016, 0.010, 0.008, 0.004, 0.002, 0.001)
_IN_STEP = 0.7
"""Of 30 random phases, a mean so long comes about once in a million (Rayleigh's test)."""


def frame_figures(frames: Sequence[Shown]) -> dict[str, Any]:
    """For two or more in a row."""
    last, gaps = frames[-1], np.diff([shown.time for shown in frames])
    refreshes = np.array([1 + shown.missed for shown in frames[1:]])
    stimuli = [each for shown in frames for each in shown.ended if each.wanted]
    return {
        "count": len(gaps),
        "period": float(gaps.sum() / refreshes.sum()) if last.synced else last.period,
        "spread": pstdev((gaps - refreshes * last.period).tolist()),
        "late": int((refreshes > 1).sum()),
        "source": last.source,
        "synced": last.synced,
        "stimuli": len(stimuli),
        "exact": sum(each.exact for each in stimuli),
    }


def key_figures(stamps: Sequence[float], arrivals: Sequence[float]) -> dict[str, Any]:
    """For one or more, each with when a node had it."""
    delays = np.subtract(arrivals, stamps).tolist()
    return {
        "count": len(stamps),
        "delay": median(delays),
        "longest_delay": max(delays),
        "polling": polling_period(stamps),
    }


def wake_figures(lateness: Sequence[float]) -> dict[str, Any]:
    """For how late each of some sleeps ended."""
    return {"usual": median(lateness), "slow": float(np.quantile(lateness, 0.99))}


def polling_period(stamps: Sequence[float]) -> float | None:
    """The longest usual period on whose beat the stamps fall, as a polled keyboard's do."""
    if len(stamps) < FEWEST_KEYS:
        return None
    gaps = np.diff(stamps)  # and not the stamps, as the keyboard's clock drifts from ours
    gaps = gaps[gaps > _POLLING_PERIODS[0]]  # keys of one report would fit any beat
    for period in _POLLING_PERIODS if len(gaps) >= FEWEST_KEYS - 1 else ():
        if np.cos(2 * np.pi * gaps / period).mean() > _IN_STEP:
            return period
    return None
