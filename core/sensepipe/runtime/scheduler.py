"""Steps the nodes of one process, on whichever clock it is given."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress

from sensepipe.graph.plan import NodePlan
from sensepipe.runtime.clocks import Clock, NothingDue
from sensepipe.runtime.frames import ProjectorTask, RendererTask
from sensepipe.runtime.heartbeat import Heartbeat
from sensepipe.runtime.host import WorkerContext
from sensepipe.runtime.task import Task
from sensepipe.runtime.ticks import HapticTask

# A device's wait cannot be interrupted, so these bound how long other work is kept waiting.
LONGEST_DEVICE_WAIT = 0.1
LONGEST_SHARED_DEVICE_WAIT = 0.005
TASKS = {"Renderer": RendererTask, "Projector": ProjectorTask, "HapticLoop": HapticTask}


class Scheduler:
    """`tasks` are in order of flow, so one pass carries a message through all of them."""

    def __init__(self, tasks: Sequence[Task], clock: Clock, heartbeat: Heartbeat) -> None:
        self.tasks = tasks
        self._clock = clock
        self._heartbeat = heartbeat
        self._halted = False
        self._until = math.inf

    def run(self, until: float = math.inf) -> None:
        """Step until `until`, a halt or, in virtual time, until nothing is ever due again."""
        self._until = until
        with suppress(NothingDue):
            self._run()

    def end_by(self, time: float) -> None:
        """Bring the current run's `until` forward."""
        self._until = min(self._until, time)

    def _run(self) -> None:
        tasks, now, sleep_until = self.tasks, self._clock.now, self._clock.sleep_until
        polls = [task.poll for task in tasks]
        heartbeat, expect_at, speed = self._heartbeat, self._heartbeat.expect_at, self._clock.speed
        # One that failed before it was built may yet turn out to be paced.
        may_be_paced = [task for task in tasks if task.paced or not task.running]
        longest_wait = LONGEST_DEVICE_WAIT if len(tasks) == 1 else LONGEST_SHARED_DEVICE_WAIT
        while not self._halted and (time := now()) < self._until:
            expect_at(time)
            deadline = math.inf
            for poll in polls:
                deadline = min(deadline, poll())
            if self._halted:
                return
            time = now()
            deadline = max(time, min(deadline, self._until, time + heartbeat.period * speed))
            for task in may_be_paced:
                if task.paced and task.active:
                    timeout = min(deadline - time, longest_wait)
                    expect_at(time + timeout)
                    task.wait(timeout)
                    break
            else:
                expect_at(deadline)
                sleep_until(deadline)

    def resume(self, tasks: Sequence[Task]) -> None:
        """Undo a halt, and go on with these."""
        self.tasks, self._halted = tasks, False

    def halt(self) -> None:
        """Make `run` return after its current pass. Any thread may call this."""
        self._halted = True
        self._clock.interrupt()


def schedule(nodes: Sequence[NodePlan], context: WorkerContext) -> Scheduler:
    """A scheduler for the nodes of one process, none of which has started."""
    tasks = tasks_for(nodes, context, {})
    return Scheduler(list(tasks.values()), context.clock, context.endpoints.heartbeat)


def tasks_for(
    nodes: Sequence[NodePlan], context: WorkerContext, kept: Mapping[str, Task]
) -> dict[str, Task]:
    """New ones, but for those that are kept."""
    tasks = {
        node.name: kept.get(node.name) or TASKS.get(node.spec.kind, Task)(node, context)
        for node in nodes
    }
    for name, task in tasks.items():
        if isinstance(task, RendererTask):
            own = [tasks[node.name] for node in nodes if node.renderer == name]
            task.projectors = tuple(each for each in own if isinstance(each, ProjectorTask))
    return tasks
