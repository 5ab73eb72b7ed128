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
from sensepipe.runtime.completion import CompletionTracker
from sensepipe.runtime.nursery import Nursery, Streams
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
    Notification,
    Options,
    Started,
    Stop,
    WarmUp,
)
from sensepipe.runtime.reloading import nodes_by_process, revise
from sensepipe.runtime.resources import Resources
from sensepipe.runtime.run_state import RunState
from sensepipe.runtime.stats import RESTARTS, State
from sensepipe.runtime.worker_handle import WorkerHandle

POLL_EVERY = 0.1
PROGRESS_EVERY = 1.0
SLOW_START, IMPORT_TIMEOUT = 3.0, 20.0
# How long a node gets to end its step, and to stop: normally, and counted from a signal.
STEP_TIMEOUT, STOP_TIMEOUT = 5.0, 30.0
SIGNAL_HALT_TIMEOUT, SIGNAL_LAST_STEPS_TIMEOUT, SIGNAL_STOP_TIMEOUT = 0.7, 1.1, 1.8


class RunListener(Protocol):
    """Whoever follows a run."""

    streams: Streams

    def event(self, time: float, node: str, text: str) -> None: ...
    def progress(self, record: RunState, time: float) -> None: ...


class Supervisor:
    def __init__(
        self,
        plan: Plan,
        options: Options,
        listener: RunListener,
        nursery: Nursery,
        watcher: Watcher | None,
    ) -> None:
        if options.virtual:
            plan = replace(plan, nodes=tuple(replace(n, process="virtual") for n in plan.nodes))
        self._plan = plan
        self._options = options
        self._listener = listener
        self._nursery = nursery
        self._watcher = watcher
        self._workers = {
            name: WorkerHandle(name, nodes) for name, nodes in nodes_by_process(plan).items()
        }
        self._resources = Resources(plan)
        self._completion = CompletionTracker(plan)
        self._state = RunState(plan, self._resources)
        self._epoch: float | None = None
        self._virtual_time = 0.0
        self._signalled_at = math.inf
        self._next_progress = 0.0
        self._ending = False

    def run(self) -> dict[str, Any]:
        """Run to the end. Returns the report."""
        try:
            self._start()
            if not self._ending:
                self._go()
            self._shut_down()
            return self._state.report()
        finally:
            for worker in self._living():
                worker.reap()
            self._resources.close()

    def interrupt(self, signal: int) -> None:
        """End the run promptly. Safe in a signal handler."""
        self._signalled_at = min(self._signalled_at, time.monotonic())
        self._end(128 + signal)

    def _start(self) -> None:
        for worker in self._workers.values():
            self._launch(worker)
        self._await_start(lambda worker: not worker.started)
        if not self._ending:
            for worker in self._living():
                worker.request(WarmUp())
            self._await_start(lambda worker: worker.busy)

    def _await_start(self, is_late: Callable[[WorkerHandle], bool]) -> None:
        def ready() -> bool:
            return self._ending or not any(map(is_late, self._living()))

        if not self._serve(ready, SLOW_START):
            for worker in filter(is_late, self._living()):
                self._log(worker.label, "is slow to start. The clock is waiting for it.")
            self._serve(ready)

    def _go(self) -> None:
        self._epoch = time.monotonic()
        for worker in self._living():
            if worker.started:
                worker.send(Go(self._epoch, self._state.fallbacks))
        seconds = None if self._options.virtual else self._options.seconds
        speed = self._options.speed
        # A virtual run's worker ends it, so that it ends at the same step each time.
        while not self._ending:
            complete_at = math.inf if self._options.virtual else self._completion.ends_at
            left = min(seconds or math.inf, complete_at) - self._now()
            if not self._serve(partial(self._has_moved, self._completion.ends_at), left / speed):
                break
        self._state.seconds = min(self._now(), seconds or math.inf)

    def _has_moved(self, ends_at: float) -> bool:
        return self._ending or self._completion.ends_at != ends_at

    def _shut_down(self) -> None:
        """Halt everyone, give last steps in order of flow, then stop everyone."""
        self._ending = True
        self._request(self._living(), Halt(), SIGNAL_HALT_TIMEOUT)
        if self._options.virtual:
            self._state.seconds = self._virtual_time
        is_complete = self._state.seconds >= self._completion.ends_at
        for node in self._plan.nodes if self._epoch is not None else ():
            worker = self._workers[node.process]
            if worker.alive and not worker.busy:
                drain = is_complete and node.name in self._completion.draining
                self._request([worker], LastStep(node.name, drain), SIGNAL_LAST_STEPS_TIMEOUT)
        # One still in a step has had its time, unless a signal cut that short.
        responsive = [w for w in self._living() if not w.busy or self._signalled_at < math.inf]
        for worker in self._living():
            worker.send(Stop())
        self._serve(lambda: not any(w.alive for w in responsive), STOP_TIMEOUT, SIGNAL_STOP_TIMEOUT)
        for worker in self._living():
            self._log(worker.label, "did not stop in time, and was killed.")
            worker.reap()
            self._end(1)
        for node_name, text in self._state.new_gaps():
            self._log(node_name, text)

    def _request(
        self, workers: list[WorkerHandle], command: Halt | LastStep, after_signal: float
    ) -> None:
        for worker in workers:
            worker.request(command)
        # A node that is still working through its queue has not stuck.
        read_before = None
        while (read := self._state.messages_read()) != read_before:
            if self._serve(lambda: not any(w.busy for w in workers), STEP_TIMEOUT, after_signal):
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
            lines = {worker.line.connection: worker for worker in self._living()}
            ready = wait(list(lines), min(left, POLL_EVERY))
            for connection, worker in lines.items():
                if connection in ready and (notification := worker.line.receive()):
                    self._on_notification(worker, notification)
                elif connection in ready or (worker.has_exited() and not connection.poll()):
                    self._on_worker_exit(worker, system.describe_exit(worker.reap(grace=0.5)))
            if not self._ending:
                self._check_workers()
        return True

    def _on_notification(self, worker: WorkerHandle, notification: Notification) -> None:
        match notification:
            case Started(finite, tail_times):
                worker.note_started()
                for node in finite:
                    self._state.settled.setdefault(node, False)
                    self._completion.on_started(node, finite[node], tail_times[node])
                if self._epoch is not None and not self._ending:
                    worker.send(Go(self._epoch, self._state.fallbacks))
            case Idle(now):
                worker.pending_replies -= 1
                self._virtual_time = now
            case Event(node, now, text):
                self._listener.event(now, node, text)
            case FellBack(node, reason):
                self._log(node, self._state.record_fallback(node, reason))
            case Finished(node, now):
                self._completion.on_finished(node, now)
            case Ended():
                self._end(0)
            case Failed(node, now, text, status):
                self._listener.event(now, node, text)
                self._end(status)

    def _check_workers(self) -> None:
        if self._watcher and self._epoch is not None:
            self._take_edits(self._watcher)
        for worker in self._workers.values():
            waits_for_others = worker.started and self._epoch is None
            watched = worker.alive and self._can_restart(worker) and not waits_for_others
            if worker.launch_at is not None and time.monotonic() >= worker.launch_at:
                for node in worker.nodes:
                    self._resources.stats[node.name].counters[RESTARTS] += bool(worker.launch_at)
                self._launch(worker)
            elif worker.busy and time.monotonic() > worker.answer_by:
                worker.reap()
                self._resources.clean_up_after(worker.nodes)
                self._log(worker.label, "its process was stuck, and starts again.")
                worker.launch_at = 0
            elif watched and worker.has_hung(self._resources.heartbeats[worker.name].due):
                worker.reap()
                self._on_worker_exit(worker, "hung")
        if self._epoch is not None and time.monotonic() >= self._next_progress:
            self._next_progress = time.monotonic() + PROGRESS_EVERY
            for node_name, text in self._state.new_gaps():
                self._log(node_name, text)
            self._listener.progress(self._state, self._now())

    def _take_edits(self, watcher: Watcher) -> None:
        deadline = time.monotonic() + IMPORT_TIMEOUT
        try:
            with system.abandoned_when(lambda: self._ending or time.monotonic() > deadline):
                if not (revision := watcher.revision()):
                    return
        except (SensepipeError, system.Abandoned) as error:
            cause = str(error) or "importing the edit did not come to an end."
            self._log("watch", f"{cause}\nThe pipeline goes on as it was.")
            collect_forgotten_modules()
            return
        removed = self._state.nodes.keys() - {node.name for node in revision.plan.nodes}
        self._plan = self._completion.plan = revision.plan
        for name in removed | revision.changed:
            self._completion.forget(name)
        revise(self._workers, self._resources, revision)
        self._state.revise(revision.plan, removed | revision.changed)
        lists = {"starting": revision.changed, "stopping": removed}
        summary = "; ".join(
            f"{k} {', '.join(sorted(names))}" for k, names in lists.items() if names
        )
        self._log("watch", f"{summary or 'nothing has changed'}.")
        collect_forgotten_modules()

    def _on_worker_exit(self, worker: WorkerHandle, how: str) -> None:
        self._resources.clean_up_after(worker.nodes)
        if self._ending and how == system.describe_exit(0):
            return
        restarts = self._can_restart(worker) and not self._ending
        state = State.RESTARTING if restarts else State.FAILED
        for stats in (self._resources.stats[node.name] for node in worker.nodes):
            if stats.state != State.FINISHED:
                stats.set_state(state, f"its process {how}.")
        if restarts:
            delay = worker.backoff.delay(time.monotonic())
            worker.launch_at = time.monotonic() + delay
            self._log(worker.label, f"its process {how}; restarting in {delay:g} s.")
        elif self._watcher and self._epoch is not None and not self._ending:
            self._log(worker.label, f"its process {how}. It waits for the next edit.")
        else:
            self._log(worker.label, f"its process {how}.")
            self._end(1)

    def _can_restart(self, worker: WorkerHandle) -> bool:
        return worker.restarts and not self._options.virtual

    def _launch(self, worker: WorkerHandle) -> None:
        worker.launch(self._nursery, self._listener.streams)
        history = History(self._state.settled, set(self._completion.finished), self._epoch)
        handles, fds = self._resources.handles, sorted(self._resources.fds_for(worker.nodes))
        worker.send(Assign(self._plan, worker.name, self._options, handles, history, fds))

    def _end(self, status: int) -> None:
        self._state.status = self._state.status or status
        self._ending = True

    def _log(self, node: str, text: str) -> None:
        self._listener.event(self._now(), node, text)

    def _now(self) -> float:
        if self._options.virtual:
            return self._virtual_time
        return (
            0.0 if self._epoch is None else (time.monotonic() - self._epoch) * self._options.speed
        )

    def _living(self) -> list[WorkerHandle]:
        return [worker for worker in self._workers.values() if worker.alive]
