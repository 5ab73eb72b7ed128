"""Opens the shared memory that one process uses: its ends of the rings, and the statistics."""

import os
from collections.abc import Collection

from sensepipe.channels._ring import Reader, Writer
from sensepipe.channels.lossless import LosslessReader, LosslessWriter
from sensepipe.graph.plan import Link, Plan
from sensepipe.runtime.clocks import Clock, VirtualClock
from sensepipe.runtime.protocol import Handles
from sensepipe.runtime.stats import NodeStats


class Switchboard:
    def __init__(self, plan: Plan, process: str, handles: Handles, clock: Clock) -> None:
        self.writers: dict[str, Writer] = {}
        self.stats: dict[str, NodeStats] = {}
        self._process, self._clock = process, clock
        self._readers: dict[tuple[str, int], Reader] = {}
        self._files: dict[object, int] = {}
        self.revise(plan, handles)

    def revise(self, plan: Plan, handles: Handles) -> None:
        """Open what is new. The ends of a ring that stays are kept, as messages may pin it."""
        self.plan, self._handles = plan, handles
        lossless = isinstance(self._clock, VirtualClock)
        local = [node for node in plan.nodes if node.process == self._process]
        self._open_stats([node.name for node in local])
        for link in sorted(
            (link for node in local for link in node.links), key=lambda x: -x.queued
        ):
            if self._is_new(key := (link.output, link.reader), fd := handles.rings[link.output]):
                kind = LosslessReader if lossless and link.queued else Reader
                self._readers[key] = kind(fd, link.reader)
        for output in (output for node in local for output in node.outputs):
            fd = handles.rings[output]
            if lossless:
                readers = [end for (name, _), end in self._readers.items() if name == output]
                queues = [end for end in readers if isinstance(end, LosslessReader)]
                self.writers[output] = LosslessWriter(fd, queues, self._clock.interrupt)
                continue
            if self._is_new(output, fd):
                self.writers[output] = Writer(fd)
            self.writers[output].set_bells([handles.bells[p] for p in _sleepers_on(output, plan)])

    def all_stats(self) -> dict[str, NodeStats]:
        self._open_stats([node.name for node in self.plan.nodes])
        return self.stats

    def reader(self, link: Link) -> Reader:
        return self._readers[link.output, link.reader]

    def hang_up(self, links: Collection[Link]) -> None:
        """Stop keeping messages for links that will never be read."""
        for link in links:
            self.reader(link).keep_backlog(link.reader, False)

    def _open_stats(self, names: Collection[str]) -> None:
        for node in (node for node in self.plan.nodes if node.name in names):
            if self._is_new((node.name, "stats"), fd := self._handles.stats[node.name]):
                self.stats[node.name] = NodeStats(fd, node)

    def _is_new(self, use: object, fd: int) -> bool:
        before, self._files[use] = self._files.get(use), os.fstat(fd).st_ino
        return before != self._files[use]


def _sleepers_on(output: str, plan: Plan) -> set[str]:
    return {
        node.process
        for node in plan.nodes
        for recipe in node.recipes
        if recipe.woken_by_news and any(link.output == output for link in recipe.links)
    }
