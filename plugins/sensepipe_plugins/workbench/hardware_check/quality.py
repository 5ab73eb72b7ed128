"""Judges whether readings are numbers, tracked, alive and steady."""

import math
from collections.abc import Iterator

import numpy as np

from sensepipe.geometry import Floats
from sensepipe_plugins.workbench.hardware_check.findings import Finding
from sensepipe_plugins.workbench.hardware_check.profiles import CAMERA, Profile
from sensepipe_plugins.workbench.hardware_check.trace import Rows, aligned, are_numbers, changes

MOST_LOST = 0.2
MOST_ANGULAR_JITTER = math.radians(1.5)
FROZEN_MIDWAY, FROZEN_TO_THE_END = 1.0, 10.0
"""Seconds without a change: before a leap, and at the end, when it may have been put down."""


def judge_numbers(rows: Rows) -> Iterator[Finding]:
    rows = rows[rows["tracked"]]
    numbers = are_numbers(rows)
    if count := int((~numbers).sum()):
        text = (
            f"{count} of {len(rows)} readings held a NaN, an infinity or a quaternion of zeros. "
            "Have the driver leave those out, or send them with tracked false."
        )
        yield Finding("readings", "FAULT", text, {"unusable": count})
    lengths = np.linalg.norm(rows["orientation"][numbers], axis=1)
    if len(lengths) and abs((worst := lengths[np.argmax(abs(lengths - 1))]) - 1) > 0.02:
        text = f"a quaternion has a length of {worst:.3g}, and not 1. Normalize it in the driver."
        yield Finding("readings", "FAULT", text, {"length": worst})


def judge_tracking(profile: Profile, rows: Rows, ended: float) -> Iterator[Finding]:
    """By time, as a driver may say only once that it has lost track."""
    lasted = np.diff(rows["arrival"], append=ended)
    if (lost := lasted[~rows["tracked"]].sum() / max(lasted.sum(), 1e-9)) > MOST_LOST:
        text = f"it was lost for {lost:.0%} of the time. Stay in its view, and try again."
        yield Finding("tracking", "unsure" if profile is CAMERA else "FAULT", text, {"lost": lost})


def judge_freezes(profile: Profile, rows: Rows, still: Rows) -> Iterator[Finding]:
    """Only where there is noise at rest does an unchanging value prove anything."""
    for name, leap in (("position", profile.moves[0].amount / 4), ("orientation", 0.1)):
        values = rows[name]
        if changes(still[name]).sum() < 10:
            continue
        firsts = np.flatnonzero(np.concatenate([[True], changes(values)]))
        lasts = np.append(firsts[1:], len(rows)) - 1
        lasted = rows["arrival"][lasts] - rows["arrival"][firsts]
        leaps = np.linalg.norm(np.diff(values[firsts], axis=0), axis=1) > leap
        frozen = np.append(leaps & (lasted[:-1] > FROZEN_MIDWAY), lasted[-1] > FROZEN_TO_THE_END)
        if frozen.any():
            seconds = lasted[frozen].max()
            text = (
                f"its {name} froze for {seconds:.1f} s, while readings kept coming. "
                "The driver should report the loss of its device, and not repeat the last value."
            )
            yield Finding("readings", "FAULT", text, {"frozen, s": seconds})
            return


def judge_jitter(profile: Profile, still: Rows, metre: float) -> Finding:
    """`metre` is the reading for a metre, so that a wrong scale is not blamed twice."""
    position = _noise(still["position"]) / metre
    angle = 2 * _noise(aligned(still["orientation"]))
    figures = {"position, mm": 1e3 * position, "orientation, degrees": math.degrees(angle)}
    text = f"held still, it shakes by {1e3 * position:.2f} mm"
    limits = f"{1e3 * profile.most_jitter:g} mm"
    if angle:
        text += f" and {math.degrees(angle):.2f} degrees"
        limits += f" and {math.degrees(MOST_ANGULAR_JITTER):g} degrees"
    if position <= profile.most_jitter and angle <= MOST_ANGULAR_JITTER:
        return Finding("jitter", "ok", f"{text}.", figures)
    cure = "Look for a loose mount, reflections, sunlight or interference, and check its units."
    return Finding("jitter", "FAULT", f"{text}, and the most allowed is {limits}. {cure}", figures)


def _noise(values: Floats) -> float:
    """The RMS of white noise, from second differences, which a person's slow sway hardly enters."""
    values = values[np.concatenate([[True], changes(values)])]
    if len(values) < 5:
        return 0
    return math.sqrt((np.diff(values, 2, axis=0) ** 2).sum(axis=1).mean() / 6)
