"""The `[record]` table, which `--record` sets."""

from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import msgspec

from sensepipe import Gesture, Key
from sensepipe.tools import Graph, NodeInfo, RawValue, rewire, suggest, survey, table_as, table_at
from sensepipe_plugins.record.format import AttachedFile, RecordingHeader
from sensepipe_plugins.record.home_paths import abbreviated


class _Table(msgspec.Struct, forbid_unknown_fields=True):
    file: str
    channels: list[str] = []


def set_file(graph: Graph, file: Path) -> None:
    """`--record`."""
    if isinstance(table := graph.document.setdefault("record", {}), dict):
        table["file"] = str(file)


def set_channels(graph: Graph, channels: tuple[str, ...]) -> None:
    """`--channel`."""
    if "record" not in graph.document:
        raise ValueError("this chooses what to record, so it needs --record FILE.mcap.")
    if isinstance(table := graph.document["record"], dict):
        table["channels"] = list(channels)


def add_recorder(graph: Graph, table: Any) -> None:
    """Add a `record.writer`, wired to the outputs that the table chooses."""
    wanted = table_as(table, _Table)
    if not wanted.file.lower().endswith(".mcap"):
        raise ValueError(f'recordings are MCAP files, so end "{wanted.file}" in .mcap.')
    if len(facts := survey(graph)) < len(graph.nodes):
        return  # the check will say what is wrong
    channels = _chosen(facts, wanted.channels)
    name = graph.unused_name("recorder")
    graph.nodes[name] = {
        "type": "record.writer",
        "file": wanted.file,
        "about": msgspec.json.encode(_about(graph, facts, channels), enc_hook=str).decode(),
        "events": sorted(event_outputs(facts) & channels.keys()),
        "in": {"channels": list(channels)},
    }
    graph.origins.overrides.append(
        RawValue(("nodes", name, "file"), wanted.file)
    )  # the user's own word


def is_device(facts: NodeInfo) -> bool:
    """Whether a replay puts the recording in its place. A renderer stays, to draw."""
    return facts.kind != "Renderer" and any(output.external for output in facts.outputs.values())


def event_outputs(facts: dict[str, NodeInfo]) -> set[str]:
    """Those whose last message is something that happened, and no state that still holds."""
    wires = [wire for own in facts.values() for wire in own.wires]
    read = {s for w in wires if w.kind == "Queue" or w.message is Key for s in w.sources}
    outputs = {name: output for own in facts.values() for name, output in own.outputs.items()}
    return read | {name for name, output in outputs.items() if output.message in (Key, Gesture)}


def _chosen(facts: dict[str, NodeInfo], patterns: list[str]) -> dict[str, str | None]:
    outputs = {name: output for own in facts.values() for name, output in own.outputs.items()}
    chosen = [name for name, output in outputs.items() if output.external and not patterns]
    for pattern in patterns:
        found = [name for name in outputs if name == pattern] or [
            name
            for name in outputs
            if fnmatchcase(name, pattern) or name.startswith(f"{pattern}.")
            if not outputs[name].unlisted
        ]
        if not found:
            raise ValueError(f'there is no output "{pattern}". {suggest(pattern, outputs)}')
        chosen += found
    if not chosen:
        raise ValueError("nothing here comes from the world. Choose outputs with --channel.")
    return {name: outputs[name].schema for name in chosen}


def _about(
    graph: Graph, facts: dict[str, NodeInfo], channels: dict[str, str | None]
) -> RecordingHeader:
    nodes = {name: graph.standalone(name) for name in facts}
    document, files = {"seed": graph.document.get("seed", 0), "nodes": nodes}, []
    for own in facts.values():
        rewire(replace(graph, document=document), own.wires)
        for place, path in own.paths.items():
            if _is_written(document, place):
                table_at(document, place)[place[-1]] = text = _as_text(abbreviated(path.as_posix()))
                files += [AttachedFile(place, text, {})] * (not is_device(own))
    paths = {place for own in facts.values() for place in own.paths}
    texts = [
        (given.place, _as_text(abbreviated(given.value) if given.place in paths else given.value))
        for given in graph.origins.overrides
    ]
    return RecordingHeader(
        name=_as_text(abbreviated(graph.name)),
        pipeline=document,
        kinds={name: own.kind for name, own in facts.items()},
        channels=channels,
        texts=texts,
        files=files,
        devices=[name for name, own in facts.items() if is_device(own)],
    )


def _is_written(document: dict[str, Any], place: tuple[str | int, ...]) -> bool:
    """Rather than a default."""
    try:
        return table_at(document, place)[place[-1]] is not None
    except (LookupError, TypeError):
        return False


def _as_text(name: object) -> str:
    return str(name).encode(errors="replace").decode()
