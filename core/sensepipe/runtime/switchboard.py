"""Opens the shared memory that one process uses: its ends of the rings, and its statistics."""

from collections.abc import Collection

from sensepipe.channels._ring import Reader, Writer
from sensepipe.channels.lossless import LosslessReader, LosslessWriter
from sensepipe.graph.plan import Link, Plan
from sensepipe.runtime.clocks import Clock, VirtualClock
from sensepipe.runtime.protocol import Handles
from sensepipe.runtime.stats import NodeStats


class Switchboard:
    def __init__(self, plan: Plan, process: str, handles: Handles, clock: Clock) -> None:
        lossless = isinstance(clock, VirtualClock)
        local = [node for node in plan.nodes if node.process == process]
        self.stats = {node.name: NodeStats(handles.stats[node.name], node) for node in local}
        self._readers: dict[tuple[str, int], Reader] = {}
        for link in sorted((link for node in local for link in node.links), key=lambda x: x.queued):
            kind = LosslessReader if lossless and link.queued else Reader
            self._readers[link.output, link.reader] = kind(handles.rings[link.output], link.reader)
        self.writers: dict[str, Writer] = {}
        for output in (output for node in local for output in node.outputs):
            fd = handles.rings[output]
            if lossless:
                readers = [end for (name, _), end in self._readers.items() if name == output]
                queues = [end for end in readers if isinstance(end, LosslessReader)]
                self.writers[output] = LosslessWriter(fd, queues, clock.interrupt)
            else:
                sleepers = _sleepers_on(output, plan)
                self.writers[output] = Writer(fd, [handles.bells[name] for name in sleepers])

    def reader(self, link: Link) -> Reader:
        return self._readers[link.output, link.reader]

    def hang_up(self, links: Collection[Link]) -> None:
        """Stop keeping messages for links that will never be read."""
        for link in links:
            self.reader(link).keep_backlog(link.reader, False)


def _sleepers_on(output: str, plan: Plan) -> set[str]:
    return {
        node.process
        for node in plan.nodes
        for recipe in node.recipes
        if recipe.woken_by_news and any(link.output == output for link in recipe.links)
    }
