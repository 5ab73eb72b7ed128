"""The program of a worker process: it runs its share of the nodes, as the supervisor commands."""

import gc
import io
import math
import os
import sys
import threading
from collections.abc import Callable
from functools import partial
from queue import SimpleQueue

from sensepipe import platform
from sensepipe.graph.instantiate import declaration_at
from sensepipe.graph.user_modules import collect_unloaded_modules, unload_modules
from sensepipe.node import Run
from sensepipe.runtime._clock import RealClock
from sensepipe.runtime.clocks import VirtualClock
from sensepipe.runtime.completion import CompletionTracker
from sensepipe.runtime.debugger import DebugSession
from sensepipe.runtime.endpoints import Endpoints
from sensepipe.runtime.failures import NodeFailure
from sensepipe.runtime.host import WorkerContext
from sensepipe.runtime.protocol import (
    Assign,
    Command,
    ControlConnection,
    CutForces,
    DebuggerDetach,
    DebuggerInput,
    Ended,
    Event,
    Failed,
    FellBack,
    Finished,
    ForcesCut,
    Go,
    Halt,
    Idle,
    LastStep,
    Notification,
    RestoreForces,
    Revise,
    Started,
    Stop,
    WarmUp,
)
from sensepipe.runtime.scheduler import schedule, tasks_for

TRIM_EVERY = 1.0


