"""Steps the nodes of one process, on whichever clock it is given."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress

from sensepipe.graph.plan import NodePlan
from sensepipe.runtime.clocks import Clock, NothingDue
from sensepipe.runtime.frames import ProjectorTask, RendererTask
from sensepipe.runtime.stats import HEARTBEAT
from sensepipe.runtime.task import Surroundings, Task
from sensepipe.runtime.ticks import HapticTask

HEARTBEAT_EVERY = 1.0
# A device's wait cannot be interrupted, so these bound how long other work is kept waiting.
LONGEST_DEVICE_WAIT = 0.1
LONGEST_SHARED_DEVICE_WAIT = 0.005
TASKS = {"Renderer": RendererTask, "Projector": ProjectorTask, "HapticLoop": HapticTask}


class Scheduler:
    """`tasks` are in order of flow, so one pass carries a message through all of them."""

    def __init__(self, tasks: Sequence[Task], clock: Clock, virtual: bool) -> None:
        self.tasks = tasks
        self._clock = clock
        self._longest_sleep = math.inf if virtual else HEARTBEAT_EVERY
        self._halted = False

    def run(self, until: float = math.inf) -> None:
        """Step until `until`, a halt or, in virtual time, until nothing is ever due again."""
        with suppress(NothingDue):
            self._run(until)

    def _run(self, until: float) -> None:
        tasks, now, sleep_until = self.tasks, self._clock.now, self._clock.sleep_until
        polls = [task.poll for task in tasks]
        pulse = tasks[0].stats.counters
        paced = next((task for task in tasks if task.paced), None)
        longest_wait = LONGEST_DEVICE_WAIT if len(tasks) == 1 else LONGEST_SHARED_DEVICE_WAIT
        while not self._halted and (time := now()) < until:
            deadline = min(until, time + self._longest_sleep)
            for poll in polls:
                deadline = min(deadline, poll())
            pulse[HEARTBEAT] += 1
            if self._halted:
                return
            if paced and paced.active:
                paced.wait(min(max(0.0, deadline - now()), longest_wait))
            else:
                sleep_until(deadline)

    def resume(self, tasks: Sequence[Task]) -> None:
        """Undo a halt, and go on with these."""
        self.tasks, self._halted = tasks, False

    def halt(self) -> None:
        """Make `run` return after its current pass. Any thread may call this."""
        self._halted = True
        self._clock.interrupt()


def schedule(nodes: Sequence[NodePlan], surroundings: Surroundings) -> Scheduler:
    """A scheduler for the nodes of one process, none of which has started."""
    tasks = tasks_for(nodes, surroundings, {})
    return Scheduler(list(tasks.values()), surroundings.clock, surroundings.run.virtual)


def tasks_for(
    nodes: Sequence[NodePlan], surroundings: Surroundings, kept: Mapping[str, Task]
) -> dict[str, Task]:
    """New ones, but for those that are kept."""
    tasks = {
        node.name: kept.get(node.name) or TASKS.get(node.recipe.kind, Task)(node, surroundings)
        for node in nodes
    }
    for name, task in tasks.items():
        if isinstance(task, RendererTask):
            own = [tasks[node.name] for node in nodes if node.renderer == name]
            task.projectors = tuple(each for each in own if isinstance(each, ProjectorTask))
    return tasks
