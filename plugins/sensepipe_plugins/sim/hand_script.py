"""What the hands on a simulated surface do when they follow a script."""

import math
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Annotated, Literal, NamedTuple

import numpy as np

from sensepipe import Problem, Record, between
from sensepipe.geometry import Floats

Action = Literal["away", "hover", "touch", "dig", "heap", "rain"]
Share = Annotated[float, between(0, 1)]


class Waypoint(Record):
    """Where a simulated hand is at some time. It goes straight from each to the next."""

    time: Annotated[float, between(0, 1e9, "seconds")]
    """In seconds from the start."""
    uv: tuple[Share, Share]
    """From 0 to 1 to the right, and from 0 to 1 down the picture: toward the person."""
    action: Action = "hover"
    """What it does from then until its next waypoint. Before its first, it is away."""
    hand: Annotated[int, between(0, 9)] = 0
    """Which hand, if there are several."""


class Intent(NamedTuple):
    """Where a hand means to be, and what it means to do there."""

    uv: Floats
    action: Action


def script_problems(script: Sequence[Waypoint], surface: str) -> Iterator[Problem]:
    for hand, waypoints in _by_hand(script).items():
        for before, after in pairwise(waypoints):
            if after.time <= before.time:
                times = f"{after.time:g} comes after {before.time:g}"
                yield Problem("script", f"the times of hand {hand} must rise, but {times}.")
    if surface != "sand" and any(each.action in ("dig", "heap") for each in script):
        yield Problem("script", 'only surface = "sand" can be dug or heaped.')


class HandScript:
    """Each hand's intent at any time, between its waypoints. With a `period`, it repeats."""

    def __init__(self, script: Sequence[Waypoint], period: float = math.inf) -> None:
        self._hands, self._period = _by_hand(script), period

    def intents(self, seconds: float) -> dict[int, Intent]:
        seconds %= self._period
        return {hand: _intent(waypoints, seconds) for hand, waypoints in self._hands.items()}


def demonstration(surface: str) -> HandScript:
    """On a table, a finger draws a loop from the middle. On sand, a hand rains, digs and heaps."""
    steps: list[tuple[float, float, float, Action]]
    if surface == "sand":
        steps = [
            (0.6, 0.3, 0.3, "rain"),
            (3, 0.36, 0.34, "rain"),
            (5, 0.7, 0.28, "rain"),
            (7, 0.76, 0.36, "away"),
            (10, 0.4, 0.62, "dig"),
            (11, 0.4, 0.62, "dig"),
            (14, 0.62, 0.74, "hover"),
            (15, 0.16, 0.72, "heap"),
            (17, 0.18, 0.76, "away"),
            # It undoes that, so that the landscape lasts.
            (26, 0.18, 0.76, "dig"),
            (28, 0.16, 0.72, "hover"),
            (29, 0.62, 0.74, "heap"),
            (33, 0.4, 0.62, "away"),
        ]
    else:
        steps = [(1, 0.5, 0.5, "hover"), (1.6, 0.5, 0.5, "touch")]
        for t in np.linspace(0, 1, 33).tolist():
            angle = math.tau * t * t * (3 - 2 * t)
            u, v = 0.5 + 0.28 * math.sin(angle), 0.5 + 0.16 * math.sin(2 * angle)
            steps.append((2 + 8 * t, u, v, "touch"))
        steps += [(10.4, 0.5, 0.5, "hover"), (11, 0.5, 0.5, "away")]
    script = [Waypoint(time=time, uv=(u, v), action=action) for time, u, v, action in steps]
    return HandScript(script, period=script[-1].time + 3)


def _by_hand(script: Sequence[Waypoint]) -> dict[int, list[Waypoint]]:
    hands = sorted({each.hand for each in script})
    return {hand: [each for each in script if each.hand == hand] for hand in hands}


def _intent(waypoints: Sequence[Waypoint], seconds: float) -> Intent:
    passed = bisect_right(waypoints, seconds, key=lambda each: each.time)
    if not passed:
        return Intent(np.array(waypoints[0].uv), "away")
    last = waypoints[passed - 1]
    if passed == len(waypoints) or last.action == "away":
        return Intent(np.array(last.uv), last.action)
    following = waypoints[passed]
    t = (seconds - last.time) / (following.time - last.time)
    return Intent(last.uv + t * np.subtract(following.uv, last.uv), last.action)
