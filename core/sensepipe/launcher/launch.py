"""Checks a pipeline and runs it."""

import dataclasses
import json
import math
import os
import sys
import uuid
from collections.abc import Callable
from contextlib import AbstractContextManager, closing, nullcontext
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from sensepipe import platform
from sensepipe.errors import BadFile, SensepipeError
from sensepipe.graph.check import check
from sensepipe.graph.plan import Plan
from sensepipe.graph.read import Graph, read
from sensepipe.graph.user_modules import isolated_imports
from sensepipe.graph.watching import Watcher
from sensepipe.launcher.events import EventLog, EventRelay
from sensepipe.options import RunOptions
from sensepipe.plugins import Plugins
from sensepipe.runtime import WORKER_MODULE
from sensepipe.runtime.protocol import Options
from sensepipe.runtime.supervisor import Supervisor


def run_file(file: Path, options: RunOptions) -> dict[str, Any]:
    """Read, check and run a pipeline. Returns the report."""
    return launch(lambda: read(file, options.overrides), options, name=file.stem)


def launch(
    load: Callable[[], Graph],
    options: RunOptions,
    speed: float = 1,
    has_devices: bool = True,
    on_event: Callable[[float, str, str], None] | None = None,
    replayed: bool = False,
    name: str = "run",
) -> dict[str, Any]:
    """Check and run the graph that `load` gives. Returns the report.

    `load` applies the overrides itself. A watched run calls it again after each edit.
    `on_event` is given each event's time, node and text, in place of the log and the live table.
    `name` is that of a kiosk's folder of logs.
    """
    options = _with_time_chosen(options)
    _check_options(options)
    snapshots = str(options.snapshot.absolute()) if options.snapshot else None
    for_workers = Options(
        options.seconds,
        options.headless,
        options.virtual,
        snapshots,
        options.watch,
        speed,
        has_devices,
        replayed,
        options.kiosk,
    )
    with (
        closing(platform.open_launcher(WORKER_MODULE)) as launcher,
        _kiosk(name) if options.kiosk else nullcontext() as log,
        isolated_imports(),
    ):
        plan = _plan(graph := load(), options)
        file, flags = graph.file and os.fsencode(graph.file), tuple(options.plugin_flags)
        for_workers = replace(for_workers, file=file, flags=flags)
        _prepare_outputs(options)
        watcher = (
            Watcher(graph.file, plan, lambda: _plan(load(), options)) if options.watch else None
        )
        chosen = EventRelay(on_event) if on_event else log
        with nullcontext(chosen) if chosen else _listener(options) as listener:
            supervisor = Supervisor(plan, for_workers, listener, launcher, watcher)
            with platform.stop_requests_to(supervisor.interrupt):
                report = supervisor.run()
            listener.ended(report["ended"])
    if options.report:
        _write_report(platform.long_path(options.report), report)
    return report


def checked_plan(graph: Graph, options: RunOptions) -> Plan:
    """What `launch` would run. Raises as that does, for a fault in either."""
    _check_options(options := _with_time_chosen(options))
    return _plan(graph, options)


def live_flags(options: RunOptions) -> list[str]:
    """The names of the flags among these that are only for a run on real devices."""
    flags = Plugins.installed().flags.usable()
    return [flag.name for flag in flags if flag.live_only and flag.keyword in options.plugin_flags]


def _with_time_chosen(options: RunOptions) -> RunOptions:
    flags = Plugins.installed().flags.usable()
    if any(flag.virtual and flag.keyword in options.plugin_flags for flag in flags):
        return dataclasses.replace(options, virtual=True)
    return options


def _check_options(options: RunOptions) -> None:
    if options.seconds is not None and not 0 < options.seconds < math.inf:
        raise SensepipeError(f"--for needs a number of seconds above 0, not {options.seconds:g}.")
    names = ["--watch"] * options.watch + ["--kiosk"] * options.kiosk + live_flags(options)
    if options.virtual and names:
        raise SensepipeError(f"{names[0]} needs real time. Leave out --virtual-time.")


def _plan(graph: Graph, options: RunOptions) -> Plan:
    graph.options = options
    plan = check(graph)
    nodes = plan.nodes
    if options.no_fallback or options.kiosk:
        nodes = tuple(replace(node, fallback=None) for node in nodes)
    if options.kiosk:
        nodes = tuple(replace(node, restart=True) for node in nodes)
    return replace(plan, nodes=nodes)


def _kiosk(name: str) -> AbstractContextManager[EventLog]:
    from sensepipe.launcher.kiosk import kiosk  # which other runs need not wait for

    return kiosk(name)


def _listener(options: RunOptions) -> AbstractContextManager[EventLog]:
    if options.virtual or not sys.stderr.isatty():
        return nullcontext(EventLog())
    from sensepipe.launcher.live import LiveTable  # rich takes a while to import

    return LiveTable()


def _prepare_outputs(options: RunOptions) -> None:
    """Find out now, not at the end of a participant's hour, that nothing can be written."""
    for path in filter(None, [options.snapshot, options.report]):
        if problem := platform.path_problem(path.as_posix()):
            raise BadFile(path, f"{problem}.")
    report = options.report and platform.long_path(options.report)
    if report and (report.is_dir() or report.suffix.lower() != ".json"):
        raise BadFile(report, "--report needs a file to write, such as report.json.")
    folders = filter(None, [options.snapshot, report and report.parent])
    for folder in map(platform.long_path, folders):
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise BadFile(folder, f"cannot be made a folder: {error.strerror}.") from None
        # On Windows, `os.access` knows nothing of permissions.
        trial = folder / f".{uuid.uuid4().hex}.part"
        try:
            trial.touch()
            platform.retry_while_in_use(trial.unlink)
        except OSError:
            raise BadFile(folder, "cannot be written to.") from None


def _write_report(file: Path, report: dict[str, Any]) -> None:
    data = f"{json.dumps(report, indent=2)}\n".encode()
    try:
        saved = platform.save_over(file, lambda path: path.write_bytes(data))
    except OSError as error:
        raise BadFile(file, f"cannot be written: {error.strerror}.") from None
    if saved != file:
        print(f"{file} is in use or read-only, so the report is in {saved}.", file=sys.stderr)
