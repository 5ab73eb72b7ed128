"""All that a running trial acts on, and the trial's own time."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol

from sensepipe import Key, Marker
from sensepipe_plugins.haptics import Forces
from sensepipe_plugins.study.agenda import Agenda
from sensepipe_plugins.study.presses import Presses
from sensepipe_plugins.study.stage import Playing, Showing, Stage

NEVER = math.inf
LEAD = 0.1
"""A trial goes on this long before a timed stimulus ends, so that the next can follow exactly."""


class Observer(Protocol):
    """Is told what a trial presents, in a pilot with no display or no speaker."""

    def on_show(self, showing: Showing, now: float) -> None: ...
    def on_play(self, playing: Playing, now: float) -> None: ...


@dataclass
class Context:
    """A trial's time moves only to times that messages bear, or that follow from those."""

    stage: Stage
    send_marker: Callable[[Marker], None]
    send_forces: Callable[[Forces], None]
    input_delay: float
    """How long a message may take to arrive."""
    unheard: frozenset[str] = frozenset()
    """Which of "sounds" and "forces" no node takes from the study."""
    observer: Observer | None = None
    presses: Presses = field(default_factory=Presses)
    deferred: Agenda = field(default_factory=Agenda)
    """What is due at a time that the trial has come to ahead of the run's clock."""
    now: float = 0.0
    """The run's clock, at this step. It decides when to give up waiting, and nothing else."""
    time: float = 0.0
    """How far the trial has come."""
    is_planned: bool = False
    """Whether `time` is the end of a timed stimulus, and so was known ahead."""
    listening_since: float = 0.0
    """The last onset, answer or end of a pause. Nothing before it answers a question."""
    is_pushing: bool = False
    missed: Callable[[Key], bool] = lambda _: False
    """Whether a press would have answered the last question that timed out."""

    def reach(self, time: float) -> None:
        """Something has happened, from which the next answer is awaited."""
        self.listening_since, self.time, self.is_planned = time, max(self.time, time), False

    def plan(self, time: float) -> None:
        """A timed stimulus will end."""
        if time >= self.time:
            self.time, self.is_planned = time, True

    def at_trial_time(self, do: Callable[[], None]) -> None:
        """The trial does not wait for it, or the stimulus that follows would be late."""
        self.deferred.add(self.time, do)
        self.deferred.do_until(self.now)

    def push(self, forces: Forces) -> None:
        if forces.effects or self.is_pushing:
            self.send_forces(forces.replace(time=self.now))
        self.is_pushing = bool(forces.effects)

    def clear(self) -> None:
        """Nothing is left to see, hear or feel."""
        self.deferred.clear()
        self.push(Forces())
        self.stage.clear()
