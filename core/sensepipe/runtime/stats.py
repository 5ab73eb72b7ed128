"""A node's statistics, in shared memory: the supervisor reads them, and they outlive a crash."""

import struct
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from sensepipe.channels._inlet import LOST, SKIPPED
from sensepipe.graph.plan import NodePlan, NodeSpec
from sensepipe.platform import SharedMemory
from sensepipe.runtime._histogram import WORDS, Histogram, bucket_seconds

# REALTIME is 0 unless the node has ticked; then 1 at ordinary priority, and 2 at real-time.
MISSED, RESTARTS, STATE, REALTIME = range(4)
_COUNTERS = 4

Words = NDArray[np.uint64]


class State(IntEnum):
    STARTING = 0
    RUNNING = 1
    FINISHED = 2
    DISCONNECTED = 3
    RESTARTING = 4
    FAILED = 5
    ROLLED_BACK = 6
    """Running, but as it was before an edit that failed."""
    PAUSED = 7
    """Its process is stopped in the debugger."""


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

    def percentile(self, fraction: float) -> float:
        """In seconds; 0 if nothing was counted."""
        bucket = np.searchsorted(self.counts.cumsum(), fraction * self.count)
        return min(bucket_seconds(int(bucket)), self.longest)

    def since(self, earlier: "Timing") -> "Timing":
        return Timing(self.counts - earlier.counts, self.longest)


class Metric:
    """A histogram with a few counters."""

    WORDS = WORDS + _COUNTERS

    def __init__(self, words: Words) -> None:
        self._durations = words[:WORDS]
        self.add = Histogram(self._durations).add
        self.counters = words[WORDS:].data

    def timing(self) -> Timing:
        return Timing.of(self._durations)


class MetricSum:
    """What several links have measured."""

    def __init__(self, parts: list[Metric]) -> None:
        self._parts = parts

    @property
    def counters(self) -> list[int]:
        return [sum(part.counters[index] for part in self._parts) for index in range(_COUNTERS)]

    def timing(self) -> Timing:
        timings = [part.timing() for part in self._parts]
        return Timing(np.sum([t.counts for t in timings], axis=0), max(t.longest for t in timings))


def dropped(ages: Metric | MetricSum) -> int:
    """How many messages were passed over for newer ones, or lost from a queue."""
    return ages.counters[SKIPPED] + ages.counters[LOST]


class Details:
    """What a node says of itself: a checksum, a length, and JSON."""

    BYTES = 1 << 16
    _HEAD = struct.Struct("II")

    def __init__(self, memory: memoryview) -> None:
        self._memory, self._body = memory, memory[self._HEAD.size :]
        self._last: dict[str, Any] = {}

    def write(self, rows: Mapping[str, Mapping[str, Any]]) -> None:
        text = msgspec.json.encode({name: dict(row) for name, row in rows.items()})
        if len(text) > len(self._body):
            raise ValueError(f"details are past the limit of {self.BYTES >> 10} KiB")
        self._body[: len(text)] = text
        self._HEAD.pack_into(self._memory, 0, zlib.crc32(text), len(text))

    def read(self) -> dict[str, Any]:
        """If they are being written just now, those that were read before."""
        checksum, length = self._HEAD.unpack_from(self._memory)
        if (text := bytes(self._body[:length])) and zlib.crc32(text) == checksum:
            self._last = msgspec.json.decode(text)
        return self._last


class LinkStats(NamedTuple):
    """For each message that is read: how long ago it was measured, and how long ago sent."""

    ages: Metric
    waits: Metric


class NodeDescription(msgspec.Struct, frozen=True):
    """What runs under a node's name. After a fallback or a failed edit, it is not the plan."""

    type: str
    kind: str
    inherits_time: bool
    inputs: dict[str, list[str]]
    """Each port, with the outputs that it reads."""
    is_fallback: bool

    @staticmethod
    def of(spec: NodeSpec, is_fallback: bool) -> "NodeDescription":
        inputs = {port: [link.output for link in links] for port, links in spec.inputs.items()}
        inherits_time = spec.input_driven or spec.kind == "Projector"
        return NodeDescription(spec.type, spec.kind, inherits_time, inputs, is_fallback)


_TEXT_BYTES, _LONGEST_PROBLEM = 8 * Details.BYTES, 4000
_SPARE_LINKS = 32


class NodeStats:
    """All that is known of one node. Any process may read it."""

    def __init__(self, shared: SharedMemory, node: NodePlan) -> None:
        memory = shared.map()
        self.details = Details(memory[: Details.BYTES])
        self._problem = Details(memory[Details.BYTES : 2 * Details.BYTES])
        self._description = Details(memory[2 * Details.BYTES : _TEXT_BYTES])
        words = np.frombuffer(memory[_TEXT_BYTES:], np.uint64)
        rows = map(Metric, words.reshape(-1, Metric.WORDS))
        self.steps, self.lateness, self.pose_ages, *rest = rows
        self.counters = self.steps.counters
        links = list(map(LinkStats, rest[::2], rest[1::2]))
        self._spares = links[:_SPARE_LINKS]
        self._links = dict(zip(_link_names(node), links[_SPARE_LINKS:], strict=True))
        self.inputs = {
            port: MetricSum([link.ages for (own, _), link in self._links.items() if own == port])
            for port, _ in self._links
        }

    def link(self, port: str, output: str) -> LinkStats:
        """One that a failed edit removed, and that is in use again, takes a spare."""
        if (port, output) in self._links:
            return self._links[port, output]
        inputs = description.inputs if (description := self.description) else {}
        restored = [(k, v) for k in inputs for v in inputs[k] if (k, v) not in self._links]
        spares = dict(zip(restored, self._spares, strict=False))
        return spares.get((port, output), self._spares[-1])

    @property
    def description(self) -> NodeDescription | None:
        """None until the node has begun."""
        return msgspec.convert(self._description.read().get("description"), NodeDescription | None)

    def set_description(self, description: NodeDescription) -> None:
        self._description.write({"description": msgspec.structs.asdict(description)})

    @property
    def state(self) -> State:
        return State(self.counters[STATE])

    @property
    def problem(self) -> str:
        """Why it is in that state, if that is not a healthy one."""
        return str(self._problem.read().get("problem", {}).get("text", ""))

    def set_state(self, state: State, problem: str = "") -> None:
        text = problem[-_LONGEST_PROBLEM:].encode(errors="replace").decode()
        self._problem.write({"problem": {"text": text}})
        self.counters[STATE] = state

    @staticmethod
    def size(node: NodePlan) -> int:
        rows = 3 + 2 * (_SPARE_LINKS + len(_link_names(node)))
        return _TEXT_BYTES + rows * Metric.WORDS * 8


def _link_names(node: NodePlan) -> list[tuple[str, str]]:
    inputs = [item for spec in node.specs for item in spec.inputs.items()]
    return sorted({(port, link.output) for port, links in inputs for link in links})
