"""What a pipeline's nodes are, and how they are wired. Faults are left to the check."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import msgspec

from sensepipe.channels.schema import schema_of
from sensepipe.errors import Problem, SensepipeError
from sensepipe.graph.drafts import Draft, Drafter
from sensepipe.graph.external import external_ports, is_device
from sensepipe.graph.flow import flow_order
from sensepipe.graph.plan import KeyPath
from sensepipe.graph.read import Graph
from sensepipe.graph.wiring import WiringResolver
from sensepipe.messages.raw import Raw
from sensepipe.node import Node
from sensepipe.plugins import Plugins
from sensepipe.ports import Mark
from sensepipe.records import Message

T = TypeVar("T")


class OutputInfo(NamedTuple):
    """What a survey finds of one output."""

    message: type[Message]
    """The class that it sends. It is `Raw` if its fallback sends another."""
    schema: str | None
    """None if it may send anything."""
    external: bool
    """Whether it comes from the world, or may."""
    presumed: bool
    """Whether it is external only for want of a sign that it can be computed."""
    unlisted: bool
    """Whether it is so costly or secret that only its full name chooses it."""


class Wire(NamedTuple):
    """An input that names its sources rightly."""

    place: KeyPath
    """The keys that lead to it in the pipeline."""
    sources: list[str]
    """Each as "node.port"."""
    kind: str
    """In, Queue or Many."""
    message: type[Message]
    """The class that it takes. It is `Raw` if it takes any, or any of several."""
    optional: bool
    """Whether it may be left unwired."""
    choices: tuple[type[Message], ...] = ()
    """The classes that it takes, if it names several."""


class NodeInfo(NamedTuple):
    """What a survey finds of one node."""

    cls: type[Node]
    """The class of its own type, not of its fallback."""
    kind: str
    """Such as "Source" or "Renderer"."""
    outputs: dict[str, OutputInfo]
    """Those that its fallback has too, each as "node.port"."""
    wires: list[Wire]
    """Its fallback's as well."""
    settings: frozenset[str]
    """The names that its class declares."""
    paths: dict[KeyPath, Path]
    """The files and folders that its settings name."""
    unwired: dict[str, type[Message]]
    """The inputs of its own type that name no source, and the class that each takes."""


def survey(graph: Graph, miswired: list[Problem] | None = None) -> dict[str, NodeInfo]:
    """Describe each node, in order of flow. One whose type cannot be loaded is left out.

    Faults in the wiring are added to `miswired`, if that is given.
    """
    plugins, nodes = Plugins.installed(), graph.nodes
    drafter = Drafter(replace(graph, problems=[]), plugins)
    drafts = {name: draft for name in nodes if (draft := drafter.draft(name, nodes[name]))}
    WiringResolver(drafts, nodes, plugins, [] if miswired is None else miswired).wire_all()
    return {
        name: NodeInfo(
            drafts[name].main.declaration.cls,
            drafts[name].main.declaration.kind.__name__,
            _outputs(drafts[name]),
            _wires(drafts[name]),
            frozenset(drafts[name].main.declaration.settings),
            {place: path for place, path in drafter.paths.items() if place[1] == name},
            _unwired(drafts[name]),
        )
        for name in flow_order(drafts, graph.order)
    }


def rewire(graph: Graph, wires: list[Wire], source_for: Callable[[str], str | None] = str) -> None:
    """Write each source out in full, or as what `source_for` gives. None takes it away."""
    for wire in wires:
        sources = [new for old in wire.sources if (new := source_for(old))]
        table = table_at(graph.document, wire.place)
        if wire.kind == "Many" or sources:
            table[wire.place[-1]] = sources if wire.kind == "Many" else sources[0]
        else:
            del table[wire.place[-1]]


def table_at(document: dict[str, Any], place: KeyPath) -> Any:
    """The table or list that holds a place."""
    table: Any = document
    for key in place[:-1]:
        table = table[key]
    return table


def _outputs(draft: Draft) -> dict[str, OutputInfo]:
    outputs = {}
    external, is_known = external_ports(draft), is_device(draft)
    for name, port in draft.main.outputs.items():
        message = draft.message_on(name)
        try:
            schema = None if message is Raw else schema_of(message)
        except SensepipeError:
            continue
        if name in draft.variants[-1].outputs:
            marks = name in external, name in external and not is_known, port.mark is Mark.UNLISTED
            outputs[f"{draft.name}.{name}"] = OutputInfo(message, schema, *marks)
    return outputs


def _wires(draft: Draft) -> list[Wire]:
    wires = {}
    for variant in draft.variants:
        for name, given in variant.wires.items():
            port, links = variant.inputs.get(name), variant.links.get(name, ())
            written = len(given.value) if isinstance(given.value, list) else 1
            if port and len(links) == written:
                kind = port.kind.__name__
                sources, optional = [link.output for link in links], port.mark is Mark.OPTIONAL
                choices = port.messages if len(port.messages) > 1 else ()
                message = Raw if choices else port.message
                wires[given.place] = Wire(given.place, sources, kind, message, optional, choices)
    return list(wires.values())


def _unwired(draft: Draft) -> dict[str, type[Message]]:
    own = draft.main
    return {name: port.message for name, port in own.inputs.items() if name not in own.wires}


def table_as(table: Any, kind: type[T]) -> T:
    """A rewrite's table as a msgspec type. Raises ValueError."""
    try:
        return msgspec.convert(table, kind)
    except msgspec.ValidationError as error:
        raise ValueError(f"{error}.".replace("$.", "").replace("Object", "The table")) from None
