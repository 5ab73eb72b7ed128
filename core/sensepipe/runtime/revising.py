"""Takes a run's processes from one plan to the next."""

import math
import time
from collections import defaultdict

from sensepipe.graph.plan import NodePlan, Plan
from sensepipe.graph.watching import Revision
from sensepipe.runtime.child import Child
from sensepipe.runtime.protocol import Revise, Stop
from sensepipe.runtime.resources import Resources

STOP_PATIENCE, ANSWER_PATIENCE = 5.0, 1.5


def members_of(plan: Plan) -> dict[str, list[NodePlan]]:
    members = defaultdict(list)
    for node in plan.nodes:
        members[node.process].append(node)
    return members


def revise(children: dict[str, Child], resources: Resources, revision: Revision) -> None:
    """Living workers swap the changed nodes in place. The rest are left due to be launched."""
    plan, changed, modules, retyped = revision
    members, homes = members_of(plan), {node.name: node.process for node in plan.nodes}
    for name, child in list(children.items()):
        # A ring has one writer, so a node that moves must have gone before it starts elsewhere.
        loses_a_node = any(homes.get(node.name, name) != name for node in child.nodes)
        if child.alive and (name not in members or loses_a_node or not child.started):
            child.tell(Stop())
            child.reap(grace=STOP_PATIENCE if child.started else 0)
            resources.clean_up_after(child.nodes)
        if name not in members:
            del children[name]
    resources.revise(plan, changed, retyped)
    for name, nodes in members.items():
        child = children.setdefault(name, Child(name, nodes))
        is_touched = nodes != child.nodes or any(node.name in changed for node in nodes)
        child.nodes = nodes
        if child.alive:
            fds = sorted(resources.fds_for(nodes))
            child.ask(Revise(plan, resources.handles, changed, modules, fds))
            child.answer_by = time.monotonic() + ANSWER_PATIENCE if is_touched else math.inf
        else:
            child.launch_at = 0
