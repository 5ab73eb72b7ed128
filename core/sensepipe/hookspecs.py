"""Every hook that a plugin may implement. Mark each with `@sensepipe.hookimpl`.

Hooks name code as "module:attribute" rather than import it, so that loading a plugin costs
nothing and its faults stay with the pipelines that use it.
"""

from collections.abc import Iterable, Mapping
from pathlib import Path

import pluggy

hookspec = pluggy.HookspecMarker("sensepipe")
hookimpl = pluggy.HookimplMarker("sensepipe")


@hookspec
def sensepipe_nodes() -> Mapping[str, str]:
    """Node types: `{"wand.tracker": "sensepipe_wand.tracker:Wand"}`."""
    raise NotImplementedError


@hookspec
def sensepipe_things() -> Mapping[str, str]:
    """Kinds of `Thing` that a pipeline may write in `scene.objects`: `{"beacon": "mine:Beacon"}`.

    A table there is of the kind whose fields it has, so give yours a required field of its own.
    """
    raise NotImplementedError


@hookspec
def sensepipe_pipelines() -> Iterable[Path]:
    """TOML files that `pipe` finds by name from any folder."""
    raise NotImplementedError


@hookspec
def sensepipe_rewrites() -> Mapping[str, str]:
    """Top-level tables of a pipeline, each with a function `(graph, table)` that edits the graph.

    `graph.nodes` and `table` are plain TOML data. The function runs only for pipelines that have
    its table, after `--set` and before the check, and raises ValueError for a fault in the table.
    """
    raise NotImplementedError


@hookspec
def sensepipe_commands() -> Mapping[str, str]:
    """Subcommands of `pipe`, each a function whose parameters cyclopts turns into arguments."""
    raise NotImplementedError


@hookspec
def sensepipe_displays() -> Mapping[str, str]:
    """Functions from a `Renderer` to its `Display`. Renderers use "window" by default."""
    raise NotImplementedError


@hookspec
def sensepipe_checks() -> Mapping[str, str]:
    """What `pipe doctor` tries, by label: a node type to start, or a function that gives a verdict.

    Either raises NoDevice or DeviceError, whose text says how to mend it.
    """
    raise NotImplementedError
