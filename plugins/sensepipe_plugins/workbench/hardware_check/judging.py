"""From all that a procedure saw to its findings."""

from collections.abc import Iterator

import numpy as np

from sensepipe.geometry import unit
from sensepipe_plugins.workbench.hardware_check import orientations, positions, quality, timing
from sensepipe_plugins.workbench.hardware_check.attempts import (
    Attempt,
    Attempts,
    as_seen,
    conclusive,
    is_as_asked,
    nearest_axis,
)
from sensepipe_plugins.workbench.hardware_check.findings import Finding
from sensepipe_plugins.workbench.hardware_check.procedure import Observations
from sensepipe_plugins.workbench.hardware_check.profiles import CAMERA, Movement, Profile
from sensepipe_plugins.workbench.hardware_check.trace import (
    Rows,
    changes,
    has_own_orientation,
    has_own_position,
    usable,
)

SHORTEST = 3.0
"""Seconds of readings, below which nothing is judged."""


def judge(
    profile: Profile, seen: Observations, ended: float, is_simulated: bool = False
) -> Iterator[Finding]:
    """It also judges a procedure that was cut short, as far as that went."""
    rows = seen.trace.rows
    if ended < SHORTEST:
        return
    if not len(rows):
        text = "none came. Check that the device is on, and that whatever sends to it is running."
        yield Finding("readings", "FAULT", text)
        return
    yield from quality.judge_numbers(rows)
    good = usable(rows)
    stamped = rows if profile is CAMERA else rows[rows["tracked"]]
    if len(stamped) > 1 and np.ptp(stamped["arrival"]) > 0:
        yield timing.judge_rate(profile, rows, ended)
    if len(stamped) > 8 and np.ptp(stamped["arrival"]) > SHORTEST:
        yield timing.judge_timestamps(profile, stamped)
    if seen.still is None:
        if ended > profile.lead_in + SHORTEST:
            what = "nobody was seen" if profile is CAMERA else "nothing was tracked"
            text = f"{what} for long enough. Be in the device's view, and try again."
            yield Finding("tracking", "unsure", text)
        return
    began = seen.still["arrival"][0]
    yield from quality.judge_tracking(profile, rows[rows["arrival"] >= began], ended)
    if any(seen.attempts.values()) or _has_changed(good):
        yield from quality.judge_freezes(profile, good, seen.still)
        yield from _judge_movements(profile, seen.attempts, good, seen.still)
    elif seen.attempts and is_simulated:
        text = "nothing moved this simulated device. Give it a path, with --set path=FILE."
        yield Finding("movement", "unsure", text)
    elif seen.attempts:
        text = (
            "every one was exactly the same, as no person can hold still. Unless it lay untouched, "
            "it is frozen: check that the driver asks the device anew each time."
        )
        yield Finding("readings", "FAULT", text)
    yield from (_judge_press(name, answer) for name, answer in seen.presses.items())


def _has_changed(rows: Rows) -> bool:
    return bool(changes(rows["position"]).any()) or has_own_orientation(rows)


def _judge_movements(
    profile: Profile, attempts: Attempts, rows: Rows, still: Rows
) -> Iterator[Finding]:
    turns = _conclusive(profile, profile.turns, attempts)
    last_turns = {turn: attempts[turn][-1] for turn in profile.turns if attempts.get(turn)}
    if repair := orientations.find_repair(profile, last_turns):
        turns = last_turns
        # A headset's moves are judged by its heading, which must not be blamed on them.
        attempts = {each: list(map(repair.applied, tries)) for each, tries in attempts.items()}
    moves = _conclusive(profile, profile.moves, attempts)
    vectors = {move: as_seen(profile, move, attempt) for move, attempt in moves.items()}
    faint = {m: as_seen(profile, m, attempts[m][-1]) for m in profile.moves if attempts.get(m)}
    if not moves and positions.are_square(faint):
        vectors = faint
    missing = [each for each in attempts if each not in vectors and each not in turns]

    metre = 1.0
    if vectors:
        yield from positions.judge_axes(profile, vectors)
        scale = positions.judge_scale(profile, vectors)
        metre = positions.scale_of(vectors) if scale.verdict == "FAULT" else 1
        yield scale
    if turns and (finding := orientations.judge_orientation(profile, turns)):
        yield finding
    yield quality.judge_jitter(profile, still, metre)

    if turns and not has_own_position(rows):
        missing = [each for each in missing if each.is_turn]
        yield _without_position(profile)
    if vectors and profile.turns and not has_own_orientation(rows):
        missing = [each for each in missing if not each.is_turn]
        text = "it gives a position alone. If it should give an orientation too, that is frozen."
        yield Finding("orientation", "FAULT" if profile.follows_heading else "note", text)
    yield from _judge_missing(missing, attempts, rows)


def _conclusive(
    profile: Profile, movements: list[Movement], attempts: Attempts
) -> dict[Movement, Attempt]:
    """Without those that went astray along another's line: that is somebody wandering about."""
    chosen = {
        each: attempt
        for each in movements
        if (attempt := conclusive(profile, each, attempts.get(each, []))) and not attempt.is_faint
    }
    ways = {each: unit(as_seen(profile, each, attempt)) for each, attempt in chosen.items()}
    return {
        each: attempt
        for each, attempt in chosen.items()
        if is_as_asked(profile, each, attempt)
        or all(abs(ways[each] @ ways[other]) < 0.9 for other in ways if other != each)
    }


def _without_position(profile: Profile) -> Finding:
    if profile.needs_position:
        text = "it turns, but its position is frozen. Check that the driver reads that too."
        return Finding("position", "FAULT", text)
    text = (
        "it is a 3-DOF device: it turns, and its position is fixed or follows from a neck model. "
        "If it should track position too, that is not working."
    )
    return Finding("position", "note", text)


def _judge_missing(missing: list[Movement], attempts: Attempts, rows: Rows) -> Iterator[Finding]:
    is_alive = dict(zip("xyz", np.ptp(rows["position"], axis=0) > 0, strict=True))
    for movement in missing:
        axis = nearest_axis(movement.axis)[1]
        if not movement.is_turn and not is_alive[axis] and sum(is_alive.values()) == 2:
            text = f"{axis} never changes, though the others do. Check that the driver fills it in."
            yield Finding("axes", "FAULT", text)
        elif any(not attempt.is_faint for attempt in attempts[movement]):
            text = f'"{movement.prompt}" went another way, but not consistently. Try again.'
            yield Finding("movement", "unsure", text)
        else:
            text = (
                f'"{movement.prompt}" was not seen, though readings came. '
                "If you did not move, try again. If you did, the device missed it."
            )
            yield Finding("movement", "unsure", text)


def _judge_press(name: str, answer: str) -> Finding:
    if answer == name:
        return Finding("buttons", "ok", f"a button on the {name} went down and up.")
    if answer == "stuck":
        text = f"one on the {name} stays down. It is stuck, or the driver inverts its bit."
        return Finding("buttons", "FAULT", text)
    if answer:
        text = f"a press on the {name} came from the {answer}. Swap hands, or mend the driver."
        return Finding("buttons", "FAULT", text)
    text = (
        f"no press on the {name} was seen. If you pressed, the driver misses it. "
        "If it has no button, add --no-buttons."
    )
    return Finding("buttons", "unsure", text)
