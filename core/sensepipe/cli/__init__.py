"""The `pipe` command."""

import os
import sys
from pathlib import Path

from sensepipe import platform
from sensepipe.errors import SensepipeError
from sensepipe.options import RunOptions
from sensepipe.plugins import Plugins
from sensepipe.runtime import WORKER_MODULE


def main() -> None:
    """Run the command line, and exit with its status."""
    # Until a run has something to stop, there is nothing to tidy.
    platform.on_stop_request(os._exit)
    platform.prepare_output()
    if sys.argv[1:2] == ["run"]:
        platform.prepare_launcher(WORKER_MODULE)
    try:
        try:
            _dispatch()
        finally:
            _flush_output()
    except OSError as error:
        if platform.is_broken_pipe(error):  # as in `pipe nodes | head`
            os._exit(1)
        raise
    except SensepipeError as error:
        print(error, file=sys.stderr)
        sys.exit(2)


def _dispatch() -> None:
    match sys.argv[1:]:
        case ["run", file] if not file.startswith("-"):  # the parser is slow to import
            from sensepipe.launcher.launch import run_file

            sys.exit(run_file(Path(file), RunOptions())["status"])

    from cyclopts import CycloptsError, UnknownOptionError

    from sensepipe.cli.app import build_app

    try:
        build_app()()
    except CycloptsError as error:  # which it has shown already
        if isinstance(error, UnknownOptionError):
            _explain_missing_flags()
        sys.exit(2)


def _flush_output() -> None:
    """Now, while a broken pipe can still be caught. Python tells of other errors as it exits."""
    try:
        if sys.stdout:
            sys.stdout.flush()
    except OSError as error:
        if platform.is_broken_pipe(error):
            raise


def _explain_missing_flags() -> None:
    """A flag is missing if two plugins claim it, or if its plugin is broken."""
    plugins = Plugins.installed()
    conflicts, typed = plugins.flags.conflicts(), [word.partition("=")[0] for word in sys.argv]
    reasons = [
        f"{word}: {conflicts[word]}" for word in typed if word[:2] == "--" and word in conflicts
    ]
    if text := "\n".join(reasons) or plugins.broken_note().strip():
        print(text, file=sys.stderr)
