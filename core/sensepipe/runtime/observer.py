"""A run's recent statistics, for the live table and the inspector."""

from collections.abc import Collection, Mapping
from typing import Any
from weakref import WeakKeyDictionary

from sensepipe.graph.plan import NodePlan
from sensepipe.runtime.heartbeat import Heartbeat
from sensepipe.runtime.stats import (
    MISSED,
    LinkStats,
    Metric,
    NodeDescription,
    NodeStats,
    State,
    Timing,
    dropped,
)

HUNG_AFTER = 1.0


class Observer:
    """Rates and medians are since the last snapshot, and counts since the start."""

    def __init__(self) -> None:
        self._earlier: WeakKeyDictionary[Metric, Timing] = WeakKeyDictionary()
        self._snapshot_at = self._seconds = 0.0

    def snapshot(
        self,
        nodes: Collection[NodePlan],
        stats: Mapping[str, NodeStats],
        heartbeats: Mapping[str, Heartbeat],
        fallbacks: Mapping[str, str],
        now: float,
    ) -> dict[str, Any]:
        self._seconds, self._snapshot_at = max(now - self._snapshot_at, 1e-9), now
        return {
            node.name: {
                **_health(stats[node.name], now - heartbeats[node.process].due),
                **self._node(node, stats[node.name], fallbacks.get(node.name)),
            }
            for node in nodes
        }

    def _node(self, node: NodePlan, stats: NodeStats, why_fallback: str | None) -> dict[str, Any]:
        description = stats.description or NodeDescription.of(node.spec, False)
        fallback = why_fallback or f"{description.type} stands in for {node.spec.type}."
        timed_by = next(iter(description.inputs), None) if description.inherits_time else None
        rate, step = self._recent(stats.steps)
        return {
            "type": description.type,
            "kind": description.kind,
            "fallback": fallback if description.is_fallback else None,
            "renderer": node.renderer,
            "rate": rate,
            "step_ms": step,
            "missed": stats.counters[MISSED],
            "details": stats.details.read(),
            "inputs": [
                {"port": port, "source": output, "sets_time": port == timed_by}
                | self._link(stats.link(port, output))
                for port, outputs in description.inputs.items()
                for output in outputs
            ],
        }

    def _link(self, link: LinkStats) -> dict[str, Any]:
        (rate, age), (_, wait) = self._recent(link.ages), self._recent(link.waits)
        return {"rate": rate, "age_ms": age, "wait_ms": wait, "dropped": dropped(link.ages)}

    def _recent(self, metric: Metric) -> tuple[float, float | None]:
        timing, earlier = metric.timing(), self._earlier.get(metric)
        self._earlier[metric] = timing
        recent = timing.since(earlier) if earlier else timing
        return recent.count / self._seconds, recent.percentile(0.5) * 1e3 if recent.count else None


def _health(stats: NodeStats, overdue: float) -> dict[str, str]:
    if stats.state in (State.RUNNING, State.ROLLED_BACK) and overdue > HUNG_AFTER:
        return {
            "state": "hung",
            "problem": f"no step has ended for {overdue:.0f} s.",
        }
    return {"state": stats.state.name.lower().replace("_", " "), "problem": stats.problem}
