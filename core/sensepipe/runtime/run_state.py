"""What has happened in a run so far, and the report made of it."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from sensepipe import platform
from sensepipe.channels._inlet import LOST
from sensepipe.graph.plan import NodePlan, NodeSpec, Plan
from sensepipe.runtime.completion import CompletionTracker
from sensepipe.runtime.protocol import Options
from sensepipe.runtime.resources import Resources
from sensepipe.runtime.stats import MISSED, REALTIME, RESTARTS, Metric, MetricSum, dropped


class RunState:
    def __init__(self, plan: Plan, options: Options, resources: Resources) -> None:
        self.plan, self.options, self.resources = plan, options, resources
        self.completion = CompletionTracker(plan)
        self.epoch: float | None = None
        """The reading of `platform.monotonic` at which the run's clock started."""
        self.virtual_time = 0.0
        self.ending = False
        self.nodes = {node.name: node for node in plan.nodes}
        self.stats, self.heartbeats = resources.stats, resources.heartbeats
        self.status = 0
        self._reason: str | None = None
        self.seconds = 0.0
        self.settled: dict[str, bool] = {}
        """For each node that has started, whether as its fallback."""
        self.fallbacks: dict[str, str] = {}
        self._gaps_reported: Counter[tuple[str, str]] = Counter()

    def now(self) -> float:
        """Seconds on the run's clock."""
        if self.options.virtual:
            return self.virtual_time
        return (
            0.0 if self.epoch is None else (platform.monotonic() - self.epoch) * self.options.speed
        )

    def end(self, status: int, reason: str | None = None) -> None:
        """Have the run shut down. The first status that is not 0 stands, and the first reason."""
        if not self.ending:
            self._reason = reason
        self.status = self.status or status
        self.ending = True

    def revise(self, plan: Plan, changed: set[str]) -> None:
        """Go on with an edited plan, forgetting what is known of the `changed` nodes."""
        self.plan = self.completion.plan = plan
        self.nodes = {node.name: node for node in plan.nodes}
        for name in changed:
            self.completion.forget(name)
            self.settled.pop(name, None)
            self.fallbacks.pop(name, None)
        self._gaps_reported = Counter(
            {k: n for k, n in self._gaps_reported.items() if k[0] not in changed}
        )

    def spec(self, node: NodePlan) -> NodeSpec:
        """What really runs."""
        return node.specs[self.settled.get(node.name, False)]

    def inputs(self, node: NodePlan) -> dict[str, MetricSum]:
        wired = [name for name, links in self.spec(node).inputs.items() if links]
        return {name: self.stats[node.name].inputs[name] for name in wired}

    def messages_read(self) -> int:
        inputs = [ages for stats in self.stats.values() for ages in stats.inputs.values()]
        return sum(ages.timing().count for ages in inputs)

    def record_fallback(self, name: str, reason: str) -> str:
        """Returns the announcement."""
        own, fallback = self.nodes[name].specs
        self.settled[name] = True
        self.fallbacks[name] = f"{fallback.type} stands in for {own.type}: {reason}"
        return self.fallbacks[name]

    def new_gaps(self) -> Iterator[tuple[str, str]]:
        """A node and an announcement, for each queue that has overflowed since the last call."""
        for name, stats in self.stats.items():
            for port, metric in stats.inputs.items():
                if lost := metric.counters[LOST] - self._gaps_reported[name, port]:
                    self._gaps_reported[name, port] += lost
                    yield name, f"a gap on in.{port}: {lost} messages were lost, as it fell behind."

    def report(self) -> dict[str, Any]:
        nodes = {name: self._node_report(node) for name, node in self.nodes.items()}
        ended = self._reason or self._natural_end()
        return {"seconds": self.seconds, "status": self.status, "ended": ended, "nodes": nodes}

    def _natural_end(self) -> str:
        if self.completion.ends_at <= self.seconds:
            return f"{', '.join(self.completion.finished)} finished"
        if self.options.seconds is not None and self.seconds >= self.options.seconds:
            return "its time was up"
        return "nothing was left to do"

    def _node_report(self, node: NodePlan) -> dict[str, Any]:
        stats, spec = self.stats[node.name], self.spec(node)
        steps = stats.steps.timing().count
        priority, frames = stats.counters[REALTIME], stats.pose_ages.timing().count
        return {
            "type": spec.type,
            "fallback": self.fallbacks.get(node.name),
            "steps": steps,
            "rate": steps / self.seconds if self.seconds else 0.0,
            "missed": stats.counters[MISSED],
            "restarts": stats.counters[RESTARTS],
            **({"realtime": priority == 2} if priority else {}),
            "step_us": _summary(stats.steps, 1e6),
            "late_us": _summary(stats.lateness, 1e6),
            **({"pose_age_ms": _summary(stats.pose_ages, 1e3)} if frames else {}),
            **({"details": details} if (details := stats.details.read()) else {}),
            "inputs": {
                name: {
                    "received": ages.timing().count,
                    "dropped": dropped(ages),
                    "age_ms": _summary(ages, 1e3),
                }
                for name, ages in self.inputs(node).items()
            },
            "outputs": {
                name: {"sent": self.resources.sent(f"{node.name}.{name}")} for name in spec.outputs
            },
        }


def _summary(metric: Metric | MetricSum, scale: float) -> dict[str, float]:
    timing = metric.timing()
    figures = {"p50": timing.percentile(0.5), "p99": timing.percentile(0.99), "max": timing.longest}
    return {name: round(seconds * scale, 3) for name, seconds in figures.items()}
