"""The subcommands of `pipe`."""

import json
import sys
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal

from cyclopts import App, Parameter

from sensepipe.cli.commands import as_command
from sensepipe.cli.service import service
from sensepipe.graph.check import plan_file
from sensepipe.graph.mermaid import mermaid
from sensepipe.launcher.launch import run_file
from sensepipe.options import File, Overrides, RunOptions
from sensepipe.plugins import PluginError, Plugins, describe_error, load


def run(file: File, /, *, options: RunOptions) -> int:
    """Check a pipeline, then run it."""
    return int(run_file(file, options)["status"])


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
    from sensepipe.cli.reference import NodeReference

    reference = NodeReference(Plugins.installed(), Path.cwd())
    if markdown:
        print(reference.markdown(type))
    else:
        print(reference.page(type) if type else reference.index())


def schema() -> None:
    """Print a JSON Schema of pipelines, for editors."""
    from sensepipe.graph.json_schema import json_schema

    print(json.dumps(json_schema(), indent=1))


def completion(shell: Literal["bash", "zsh", "fish"], /) -> None:
    """Print a shell's completion script. For bash: source <(pipe completion bash)."""
    script = build_app(everything=True).generate_completion(shell=shell)
    sys.stdout.buffer.write(f"{script}\n".encode())  # these shells take no CRLF, even on Windows


def build_app(everything: bool = False) -> App:
    """The parser for this command line or, with `everything`, for any."""
    app = App(
        "pipe",
        help="Run real-time interactive systems from TOML files.",
        version=lambda: version("sensepipe"),
        default_parameter=Parameter(negative=()),
        exit_on_error=False,
    )
    for command in (run, check, service, graph, nodes, schema, completion):
        app.command(as_command(command))
    commands = Plugins.installed().commands
    asked_for = sys.argv[1] if len(sys.argv) > 1 and not everything else ""
    for name in commands.names():
        # Import a plugin's command only to run it or to list it.
        if name not in app and asked_for in (name, "", "-h", "--help"):
            try:
                app.command(_plugin_command(commands.target(name)), name=name)
            except PluginError:
                if name == asked_for:
                    raise
    return app


def _plugin_command(target: str) -> Any:
    function = load(target)
    try:
        return as_command(function)
    except Exception as error:
        raise PluginError(f"{target} cannot be a command. {describe_error(error)}") from error
