"""Starts the workers, watches over them, and brings the run to an end."""

import math
import time
from collections.abc import Callable
from functools import partial
from multiprocessing.connection import wait
from typing import Any, Protocol

from msgspec.structs import replace

from sensepipe import system
from sensepipe.errors import SensepipeError
from sensepipe.graph.plan import Plan
from sensepipe.graph.watching import Watcher, collect_forgotten_modules
from sensepipe.runtime.child import Child
from sensepipe.runtime.nursery import Nursery, Streams
from sensepipe.runtime.playlist import Playlist
from sensepipe.runtime.protocol import (
    Assign,
    Ended,
    Event,
    Failed,
    FellBack,
    Finished,
    Go,
    Halt,
    History,
    Idle,
    LastStep,
    News,
    Options,
    Started,
    Stop,
    WarmUp,
)
from sensepipe.runtime.record import RunRecord
from sensepipe.runtime.resources import Resources
from sensepipe.runtime.revising import members_of, revise
from sensepipe.runtime.stats import RESTARTS, State

LOOK_EVERY = 0.1
REVIEW_EVERY = 1.0
SLOW_START, IMPORT_PATIENCE = 3.0, 20.0
# How long a node gets to end its step, and to stop: normally, and counted from a signal.
STEP_PATIENCE, STOP_PATIENCE = 5.0, 30.0
SIGNAL_HALT_PATIENCE, SIGNAL_LAST_STEPS_PATIENCE, SIGNAL_STOP_PATIENCE = 0.7, 1.1, 1.8


class Audience(Protocol):
    """Whoever follows a run."""

    streams: Streams

    def event(self, time: float, node: str, text: str) -> None: ...
    def progress(self, record: RunRecord, time: float) -> None: ...


