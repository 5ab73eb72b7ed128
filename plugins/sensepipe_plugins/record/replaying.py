"""`pipe replay`."""

import math
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from sensepipe import SensepipeError
from sensepipe.tools import Graph, RunOptions, launch, live_flags, prepare, read
from sensepipe_plugins.record.recording import Recording
from sensepipe_plugins.record.replay_rewriter import ReplayRewriter

_NUMBERS = re.compile(r"true|false|[-+.,\de\[\] ]+")


def replay(
    file: Path,
    pipeline: Path | None = None,
    /,
    *,
    speed: float = 1,
    start: float = 0,
    options: RunOptions,
) -> int:
    """Run a pipeline again, with a recording in place of its devices.

    Args:
        file: A recording.
        pipeline: Without it, the one that was recorded.
        speed: Of the clock. For as fast as it goes, use --virtual-time.
        start: Skip this many seconds.
    """
    return int(launch_replay(file, pipeline, speed, start, options)["status"])


def launch_replay(
    file: Path,
    pipeline: Path | None,
    speed: float,
    start: float,
    options: RunOptions,
    amend: Callable[[Graph], None] = lambda _: None,
) -> dict[str, Any]:
    """Run a replay, and return its report. `amend` may edit the graph after the rewrite."""
    recording = Recording(file)
    if not 0.01 <= speed <= 100:
        raise SensepipeError(f"--speed must be from 0.01 to 100, not {speed:g}.")
    whole = recording.seconds - recording.about.starts_at
    if not 0 <= start <= whole or (start and start == whole):
        raise SensepipeError(f"--start must lie within the {whole:g} s of {file}.")
    if names := live_flags(options):
        raise SensepipeError(f"{names[0]} is for a run on real devices. Leave it out of a replay.")
    for warning in recording.warnings():
        print(warning, file=sys.stderr)
    # A run whose time was up took no step at that instant, and nor must its replay.
    length, timed_out = whole - start, recording.end and recording.end.timed_out
    if timed_out:
        options = replace(
            options, seconds=min(math.inf if options.seconds is None else options.seconds, length)
        )
    rewriter = ReplayRewriter(
        recording, recording.about.starts_at + start, None if timed_out else length
    )

    def load() -> Graph:
        graph = read(pipeline) if pipeline else rewriter.own_pipeline()
        graph.document.pop("record", None)
        graph.document["seed"] = recording.about.pipeline.get("seed", 0)
        if pipeline:
            graph.set(_set_again(recording, graph))
        set_before = len(graph.origins.overrides)
        graph.set(options.overrides)
        graph.replays = recording.path.absolute()
        prepare(graph)
        rewriter.rewrite(graph, [given.place for given in graph.origins.overrides[set_before:]])
        for notice in rewriter.notices:
            print(notice, file=sys.stderr)
        amend(graph)
        return graph

    return launch(load, options, speed, has_devices=pipeline is not None, replayed=True)


def _set_again(recording: Recording, graph: Graph) -> list[str]:
    """The recorded run's `--set`s, of numbers alone: text may name a stranger's files or code."""
    again = []
    for place, text in recording.about.texts:
        if len(place) < 3 or place[0] != "nodes":
            continue
        override = "".join(filter(str.isprintable, f"{'.'.join(map(str, place[1:]))}={text}"))
        with suppress(LookupError, TypeError):
            now, then = graph.nodes[str(place[1])], recording.about.pipeline["nodes"][place[1]]
            if now["type"] == then["type"] and _NUMBERS.fullmatch(text):
                again.append(override)
                print(f"As when it was recorded: --set {override}", file=sys.stderr)
            else:
                print(f"It was recorded with --set {override}, which is not kept.", file=sys.stderr)
    return again