class Worker:
    """Nodes run on the main thread. Another receives the commands, so that it can halt them."""

    def __init__(self, control: ControlConnection, job: Assign) -> None:
        plan, options = job.plan, job.options
        self._control = control
        self._job = job
        self._commands: SimpleQueue[Command] = SimpleQueue()
        self._send_lock = threading.RLock()
        self._completion = CompletionTracker(plan)
        self._ending = False
        self._real_clock = RealClock(job.handles.wakeups[job.process], options.speed)
        self._real_clock.start(job.history.epoch or math.inf)
        self._clock = VirtualClock() if options.virtual else self._real_clock
        snapshots = platform.long_path(options.snapshots) if options.snapshots else None
        self._run = Run(plan.name, plan.seed, options.headless, options.virtual, snapshots)
        self._run.has_devices = options.has_devices and not options.virtual
        self._run.seconds, self._run.watched = options.seconds, options.watched
        self._run.replayed, self._run.speed = options.replayed, options.speed
        self._run.epoch, self._run.kiosk = job.history.epoch or self._run.epoch, options.kiosk
        self._run.file = platform.long_path(os.fsdecode(options.file)) if options.file else None
        self._run.flags = frozenset(options.flags)
        self._context = context = WorkerContext(
            self._run,
            plan.origins,
            Endpoints(plan, job.process, job.handles, self._clock),
            self._clock,
            self._notify,
            lambda spec: declaration_at(spec.target, plan.origins.file_folder),
            waits_for_edits=options.watched and job.history.epoch is not None,
        )
        self._debugger = DebugSession(self._notify, self._clock.now)
        self._scheduler = schedule([n for n in plan.nodes if n.process == job.process], context)
        self._tasks = {task.name: task for task in self._scheduler.tasks}

    def serve(self) -> None:
        platform.on_stop_request(lambda _: self._receive(Stop()))
        self._debugger.install()
        if self._run.kiosk:
            self._debugger.detach = DebuggerDetach(quit=False)  # nobody is there to continue
            platform.forbid_crash_dumps()
        threading.Thread(target=self._listen, daemon=True).start()
        self._report_failure_of(self._start)
        while not isinstance(command := self._commands.get(), Stop):
            match command:
                case WarmUp():
                    for task in self._tasks.values():
                        self._report_failure_of(task.warm_up)
                case Go():
                    self._report_failure_of(partial(self._go, command))
                case Revise():
                    self._notify(Idle(self._clock.now()))
                    self._report_failure_of(partial(self._revise, command))
                    has_new_nodes = not command.changed.isdisjoint(self._tasks)
                    self._report_failure_of(partial(self._continue_after_edit, has_new_nodes))
                case LastStep(node, drain) if node in self._tasks:
                    self._report_failure_of(partial(self._tasks[node].last_step, drain))
            if not isinstance(command, Go | Revise):
                self._notify(Idle(self._clock.now()))
        for task in self._tasks.values():
            self._report_failure_of(task.stop)
        for thread in threading.enumerate():
            if not thread.daemon and thread is not threading.main_thread():
                thread.join(0.5)
                if thread.is_alive():
                    text = f"is waiting for {thread.name}. End it in stop(), or make it a daemon."
                    self._notify(Event(", ".join(self._tasks), self._clock.now(), text))

    def _start(self) -> None:
        for name, task in self._tasks.items():
            if self._ending:
                return
            if name not in self._job.history.finished:
                task.start(self._job.history.settled.get(name))
            self._completion.on_started(name, task.finite, task.tail_time)
        gc.freeze()  # what was imported need never be traced again, in the middle of a step
        finite = {name: task.finite for name, task in self._tasks.items()}
        self._notify(Started(finite, {name: task.tail_time for name, task in self._tasks.items()}))

    def _go(self, command: Go) -> None:
        self._run.fallbacks.update(command.fallbacks)
        self._run.epoch = command.epoch
        self._real_clock.start(command.epoch)
        self._context.waits_for_edits = self._job.options.watched
        complete_at = self._completion.ends_at if self._run.virtual else math.inf
        self._scheduler.run(min(self._job.options.seconds or math.inf, complete_at))
        if self._run.virtual:
            self._notify(Ended())

    def _revise(self, command: Revise) -> None:
        nodes = [node for node in command.plan.nodes if node.process == self._job.process]
        kept = {node.name for node in nodes} - command.changed
        before, self._run.seed = self._tasks, command.plan.seed
        unload_modules(command.modules)
        self._context.endpoints.revise(command.plan, command.handles)
        self._tasks = tasks_for(nodes, self._context, {name: before[name] for name in kept})
        for name in before.keys() - kept:
            if name in self._tasks:
                self._tasks[name].take_over_from(before[name])
            self._report_failure_of(before[name].stop)
        for name in (name for name in self._tasks if name not in kept):
            self._run.fallbacks.pop(name, None)
            self._tasks[name].start()
            self._tasks[name].warm_up()
        plans = [plan for task in self._tasks.values() for plan in task.possible_plans]
        self._context.endpoints.release_all_but(plans)
        self._scheduler.resume(list(self._tasks.values()))

    def _continue_after_edit(self, has_new_nodes: bool) -> None:
        if has_new_nodes:
            gc.unfreeze()
            collect_unloaded_modules()
            gc.freeze()
        if self._commands.empty():
            self._scheduler.run(self._job.options.seconds or math.inf)

    def _report_failure_of(self, work: Callable[[], None]) -> None:
        try:
            work()
        except NodeFailure as failure:
            self._notify(Failed(failure.node, self._clock.now(), str(failure), failure.status))

    def _notify(self, notification: Notification) -> None:
        with self._send_lock:
            self._control.send(notification)
        # Halting here, not on the supervisor's word, makes a virtual run end repeatably.
        if isinstance(notification, FellBack):
            self._run.fallbacks[notification.node] = notification.reason
        elif isinstance(notification, Ended):
            self._scheduler.halt()
        elif isinstance(notification, Finished):
            self._completion.on_finished(notification.node, notification.time)
            if self._run.virtual:
                self._scheduler.end_by(self._completion.ends_at)

    def _listen(self) -> None:
        """This thread also trims the rings, which could take too long to do between steps."""
        while True:
            while not self._control.connection.poll(None if self._run.virtual else TRIM_EVERY):
                self._context.endpoints.trim()
            match command := self._control.receive():
                case None:
                    self._debugger.replies.put(DebuggerDetach(quit=True))
                    return self._receive(Stop())
                case CutForces():
                    platform.set_stop_flag(True)
                    self._notify(ForcesCut())
                case RestoreForces():
                    platform.set_stop_flag(False)
                case DebuggerInput() | DebuggerDetach():
                    self._debugger.replies.put(command)
                case _:
                    self._receive(command)

    def _receive(self, command: Command) -> None:
        self._commands.put(command)
        if isinstance(command, Halt | Stop):
            self._ending = self._run.is_ending = True
        if isinstance(command, Halt | Revise | Stop):
            self._scheduler.halt()


def main(connection: platform.Connection) -> None:
    platform.on_stop_request(os._exit)
    platform.prepare_output()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)  # so that a kill loses nothing printed
    control = ControlConnection(connection, Command)
    if isinstance(job := control.receive(), Assign):
        Worker(control, job).serve()