class Supervisor:
    def __init__(
        self,
        plan: Plan,
        options: Options,
        audience: Audience,
        nursery: Nursery,
        watcher: Watcher | None,
    ) -> None:
        if options.virtual:
            plan = replace(plan, nodes=tuple(replace(n, process="virtual") for n in plan.nodes))
        self._plan = plan
        self._options = options
        self._audience = audience
        self._nursery = nursery
        self._watcher = watcher
        self._children = {name: Child(name, nodes) for name, nodes in members_of(plan).items()}
        self._resources = Resources(plan)
        self._playlist = Playlist(plan)
        self._record = RunRecord(plan, self._resources)
        self._epoch: float | None = None
        self._virtual_time = 0.0
        self._signalled_at = math.inf
        self._next_review = 0.0
        self._ending = False

    def run(self) -> dict[str, Any]:
        """Run to the end. Returns the report."""
        try:
            self._start()
            if not self._ending:
                self._go()
            self._wind_down()
            return self._record.report()
        finally:
            for child in self._living():
                child.reap()
            self._resources.close()

    def interrupt(self, signal: int) -> None:
        """End the run promptly. Safe in a signal handler."""
        self._signalled_at = min(self._signalled_at, time.monotonic())
        self._end(128 + signal)

    def _start(self) -> None:
        for child in self._children.values():
            self._launch(child)
        self._await_start(lambda child: not child.started)
        if not self._ending:
            for child in self._living():
                child.ask(WarmUp())
            self._await_start(lambda child: child.busy)

    def _await_start(self, is_late: Callable[[Child], bool]) -> None:
        def ready() -> bool:
            return self._ending or not any(map(is_late, self._living()))

        if not self._serve(ready, SLOW_START):
            for child in filter(is_late, self._living()):
                self._say(child.label, "is slow to start. The clock is waiting for it.")
            self._serve(ready)

    def _go(self) -> None:
        self._epoch = time.monotonic()
        for child in self._living():
            if child.started:
                child.tell(Go(self._epoch, self._record.fallbacks))
        seconds = None if self._options.virtual else self._options.seconds
        speed = self._options.speed
        # A virtual run's worker ends it, so that it ends at the same step each time.
        while not self._ending:
            played_out_at = math.inf if self._options.virtual else self._playlist.ends_at
            left = min(seconds or math.inf, played_out_at) - self._now()
            if not self._serve(partial(self._has_moved, self._playlist.ends_at), left / speed):
                break
        self._record.seconds = min(self._now(), seconds or math.inf)

    def _has_moved(self, ends_at: float) -> bool:
        return self._ending or self._playlist.ends_at != ends_at

    def _wind_down(self) -> None:
        """Halt everyone, give last steps in order of flow, then stop everyone."""
        self._ending = True
        self._ask(self._living(), Halt(), SIGNAL_HALT_PATIENCE)
        if self._options.virtual:
            self._record.seconds = self._virtual_time
        has_played_out = self._record.seconds >= self._playlist.ends_at
        for node in self._plan.nodes if self._epoch is not None else ():
            child = self._children[node.process]
            if child.alive and not child.busy:
                drain = has_played_out and node.name in self._playlist.draining
                self._ask([child], LastStep(node.name, drain), SIGNAL_LAST_STEPS_PATIENCE)
        # One still in a step has had its time, unless a signal cut that short.
        hopeful = [c for c in self._living() if not c.busy or self._signalled_at < math.inf]
        for child in self._living():
            child.tell(Stop())
        self._serve(lambda: not any(c.alive for c in hopeful), STOP_PATIENCE, SIGNAL_STOP_PATIENCE)
        for child in self._living():
            self._say(child.label, "did not stop in time, and was killed.")
            child.reap()
            self._end(1)
        for node_name, text in self._record.new_gaps():
            self._say(node_name, text)

    def _ask(self, children: list[Child], order: Halt | LastStep, after_signal: float) -> None:
        for child in children:
            child.ask(order)
        # A node that is still working through its queue has not stuck.
        read_before = None
        while (read := self._record.messages_read()) != read_before:
            if self._serve(lambda: not any(c.busy for c in children), STEP_PATIENCE, after_signal):
                return
            read_before = read

    def _serve(
        self, done: Callable[[], bool], seconds: float = math.inf, after_signal: float = math.inf
    ) -> bool:
        """Attend to the workers until `done`. False if time ran out first."""
        deadline = time.monotonic() + seconds
        while not done():
            left = min(deadline, self._signalled_at + after_signal) - time.monotonic()
            if left <= 0:
                return False
            lines = {child.line.connection: child for child in self._living()}
            ready = wait(list(lines), min(left, LOOK_EVERY))
            for connection, child in lines.items():
                if connection in ready and (news := child.line.receive()):
                    self._hear(child, news)
                elif connection in ready or (child.has_exited() and not connection.poll()):
                    self._bury(child, system.describe_exit(child.reap(grace=0.5)))
            if not self._ending:
                self._look_around()
        return True

    def _hear(self, child: Child, news: News) -> None:
        match news:
            case Started(finite, tail_times):
                child.note_started()
                for node in finite:
                    self._record.settled.setdefault(node, False)
                    self._playlist.note_started(node, finite[node], tail_times[node])
                if self._epoch is not None and not self._ending:
                    child.tell(Go(self._epoch, self._record.fallbacks))
            case Idle(now):
                child.answers_owed -= 1
                self._virtual_time = now
            case Event(node, now, text):
                self._audience.event(now, node, text)
            case FellBack(node, reason):
                self._say(node, self._record.note_fallback(node, reason))
            case Finished(node, now):
                self._playlist.note_finished(node, now)
            case Ended():
                self._end(0)
            case Failed(node, now, text, status):
                self._audience.event(now, node, text)
                self._end(status)

    def _look_around(self) -> None:
        if self._watcher and self._epoch is not None:
            self._take_edits(self._watcher)
        for child in self._children.values():
            waits_for_others = child.started and self._epoch is None
            watched = child.alive and self._can_restart(child) and not waits_for_others
            if child.launch_at is not None and time.monotonic() >= child.launch_at:
                for node in child.nodes:
                    self._resources.stats[node.name].counters[RESTARTS] += bool(child.launch_at)
                self._launch(child)
            elif child.busy and time.monotonic() > child.answer_by:
                child.reap()
                self._resources.clean_up_after(child.nodes)
                self._say(child.label, "its process was stuck, and starts again.")
                child.launch_at = 0
            elif watched and child.has_hung(self._resources.heartbeats[child.name].due):
                child.reap()
                self._bury(child, "hung")
        if self._epoch is not None and time.monotonic() >= self._next_review:
            self._next_review = time.monotonic() + REVIEW_EVERY
            for node_name, text in self._record.new_gaps():
                self._say(node_name, text)
            self._audience.progress(self._record, self._now())

    def _take_edits(self, watcher: Watcher) -> None:
        deadline = time.monotonic() + IMPORT_PATIENCE
        try:
            with system.abandoned_when(lambda: self._ending or time.monotonic() > deadline):
                if not (revision := watcher.revision()):
                    return
        except (SensepipeError, system.Abandoned) as error:
            cause = str(error) or "importing the edit did not come to an end."
            self._say("watch", f"{cause}\nThe pipeline goes on as it was.")
            collect_forgotten_modules()
            return
        removed = self._record.nodes.keys() - {node.name for node in revision.plan.nodes}
        self._plan = self._playlist.plan = revision.plan
        for name in removed | revision.changed:
            self._playlist.forget(name)
        revise(self._children, self._resources, revision)
        self._record.revise(revision.plan, removed | revision.changed)
        lists = {"starting": revision.changed, "stopping": removed}
        news = "; ".join(f"{k} {', '.join(sorted(names))}" for k, names in lists.items() if names)
        self._say("watch", f"{news or 'nothing has changed'}.")
        collect_forgotten_modules()

    def _bury(self, child: Child, how: str) -> None:
        self._resources.clean_up_after(child.nodes)
        if self._ending and how == system.describe_exit(0):
            return
        restarts = self._can_restart(child) and not self._ending
        state = State.RESTARTING if restarts else State.FAILED
        for stats in (self._resources.stats[node.name] for node in child.nodes):
            if stats.state != State.FINISHED:
                stats.set_state(state, f"its process {how}.")
        if restarts:
            delay = child.backoff.delay(time.monotonic())
            child.launch_at = time.monotonic() + delay
            self._say(child.label, f"its process {how}; restarting in {delay:g} s.")
        elif self._watcher and self._epoch is not None and not self._ending:
            self._say(child.label, f"its process {how}. It waits for the next edit.")
        else:
            self._say(child.label, f"its process {how}.")
            self._end(1)

    def _can_restart(self, child: Child) -> bool:
        return child.restarts and not self._options.virtual

    def _launch(self, child: Child) -> None:
        child.launch(self._nursery, self._audience.streams)
        history = History(self._record.settled, set(self._playlist.finished), self._epoch)
        handles, fds = self._resources.handles, sorted(self._resources.fds_for(child.nodes))
        child.tell(Assign(self._plan, child.name, self._options, handles, history, fds))

    def _end(self, status: int) -> None:
        self._record.status = self._record.status or status
        self._ending = True

    def _say(self, node: str, text: str) -> None:
        self._audience.event(self._now(), node, text)

    def _now(self) -> float:
        if self._options.virtual:
            return self._virtual_time
        return (
            0.0 if self._epoch is None else (time.monotonic() - self._epoch) * self._options.speed
        )

    def _living(self) -> list[Child]:
        return [child for child in self._children.values() if child.alive]
