"""The subcommands of `pipe`, other than `run`."""

import json
import sys
from importlib.metadata import version
from pathlib import Path
from typing import Literal

from cyclopts import App, Parameter

from sensepipe.cli.arguments import File, Overrides
from sensepipe.cli.run import run
from sensepipe.graph.check import plan_file
from sensepipe.graph.mermaid import mermaid
from sensepipe.plugins import PluginError, Plugins, load


def check(file: File, /, *, overrides: Overrides = ()) -> None:
    """List every fault in a pipeline, without starting anything."""
    count = len(plan_file(file, overrides).nodes)
    print(f"{file}: no problems in {count} node{'s' * (count != 1)}")


def graph(file: File, /, *, overrides: Overrides = ()) -> None:
    """Print a pipeline as a Mermaid flowchart."""
    print(mermaid(plan_file(file, overrides)))


def nodes(type: str | None = None, /, *, markdown: bool = False) -> None:
    """List the node types, or describe one.

    Args:
        type: A type's name, or "module:Class".
        markdown: Print the reference, as Markdown.
    """
    from sensepipe.cli.reference import Reference

    reference = Reference(Plugins.installed(), Path.cwd())
    if markdown:
        print(reference.markdown(type))
    else:
        print(reference.page(type) if type else reference.index())


def schema() -> None:
    """Print a JSON Schema of pipelines, for editors."""
    from sensepipe.cli.schema import json_schema

    print(json.dumps(json_schema(), indent=1))


def completion(shell: Literal["bash", "zsh", "fish"], /) -> None:
    """Print a shell's completion script. For bash: source <(pipe completion bash)."""
    print(build_app(everything=True).generate_completion(shell=shell))


def build_app(everything: bool = False) -> App:
    app = App(
        "pipe",
        help="Run real-time interactive systems from TOML files.",
        version=lambda: version("sensepipe"),
        default_parameter=Parameter(negative=()),
        exit_on_error=False,
    )
    for command in (run, check, graph, nodes, schema, completion):
        app.command(command)
    offers = Plugins.installed().commands
    asked_for = sys.argv[1] if len(sys.argv) > 1 and not everything else ""
    for name in offers.names():
        # Import a plugin's command only to run it or to list it.
        if name not in app and asked_for in (name, "", "-h", "--help"):
            try:
                app.command(load(offers.target(name)), name=name)
            except PluginError:
                if name == asked_for:
                    raise
    return app
