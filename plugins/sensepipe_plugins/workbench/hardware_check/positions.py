"""Judges the axes, handedness and scale of a device's positions."""

import math
from collections.abc import Iterator

import numpy as np

from sensepipe.geometry import Floats, unit
from sensepipe_plugins.workbench.hardware_check.attempts import (
    MOST_ASTRAY,
    angle_between,
    axis_faults,
    nearest_axis,
)
from sensepipe_plugins.workbench.hardware_check.findings import Finding
from sensepipe_plugins.workbench.hardware_check.profiles import CAMERA, Movement, Profile

Moves = dict[Movement, Floats]
"""The displacement that the device gave, for each move that was seen."""

SCALE_TOLERANCE = 2.9
"""The factor by which people may miss a stated distance, at the median of their moves."""
ONE_MOVE_TOLERANCE = 6.0
"""The same, for any single move."""
_UNITS = {
    1000: "millimetres",
    100: "centimetres or inches",
    10: "tenths of a metre",
    0.01: "metres that were divided by 100 again",
    0.001: "metres that were divided by 1000 again",
}
_PICTURE_FAULTS = {
    "x is reversed": "The picture is mirrored. Turn the SDK's mirroring off, or flip its columns.",
    "y is reversed": "The picture's rows run from the bottom. Flip them in the driver.",
    "x and y are reversed": "The camera or its picture is upside down. Turn it over.",
}


def judge_axes(profile: Profile, moves: Moves) -> Iterator[Finding]:
    astray = {move: angle_between(seen, move.axis) for move, seen in moves.items()}
    figures = {f"{move.name}, degrees off": math.degrees(astray[move]) for move in moves}
    if wrong := [move for move in moves if astray[move] >= MOST_ASTRAY]:
        cause = axis_faults([move.axis for move in moves], list(moves.values()))
        evidence = " ".join(
            f"When you {move.name} it went toward {nearest_axis(moves[move])}, "
            f"{math.degrees(astray[move]):.0f} degrees from {nearest_axis(move.axis)}."
            for move in wrong
        )
        cure = _axes_cure(profile, moves, cause)
        yield Finding("axes", "FAULT", f"{cause}. {evidence} {cure}", figures)
    elif len(moves) == 3:
        yield Finding("axes", "ok", "x is to the right, y is up, and z is backward.", figures)
    if (handedness := _handedness(moves)) < -0.3:
        text = "the axes are left-handed, so all is seen as in a mirror. No rotation can mend that."
        yield Finding("mirroring", "FAULT", text, {"determinant": handedness})
    elif handedness > 0.3:
        yield Finding("mirroring", "ok", "the axes are right-handed.", {"determinant": handedness})


def scale_of(moves: Moves) -> float:
    """The reading for one metre."""
    return float(np.median([math.hypot(*seen) / move.amount for move, seen in moves.items()]))


def judge_scale(profile: Profile, moves: Moves) -> Finding:
    ratios = {move: math.hypot(*seen) / move.amount for move, seen in moves.items()}
    figures = {f"{move.name}, read / asked": ratio for move, ratio in ratios.items()}
    scale = scale_of(moves)
    read = f"movements read as {float(f'{scale:.2g}'):g} times what was asked"
    if not 1 / SCALE_TOLERANCE < scale < SCALE_TOLERANCE:
        factor = min(_UNITS, key=lambda factor: abs(math.log(scale / factor)))
        guess = f", as {_UNITS[factor]} would" if 0.3 < scale / factor < 3 else ""
        cure = "Convert positions to metres in the driver."
        if profile is CAMERA:
            cure = "DepthFrame.scale must be the metres in one unit of depth, such as 0.001."
        return Finding("scale", "FAULT", f"{read}{guess}. {cure}", figures)
    for move, ratio in ratios.items():
        if not 1 / ONE_MOVE_TOLERANCE < ratio < ONE_MOVE_TOLERANCE:
            text = (
                f"when you {move.name} it read {ratio:.2g} times what was asked, unlike the rest. "
                f"Check the unit of {nearest_axis(move.axis)[1]} in the driver."
            )
            return Finding("scale", "FAULT", text, figures)
    return Finding("scale", "ok", f"{read}, which fits metres.", figures)


def are_square(moves: Moves) -> bool:
    """Whether these are three moves of a like size at right angles, as drift would not give."""
    sizes = [math.hypot(*seen) / move.amount for move, seen in moves.items()]
    return abs(_handedness(moves)) > 0.7 and max(sizes) < 4 * min(sizes)


def _handedness(moves: Moves) -> float:
    """1 for right-handed axes, -1 for left-handed, and 0 if the moves do not tell."""
    if len(moves) < 3:
        return 0
    seen = np.linalg.det([unit(vector) for vector in moves.values()])
    return float(seen * np.linalg.det([move.axis for move in moves]))


def _axes_cure(profile: Profile, moves: Moves, cause: str) -> str:
    if profile is CAMERA:
        return _PICTURE_FAULTS.get(
            cause, "Stand the camera upright, and check the driver's rows and columns."
        )
    convert = "In the driver, convert to x right, y up, and z toward the user."
    if _handedness(moves) > 0.3 and not profile.follows_heading:
        return f"If the device stands turned, say how with rotation_deg. Otherwise: {convert}"
    return convert
