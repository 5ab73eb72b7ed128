"""What a trial yields to wait: for a time, a press, a condition, or the first of several.

Each is decided by the times that messages bear. A message may be slow to arrive, so "nothing came
by then" is believed only once a later message has come, or the longest delay has passed.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from sensepipe import DeviceError, Key
from sensepipe_plugins.study.actions import Action
from sensepipe_plugins.study.context import NEVER, Context
from sensepipe_plugins.study.presses import is_among
from sensepipe_plugins.study.streams import Stream


class Outcome(NamedTuple):
    time: float
    value: Any


class Wait(Action):
    """Ends at an event, or else with None at its deadline."""

    since = 0.0
    deadline = NEVER

    def __init__(self, within: float | None) -> None:
        if within is not None and not 0 <= within < math.inf:
            raise ValueError(f"a time to wait must be a number of seconds from 0, not {within}.")
        self._within = NEVER if within is None else float(within)

    def begin(self, context: Context) -> None:
        self.since = context.listening_since
        self.deadline = self.since + self._within

    def found(self, context: Context) -> Outcome | None:
        """The first event, of those that have arrived."""
        return None

    def sure_at(self, context: Context, time: float) -> float:
        """When it can be known that no more events will arrive from before `time`."""
        return time + context.input_delay

    def take(self, context: Context, outcome: Outcome) -> None:
        """This is the outcome that the trial gets."""

    def poll(self, context: Context) -> float | None:
        found = self.found(context)
        if found is None and context.now < (due := self.sure_at(context, self.deadline)):
            return due
        self._outcome = found or Outcome(self.deadline, None)
        return None

    def conclude(self, context: Context) -> None:
        self.take(context, self._outcome)
        self.result = self._outcome.value
        context.reach(self._outcome.time)


class Pause(Wait):
    def begin(self, context: Context) -> None:
        self.deadline = context.time + self._within

    def sure_at(self, context: Context, time: float) -> float:
        return time


class Press(Wait):
    def __init__(
        self, names: Sequence[str], within: float | None = None, scripted: str | None = None
    ) -> None:
        """`scripted` is what a scripted participant presses, with no need to be asked."""
        super().__init__(within)
        for name in names:
            if not isinstance(name, str) or name != name.lower():
                raise ValueError(
                    f'keys have names in lower case, such as "a" or "1", not {name!r}.'
                )
        self.names, self.scripted = tuple(names), scripted

    def found(self, context: Context) -> Outcome | None:
        key = context.presses.find(self.names, self.since, self.deadline)
        return Outcome(key.time, key) if key else None

    def take(self, context: Context, outcome: Outcome) -> None:
        names, start, end = self.names, self.since, self.deadline

        def missed(key: Key) -> bool:
            return start <= key.time <= end and is_among(key.name, names)

        if outcome.value:
            context.presses.take(outcome.value)
        else:
            context.missed = missed


class Until(Wait):
    def __init__(
        self, stream: Stream, test: Callable[[Any], Any], hold: float, within: float | None
    ) -> None:
        super().__init__(within)
        self.stream, self._test, self.hold = stream, test, hold

    def begin(self, context: Context) -> None:
        super().begin(context)
        if not (self.stream.source or context.observer):
            raise DeviceError(f"a trial waits on in.{self.stream.port}, which is not wired.")
        self._next = self.stream.number_at(self.since)
        self._true_since: float | None = None
        self._found: Outcome | None = None
        self.granted: Outcome | None = None
        """What a scripted participant does in place of meeting the test."""

    def found(self, context: Context) -> Outcome | None:
        """Each message is tested once, in order."""
        for number, message in () if self._found else self.stream.numbered(self._next):
            if message.time > self.deadline:
                break
            self._next = number + 1
            if message.time < self.since or not self._test(message):
                self._true_since = None
                continue
            self._true_since = message.time if self._true_since is None else self._true_since
            if message.time - self._true_since >= self.hold - 1e-9:
                self._found = Outcome(message.time, message)
                break
        return self._found or self.granted

    def sure_at(self, context: Context, time: float) -> float:
        return -math.inf if self.stream.newest_time > time else super().sure_at(context, time)


class First(Wait):
    def __init__(self, waits: Mapping[str, Any]) -> None:
        if not waits or not all(isinstance(each, Pause | Press | Until) for each in waits.values()):
            raise TypeError("first takes one or more of key, click, button, until and pause.")
        self.waits: dict[str, Wait] = dict(waits)

    def begin(self, context: Context) -> None:
        for wait in self.waits.values():
            wait.is_begun = True
            wait.begin(context)
        self.deadline = min(wait.deadline for wait in self.waits.values())

    def poll(self, context: Context) -> float | None:
        found = {name: wait.found(context) for name, wait in self.waits.items()}
        outcomes = {
            name: found[name] or Outcome(wait.deadline, None) for name, wait in self.waits.items()
        }
        self._name = min(outcomes, key=lambda name: (outcomes[name].time, not found[name]))
        self._outcome = outcomes[self._name]
        silent = [wait for name, wait in self.waits.items() if not found[name]]
        due = max((wait.sure_at(context, self._outcome.time) for wait in silent), default=-math.inf)
        return due if context.now < due else None

    def take(self, context: Context, outcome: Outcome) -> None:
        self.waits[self._name].take(context, outcome)

    def conclude(self, context: Context) -> None:
        super().conclude(context)
        self.result = self._name, self.result
