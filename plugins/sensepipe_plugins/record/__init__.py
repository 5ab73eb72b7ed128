"""Recordings: making, replaying, reading and exporting them."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import sensepipe
from sensepipe_plugins.record.flatten import flattened
from sensepipe_plugins.record.recording import Recording
from sensepipe_plugins.record.schema import SchemaType
from sensepipe_plugins.record.schema import parse as parse_schema

if TYPE_CHECKING:
    from sensepipe.tools import Graph

__all__ = ["Recording", "SchemaType", "add_recorder", "flattened", "parse_schema", "replay"]


def add_recorder(graph: "Graph", file: Path, channels: Sequence[str]) -> None:
    """For a rewrite: record these outputs, whatever the pipeline's own `[record]` does."""
    from sensepipe_plugins.record import rewrite

    rewrite.add_recorder(graph, {"file": str(file), "channels": list(channels)})


def replay(
    file: str | PathLike[str],
    pipeline: str | PathLike[str] | None = None,
    *,
    speed: float = 1,
    start: float = 0,
    **options: Any,
) -> dict[str, Any]:
    """What `pipe replay` does. The options, and the result, are those of `sensepipe.run`."""
    from sensepipe.tools import options_from, require_success
    from sensepipe_plugins.record.replaying import launch_replay

    given = Path(pipeline) if pipeline else None
    return require_success(launch_replay(Path(file), given, speed, start, options_from(options)))


@sensepipe.hookimpl
def sensepipe_nodes() -> dict[str, str]:
    return {
        "record.player": "sensepipe_plugins.record.player:RecordingPlayer",
        "record.video": "sensepipe_plugins.record.video:VideoWriter",
        "record.writer": "sensepipe_plugins.record.writer:Recorder",
    }


@sensepipe.hookimpl
def sensepipe_rewrites() -> dict[str, sensepipe.Rewrite]:
    return {"record": sensepipe.Rewrite("sensepipe_plugins.record.rewrite:add_recorder", order=200)}


@sensepipe.hookimpl
def sensepipe_flags() -> list[sensepipe.Flag]:
    return [
        sensepipe.Flag(
            "record",
            "sensepipe_plugins.record.rewrite:set_file",
            type=Path,
            help="An MCAP file for all that comes from the world.",
        ),
        sensepipe.Flag(
            "channels",
            "sensepipe_plugins.record.rewrite:set_channels",
            type=str,
            repeatable=True,
            name="--channel",
            help="Record this in its place: a node, node.port, or *. Repeatable.",
        ),
    ]


@sensepipe.hookimpl
def sensepipe_commands() -> dict[str, str]:
    return {
        "export": "sensepipe_plugins.record.export:export",
        "replay": "sensepipe_plugins.record.replaying:replay",
    }
