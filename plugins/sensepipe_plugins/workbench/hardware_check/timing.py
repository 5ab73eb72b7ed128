"""Judges a device's rate and timestamps, against when its readings arrived."""

import numpy as np

from sensepipe.geometry import Floats
from sensepipe_plugins.workbench.hardware_check.findings import Finding
from sensepipe_plugins.workbench.hardware_check.profiles import Profile
from sensepipe_plugins.workbench.hardware_check.trace import Rows, changes

LONGEST_GAP = 1.0
MOST_AHEAD, ANOTHER_CLOCK = 0.005, 3.0
MOST_DRIFT, LEAST_SEEN_DRIFT = 5e-4, 0.025
"""In seconds a second; and the seconds that must add up, to be told from a change of load."""
_UNITS = {1e3: "milliseconds", 1e6: "microseconds", 1e9: "nanoseconds"}
_USE_DEVICE_CLOCK = "In the driver, pass the device's seconds through a sensepipe.DeviceClock."


def judge_rate(profile: Profile, rows: Rows, ended: float) -> Finding:
    """`rows` are all that came, tracked or not, until `ended`."""
    arrivals = rows["arrival"]
    rate = (len(rows) - 1) / (arrivals[-1] - arrivals[0])
    # A reading that waited in a queue was not missing, and one with a wrong stamp was not either.
    gaps = np.fmin(np.diff(arrivals), abs(np.diff(rows["time"])))[rows["tracked"][:-1]]
    gap = max(gaps.max(initial=0), (ended - arrivals[-1]) * rows["tracked"][-1])
    new_rate = rate / _repeats(rows[rows["tracked"]])
    figures = {"a second": rate, "new a second": new_rate, "longest gap, s": gap}
    cure = "Try another port or cable, with no hub, and close other programs."
    if gap > LONGEST_GAP:
        text = f"nothing came for {gap:.1f} s. {cure}"
    elif rate < profile.least_rate:
        text = (
            f"{rate:.3g} readings came a second, and a {profile.kind} needs "
            f"{profile.least_rate:g}. Look at its `rate` setting. {cure}"
        )
    elif new_rate < min(profile.least_rate, 100):
        text = (
            f"{rate:.0f} readings came a second, but only {new_rate:.3g} were new. "
            "The driver repeats old readings, so look at the device's own rate."
        )
    else:
        return Finding("rate", "ok", f"{rate:.0f} readings came a second.", figures)
    return Finding("rate", "FAULT", text, figures)


def judge_timestamps(profile: Profile, rows: Rows) -> Finding:
    arrivals, stamps = rows["arrival"], rows["time"]
    if not np.isfinite(stamps).all():
        return Finding("timestamps", "FAULT", f"some are not numbers. {_USE_DEVICE_CLOCK}")
    ages, steps, third = arrivals - stamps, np.diff(stamps), len(rows) // 3
    # Queues only ever add to an age, so the youngest readings tell the most.
    early, late = _youngest(ages[:third]), _youngest(ages[-third:])
    age, drift = _youngest(ages), early - late
    span = float(np.median(arrivals[-third:]) - np.median(arrivals[:third]))
    speed = float(np.median(stamps[-third:]) - np.median(stamps[:third])) / span
    backward = int((steps < -1e-6).sum())
    figures = {
        "age, ms": 1e3 * age,
        "clock speed": speed,
        "drift, ms": 1e3 * drift,
        "backward": backward,
    }
    unit = next((name for factor, name in _UNITS.items() if 0.5 < speed / factor < 2), None)
    if unit:
        text = f"they are in {unit}, and must be in seconds. {_USE_DEVICE_CLOCK}"
    elif backward:
        text = (
            f"they ran backward {backward} times, by up to {-steps.min():.3g} s. "
            f"Send readings in order. {_USE_DEVICE_CLOCK}"
        )
    elif not steps.any():
        text = "they never change. Give each reading the time at which it was measured."
    elif not 0.8 < speed < 1.25:
        text = f"they count {speed:.3g} a second, so they are not seconds. {_USE_DEVICE_CLOCK}"
    elif abs(age) > ANOTHER_CLOCK:
        way = "behind" if age > 0 else "ahead of"
        text = f"they are on another clock, {abs(age):.0f} s {way} the run's. {_USE_DEVICE_CLOCK}"
    elif abs(drift) > max(MOST_DRIFT * span, LEAST_SEEN_DRIFT):
        text = (
            f"they drift: they {'gain' if drift > 0 else 'lose'} {1e3 * abs(drift) / span:.2g} ms "
            f"a second. {_USE_DEVICE_CLOCK} If it does, readings are piling up in a queue."
        )
    elif age < -MOST_AHEAD:
        text = (
            f"they are {-1e3 * age:.0f} ms in the future. "
            "Give the time of the measurement, and not that of a prediction."
        )
    elif age > profile.most_age:
        text = (
            f"readings are stale: {1e3 * age:.0f} ms old when they arrive. Have the driver take "
            f"the newest from the device's queue. If it does, its clock is off. {_USE_DEVICE_CLOCK}"
        )
    else:
        text = f"they are on the run's clock, and readings arrive {1e3 * max(age, 0):.0f} ms old."
        return Finding("timestamps", "ok", text, figures)
    return Finding("timestamps", "FAULT", text, figures)


def _youngest(ages: Floats) -> float:
    return float(np.percentile(ages, 5))


def _repeats(rows: Rows) -> float:
    """How many times each reading is sent, when they change fastest."""
    changed = np.flatnonzero(changes(rows["position"]) | changes(rows["orientation"]))
    return float(np.percentile(np.diff(changed), 10)) if len(changed) > 10 else 1
