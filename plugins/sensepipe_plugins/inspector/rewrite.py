"""The `[inspect]` table, which `--inspect` sets."""

import secrets
import socket
from collections import Counter
from functools import cache
from typing import Any

import msgspec

from sensepipe import kinds_in
from sensepipe.tools import Graph, survey, table_as
from sensepipe_plugins.inspector.pictures import kind_among

MOST_READERS = 32


class _Table(msgspec.Struct, forbid_unknown_fields=True):
    port: int | None = None


def add_table(graph: Graph, _: bool) -> None:
    """`--inspect`."""
    graph.document.setdefault("inspect", {})


def add_inspector(graph: Graph, table: Any) -> None:
    """Add an `inspector.page`, with a tap on every output that has room for another reader."""
    port, facts = table_as(table, _Table).port, survey(graph).values()
    readers = Counter(source for own in facts for wire in own.wires for source in wire.sources)
    outputs = {name: output for own in facts for name, output in own.outputs.items()}
    kinds = {
        name: kind_among(kinds_in(output.schema)) if output.schema else "Raw"
        for name, output in outputs.items()
        if readers[name] < MOST_READERS
    }
    graph.nodes[graph.unused_name("inspector")] = {
        "type": "inspector.page",
        "port": _free_port() if port is None else port,
        "token": _token(),
        "kinds": kinds,
        "external": [name for name, output in outputs.items() if output.external],
        "in": {"taps": list(kinds)},
    }


@cache
def _token() -> str:
    """This and the port are chosen once, so that an open page outlasts an edit."""
    return secrets.token_hex(16)


@cache
def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])
