"""Takes a run through its phases: starting, running, taking up edits, and shutting down."""

import math
import time
from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from sensepipe import platform
from sensepipe.errors import SensepipeError
from sensepipe.graph.plan import Plan
from sensepipe.graph.user_modules import collect_unloaded_modules
from sensepipe.graph.watching import Watcher
from sensepipe.platform import Launcher
from sensepipe.runtime.debug_relay import DebugRelay
from sensepipe.runtime.listener import RunListener
from sensepipe.runtime.protocol import (
    Ended,
    Event,
    Failed,
    FellBack,
    Finished,
    Go,
    Halt,
    Idle,
    LastStep,
    Notification,
    Options,
    Paused,
    Started,
    Stop,
    WarmUp,
)
from sensepipe.runtime.reloading import revise
from sensepipe.runtime.resources import Resources
from sensepipe.runtime.run_state import RunState
from sensepipe.runtime.worker_handle import WorkerHandle
from sensepipe.runtime.worker_pool import WorkerPool

POLL_EVERY = 0.1
PROGRESS_EVERY = 1.0
SLOW_START, IMPORT_TIMEOUT, EDIT_STOP_TIMEOUT = 3.0, 20.0, 5.0
KIOSK_PATIENCE = 7.0
"""How much longer a kiosk's clock waits for a slow start. The node then joins in when it can."""
# How long a node gets to end its step, and to stop: normally, and counted from a signal.
STEP_TIMEOUT, STOP_TIMEOUT = 5.0, 30.0
SIGNAL_HALT_TIMEOUT, SIGNAL_LAST_STEPS_TIMEOUT, SIGNAL_STOP_TIMEOUT = 0.7, 1.1, 1.8


