"""A run's recent statistics, for the live table and the inspector."""

from collections.abc import Collection, Mapping
from typing import Any
from weakref import WeakKeyDictionary

from sensepipe.channels._inlet import LOST, SKIPPED
from sensepipe.graph.plan import NodePlan, Recipe
from sensepipe.runtime.heartbeat import Heartbeat
from sensepipe.runtime.stats import MISSED, Measured, NodeStats, State, Timing

HUNG_AFTER = 1.0


class Observer:
    """Rates and medians are since the last look, and counts since the start."""

    def __init__(self) -> None:
        self._earlier: WeakKeyDictionary[Measured, Timing] = WeakKeyDictionary()
        self._looked_at = self._seconds = 0.0

    def look(
        self,
        nodes: Collection[NodePlan],
        stats: Mapping[str, NodeStats],
        heartbeats: Mapping[str, Heartbeat],
        fallbacks: Mapping[str, str],
        now: float,
    ) -> dict[str, Any]:
        self._seconds, self._looked_at = max(now - self._looked_at, 1e-9), now
        return {
            node.name: {
                "fallback": fallbacks.get(node.name),
                **_health(stats[node.name], now - heartbeats[node.process].due),
                **self._node(node.recipes[-1 if node.name in fallbacks else 0], stats[node.name]),
            }
            for node in nodes
        }

    def _node(self, recipe: Recipe, stats: NodeStats) -> dict[str, Any]:
        # What such a node sends is as old as what it last read on its first input.
        passes_time = recipe.woken_by_news or recipe.kind == "Projector"
        inputs = []
        for port, links in recipe.inputs.items():
            for link in links:
                ages = stats.links[port, link.output]
                rate, age = self._recent(ages)
                inputs.append(
                    {
                        "port": port,
                        "source": link.output,
                        "rate": rate,
                        "age_ms": age,
                        "dropped": ages.counters[SKIPPED] + ages.counters[LOST],
                        "sets_time": passes_time and port == next(iter(recipe.inputs)),
                    }
                )
        rate, step = self._recent(stats.steps)
        own: dict[str, Any] = {"rate": rate, "step_ms": step, "missed": stats.counters[MISSED]}
        own["details"] = stats.details.read()
        return {"type": recipe.type, "kind": recipe.kind, **own, "inputs": inputs}

    def _recent(self, measured: Measured) -> tuple[float, float | None]:
        timing, earlier = measured.timing(), self._earlier.get(measured)
        self._earlier[measured] = timing
        recent = timing.since(earlier) if earlier else timing
        return recent.count / self._seconds, recent.percentile(0.5) * 1e3 if recent.count else None


def _health(stats: NodeStats, overdue: float) -> dict[str, str]:
    if stats.state in (State.RUNNING, State.ROLLED_BACK) and overdue > HUNG_AFTER:
        return {
            "state": "hung",
            "problem": f"no step has ended for {overdue:.0f} s.",
        }
    return {"state": stats.state.name.lower().replace("_", " "), "problem": stats.problem}
