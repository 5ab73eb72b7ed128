"""Opens the shared memory that one process uses: its ends of the rings, and the statistics."""

from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import TypeVar

from sensepipe.channels._ring import Reader, Writer
from sensepipe.channels.lossless import LosslessReader, LosslessWriter
from sensepipe.graph.plan import Edge, NodePlan, Plan
from sensepipe.platform import SharedMemory
from sensepipe.runtime.clocks import Clock, VirtualClock
from sensepipe.runtime.heartbeat import Heartbeat
from sensepipe.runtime.protocol import Handles
from sensepipe.runtime.stats import NodeStats

HUNG_AFTER = 0.25
"""Seconds overdue, after which a sender's messages count as withdrawn."""

K = TypeVar("K")
V = TypeVar("V")


class _OpenedByKey(dict[K, V]):
    """Objects over shared memory. One is kept while its memory stays, as messages may pin it."""

    def __init__(self) -> None:
        self._memory_ids: dict[K, str] = {}

    def open(self, key: K, memory: SharedMemory, opener: Callable[[SharedMemory], V]) -> V:
        if self._memory_ids.get(key) != memory.id:
            self[key], self._memory_ids[key] = opener(memory), memory.id
        return self[key]

    def keep_only(self, keys: Collection[K]) -> None:
        for key in self.keys() - keys:
            del self[key], self._memory_ids[key]


class Endpoints:
    """One process's readers, writers, statistics and heartbeats."""

    def __init__(self, plan: Plan, process: str, handles: Handles, clock: Clock) -> None:
        self.writers: _OpenedByKey[str, Writer] = _OpenedByKey()
        self.stats: _OpenedByKey[str, NodeStats] = _OpenedByKey()
        self._heartbeats: _OpenedByKey[str, Heartbeat] = _OpenedByKey()
        self._readers: _OpenedByKey[tuple[str, int], Reader] = _OpenedByKey()
        self._process, self._clock = process, clock
        self._open(plan, handles)
        self.heartbeat = self._heartbeat_of(process)

    def revise(self, plan: Plan, handles: Handles) -> None:
        """Open what is new, and let go of the earlier handles."""
        earlier = self._handles
        self._open(plan, handles)
        earlier.clear()

    def release_all_but(self, nodes: Collection[NodePlan]) -> None:
        self.stats.keep_only([node.name for node in nodes])
        self._readers.keep_only([(k.output, k.reader) for node in nodes for k in node.links])
        self.writers.keep_only([output for node in nodes for output in node.outputs])

    def running_schema(self, link: Edge) -> str | None:
        """Which of a link's `variant_schemas` its source sends. None until that has begun."""
        description = self.all_stats()[link.node].description
        return link.variant_schemas[description.is_fallback] if description else None

    def all_stats(self) -> Mapping[str, NodeStats]:
        return {node.name: self._stats_of(node) for node in self.plan.nodes}

    def all_heartbeats(self) -> Mapping[str, Heartbeat]:
        return {process: self._heartbeat_of(process) for process in set(self._processes.values())}

    def is_hung(self, node: str) -> bool:
        process = self._processes.get(node, self._process)
        if process == self._process:
            return False
        heartbeat = self._heartbeats.get(process) or self._heartbeat_of(process)
        heartbeat.watch()
        return self._clock.now() - heartbeat.due > HUNG_AFTER * self._clock.speed

    def reader(self, link: Edge) -> Reader:
        return self._readers[link.output, link.reader]

    def unsubscribe(self, links: Collection[Edge]) -> None:
        """Stop keeping messages for links that will never be read."""
        for link in links:
            self.reader(link).keep_backlog(link.reader, False)
            self.reader(link).keep_history(link.reader, False)

    def trim(self) -> None:
        """Give back memory that the rings no longer need. Any thread may call this."""
        for writer in list(self.writers.values()):
            writer.trim()

    def _open(self, plan: Plan, handles: Handles) -> None:
        self.plan, self._handles = plan, handles
        self._processes = {node.name: node.process for node in plan.nodes}
        local = [node for node in plan.nodes if node.process == self._process]
        links = sorted((link for node in local for link in node.links), key=lambda x: -x.queued)
        outputs = [output for node in local for output in node.outputs]
        self._heartbeats.keep_only([self._process])
        for node in local:
            self._stats_of(node)
        for link in links:
            self._open_reader(link)
        for output in outputs:
            self._open_writer(output)

    def _open_reader(self, link: Edge) -> None:
        kind = LosslessReader if isinstance(self._clock, VirtualClock) and link.queued else Reader
        memory = self._handles.rings[link.output]
        self._readers.open((link.output, link.reader), memory, partial(kind, index=link.reader))

    def _open_writer(self, output: str) -> None:
        memory, wakeups = self._handles.rings[output], self._handles.wakeups
        if isinstance(self._clock, VirtualClock):
            readers = [end for (name, _), end in self._readers.items() if name == output]
            queues = [end for end in readers if isinstance(end, LosslessReader)]
            self.writers[output] = LosslessWriter(memory, queues, self._clock.interrupt)
        else:
            woken = _processes_woken_by(output, self.plan)
            writer = self.writers.open(output, memory, Writer)
            writer.set_wakeups([wakeups[process] for process in woken])

    def _stats_of(self, node: NodePlan) -> NodeStats:
        memory = self._handles.stats[node.name]
        return self.stats.open(node.name, memory, partial(NodeStats, node=node))

    def _heartbeat_of(self, process: str) -> Heartbeat:
        return self._heartbeats.open(process, self._handles.heartbeats[process], Heartbeat)


def _processes_woken_by(output: str, plan: Plan) -> set[str]:
    return {
        node.process
        for node in plan.nodes
        for spec in node.specs
        if spec.input_driven and any(link.output == output for link in spec.links)
    }
