"""How to run a pipeline, in terms that scripts and the command line share."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, get_args


@dataclass(frozen=True)
class Argument:
    """In the annotation of a command's parameter: its help, and its name if that differs."""

    help: str
    """One line, for `--help`."""
    name: str | None = None
    """On the command line, such as "--for". By default it is made from the parameter's."""


File = Annotated[Path, Argument("A TOML file here, or the name of a shipped one.")]
"""For a command's parameter that names a pipeline."""
Overrides = Annotated[
    tuple[str, ...], Argument("Change one value: node.key=value. Repeatable.", "--set")
]
"""For a command's parameter that gathers each `--set`."""


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    """The flags of one run. A command with a parameter of this type takes all of `pipe run`'s."""

    seconds: Annotated[float | None, Argument("End after this many seconds.", "--for")] = None
    overrides: Overrides = ()
    """Each `--set`, as "node.key=value"."""
    headless: Annotated[bool, Argument("Draw, but open no window.")] = False
    virtual: Annotated[
        bool, Argument("Run in one process, fast and repeatably.", "--virtual-time")
    ] = False
    no_fallback: Annotated[bool, Argument("Fail rather than let a fallback stand in.")] = False
    snapshot: Annotated[
        Path | None, Argument("A folder for each renderer's last frame, as NODE.png.")
    ] = None
    report: Annotated[Path | None, Argument("A JSON file for the run's statistics.")] = None
    watch: Annotated[
        bool, Argument("Take up each saved edit of the pipeline, or of its nodes' files.")
    ] = False
    kiosk: Annotated[
        bool, Argument("Run unattended: restart every node, wait for devices, and keep logs.")
    ] = False
    plugin_flags: Mapping[str, Any] = field(default_factory=dict)
    """The value of each plugin's flag that was given, by its keyword."""


def flag_name(keyword: str) -> str:
    """How a keyword is usually written on the command line."""
    return "--" + keyword.replace("_", "-")


CORE_FLAGS: dict[str, Any] = {
    keyword: annotation
    for keyword, annotation in RunOptions.__annotations__.items()
    if keyword != "plugin_flags"
}
"""The annotation of each, by keyword."""
RESERVED_FLAGS = {
    *CORE_FLAGS,
    *(get_args(own)[1].name or flag_name(keyword) for keyword, own in CORE_FLAGS.items()),
    *("file", "set", "--help", "--version"),
}
"""The keywords and names that no plugin may claim."""
