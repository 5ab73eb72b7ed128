"""Every hook that a plugin may implement. Mark each with `@sensepipe.hookimpl`.

Hooks name code as "module:attribute" rather than import it, so that loading a plugin costs
nothing and its faults stay with the pipelines that use it.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path

import pluggy

from sensepipe.options import flag_name

hookspec = pluggy.HookspecMarker("sensepipe")
hookimpl = pluggy.HookimplMarker("sensepipe")
"""The decorator that marks a plugin's function as one of these hooks."""


@dataclass(frozen=True)
class Rewrite:
    """A rewrite that needs more than its function's name, for `sensepipe_rewrites`."""

    function: str
    """As "module:function"."""
    _: KW_ONLY
    order: float = 0
    """A rewrite sees what those of a lower order have made. Equal ones go in the file's order."""
    node_keys: Mapping[str, str] = field(default_factory=dict)
    """Keys that it reads in any node's table, and that are no settings, each with its help."""

    def __post_init__(self) -> None:
        if not isinstance(self.order, int | float):
            raise TypeError(f"the order of a rewrite is a number, not {self.order!r}")
        if not all(isinstance(text, str) for item in self.node_keys.items() for text in item):
            raise TypeError("the node_keys of a rewrite are names, each with its help")


@dataclass(frozen=True)
class Flag:
    """A flag of `pipe run` and a keyword of `sensepipe.run`, for `sensepipe_flags`."""

    keyword: str
    """A Python name, such as "show_zones"."""
    apply: str
    """A "module:function", called as `function(graph, value)` if the flag is given."""
    _: KW_ONLY
    help: str
    """One line, for `pipe run --help`."""
    type: type = bool
    """`bool` for a switch, or else `int`, `float`, `str` or `Path`."""
    repeatable: bool = False
    """Whether it may be given several times. Its value is then a tuple."""
    name: str = ""
    """On the command line. By default it is the keyword's, such as "--show-zones"."""
    live_only: bool = False
    """Whether it needs a run on real devices, so that virtual time and replays refuse it."""
    virtual: bool = False
    """Whether giving it puts the run in virtual time."""

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[a-z][a-z0-9_]*", self.keyword):
            raise ValueError(f'a flag has a keyword such as "show_zones", not "{self.keyword}"')
        object.__setattr__(self, "name", self.name or flag_name(self.keyword))
        if not re.fullmatch(r"--[a-z][a-z0-9-]*", self.name):
            raise ValueError(f'a flag has a name such as "--show-zones", not "{self.name}"')
        if self.type not in (int, float, str, Path) and (self.type is not bool or self.repeatable):
            raise TypeError(f"{self.name} must be one bool, or of type int, float, str or Path")
        if not (isinstance(self.apply, str) and isinstance(self.help, str)):
            raise TypeError(f'{self.name} needs a "module:function" string, and its help')


@hookspec
def sensepipe_nodes() -> Mapping[str, str]:
    """Node types: `{"wand.tracker": "sensepipe_wand.tracker:Wand"}`."""
    raise NotImplementedError


@hookspec
def sensepipe_classes() -> Mapping[str, str]:
    """Classes that may be imported from `sensepipe` itself: `{"Wand": "sensepipe_wand:Wand"}`."""
    raise NotImplementedError


@hookspec
def sensepipe_things() -> Mapping[str, str]:
    """Kinds of `Thing` that a pipeline may write as objects: `{"beacon": "mine:Beacon"}`.

    An object's table is of the kind whose fields it has, so give yours a required field of its own.
    """
    raise NotImplementedError


@hookspec
def sensepipe_pipelines() -> Iterable[Path]:
    """TOML files that `pipe` finds by name from any folder."""
    raise NotImplementedError


@hookspec
def sensepipe_rewrites() -> Mapping[str, str | Rewrite]:
    """Top-level tables of a pipeline, each with a function `(graph, table)` that edits the graph.

    `graph.nodes` and `table` are plain TOML data. The function runs only for pipelines that have
    its table, after `--set` and before the check, and raises ValueError for a fault in the table.
    Give a `Rewrite` in place of the function's name to order it, or to read keys of nodes.
    """
    raise NotImplementedError


@hookspec
def sensepipe_flags() -> Iterable[Flag]:
    """Flags of `pipe run`, and of every command and function that takes its options.

    Each flag that is given edits the graph, after `--set` and before the rewrites.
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
