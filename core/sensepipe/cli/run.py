"""`pipe run`."""

import json
import math
import os
import sys
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter
from msgspec.structs import replace

from sensepipe import system
from sensepipe.cli.arguments import File, Overrides
from sensepipe.cli.events import EventLog
from sensepipe.errors import BadFile, SensepipeError
from sensepipe.graph.check import plan_file
from sensepipe.runtime.protocol import Options
from sensepipe.runtime.supervisor import Supervisor


def run(
    file: File,
    /,
    *,
    seconds: Annotated[float | None, Parameter("--for")] = None,
    overrides: Overrides = (),
    headless: bool = False,
    virtual: Annotated[bool, Parameter("--virtual-time")] = False,
    no_fallback: bool = False,
    snapshot: Path | None = None,
    report: Path | None = None,
) -> int:
    """Check a pipeline, then run it.

    Args:
        seconds: End after this many seconds.
        headless: Draw, but open no window.
        virtual: Run in one process, fast and repeatably.
        no_fallback: Fail rather than let a fallback stand in.
        snapshot: A folder for each renderer's last frame, as NODE.png.
        report: A JSON file for the run's statistics.
    """
    if seconds is not None and not 0 < seconds < math.inf:
        raise SensepipeError(f"--for needs a number of seconds above 0, not {seconds:g}.")
    plan = plan_file(file, overrides)
    if no_fallback:
        plan = replace(plan, nodes=tuple(replace(node, fallback=None) for node in plan.nodes))
    if snapshot:
        _prepare_folder(snapshot)
    if report:
        if report.is_dir() or report.suffix == ".toml":
            raise BadFile(report, "--report needs a file to write, such as report.json.")
        _prepare_folder(report.parent)
    options = Options(seconds, headless, virtual, str(snapshot.absolute()) if snapshot else None)
    with _audience(live_table=sys.stderr.isatty() and not virtual) as audience:
        supervisor = Supervisor(plan, options, audience)
        system.on_stop_signal(supervisor.interrupt)
        status, statistics = supervisor.run()
    if report:
        try:
            report.write_text(json.dumps(statistics, indent=2) + "\n")
        except OSError as error:
            raise BadFile(report, f"cannot be written: {error.strerror}.") from None
    return status


def _audience(live_table: bool) -> AbstractContextManager[EventLog]:
    if not live_table:
        return nullcontext(EventLog())
    from sensepipe.cli.live import LiveTable  # rich takes a while to import

    return LiveTable()


def _prepare_folder(folder: Path) -> None:
    """Find out now, not at the end of a participant's hour, that nothing can be written."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise BadFile(folder, f"cannot be made a folder: {error.strerror}.") from None
    if not os.access(folder, os.W_OK):
        raise BadFile(folder, "cannot be written to.")
