"""The shared memory and bells of a run. Whoever makes them keeps them through restarts."""

import os
from collections.abc import Collection

from sensepipe import system
from sensepipe.channels import _ring
from sensepipe.graph.plan import NodePlan, Plan
from sensepipe.runtime.heartbeat import Heartbeat
from sensepipe.runtime.protocol import Handles
from sensepipe.runtime.stats import NodeStats


class Resources:
    def __init__(self, plan: Plan) -> None:
        system.allow_many_files()
        self.handles = Handles({}, {}, {}, {})
        self.stats: dict[str, NodeStats] = {}
        self.heartbeats: dict[str, Heartbeat] = {}
        self._schemas: dict[str, str] = {}
        self._readers: dict[tuple[str, int], str] = {}
        self.revise(plan, [node.name for node in plan.nodes])

    def revise(self, plan: Plan, changed: Collection[str], retyped: Collection[str] = ()) -> None:
        """Make what the changed nodes need. A ring stays for as long as its messages' type does.

        `retyped` are the `Raw` outputs that will now carry something else.
        """
        rings, stats, heartbeats = self.handles.rings, self.handles.stats, self.handles.heartbeats
        self._release_all_but(plan.nodes)
        for node in (node for node in plan.nodes if node.name in changed):
            if node.process not in self.heartbeats:
                self.handles.bells[node.process] = system.new_bell()
                _replace(heartbeats, node.process, Heartbeat.SIZE)
                self.heartbeats[node.process] = Heartbeat(heartbeats[node.process])
            _replace(stats, node.name, NodeStats.size(node))
            self.stats[node.name] = NodeStats(stats[node.name], node)
            for port, schema in (node.specs[-1].outputs | node.spec.outputs).items():
                output = f"{node.name}.{port}"
                if self._schemas.get(output) != schema or output in retyped:
                    self._schemas[output] = schema
                    _replace(rings, output, _ring.file_size())
        self._register_readers(plan, changed)

    def fds_for(self, nodes: list[NodePlan]) -> set[int]:
        """What a process with these nodes needs."""
        outputs = {output for node in nodes for output in node.outputs}
        outputs |= {link.output for node in nodes for link in node.links}
        return {
            *(self.handles.rings[output] for output in outputs),
            *self.handles.stats.values(),
            *self.handles.bells.values(),
            *self.handles.heartbeats.values(),
        }

    def clean_up_after(self, nodes: list[NodePlan]) -> None:
        """Undo what a dead process leaves: pinned slots, its word, and a message not rung for."""
        for output in (output for node in nodes for output in node.outputs):
            self._ring(output).withdraw()
        for link in (link for node in nodes for link in node.links):
            self._ring(link.output).unpin_all(link.reader)
        for bell in self.handles.bells.values():
            system.ring_bell(bell)

    def sent(self, output: str) -> int:
        return self._ring(output).head

    def close(self) -> None:
        self._release_all_but(())

    def _release_all_but(self, nodes: Collection[NodePlan]) -> None:
        names, processes = {node.name for node in nodes}, {node.process for node in nodes}
        outputs = {output for node in nodes for output in node.outputs}
        for name in self.stats.keys() - names:
            del self.stats[name]
            os.close(self.handles.stats.pop(name))
        for process in self.heartbeats.keys() - processes:
            del self.heartbeats[process]
            os.close(self.handles.heartbeats.pop(process))
            os.close(self.handles.bells.pop(process))
        for output in self._schemas.keys() - outputs:
            del self._schemas[output]
            os.close(self.handles.rings.pop(output))

    def _register_readers(self, plan: Plan, changed: Collection[str]) -> None:
        readers = {(k.output, k.reader): node.name for node in plan.nodes for k in node.links}
        for output, number in self._readers.keys() - readers.keys():
            if output in self.handles.rings:
                self._ring(output).keep_backlog(number, False)
                self._ring(output).keep_history(number, False)
        for node in (node for node in plan.nodes if node.name in changed):
            for link in sorted(node.links, key=lambda link: link.queued):
                reader = _ring.Reader(self.handles.rings[link.output], link.reader)
                reader.keep_backlog(link.reader, link.queued)
                reader.keep_history(link.reader, not link.queued)
                if self._readers.get((link.output, link.reader)) != node.name:
                    reader.cursor = reader.head  # what was sent before it came is not its to read
        self._readers = readers

    def _ring(self, output: str) -> _ring.Ring:
        return _ring.Ring(self.handles.rings[output])


def _replace(fds: dict[str, int], name: str, size: int) -> None:
    old, fds[name] = fds.get(name), system.shared_memory(name, size)
    if old is not None:
        os.close(old)
