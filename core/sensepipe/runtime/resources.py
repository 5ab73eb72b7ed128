"""The shared memory and bells of a run. Whoever makes them keeps them through restarts."""

import os

from sensepipe import system
from sensepipe.channels import _ring
from sensepipe.graph.plan import NodePlan, Plan
from sensepipe.runtime.protocol import Handles
from sensepipe.runtime.stats import NodeStats


class Resources:
    def __init__(self, plan: Plan) -> None:
        system.allow_many_files()
        outputs = sorted(output for node in plan.nodes for output in node.outputs)
        self.handles = Handles(
            rings={output: system.shared_memory(output, _ring.file_size()) for output in outputs},
            bells={name: system.new_bell() for name in {node.process for node in plan.nodes}},
            stats={n.name: system.shared_memory(n.name, NodeStats.size(n)) for n in plan.nodes},
        )
        self.stats = {n.name: NodeStats(self.handles.stats[n.name], n) for n in plan.nodes}
        for link in (link for node in plan.nodes for link in node.links if link.queued):
            self._ring(link.output).keep_backlog(link.reader, True)

    def fds_for(self, nodes: list[NodePlan]) -> set[int]:
        """What a process with these nodes needs."""
        outputs = {output for node in nodes for output in node.outputs}
        outputs |= {link.output for node in nodes for link in node.links}
        return {
            *(self.handles.rings[output] for output in outputs),
            *(self.handles.stats[node.name] for node in nodes),
            *self.handles.bells.values(),
        }

    def clean_up_after(self, nodes: list[NodePlan]) -> None:
        """Undo what a killed process can leave: pinned slots, and a message not rung for."""
        for link in (link for node in nodes for link in node.links):
            self._ring(link.output).unpin_all(link.reader)
        for bell in self.handles.bells.values():
            system.ring_bell(bell)

    def sent(self, output: str) -> int:
        return self._ring(output).head

    def close(self) -> None:
        for fds in (self.handles.rings, self.handles.bells, self.handles.stats):
            while fds:
                os.close(fds.popitem()[1])

    def _ring(self, output: str) -> _ring.Ring:
        return _ring.Ring(self.handles.rings[output])
