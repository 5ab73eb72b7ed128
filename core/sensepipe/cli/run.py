"""`pipe run`, and what other commands that run a pipeline share with it."""

import json
import math
import os
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter
from msgspec.structs import replace

from sensepipe import system
from sensepipe.cli.arguments import File, Overrides
from sensepipe.errors import BadFile, SensepipeError
from sensepipe.graph.check import check
from sensepipe.graph.plan import Plan
from sensepipe.graph.read import Graph, read
from sensepipe.graph.watching import Watcher, leaving_no_imports
from sensepipe.launcher.events import EventLog
from sensepipe.runtime.nursery import Nursery
from sensepipe.runtime.protocol import Options
from sensepipe.runtime.supervisor import Supervisor


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class Flags:
    """How to run a pipeline.

    Args:
        seconds: End after this many seconds.
        headless: Draw, but open no window.
        virtual: Run in one process, fast and repeatably.
        no_fallback: Fail rather than let a fallback stand in.
        snapshot: A folder for each renderer's last frame, as NODE.png.
        report: A JSON file for the run's statistics.
        record: An MCAP file for all that comes from the world.
        channels: Record this in its place: a node, node.port, or *. Repeatable.
        inspect: Serve a page that shows the run, on this computer alone.
        watch: Take up each saved edit of the pipeline, or of its nodes' files.
        machine: Run only this computer's nodes, by its name in the machines table.
    """

    seconds: Annotated[float | None, Parameter("--for")] = None
    overrides: Overrides = ()
    headless: bool = False
    virtual: Annotated[bool, Parameter("--virtual-time")] = False
    no_fallback: bool = False
    snapshot: Path | None = None
    report: Path | None = None
    record: Path | None = None
    channels: Annotated[tuple[str, ...], Parameter("--channel", show_default=False)] = ()
    inspect: bool = False
    watch: bool = False
    machine: str | None = None


PLAIN = Flags()


def run(file: File, /, *, flags: Flags = PLAIN) -> int:
    """Check a pipeline, then run it."""
    return int(launch(lambda: read(file, flags.overrides), flags)["status"])


def launch(
    load: Callable[[], Graph], flags: Flags, speed: float = 1, has_devices: bool = True
) -> dict[str, Any]:
    """Check and run what `load` gives, with its overrides applied. Returns the report."""
    _refuse_bad(flags)
    snapshots = str(flags.snapshot.absolute()) if flags.snapshot else None
    options = Options(
        flags.seconds, flags.headless, flags.virtual, snapshots, flags.watch, speed, has_devices
    )
    with closing(Nursery.take()) as nursery, leaving_no_imports():
        plan = _plan(graph := load(), flags)
        _prepare_outputs(flags)
        watcher = Watcher(graph.file, plan, lambda: _plan(load(), flags)) if flags.watch else None
        with _listener(live_table=sys.stderr.isatty() and not flags.virtual) as listener:
            supervisor = Supervisor(plan, options, listener, nursery, watcher)
            with system.stop_signals_to(supervisor.interrupt):
                report = supervisor.run()
    if flags.report:
        try:
            flags.report.write_text(json.dumps(report, indent=2) + "\n")
        except OSError as error:
            raise BadFile(flags.report, f"cannot be written: {error.strerror}.") from None
    return report


def _refuse_bad(flags: Flags) -> None:
    if flags.seconds is not None and not 0 < flags.seconds < math.inf:
        raise SensepipeError(f"--for needs a number of seconds above 0, not {flags.seconds:g}.")
    if flags.channels and not flags.record:
        raise SensepipeError("--channel chooses what to record, so it needs --record FILE.mcap.")
    if flags.virtual and (flags.watch or flags.machine):
        raise SensepipeError("--watch and --machine need real time. Leave out --virtual-time.")


def _plan(graph: Graph, flags: Flags) -> Plan:
    document, graph.machine = graph.document, flags.machine
    if flags.record and isinstance(table := document.setdefault("record", {}), dict):
        table["file"] = str(flags.record)
        table |= {"channels": list(flags.channels)} if flags.channels else {}
    if flags.inspect:
        document.setdefault("inspect", {})
    plan = check(graph)
    if flags.no_fallback:
        return replace(plan, nodes=tuple(replace(node, fallback=None) for node in plan.nodes))
    return plan


def _listener(live_table: bool) -> AbstractContextManager[EventLog]:
    if not live_table:
        return nullcontext(EventLog())
    from sensepipe.launcher.live import LiveTable  # rich takes a while to import

    return LiveTable()


def _prepare_outputs(flags: Flags) -> None:
    """Find out now, not at the end of a participant's hour, that nothing can be written."""
    if flags.report and (flags.report.is_dir() or flags.report.suffix.lower() != ".json"):
        raise BadFile(flags.report, "--report needs a file to write, such as report.json.")
    for folder in filter(None, [flags.snapshot, flags.report and flags.report.parent]):
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise BadFile(folder, f"cannot be made a folder: {error.strerror}.") from None
        if not os.access(folder, os.W_OK):
            raise BadFile(folder, "cannot be written to.")
