"""The time from a sensor to a screen, along each path.

A message's age cannot give it, as a node may stamp what it sends anew, or with the time of
another input. So each node's share is measured by itself: from the sending of what it read, to its
own sending.
"""

import math
from collections.abc import Collection, Iterator, Mapping
from itertools import islice
from typing import Any

from sensepipe_plugins.inspector.tracing import Trace, age_when_sent, delay_between

Nodes = dict[str, Any]
Step = tuple[str, float]
MOST_PATHS, MOST_TRIED = 48, 1000


def node_of(output: str) -> str:
    return output.rpartition(".")[0]


def outputs_on_paths(nodes: Nodes, sensors: Collection[str]) -> set[str]:
    """Those whose messages can reach a renderer, with no sensor in between."""
    found: set[str] = set()
    readers = [name for name, node in nodes.items() if node["kind"] == "Renderer"]
    while readers:
        new = {link["source"] for link in _inputs(nodes, readers.pop())} - found
        found |= new
        readers += [node_of(output) for output in new if output not in sensors]
    return found


class PathFinder:
    """Finds the paths along which messages have flowed lately. Shares are in milliseconds."""

    def __init__(
        self, nodes: Nodes, sensors: Collection[str], traces: Mapping[str, Trace], now: float
    ) -> None:
        self._nodes, self._sensors, self._traces, self._now = nodes, sensors, traces, now
        self._shares: dict[tuple[str, str], float] = {}
        self._fed = set(sensors)
        while new := self._outputs_fed_next():
            self._fed |= new

    def figures(self) -> dict[str, Any]:
        """Of paths through the same nodes, only the slowest is given."""
        found = [
            [*steps, (name, self._drawing(name, link))]
            for name, node in self._nodes.items()
            if node["kind"] == "Renderer"
            for link in self._live(name)
            for steps in islice(self._leading_to(link["source"], {name}), MOST_TRIED)
        ]
        paths: dict[tuple[str, ...], dict[str, Any]] = {}
        for steps in found:
            names, total = tuple(name for name, _ in steps), sum(share for _, share in steps)
            if total >= paths.get(names, {"ms": 0})["ms"]:  # which a NaN is not
                paths[names] = {"ms": total, "steps": steps}
        return {"paths": [*paths.values()][:MOST_PATHS], "has_more_paths": len(paths) > MOST_PATHS}

    def _leading_to(self, output: str, visited: set[str]) -> Iterator[list[Step]]:
        name, trace = node_of(output), self._traces.get(output)
        if trace and trace.began == self._now:
            return
        if output in self._sensors:
            yield [(name, 1000 * age_when_sent(trace, self._now) if trace else 0)]
        elif name not in visited and output in self._fed:
            for link in self._live(name):
                if (key := (link["source"], output)) not in self._shares:
                    self._shares[key] = self._share(link, output)
                if not math.isnan(share := self._shares[key]):
                    before = self._leading_to(link["source"], visited | {name})
                    yield from ([*steps, (name, share)] for steps in before)

    def _share(self, link: dict[str, Any], output: str) -> float:
        node = self._nodes[node_of(output)]
        for row in node["details"].values():
            if isinstance(held := row.get("held_ms"), int | float):
                return held
        before, after = self._traces.get(link["source"]), self._traces.get(output)
        delay = delay_between(before, after, self._now) if before and after else None
        return link["wait_ms"] + (node["step_ms"] or 0) if delay is None else 1000 * delay

    def _drawing(self, name: str, link: dict[str, Any]) -> float:
        """A renderer's step begins with those of its projectors, before it reads anything."""
        projectors = [node for node in self._nodes.values() if node["renderer"] == name]
        step = (self._nodes[name]["step_ms"] or 0) - sum(own["step_ms"] or 0 for own in projectors)
        return float(link["wait_ms"] + max(step, 0))

    def _outputs_fed_next(self) -> set[str]:
        read = {link["source"] for name in self._nodes for link in self._live(name)}
        return {
            output
            for output in read - self._fed
            if any(link["source"] in self._fed for link in self._live(node_of(output)))
        }

    def _live(self, name: str) -> list[dict[str, Any]]:
        return [link for link in _inputs(self._nodes, name) if link["wait_ms"] is not None]


def _inputs(nodes: Nodes, name: str) -> list[dict[str, Any]]:
    """A node that was rolled back may read one that the edit removed."""
    return list(nodes[name]["inputs"]) if name in nodes else []
