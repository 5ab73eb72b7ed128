"""The subcommands of `pipe`, other than `run`."""

import sys
from importlib.metadata import version
from pathlib import Path
from typing import Annotated

import typer

from sensepipe.cli.arguments import File, Overrides
from sensepipe.cli.run import run
from sensepipe.graph.check import plan_file
from sensepipe.graph.mermaid import mermaid
from sensepipe.plugins import PluginError, Plugins, load


def check(file: File, overrides: Overrides = None) -> None:
    """List every fault in a pipeline, without starting anything."""
    count = len(plan_file(file, overrides or ()).nodes)
    print(f"{file}: no problems in {count} node{'s' * (count != 1)}")


def graph(file: File, overrides: Overrides = None) -> None:
    """Print a pipeline as a Mermaid flowchart."""
    print(mermaid(plan_file(file, overrides or ())))


def nodes(
    name: Annotated[
        str | None, typer.Argument(metavar="[TYPE]", help='A type, or "module:Class".')
    ] = None,
    markdown: Annotated[
        bool, typer.Option("--markdown", help="Print the whole reference, as Markdown.")
    ] = False,
) -> None:
    """List the node types, or describe one."""
    from sensepipe.cli.reference import Reference

    reference = Reference(Plugins.installed(), Path.cwd())
    if markdown:
        print(reference.markdown(name))
    else:
        print(reference.page(name) if name else reference.index())


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"sensepipe {version('sensepipe')}")
        raise typer.Exit


def _pipe(
    _version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version.")
    ] = False,
) -> None:
    """Run real-time interactive systems from TOML files."""


def build_app() -> typer.Typer:
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback()(_pipe)
    built_in = {command.__name__: command for command in (run, check, graph, nodes)}
    for name, command in built_in.items():
        app.command(name)(command)
    offers = Plugins.installed().commands
    asked_for = sys.argv[1] if len(sys.argv) > 1 else ""
    for name in offers.names():
        # Import a plugin's command only to run it or to list it.
        if name not in built_in and asked_for in (name, "", "--help"):
            try:
                app.command(name)(load(offers.target(name)))
            except PluginError:
                if name == asked_for:
                    raise
    return app
