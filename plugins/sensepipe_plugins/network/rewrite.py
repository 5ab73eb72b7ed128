"""Cuts a pipeline down to one machine's nodes, and a link that stands for all the others."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from sensepipe import Gesture, Key, LocalMessage, Message, Problem, Raw, Scene
from sensepipe.tools import Graph, NodeInfo, Wire, read, rewire, suggest, survey
from sensepipe_plugins.network.handshake import Mode, digest
from sensepipe_plugins.network.keys import folder_for, read_key
from sensepipe_plugins.network.machines import Machine, machines_in
from sensepipe_plugins.render import drop_local_warps


class Crossing(NamedTuple):
    """A wire whose two ends are on different machines."""

    source: str
    sender: str
    receiver: str
    message: type[Message]
    mode: Mode
    port: str


def check_machine(graph: Graph, _: str) -> None:
    """`--machine`, which `partition` acts on."""
    if "machines" not in graph.document:
        raise ValueError("the pipeline has no [machines] table.")
    graph.document.setdefault("clock", {})  # so that all the machines' animations keep one time


def partition(graph: Graph, table: Any) -> None:
    """Check where each node runs and, with `--machine`, keep only that machine's nodes."""
    here = graph.options.plugin_flags.get("machine")
    tables = {name: node for name, node in graph.nodes.items() if isinstance(node, dict)}
    asked = {name: node["machine"] for name, node in tables.items() if "machine" in node}
    machines, before, miswired = machines_in(table), len(graph.problems), list[Problem]()
    facts = survey(graph, miswired)
    placement = _placement(graph, facts, asked, list(machines))
    if here not in (None, *machines):
        text = f'there is no machine "{here}". {suggest(str(here), machines)}'
        graph.problems.append(Problem("--machine", text))
    if miswired or len(facts) < len(graph.nodes) or len(graph.problems) > before:
        return  # the check of the whole will say what else is wrong
    crossings = dict(_crossings(graph, facts, placement))
    if here:
        _cut(graph, here, machines, facts, placement, crossings)


def _placement(
    graph: Graph, facts: dict[str, NodeInfo], asked: dict[str, Any], machines: list[str]
) -> dict[str, str]:
    for name, machine in asked.items():
        if machine not in machines:
            text = f'there is no machine "{machine}". {suggest(str(machine), machines)}'
            graph.problems.append(Problem(f"nodes.{name}.machine", text))
    placement = {name: asked.get(name, machines[0]) for name in facts}
    for name, own in facts.items():
        for source in {_node_of(source) for wire in own.wires for source in wire.sources}:
            if own.kind == "Renderer" and facts[source].kind == "Projector":
                if asked.get(source, placement[name]) != placement[name]:
                    text = f"a projector runs with its renderer, {name}. Leave this out."
                    graph.problems.append(Problem(f"nodes.{source}.machine", text))
                placement[source] = placement[name]
    return placement


def _crossings(
    graph: Graph, facts: dict[str, NodeInfo], placement: dict[str, str]
) -> Iterator[tuple[tuple[object, str], Crossing]]:
    """Each by the place of its wire, and its source."""
    for name, own in facts.items():
        for wire, source in [(w, source) for w in own.wires for source in w.sources]:
            if (sender := placement[_node_of(source)]) == placement[name]:
                continue
            given = facts[_node_of(source)].outputs[source].message
            message = wire.message if given is Raw else given
            if issubclass(message, LocalMessage):
                text = f"{message.__name__} messages never cross the network."
                text += f" Run {_node_of(source)} on {placement[name]}."
                graph.problems.append(Problem(".".join(map(str, wire.place)), text))
            mode = _mode(wire, message)
            words = [*source.split("."), *[message.__name__] * (given is Raw)]
            port = "-".join(words + [mode] * (mode != "newest"))
            yield (
                (wire.place, source),
                Crossing(source, sender, placement[name], message, mode, port),
            )


def _mode(wire: Wire, message: type[Message]) -> Mode:
    """A `Many` may be read either way, so its messages' type must tell."""
    if wire.kind != "Many":
        return "newest" if wire.kind == "In" else "every"
    if issubclass(message, Scene):
        return "newest"
    return "every" if issubclass(message, Key | Gesture) else "both"


def _cut(
    graph: Graph,
    here: str,
    machines: dict[str, Machine],
    facts: dict[str, NodeInfo],
    placement: dict[str, str],
    crossings: dict[tuple[object, str], Crossing],
) -> None:
    if here not in placement.values():
        raise ValueError(f'no node runs on {here}. Give one machine = "{here}".')
    link = graph.unused_name("link")
    ours = {
        crossing for crossing in crossings.values() if here in (crossing.sender, crossing.receiver)
    }
    if ours:
        graph.nodes[link] = _link(graph, here, machines, sorted(ours, key=lambda c: c.port))
    for name, own in facts.items():
        if placement[name] != here:
            del graph.nodes[name]
            continue
        for wire in own.wires:
            far = {
                s: crossings[wire.place, s] for s in wire.sources if (wire.place, s) in crossings
            }
            sources = [f"{link}.{far[s].port}" if s in far else s for s in wire.sources]
            rewire(graph, [wire._replace(sources=sources)])


def _link(
    graph: Graph, here: str, machines: dict[str, Machine], crossings: list[Crossing]
) -> dict[str, Any]:
    key = folder_for(Path(graph.name)) / f"{here}.pem"
    read_key(key, machines[here].address)
    partners: dict[str, Any] = {}
    for _, sender, receiver, message, mode, port in crossings:
        name, way = (receiver, "sends") if sender == here else (sender, "takes")
        compress = machines[name].compress or machines[here].compress
        own = partners.setdefault(name, {"address": machines[name].address, "compress": compress})
        target = f"{message.__module__}:{message.__qualname__}"
        own.setdefault(way, []).append({"port": port, "message": target, "mode": mode})
    # As it is in the file, since --set is how one machine chooses its own monitor or device.
    written = read(graph.file).document if graph.file else {"nodes": {}}
    drop_local_warps(written)
    parts = {f"nodes.{name}": node for name, node in written.pop("nodes").items()} | written
    return {
        "type": "network.link",
        "name": here,
        "address": machines[here].address,
        "key": str(key.absolute()),
        "partners": partners,
        "pipeline": {name: digest(part) for name, part in parts.items()},
        "in": {crossing.port: crossing.source for crossing in crossings if crossing.sender == here},
    }


def _node_of(source: str) -> str:
    return source.partition(".")[0]
