"""Keeps a user's shader smooth for years, though a float's steps are 2 s long after one.

A float `time` must wrap, and no wrap is unseen at every rate. So where `time` is written straight
into a periodic function, as in `sin(time * k)`, that call is rewritten to take the whole clock in
double precision. Elsewhere it wraps, at a period that hides the wrap at the commonest rates.
"""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np

WRAP_PERIOD = 1420.0
"""226 turns of 2 pi, to 0.1 ms, as 355/113 is nearly pi. A float's error within it is 0.06 ms."""
WRAPS_FROM = 10 * WRAP_PERIOD
"""Until then, about four hours, `time` can be compared with other times on the run's clock."""

_WAVES, _SAWTEETH = {"sin", "cos"}, {"fract", "mod"}
_STEPS = {"floor", "ceil", "round", "trunc", "int", "uint"}
_TOKEN = re.compile(
    r"(?m)^[ \t]*#[ \t]*define[ \t]+\w+|(?P<name>(?:\.\s*)?\w+)(?P<call>\s*\()?|[()\[\],]"
)

_Token = re.Match[str]


def clock_uniforms(now: float) -> dict[str, Any]:
    """The values of `time`, and of the uniform in clock.glsl."""
    time, coarse = now if now < WRAPS_FROM else now % WRAP_PERIOD, float(np.float32(now))
    return {"time": time, "sensepipe_clock": (time, coarse, now - coarse)}


def with_exact_time(code: str) -> str:
    """GLSL in which those calls are to the functions of clock.glsl. No line is moved."""
    uses = list(_calls_of_time(code))
    # `floor(time * k)` wraps, and a `fract(time * k)` beside it must turn over in the same frame.
    has_steps = any(call["name"] in _STEPS for call, _ in uses)
    insertions: dict[int, str] = {}
    for call, time in uses:
        if call["name"] in _WAVES or (call["name"] in _SAWTEETH and not has_steps):
            insertions[call.start()] = "sensepipe_"
            insertions |= {time.start(): "sensepipe_exact(", time.end(): ")"}
    places = sorted(insertions)
    pieces = (code[a:b] for a, b in zip([0, *places], [*places, len(code)], strict=True))
    texts = [*(insertions[place] for place in places), ""]
    return "".join(piece + text for piece, text in zip(pieces, texts, strict=True))


def _calls_of_time(code: str) -> Iterator[tuple[_Token, _Token]]:
    """Each `time` that is in a call's first argument, with the innermost such call."""
    within: list[_Token | None] = [None]  # one for each open bracket
    for token in _TOKEN.finditer(code):
        if token["call"]:
            within.append(token)
        elif token[0] in "([":
            within.append(within[-1] if token[0] == "(" else None)
        elif token[0] in ")]" and len(within) > 1:
            within.pop()
        elif token[0] == ",":
            within[-1] = None
        elif token[0] == "time" and (call := within[-1]):
            yield call, token
