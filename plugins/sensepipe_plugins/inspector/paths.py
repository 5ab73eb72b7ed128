"""The time from a sensor to a screen, along each path, from the ages that were measured on it."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

Nodes = dict[str, Any]
Step = tuple[str, float]
MOST_PATHS = 24


def paths_in(nodes: Nodes) -> list[dict[str, Any]]:
    """Each with its total, and each node's share in ms: from its reading to the next one's."""
    found = [
        [*steps, (name, node["step_ms"] or 0)]
        for name, node in nodes.items()
        if node["kind"] == "Renderer"
        for steps in islice(_leading_to(name, nodes, {name}), MOST_PATHS)
    ]
    return [{"ms": sum(ms for _, ms in steps), "steps": steps} for steps in found]


def _leading_to(name: str, nodes: Nodes, visited: set[str]) -> Iterator[list[Step]]:
    for link in _live(nodes[name]):
        source = link["source"].partition(".")[0]
        if source in visited:
            continue
        is_sensor = nodes[source]["kind"] in ("Source", "HapticLoop", "Renderer")
        is_sensor |= nodes[source]["type"] == "network.link"  # with all that came before it
        inherited = next((own["age_ms"] for own in _live(nodes[source]) if own["sets_time"]), 0)
        step = (source, max(link["age_ms"] - (0 if is_sensor else inherited), 0))
        before = [] if is_sensor else _leading_to(source, nodes, visited | {source})
        yield from [[step]] * is_sensor
        yield from ([*steps, step] for steps in before)


def _live(node: dict[str, Any]) -> list[dict[str, Any]]:
    return [link for link in node["inputs"] if link["age_ms"] is not None]
