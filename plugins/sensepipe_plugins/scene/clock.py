"""`scene.clock`, and the `[clock]` table that adds it."""

from typing import Any

import msgspec

from sensepipe import Out, RunStart, Source, computed
from sensepipe.tools import Graph, survey, table_as

_TYPE = "scene.clock"


class Clock(Source):
    """Tells animations and videos when the run began. `--start` and `--machine` add one."""

    run_start: Out[RunStart] = computed()
    rate = 1  # a link converts each message afresh, and so follows the clocks' drift
    at: float = 0
    """When the run began, by this node's own clock."""

    def start(self) -> None:
        self.step()

    def step(self) -> None:
        self.run_start.send(RunStart(at=self.at))


class _Table(msgspec.Struct, forbid_unknown_fields=True):
    skips: float = 0
    """Seconds of the run that are over when its clock reads 0."""


def add_clock(graph: Graph, table: Any) -> None:
    """Wire each free input for a `RunStart` to one clock, on the machine of the first of them."""
    skips, facts = table_as(table, _Table).skips, survey(graph)
    for name in [name for name, own in facts.items() if own.cls is Clock]:  # as it was recorded
        graph.nodes[name]["at"] = float(graph.nodes[name].get("at", 0)) - skips
    free = [
        (name, port)
        for name in graph.nodes
        if name in facts
        for port, message in facts[name].unwired.items()
        if message is RunStart
    ]
    if not free:
        return
    clock, first = graph.unused_name("clock"), graph.nodes[free[0][0]]
    place = {key: first[key] for key in ("machine",) if key in first}
    graph.nodes[clock] = {"type": _TYPE, "at": 0.0 - skips, **place}
    for name, port in free:
        graph.nodes[name].setdefault("in", {})[port] = clock
