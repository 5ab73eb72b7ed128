"""A run's worker processes: launches them, hears them, and restarts those that die or hang."""

import time
from collections import deque

from sensepipe import platform
from sensepipe.errors import SensepipeError
from sensepipe.platform import Launcher
from sensepipe.runtime.listener import RunListener
from sensepipe.runtime.protocol import Assign, History, Notification
from sensepipe.runtime.reloading import nodes_by_process
from sensepipe.runtime.run_state import RunState
from sensepipe.runtime.stats import RESTARTS, State
from sensepipe.runtime.worker_handle import WorkerHandle

RENEW_AFTER = 30.0
"""Seconds for which a kiosk's nodes are tried again in one process. Some SDKs find a device only
as they are loaded, and some leak at each try."""


class WorkerPool:
    def __init__(self, state: RunState, listener: RunListener, launcher: Launcher) -> None:
        self.workers = {
            name: WorkerHandle(name, nodes) for name, nodes in nodes_by_process(state.plan).items()
        }
        self.inbox: deque[tuple[WorkerHandle, Notification]] = deque()
        self.exited: set[WorkerHandle] = set()
        """Those that have yet to be reaped. All that they sent is in the inbox."""
        self._state, self._resources = state, state.resources
        self._listener = listener
        self._launcher = launcher

    def living(self) -> list[WorkerHandle]:
        return [worker for worker in self.workers.values() if worker.alive]

    def launch(self, worker: WorkerHandle) -> None:
        state = self._state
        try:
            worker.launch(self._launcher, self._listener.streams_for(worker.name))
        except OSError as error:
            if not state.options.kiosk:
                raise SensepipeError(f"{worker.label}: its process cannot start: {error}") from None
            self._on_worker_exit(worker, f"cannot start: {error}")  # memory may come free
            return
        history = History(state.settled, set(state.completion.finished), state.epoch)
        handles = self._resources.handles_for(worker.nodes)
        worker.send(Assign(state.plan, worker.name, state.options, handles, history))

    def poll(self, timeout: float) -> None:
        """Wait for anything to add to `inbox` or `exited`. It changes nothing else."""
        by_connection = {w.control.connection: w for w in self.living() if w not in self.exited}
        ready = platform.wait_for_messages(by_connection, timeout)
        for connection, worker in by_connection.items():
            if connection in ready and (notification := worker.control.receive()):
                self.inbox.append((worker, notification))
            elif connection in ready or (worker.has_exited() and not connection.poll()):
                self.exited.add(worker)

    def reap_exited(self) -> None:
        while self.exited:
            if (worker := self.exited.pop()).alive:
                self._on_worker_exit(worker, platform.describe_exit(worker.reap(grace=0.5)))

    def check_health(self) -> None:
        """Kill the workers that have hung, and launch those that are due."""
        is_kiosk = self._state.options.kiosk
        for worker in self.workers.values():
            waits_for_others = worker.started and self._state.epoch is None
            watched = worker.alive and self._can_restart(worker) and not waits_for_others
            if worker.launch_at is not None and time.monotonic() >= worker.launch_at:
                for node in worker.nodes:
                    self._resources.stats[node.name].counters[RESTARTS] += bool(worker.launch_at)
                self.launch(worker)
            elif worker.busy and time.monotonic() > worker.answer_by:
                worker.reap()
                self._resources.clean_up_after(worker.nodes)
                self._log(worker, "its process was stuck, and starts again.")
                worker.launch_at = 0
            elif watched and worker.has_hung(self._resources.heartbeats[worker.name].due, is_kiosk):
                worker.reap()
                self._on_worker_exit(worker, "hung")
            elif is_kiosk and watched and worker.started and self._downtime(worker) > RENEW_AFTER:
                worker.reap()
                self._resources.clean_up_after(worker.nodes)
                worker.launch_at = 0

    def _downtime(self, worker: WorkerHandle) -> float:
        """For how long none of its nodes has run. A projector only runs with its renderer."""
        states = {self._resources.stats[n.name].state for n in worker.nodes if not n.renderer}
        is_down = states <= {State.DISCONNECTED, State.RESTARTING}
        return worker.downtime.update(is_down, time.monotonic())

    def _on_worker_exit(self, worker: WorkerHandle, how: str) -> None:
        run = self._state
        self._resources.clean_up_after(worker.nodes)
        if run.ending and how == platform.describe_exit(0):
            return
        restarts = self._can_restart(worker) and not run.ending
        state = State.RESTARTING if restarts else State.FAILED
        for stats in (self._resources.stats[node.name] for node in worker.nodes):
            if stats.state != State.FINISHED:
                stats.set_state(state, f"its process {how}.")
        if restarts:
            delay = worker.backoff.delay(time.monotonic())
            worker.launch_at = time.monotonic() + delay
            self._log(worker, f"its process {how}; restarting in {delay:g} s.")
        elif run.options.watched and run.epoch is not None and not run.ending:
            self._log(worker, f"its process {how}. It waits for the next edit.")
        else:
            self._log(worker, f"its process {how}.")
            run.end(1, f"{worker.label} failed")

    def _can_restart(self, worker: WorkerHandle) -> bool:
        return worker.restarts and not self._state.options.virtual

    def _log(self, worker: WorkerHandle, text: str) -> None:
        self._listener.event(self._state.now(), worker.label, text)
