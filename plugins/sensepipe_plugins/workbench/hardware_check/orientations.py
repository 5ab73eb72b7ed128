"""Judges a device's quaternions, by finding the simplest repair that makes them fit the turns."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from sensepipe.geometry import Floats, inverse, rotation_matrix
from sensepipe_plugins.workbench.hardware_check.attempts import (
    MOST_ASTRAY,
    Attempt,
    angle_between,
    as_seen,
    axis_faults,
    nearest_axis,
)
from sensepipe_plugins.workbench.hardware_check.findings import Finding
from sensepipe_plugins.workbench.hardware_check.positions import SCALE_TOLERANCE
from sensepipe_plugins.workbench.hardware_check.profiles import FORWARD, Movement, Profile

Turns = dict[Movement, Attempt]
MOST_OFF_AT_REST = math.radians(65)


class Repair(NamedTuple):
    """A common mistake with quaternions, and the function that undoes it."""

    text: str
    undo: Callable[[Floats], Floats]

    def applied(self, attempt: Attempt) -> Attempt:
        start, end = (p._replace(orientation=self.undo(p.orientation)) for p in attempt[:2])
        return attempt._replace(start=start, end=end)


_REPAIRS = (
    Repair(
        "every turn is reversed, so the quaternion is conjugated. Negate its x, y and z in the "
        "driver, or transpose the matrix that it comes from.",
        inverse,
    ),
    Repair(
        "the quaternion is in the order w, x, y, z. Have the driver give x, y, z, w.",
        lambda quaternion: np.roll(quaternion, -1),
    ),
    Repair(
        "the quaternion is in the order y, z, w, x. Its w came last already, so do not move it.",
        lambda quaternion: np.roll(quaternion, 1),
    ),
)


def find_repair(profile: Profile, turns: Turns) -> Repair | None:
    """None if the turns are right as they are, or are wrong in some other way."""
    is_clear = len(turns) == 3 and not any(attempt.is_faint for attempt in turns.values())
    if not is_clear or _fit(profile, turns):
        return None
    repaired = {each: {turn: each.applied(turns[turn]) for turn in turns} for each in _REPAIRS}
    # Swapped axes can give the same turns as a wrong order does, but not the same rest.
    fitting = [
        repair
        for repair, mended in repaired.items()
        if _fit(profile, mended) and _tilt(mended) <= max(_tilt(turns), MOST_OFF_AT_REST)
    ]
    return min(fitting, key=lambda repair: round(_tilt(repaired[repair])), default=None)


def judge_orientation(profile: Profile, turns: Turns) -> Finding | None:
    """None if too few turns were seen to tell."""
    seen = {turn: as_seen(profile, turn, attempt) for turn, attempt in turns.items()}
    astray = {turn: angle_between(seen[turn], turn.axis) for turn in turns}
    ratios = {turn: math.hypot(*seen[turn]) / turn.amount for turn in turns}
    figures = {f"{turn.name}, degrees off": math.degrees(astray[turn]) for turn in turns}
    figures |= {f"{turn.name}, read / asked": ratios[turn] for turn in turns}

    def fault(text: str) -> Finding:
        return Finding("orientation", "FAULT", text, figures)

    if repair := find_repair(profile, turns):
        return fault(repair.text)
    if wrong := [turn for turn in turns if astray[turn] >= MOST_ASTRAY]:
        cause = axis_faults([turn.axis for turn in turns], list(seen.values()))
        evidence = " ".join(
            f"When you {turn.name} it turned about {nearest_axis(seen[turn])}, "
            f"{math.degrees(astray[turn]):.0f} degrees from {nearest_axis(turn.axis)}."
            for turn in wrong
        )
        cure = "Convert the quaternion's axes in the driver, as well as the position's."
        return fault(f"in its turns, {cause}. {evidence} {cure}")
    if len(turns) < 3:
        return None
    ratio = float(np.median(list(ratios.values())))
    if not 1 / SCALE_TOLERANCE < ratio < SCALE_TOLERANCE:
        return fault(f"turns read as {ratio:.2g} times what was asked. Check the angles' unit.")
    if profile.points_forward and (off := _off_at_rest(profile, turns)) > MOST_OFF_AT_REST:
        return fault(
            f"held level, it reads as turned by {math.degrees(off):.0f} degrees. "
            "Unrotated, it must point along -z, with y up."
        )
    return Finding("orientation", "ok", "it turns, tips and rolls as you did.", figures)


def _fit(profile: Profile, turns: Turns) -> bool:
    return all(
        angle_between(as_seen(profile, turn, attempt), turn.axis) < MOST_ASTRAY
        for turn, attempt in turns.items()
    )


def _tilt(turns: Turns) -> float:
    """How far from upright it was at rest."""
    ups = [rotation_matrix(attempt.start.orientation)[:, 1] for attempt in turns.values()]
    return float(np.median([angle_between(up, (0, 1, 0)) for up in ups]))


def _off_at_rest(profile: Profile, turns: Turns) -> float:
    if profile.follows_heading:
        return _tilt(turns)
    # A pen may be rolled any way in the fingers.
    ways = [rotation_matrix(attempt.start.orientation) @ FORWARD for attempt in turns.values()]
    return float(np.median([angle_between(way, FORWARD) for way in ways]))