class Supervisor:
    """Runs one plan, once. It takes no step itself: the workers do."""

    def __init__(
        self,
        plan: Plan,
        options: Options,
        listener: RunListener,
        launcher: Launcher,
        watcher: Watcher | None,
    ) -> None:
        if options.virtual:
            plan = replace(plan, nodes=tuple(replace(n, process="virtual") for n in plan.nodes))
        self._options = options
        self._listener = listener
        self._watcher = watcher
        self._state = RunState(plan, options, Resources(plan))
        self._completion = self._state.completion
        self._pool = WorkerPool(self._state, listener, launcher)
        self._debugger = DebugRelay(self._pool, self._state, listener)
        self._timeout_clock = self._debugger.timeout_clock
        self._signalled_at = math.inf
        self._next_progress = 0.0

    def run(self) -> dict[str, Any]:
        """Run to the end. Returns the report."""
        try:
            self._start()
            if not self._state.ending:
                self._run_until_end()
            self._shut_down()
            return self._state.report()
        finally:
            for worker in self._pool.living():
                worker.reap()
            self._state.resources.close()
            if self._watcher:
                self._watcher.close()

    def interrupt(self, status: int) -> None:
        """End the run promptly. Safe in a signal handler."""
        self._signalled_at = min(self._signalled_at, self._timeout_clock())
        self._debugger.on_stop_request(status)
        is_ctrl_c = status == platform.CTRL_C_STATUS
        self._state.end(status, "Ctrl-C" if is_ctrl_c else "it was told to stop")

    def _start(self) -> None:
        for worker in self._pool.workers.values():
            self._pool.launch(worker)
        self._await_start(lambda worker: not worker.started)
        if not self._state.ending:
            for worker in self._pool.living():
                if worker.started:
                    worker.request(WarmUp())
            self._await_start(lambda worker: worker.busy)

    def _await_start(self, is_late: Callable[[WorkerHandle], bool]) -> None:
        def ready() -> bool:
            return self._state.ending or not any(map(is_late, self._pool.living()))

        if not self._serve(ready, SLOW_START):
            for worker in filter(is_late, self._pool.living()):
                self._log(worker.label, "is slow to start. The clock is waiting for it.")
            self._serve(ready, KIOSK_PATIENCE if self._options.kiosk else math.inf)

    def _run_until_end(self) -> None:
        self._state.epoch = platform.monotonic()
        for worker in self._pool.living():
            if worker.started:
                worker.send(Go(self._state.epoch, self._state.fallbacks))
        seconds = None if self._options.virtual else self._options.seconds
        speed = self._options.speed
        # A virtual run's worker ends it, so that it ends at the same step each time.
        while not self._state.ending:
            complete_at = math.inf if self._options.virtual else self._completion.ends_at
            left = min(seconds or math.inf, complete_at) - self._state.now()
            if left <= 0:
                break
            self._serve_once(left / speed)
        self._state.seconds = min(self._state.now(), seconds or math.inf)

    def _shut_down(self) -> None:
        """Halt everyone, give last steps in order of flow, then stop everyone."""
        self._state.ending = True
        self._request(self._pool.living(), Halt(), SIGNAL_HALT_TIMEOUT)
        if self._options.virtual:
            self._state.seconds = self._state.virtual_time
        is_complete = self._state.seconds >= self._completion.ends_at
        for node in self._state.plan.nodes if self._state.epoch is not None else ():
            worker = self._pool.workers[node.process]
            if worker.alive and not worker.busy:
                drain = is_complete and node.name in self._completion.draining
                self._request([worker], LastStep(node.name, drain), SIGNAL_LAST_STEPS_TIMEOUT)
        # One still in a step has had its time, unless a signal cut that short.
        responsive = [w for w in self._pool.living() if not w.busy or self._signalled_at < math.inf]
        for worker in self._pool.living():
            worker.send(Stop())
        self._serve(lambda: not any(w.alive for w in responsive), STOP_TIMEOUT, SIGNAL_STOP_TIMEOUT)
        for worker in self._pool.living():
            self._log(worker.label, "did not stop in time, and was killed.")
            worker.reap()
            self._state.end(1)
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
        deadline = self._timeout_clock() + seconds
        while not done():
            left = min(deadline, self._signalled_at + after_signal) - self._timeout_clock()
            if left <= 0:
                return False
            self._serve_once(left)
        return True

    def _serve_once(self, timeout: float) -> None:
        self._receive(timeout)
        self._pool.reap_exited()
        if self._state.ending:
            return
        self._debugger.restore_forces()
        if self._watcher and self._state.epoch is not None and self._watcher.has_edits():
            self._take_edits(self._watcher)
        self._pool.check_health()
        if self._state.epoch is not None and self._timeout_clock() >= self._next_progress:
            self._next_progress = self._timeout_clock() + PROGRESS_EVERY
            for node_name, text in self._state.new_gaps():
                self._log(node_name, text)
            self._listener.progress(self._state, self._state.now())

    def _receive(self, timeout: float) -> None:
        self._pool.poll(min(timeout, POLL_EVERY))
        while self._pool.inbox:
            self._on_notification(*self._pool.inbox.popleft())

    def _on_notification(self, worker: WorkerHandle, notification: Notification) -> None:
        match notification:
            case Started(finite, tail_times):
                worker.note_started()
                for node in finite:
                    self._state.settled.setdefault(node, False)
                    self._completion.on_started(node, finite[node], tail_times[node])
                if self._state.epoch is not None and not self._state.ending:
                    worker.send(Go(self._state.epoch, self._state.fallbacks))
            case Idle(now):
                worker.pending_replies -= 1
                self._state.virtual_time = now
            case Event(node, now, text):
                self._listener.event(now, node, text)
            case FellBack(node, reason):
                self._log(node, self._state.record_fallback(node, reason))
            case Finished(node, now):
                self._completion.on_finished(node, now)
            case Ended(reason):
                self._state.end(0, reason)
            case Failed(node, now, text, status):
                self._listener.event(now, node, text)
                self._state.end(status, f"{node} failed")
            case Paused():
                self._debugger.serve(worker, notification)

    def _take_edits(self, watcher: Watcher) -> None:
        deadline = time.monotonic() + IMPORT_TIMEOUT
        try:
            with platform.interrupt_when(lambda: self._state.ending or time.monotonic() > deadline):
                if not (revision := watcher.revision()):
                    return
        except (SensepipeError, platform.Interrupted) as error:
            cause = str(error) or "importing the edit did not come to an end."
            self._log("watch", f"{cause}\nThe pipeline goes on as it was.")
            collect_unloaded_modules()
            return
        removed = self._state.nodes.keys() - {node.name for node in revision.plan.nodes}
        revise(self._pool.workers, self._state.resources, revision, self._stop_worker)
        self._state.revise(revision.plan, removed | revision.changed)
        lists = {"starting": revision.changed, "stopping": removed}
        summary = "; ".join(
            f"{k} {', '.join(sorted(names))}" for k, names in lists.items() if names
        )
        self._log("watch", f"{summary or 'nothing has changed'}.")
        collect_unloaded_modules()

    def _stop_worker(self, worker: WorkerHandle) -> None:
        """For an edit that leaves its process with no nodes, or moves one out of it."""
        worker.send(Stop())
        deadline = self._timeout_clock() + (EDIT_STOP_TIMEOUT if worker.started else 0)
        while worker not in self._pool.exited and self._timeout_clock() < deadline:
            self._receive(POLL_EVERY)
        worker.reap(grace=0.5 if worker in self._pool.exited else 0)
        self._pool.exited.discard(worker)

    def _log(self, node: str, text: str) -> None:
        self._listener.event(self._state.now(), node, text)
