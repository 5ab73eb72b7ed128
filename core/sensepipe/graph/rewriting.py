"""Lets the plugins' flags, and then their rewrites, edit a graph before it is checked."""

from collections.abc import Iterator
from contextlib import contextmanager

from sensepipe.errors import Problem, SensepipeError, suggest
from sensepipe.graph.read import Graph
from sensepipe.plugins import Plugins, describe_error, load


def apply_flags(graph: Graph, plugins: Plugins) -> None:
    """Call the function of each flag that was given, in the order in which they were declared."""
    for flag in plugins.flags.usable():
        if flag.keyword in graph.options.plugin_flags:
            with reported(graph, flag.name):
                load(flag.apply)(graph, graph.options.plugin_flags[flag.keyword])


def apply_rewrites(graph: Graph, plugins: Plugins) -> None:
    """Call the function of each top-level table, by its `order` and then as the file has them."""
    rewrites, done = plugins.rewrites, {"nodes", "seed"}
    # Chosen one at a time, as a rewrite may add the table of another.
    while waiting := [key for key in graph.document if key not in done]:
        done.add(key := min(waiting, key=rewrites.order_of))
        table = graph.document[key]
        if key in rewrites.names():
            with reported(graph, key):
                load(rewrites.target(key))(graph, table)
        else:
            hint = suggest(key, ["nodes", "seed", *rewrites.names()]) + plugins.broken_note()
            if isinstance(table, dict) and "type" in table:
                hint = f"Did you mean [nodes.{key}]?"
            graph.problems.append(Problem(key, f"a pipeline has no such key. {hint}"))


@contextmanager
def reported(graph: Graph, place: str) -> Iterator[None]:
    """Make an error in a plugin's function a problem at that place."""
    try:
        yield
    except Exception as error:
        is_for_users = isinstance(error, ValueError | SensepipeError)
        graph.problems.append(Problem(place, str(error) if is_for_users else describe_error(error)))
