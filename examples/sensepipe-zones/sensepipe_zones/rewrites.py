"""The `[zones]` table and the `--show-zones` flag."""

from typing import Any

import msgspec

from sensepipe import Scene
from sensepipe.tools import Graph, NodeInfo, rewire, survey, table_as


class _Table(msgspec.Struct, forbid_unknown_fields=True):
    follow: str
    log: str | None = None


def add_monitor(graph: Graph, table: Any) -> None:
    """Add a `zones.monitor` that reads every scene, but for those that it feeds."""
    wanted, name = table_as(table, _Table), graph.unused_name("zones")
    graph.nodes[name] = {"type": "zones.monitor", "in": {"pose": wanted.follow}}
    if wanted.log:
        graph.nodes[name]["log"] = wanted.log
    nodes = survey(graph)
    fed = _downstream(nodes, name)
    graph.nodes[name]["in"]["scene"] = [
        output
        for node in nodes
        for output, info in nodes[node].outputs.items()
        if issubclass(info.message, Scene) and node not in fed
    ]


def add_outlines(graph: Graph, _: bool) -> None:
    """Give each renderer the outlines of the zones in the scenes that it draws."""
    renderers = [node for node in survey(graph).values() if node.kind == "Renderer"]
    wires = [w for node in renderers for w in node.wires if w.kind == "Many" and w.message is Scene]
    if not wires:
        raise ValueError("no renderer here draws a scene.")
    for wire in wires:
        name = graph.unused_name("outlines")
        graph.nodes[name] = {"type": "zones.outlines", "in": {"scene": wire.sources}}
        rewire(graph, [wire._replace(sources=[*wire.sources, name])])


def _downstream(nodes: dict[str, NodeInfo], first: str) -> set[str]:
    """To read a scene from one of these would make a loop."""
    found = {first}
    sources = {
        name: {source.partition(".")[0] for wire in node.wires for source in wire.sources}
        for name, node in nodes.items()
    }
    while more := {name for name in sources if sources[name] & found} - found:
        found |= more
    return found
