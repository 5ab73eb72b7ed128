"""The shared memory and wake-ups of a run. Whoever makes them keeps them through restarts."""

from collections.abc import Collection

from msgspec.structs import replace

from sensepipe.channels import _ring
from sensepipe.graph.plan import NodePlan, Plan
from sensepipe.platform import SharedMemory, Wakeup, raise_handle_limit
from sensepipe.runtime.heartbeat import Heartbeat
from sensepipe.runtime.protocol import Handles
from sensepipe.runtime.stats import NodeStats


class Resources:
    """Makes and holds all that the processes of a plan share."""

    def __init__(self, plan: Plan) -> None:
        raise_handle_limit()
        self.handles = Handles()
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
                self.handles.wakeups[node.process] = Wakeup.create()
                heartbeats[node.process] = SharedMemory.create(node.process, Heartbeat.SIZE)
                self.heartbeats[node.process] = Heartbeat(heartbeats[node.process])
            stats[node.name] = SharedMemory.create(node.name, NodeStats.size(node))
            self.stats[node.name] = NodeStats(stats[node.name], node)
            for port, schema in (node.specs[-1].outputs | node.spec.outputs).items():
                output = f"{node.name}.{port}"
                if self._schemas.get(output) != schema or output in retyped:
                    self._schemas[output] = schema
                    rings[output] = _ring.create(output)
        self._register_readers(plan, changed)

    def handles_for(self, nodes: list[NodePlan]) -> Handles:
        """What a process with these nodes needs."""
        outputs = {output for node in nodes for output in node.outputs}
        outputs |= {link.output for node in nodes for link in node.links}
        rings = {output: self.handles.rings[output] for output in outputs}
        return replace(self.handles, rings=rings)

    def clean_up_after(self, nodes: list[NodePlan]) -> None:
        """Withdraw a dead process's messages, unpin its slots, and wake its readers."""
        for output in (output for node in nodes for output in node.outputs):
            self._ring(output).withdraw()
        for link in (link for node in nodes for link in node.links):
            self._ring(link.output).unpin_all(link.reader)
        for wakeup in self.handles.wakeups.values():
            wakeup.signal()

    def sent(self, output: str) -> int:
        return self._ring(output).head

    def close(self) -> None:
        self._release_all_but(())

    def _release_all_but(self, nodes: Collection[NodePlan]) -> None:
        names, processes = {node.name for node in nodes}, {node.process for node in nodes}
        outputs = {output for node in nodes for output in node.outputs}
        for name in self.stats.keys() - names:
            del self.stats[name]
            del self.handles.stats[name]
        for process in self.heartbeats.keys() - processes:
            del self.heartbeats[process]
            del self.handles.heartbeats[process]
            del self.handles.wakeups[process]
        for output in self._schemas.keys() - outputs:
            del self._schemas[output]
            del self.handles.rings[output]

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
