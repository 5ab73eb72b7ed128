"""Lets a node's class edit the pipeline that it is in, as `prepared_by` declares."""

from dataclasses import replace

from sensepipe.declarations import declaration_of
from sensepipe.graph.drafts import Drafter
from sensepipe.graph.read import Graph
from sensepipe.graph.rewriting import reported
from sensepipe.node import Node
from sensepipe.plugins import Plugins, load
from sensepipe.ports import Out
from sensepipe.records import Message
from sensepipe.traits import preparer_of


def prepare(graph: Graph) -> None:
    """Call the `prepared_by` function of each node that has one, once. The check does this."""
    drafter = Drafter(replace(graph, problems=[]), Plugins.installed())
    for name, table in list(graph.nodes.items()):
        cls = None if name in graph.prepared else drafter.class_of(name, table)
        if cls and (function := preparer_of(cls)):
            graph.prepared.add(name)
            with reported(graph, f"nodes.{name}"):
                load(function)(graph, name)


def configured(graph: Graph, name: str) -> Node | None:
    """A node with its settings but no ports; or None if the check will find fault with them."""
    scratch = replace(graph, problems=[])
    draft = Drafter(scratch, Plugins.installed()).draft(name, graph.nodes[name])
    return draft.main.node if draft and not scratch.problems else None


def input_types(node: Node) -> dict[str, tuple[type[Message], ...]]:
    """By the name of each of a node's inputs, the messages that it takes."""
    ports = declaration_of(type(node)).ports_of(node)
    return {name: port.messages for name, port in ports.items() if port.kind is not Out}


def setting_names(cls: type[Node]) -> frozenset[str]:
    """Those that a node's class declares, or inherits."""
    return frozenset(declaration_of(cls).settings)
