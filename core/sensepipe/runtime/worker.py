"""The program of a worker process: it runs its share of the nodes, as the supervisor orders."""

import gc
import io
import math
import os
import sys
import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path
from queue import SimpleQueue

from sensepipe import system
from sensepipe.graph.making import declaration_at
from sensepipe.node import Run
from sensepipe.runtime import _lifeline
from sensepipe.runtime._clock import RealClock
from sensepipe.runtime.clocks import VirtualClock
from sensepipe.runtime.failures import NodeFailure
from sensepipe.runtime.playlist import Playlist
from sensepipe.runtime.protocol import (
    Assign,
    Ended,
    Event,
    Failed,
    Finished,
    Go,
    Halt,
    Idle,
    LastStep,
    Line,
    News,
    Order,
    Started,
    Stop,
    WarmUp,
)
from sensepipe.runtime.scheduler import schedule
from sensepipe.runtime.switchboard import Switchboard
from sensepipe.runtime.task import Surroundings


class Worker:
    def __init__(self, line: Line, job: Assign) -> None:
        plan, options = job.plan, job.options
        self._line = line
        self._job = job
        self._orders: SimpleQueue[Order] = SimpleQueue()
        self._one_speaker = threading.RLock()
        self._playlist = Playlist(node.name for node in plan.nodes)
        self._ending = False
        self._real_clock = RealClock(job.handles.bells[job.process])
        self._real_clock.start(job.history.epoch or math.inf)
        self._clock = VirtualClock() if options.virtual else self._real_clock
        snapshots = Path(options.snapshots) if options.snapshots else None
        self._run = Run(plan.name, plan.seed, options.headless, options.virtual, snapshots)
        self._run.has_devices = not options.virtual
        surroundings = Surroundings(
            self._run,
            plan.origins,
            Switchboard(plan, job.process, job.handles, self._clock),
            self._clock,
            self._tell,
            lambda recipe: declaration_at(recipe.target, plan.origins.file_folder),
        )
        self._scheduler = schedule(
            [n for n in plan.nodes if n.process == job.process], surroundings
        )
        self._tasks = {task.name: task for task in self._scheduler.tasks}

    def serve(self) -> None:
        system.on_stop_signal(lambda _: self._receive(Stop()))
        threading.Thread(target=self._listen, daemon=True).start()
        self._guarded(self._start)
        while not isinstance(order := self._orders.get(), Stop):
            match order:
                case WarmUp():
                    for task in self._tasks.values():
                        self._guarded(task.warm_up)
                case Go():
                    self._guarded(partial(self._go, order))
                case LastStep(node):
                    self._guarded(self._tasks[node].last_step)
            if not isinstance(order, Go):
                self._tell(Idle(self._clock.now()))
        for task in self._tasks.values():
            self._guarded(task.stop)
        for thread in threading.enumerate():
            if not thread.daemon and thread is not threading.main_thread():
                thread.join(0.5)
                if thread.is_alive():
                    text = f"is waiting for {thread.name}. End it in stop(), or make it a daemon."
                    self._tell(Event(", ".join(self._tasks), self._clock.now(), text))

    def _start(self) -> None:
        for name, task in self._tasks.items():
            if self._ending:
                return
            if name not in self._job.history.finished:
                task.start(self._job.history.settled.get(name))
            self._playlist.note_started(name, task.finite)
        gc.freeze()  # what was imported need never be traced again, in the middle of a step
        self._tell(Started({name: task.finite for name, task in self._tasks.items()}))

    def _go(self, order: Go) -> None:
        self._run.fallbacks.update(order.fallbacks)
        self._real_clock.start(order.epoch)
        self._halt_if_played_out()
        self._scheduler.run(self._job.options.seconds or math.inf)
        if self._run.virtual:
            self._tell(Ended())

    def _guarded(self, work: Callable[[], None]) -> None:
        try:
            work()
        except NodeFailure as failure:
            self._tell(Failed(failure.node, self._clock.now(), str(failure), failure.status))

    def _tell(self, news: News) -> None:
        with self._one_speaker:
            self._line.send(news)
        # Halting here, not on the supervisor's word, makes a virtual run end repeatably.
        if isinstance(news, Ended):
            self._scheduler.halt()
        elif isinstance(news, Finished):
            self._playlist.note_finished(news.node)
            self._halt_if_played_out()

    def _halt_if_played_out(self) -> None:
        if self._run.virtual and self._playlist.is_over():
            self._scheduler.halt()

    def _listen(self) -> None:
        while order := self._line.receive():
            self._receive(order)
        self._receive(Stop())

    def _receive(self, order: Order) -> None:
        self._orders.put(order)
        if isinstance(order, Halt | Stop):
            self._ending = True
            self._scheduler.halt()


def main() -> None:
    fd = int(sys.argv[1])
    os.set_inheritable(fd, False)
    _lifeline.hold(fd)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)  # so that a kill loses nothing printed
    line = Line(fd, Order)
    if isinstance(job := line.receive(), Assign):
        Worker(line, job).serve()


if __name__ == "__main__":
    main()
