"""The shared memory and bells of a run. Whoever makes them keeps them through restarts."""

import os
from collections.abc import Collection

from sensepipe import system
from sensepipe.channels import _ring
from sensepipe.graph.plan import NodePlan, Plan
from sensepipe.runtime.protocol import Handles
from sensepipe.runtime.stats import NodeStats


class Resources:
    def __init__(self, plan: Plan) -> None:
        system.allow_many_files()
        self.handles = Handles({}, {}, {})
        self.stats: dict[str, NodeStats] = {}
        self._schemas: dict[str, str] = {}
        self._readers: dict[tuple[str, int], str] = {}
        self.revise(plan, [node.name for node in plan.nodes])

    def revise(self, plan: Plan, changed: Collection[str]) -> None:
        """Make what the changed nodes need. A ring stays for as long as its messages' type does."""
        rings, bells, stats = self.handles.rings, self.handles.bells, self.handles.stats
        for name in self.stats.keys() - {node.name for node in plan.nodes}:
            del self.stats[name]
        for node in (node for node in plan.nodes if node.name in changed):
            if node.process not in bells:
                bells[node.process] = system.new_bell()
            _replace(stats, node.name, NodeStats.size(node))
            self.stats[node.name] = NodeStats(stats[node.name], node)
            for port, schema in (node.recipes[-1].outputs | node.recipe.outputs).items():
                if self._schemas.get(output := f"{node.name}.{port}") != schema:
                    self._schemas[output] = schema
                    _replace(rings, output, _ring.file_size())
        self._seat_readers(plan, changed)

    def fds_for(self, nodes: list[NodePlan]) -> set[int]:
        """What a process with these nodes needs."""
        outputs = {output for node in nodes for output in node.outputs}
        outputs |= {link.output for node in nodes for link in node.links}
        return {
            *(self.handles.rings[output] for output in outputs),
            *self.handles.stats.values(),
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

    def _seat_readers(self, plan: Plan, changed: Collection[str]) -> None:
        readers = {(k.output, k.reader): node.name for node in plan.nodes for k in node.links}
        for output, number in self._readers.keys() - readers.keys():
            self._ring(output).keep_backlog(number, False)
        for node in (node for node in plan.nodes if node.name in changed):
            for link in sorted(node.links, key=lambda link: link.queued):
                reader = _ring.Reader(self.handles.rings[link.output], link.reader)
                reader.keep_backlog(link.reader, link.queued)
                if self._readers.get((link.output, link.reader)) != node.name:
                    reader.cursor = reader.head  # what was sent before it came is not its to read
        self._readers = readers

    def _ring(self, output: str) -> _ring.Ring:
        return _ring.Ring(self.handles.rings[output])


def _replace(fds: dict[str, int], name: str, size: int) -> None:
    old, fds[name] = fds.get(name), system.shared_memory(name, size)
    if old is not None:
        os.close(old)
