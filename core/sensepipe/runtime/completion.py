"""Knows when a run is complete: every finite node has finished, and every delay has drained."""

import math

from sensepipe.graph.plan import Plan


class CompletionTracker:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.finished: dict[str, float] = {}
        """When each did."""
        self.ends_at = math.inf
        self.draining: set[str] = set()
        """The nodes with a tail time that the finished ones feed."""
        # Until it has started, any node may turn out to be finite.
        self._awaited = {node.name for node in plan.nodes}
        self._tail_times: dict[str, float] = {}

    def on_started(self, node: str, finite: bool, tail_time: float) -> None:
        self._tail_times[node] = tail_time
        if not finite:
            self._awaited.discard(node)
        self._update()

    def on_finished(self, node: str, time: float) -> None:
        self._awaited.discard(node)
        self.finished[node] = time
        self._update()

    def forget(self, node: str) -> None:
        self._awaited.discard(node)
        self.finished.pop(node, None)
        self._tail_times.pop(node, None)
        self._update()

    def _update(self) -> None:
        self.ends_at, self.draining = math.inf, set()
        if self._awaited or not self.finished:
            return
        last_sends = dict(self.finished)
        for node in (node for node in self.plan.nodes if node.name not in self.finished):
            if fed_until := [last_sends[k.node] for k in node.links if k.node in last_sends]:
                last_sends[node.name] = max(fed_until) + self._tail_times.get(node.name, 0)
        self.ends_at = max(last_sends.values())
        self.draining = {name for name in last_sends if self._tail_times.get(name)}
