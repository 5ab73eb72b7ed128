"""What the runtime offers a node: the clock, a timer, statistics, and messages to the user."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from sensepipe.declarations import Declaration
from sensepipe.graph.plan import NodeSpec, Origins
from sensepipe.node import Run
from sensepipe.runtime.clocks import Clock
from sensepipe.runtime.endpoints import Endpoints
from sensepipe.runtime.observer import Observer
from sensepipe.runtime.protocol import Ended, Event, Finished, Notification
from sensepipe.runtime.stats import State
from sensepipe.runtime.timer import Timer


@dataclass
class WorkerContext:
    """What the tasks of one process share."""

    run: Run
    origins: Origins
    endpoints: Endpoints
    clock: Clock
    notify: Callable[[Notification], None]
    declaration_for: Callable[[NodeSpec], Declaration]
    waits_for_edits: bool = False
    """Whether a node that fails waits for the next edit, rather than end the run."""


class NodeHost:
    """Implements `sensepipe.node.Host`, which the methods of a `Node` call."""

    def __init__(self, name: str, context: WorkerContext) -> None:
        self.name = name
        self.run = context.run
        self.now = context.clock.now
        self.stats = context.endpoints.stats[name]
        self.timer = Timer()
        self._endpoints = context.endpoints
        self._context = context
        self._woken = False
        self._finished = False
        self._observer = Observer()

    def wake(self) -> None:
        self._woken = True
        self._context.clock.interrupt()

    def wake_at(self, time: float) -> None:
        if math.isnan(time):
            raise ValueError("wake_at needs a time, not NaN")
        self.timer.alarm_at(time)

    def finish(self) -> None:
        self._finished = True
        self.stats.set_state(State.FINISHED)
        self._context.notify(Finished(self.name, self.now()))

    def end_run(self, reason: str | None = None) -> None:
        self._finished = True
        self._context.notify(Ended(f"{self.name}: {reason}" if reason else f"{self.name} ended it"))

    def say(self, text: str) -> None:
        self._context.notify(Event(self.name, self.now(), str(text)))

    def set_details(self, rows: Mapping[str, Mapping[str, Any]]) -> None:
        self.stats.details.write(rows)

    def observe(self) -> dict[str, Any]:
        endpoints, fallbacks = self._endpoints, self.run.fallbacks
        stats, heartbeats = endpoints.all_stats(), endpoints.all_heartbeats()
        return self._observer.snapshot(
            endpoints.plan.nodes, stats, heartbeats, fallbacks, self.now()
        )
