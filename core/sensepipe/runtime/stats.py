"""A node's statistics, in shared memory: the supervisor reads them, and they outlive a crash."""

import mmap
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sensepipe.graph.plan import NodePlan
from sensepipe.runtime._histogram import WORDS, Histogram, bucket_seconds

# REALTIME is 0 unless the node has ticked; then 1 at ordinary priority, and 2 at real-time.
MISSED, RESTARTS, HEARTBEAT, REALTIME = range(4)
_COUNTERS = 4

Words = NDArray[np.uint64]


@dataclass(frozen=True)
class Timing:
    """A reading of a histogram."""

    counts: Words
    longest: float

    @staticmethod
    def of(words: Words) -> "Timing":
        return Timing(words[:-1].copy(), int(words[-1]) * 1e-9)

    @property
    def count(self) -> int:
        return int(self.counts.sum())

    def percentile(self, share: float) -> float:
        """In seconds; 0 if nothing was counted."""
        bucket = np.searchsorted(self.counts.cumsum(), share * self.count)
        return min(bucket_seconds(int(bucket)), self.longest)

    def since(self, earlier: "Timing") -> "Timing":
        return Timing(self.counts - earlier.counts, self.longest)


class Measured:
    """A histogram with a few counters."""

    WORDS = WORDS + _COUNTERS

    def __init__(self, words: Words) -> None:
        self._durations = words[:WORDS]
        self.add = Histogram(self._durations).add
        self.counters = words[WORDS:].data

    def timing(self) -> Timing:
        return Timing.of(self._durations)


class Summed:
    """What several links have measured."""

    def __init__(self, parts: list[Measured]) -> None:
        self._parts = parts

    @property
    def counters(self) -> list[int]:
        return [sum(part.counters[index] for part in self._parts) for index in range(_COUNTERS)]

    def timing(self) -> Timing:
        timings = [part.timing() for part in self._parts]
        return Timing(np.sum([t.counts for t in timings], axis=0), max(t.longest for t in timings))


class NodeStats:
    def __init__(self, fd: int, node: NodePlan) -> None:
        words = np.frombuffer(mmap.mmap(fd, self.size(node)), np.uint64)
        rows = map(Measured, words.reshape(-1, Measured.WORDS))
        self.steps, self.lateness, self.pose_ages, self.spare, *ages = rows
        self.counters = self.steps.counters
        self.links = dict(zip(_link_names(node), ages, strict=True))
        """By port, and the output that it reads."""
        self.inputs = {
            port: Summed([ages for (own, _), ages in self.links.items() if own == port])
            for port, _ in self.links
        }

    @staticmethod
    def size(node: NodePlan) -> int:
        return (4 + len(_link_names(node))) * Measured.WORDS * 8


def _link_names(node: NodePlan) -> list[tuple[str, str]]:
    inputs = [item for recipe in node.recipes for item in recipe.inputs.items()]
    return sorted({(port, link.output) for port, links in inputs for link in links})
