"""Instructions and rating scales. They are overlays, so they suit a screen and a headset alike."""

from collections.abc import Generator, Sequence
from functools import partial
from typing import Any, TypeVar

from sensepipe import Key, Text, Thing, vec
from sensepipe_plugins.study.actions import Show
from sensepipe_plugins.study.presses import ESCAPE, TRIGGERS
from sensepipe_plugins.study.waits import Pause, Press

T = TypeVar("T")
Script = Generator[Any, Any, T]
"""A generator that yields what a study's methods give, and returns a result."""

MAX_CHOICES = 11
LEAST_READING = 0.3
"""A press sooner than this was meant for what came before."""
_GO_ON = ("space", "enter", *TRIGGERS)
_HALF_WIDTH = 0.8
_words = partial(Text, overlay=True, backing="black")
"""With a plate behind, so as to be legible on any background."""


def instruct(text: str, buttons: str) -> Script[Key]:
    """`buttons` is what the participant holds: "controller", "stylus", or nothing."""
    others = {"controller": " or a trigger", "stylus": " or the stylus's button"}.get(buttons, "")
    page = _words(text=text, position=vec(0, 0.1, 0), width=1.1)
    yield Show({"text": page, "hint": _hint(f"Press space{others} to go on")})
    yield Pause(LEAST_READING)
    key: Key = yield Press((*_GO_ON, "stylus_1", "stylus_2"), scripted="space")
    return key


def ask(
    question: str, choices: Sequence[T], ends: Sequence[str], buttons: str, intended: int | None
) -> Script[T]:
    """At first nothing is chosen, so as to suggest nothing. `intended` is for a script."""
    names = [str(choice).lower() for choice in choices]
    digits = [name for name in names if len(name) == 1 and name.isdigit()]
    moves = {"left": -1, "stick_left": -1, "right": 1, "stick_right": 1, "stylus_1": 1}
    chosen: int | None = None
    yield Show(_scale(question, choices, ends, buttons, chosen))
    while True:
        accepts = () if chosen is None else (*_GO_ON, "stylus_2")
        toward = "left" if chosen is not None and (intended or 0) < chosen else "right"
        scripted = "enter" if chosen == intended else toward
        name = (yield Press((*moves, *digits, *accepts), scripted=scripted)).name
        if chosen is not None and name in accepts:
            return choices[chosen]
        if name in digits:
            chosen = names.index(name)
        elif chosen is None:
            chosen = (len(choices) - (moves[name] < 0)) // 2
        elif name == "stylus_1":  # one button must reach them all
            chosen = (chosen + 1) % len(choices)
        else:
            chosen = min(max(chosen + moves[name], 0), len(choices) - 1)
        yield Show(_scale(question, choices, ends, buttons, chosen), is_stimulus=False)


def confirm_ending() -> Script[bool]:
    text = _words(text="End the study here?", position=vec(0, 0.1, 0))
    hint = _hint("Y ends it. N goes on, from the start of the trial")
    yield Show({"text": text, "hint": hint}, is_stimulus=False)  # a headset may lie unworn
    return bool((yield Press(("y", "n", ESCAPE))).name == "y")


def _scale(
    question: str, choices: Sequence[Any], ends: Sequence[str], buttons: str, chosen: int | None
) -> dict[str, Thing]:
    hints = {
        "controller": "Choose with the stick, then pull a trigger",
        "stylus": "Choose with the first button, then press the second",
    }
    things: dict[str, Thing] = {
        "question": _words(text=question, position=vec(0, 0.4, 0), width=1.1),
        "hint": _hint(hints.get(buttons, "Choose with the arrow keys, then press Enter")),
    }
    spacing = 2 * _HALF_WIDTH / len(choices)
    places = [(index + 0.5) * spacing - _HALF_WIDTH for index in range(len(choices))]
    longest = max(len(word) for choice in choices for word in str(choice).split() or [""])
    for index, (choice, x) in enumerate(zip(choices, places, strict=True)):
        things[f"choice {index}"] = _words(
            text=str(choice),
            position=vec(x, 0, 0),
            size=min(0.07, spacing / max(longest, 1)),
            width=spacing * 0.62,
            color="gold" if index == chosen else "white",
            backing="royalblue" if index == chosen else "black",
            bold=index == chosen,
        )
    for side, words, x in zip(("low", "high"), ends, (places[0], places[-1]), strict=False):
        below = vec(x, -0.15, 0)
        things[side] = _words(text=words, position=below, size=0.04, width=0.3, valign="top")
    return things


def _hint(text: str) -> Text:
    return _words(text=text, position=vec(0, -0.75, 0), size=0.035, color="silver")
