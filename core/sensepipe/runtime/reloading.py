"""Takes a run's processes from one plan to the next."""

import math
import time
from collections import defaultdict
from collections.abc import Callable

from sensepipe.graph.plan import NodePlan, Plan
from sensepipe.graph.watching import Revision
from sensepipe.runtime.protocol import Revise
from sensepipe.runtime.resources import Resources
from sensepipe.runtime.worker_handle import WorkerHandle

ANSWER_TIMEOUT = 1.5


def nodes_by_process(plan: Plan) -> dict[str, list[NodePlan]]:
    members = defaultdict(list)
    for node in plan.nodes:
        members[node.process].append(node)
    return members


def revise(
    workers: dict[str, WorkerHandle],
    resources: Resources,
    revision: Revision,
    stop_worker: Callable[[WorkerHandle], None],
) -> None:
    """Living workers swap the changed nodes in place. The rest are left due to be launched."""
    plan, changed, modules, retyped = revision
    members, process_of = nodes_by_process(plan), {node.name: node.process for node in plan.nodes}
    for name, worker in list(workers.items()):
        # A ring has one writer, so a node that moves must have gone before it starts elsewhere.
        loses_a_node = any(process_of.get(node.name, name) != name for node in worker.nodes)
        if worker.alive and (name not in members or loses_a_node or not worker.started):
            stop_worker(worker)
            resources.clean_up_after(worker.nodes)
        if name not in members:
            del workers[name]
    resources.revise(plan, changed, retyped)
    for name, nodes in members.items():
        worker = workers.setdefault(name, WorkerHandle(name, nodes))
        is_touched = nodes != worker.nodes or any(node.name in changed for node in nodes)
        worker.nodes = nodes
        if worker.alive:
            worker.request(Revise(plan, resources.handles_for(nodes), changed, modules))
            worker.answer_by = time.monotonic() + ANSWER_TIMEOUT if is_touched else math.inf
        else:
            worker.launch_at = 0
