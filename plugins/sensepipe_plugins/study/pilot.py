"""What stands in for the world in a scripted pilot: a participant, a display and a speaker."""

import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import msgspec
import numpy as np

from sensepipe import Exposure, Key, Message, Played, Record, Shown
from sensepipe_plugins.study.actions import Action
from sensepipe_plugins.study.agenda import Agenda
from sensepipe_plugins.study.asked import GUESS, Asked
from sensepipe_plugins.study.files import Files
from sensepipe_plugins.study.inbox import Inbox
from sensepipe_plugins.study.presses import CLICKS
from sensepipe_plugins.study.stage import Playing, Showing
from sensepipe_plugins.study.waits import First, Outcome, Press, Until

PERIOD = 1 / 60
READING_TIME = 0.5


class IdealDevices:
    """A 60 Hz display and a speaker that are never late. Only frames that change anything exist."""

    def __init__(self, inbox: Inbox, files: Files, shows: bool, plays: bool) -> None:
        self.agenda = Agenda()
        self._inbox, self._files, self._shows, self._plays = inbox, files, shows, plays
        self._free_at = 0
        if shows:
            inbox.notice(_frame(0))

    def on_show(self, showing: Showing, now: float) -> None:
        if not self._shows:
            return
        for thing in showing.objects.values():
            self._files.load_once(thing)
        first = max(math.floor(now / PERIOD) + 1, round(showing.at / PERIOD), self._free_at)
        self._free_at = first + (showing.frames or 0)
        self._send(_frame(first, new=(showing.label,)))
        if frames := showing.frames:
            whole = Exposure(
                label=showing.label, began=first * PERIOD, frames=frames, wanted=frames
            )
            self._send(_frame(first + frames, ended=(whole,)))

    def on_play(self, playing: Playing, now: float) -> None:
        if not self._plays:
            return
        sound = playing.sound
        self._files.load_once(sound)
        time = max(sound.at or 0, now)
        self._send(Played(time=time, name=playing.name, at=sound.at, simulated=True))

    def _send(self, message: Message) -> None:
        self.agenda.add(message.time, partial(self._inbox.notice, message))


class ScriptedParticipant:
    """Does what the study's `simulate` says, each time that a trial begins to wait."""

    def __init__(self, inbox: Inbox, rng: np.random.Generator) -> None:
        self.agenda = Agenda()
        self._inbox, self._rng = inbox, rng
        self._simulate: Callable[[Asked], Any] = Asked.guess
        for stream in inbox.streams:
            stream.stand_in = None if stream.source else blank(stream.kind)

    def begin_trial(self, simulate: Callable[[Asked], Any], rng: np.random.Generator) -> None:
        self._simulate, self._rng = simulate, rng
        self.agenda.clear()

    def on_begin(self, action: Action) -> None:
        for wait in action.waits.values() if isinstance(action, First) else [action]:
            if isinstance(wait, Press) and wait.scripted:
                self._press(Key(time=wait.since + READING_TIME, name=wait.scripted))
            elif isinstance(wait, Press):
                self._answer_press(wait)
            elif isinstance(wait, Until):
                self._answer_until(wait)

    def choose(self, question: str, choices: Sequence[Any], time: float) -> int:
        """The place of its choice."""
        choice = self._simulate(Asked("choice", tuple(choices), question, time, self._rng))
        if choice is GUESS:
            return int(self._rng.integers(len(choices)))
        if choice not in choices:
            raise ValueError(f"simulate gave {choice!r}, which is none of {list(choices)}.")
        return list(choices).index(choice)

    def _answer_press(self, wait: Press) -> None:
        asked = Asked("press", wait.names, "", wait.since, self._rng)
        answer = self._simulate(asked)
        if answer is GUESS:
            answer = str(self._rng.choice(wait.names or ["space"]))
        if isinstance(answer, str):
            answer = asked.press(answer, self._usual_time(wait.deadline - wait.since))
        for key in _messages_in(answer, Key):
            is_unplaced = key.name in CLICKS and key.x is None
            self._press(key.replace(x=0.0, y=0.0) if is_unplaced else key)

    def _answer_until(self, wait: Until) -> None:
        stream = wait.stream
        answer = self._simulate(Asked("until", (), stream.port, wait.since, self._rng))
        if answer is not GUESS:
            for message in _messages_in(answer, stream.kind):
                self.agenda.add(message.time, partial(self._inbox.deliver, stream, message))
            return
        time = wait.since + wait.hold + self._usual_time(wait.deadline - wait.since - wait.hold)

        def grant() -> None:
            message = (stream.at(time) or blank(stream.kind) or Message()).replace(time=time)
            wait.granted = Outcome(time, message)
            if not stream.source and time >= stream.newest_time:
                stream.add(message)

        if wait.since + wait.hold <= time <= wait.deadline:
            self.agenda.add(time, grant)

    def _press(self, key: Key) -> None:
        self.agenda.add(key.time, partial(self._inbox.notice, key))

    def _usual_time(self, allowed: float) -> float:
        return float(self._rng.uniform(0.3, 0.9)) * min(allowed, 1)


def blank(kind: Any) -> Any:
    """A message with zero in each field that it needs, or None if it will not have that."""
    values: dict[str, Any] = {}
    for field in msgspec.structs.fields(kind):
        if field.required and isinstance(field.type, type) and issubclass(field.type, Record):
            values[field.name] = blank(field.type)
        elif field.required:
            is_plain = field.type in (int, float, str, bool)
            values[field.name] = field.type() if is_plain else np.zeros(3)
    with suppress(TypeError, ValueError):
        return kind(**values, **{"time": 0.0} if issubclass(kind, Message) else {})
    return None


def _messages_in(answer: Any, kind: type[Message]) -> list[Any]:
    is_several = isinstance(answer, Iterable) and not isinstance(answer, str)
    messages = list(answer) if is_several else [] if answer is None else [answer]
    if not all(isinstance(each, kind) and math.isfinite(each.time) for each in messages):
        text = f"simulate must give a {kind.__name__} with its time, or several, or asked.guess(),"
        raise TypeError(f"{text} or None for no answer. It gave {answer!r}.")
    return messages


def _frame(number: int, **news: Any) -> Shown:
    return Shown(time=number * PERIOD, frame=number, period=PERIOD, source="virtual", **news)
