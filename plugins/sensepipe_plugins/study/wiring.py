"""Wires a study to the nodes that present it, and takes those away again for a quick pilot."""

import copy
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from sensepipe import (
    BadPipeline,
    Controller,
    Key,
    Out,
    Played,
    Pose,
    Raw,
    Shown,
    Source,
    Stylus,
    computed,
)
from sensepipe.tools import Graph, NodeInfo, check, simulation_of, survey
from sensepipe_plugins.record import Recording
from sensepipe_plugins.study.arrangement import Arrangement
from sensepipe_plugins.study.drivers import opening_in
from sensepipe_plugins.study.messages import JournalEntry

TABLE = "sitting"
"""The top-level table that names the study's node, for the rewrite that comes later."""
_RENDERER_SETTINGS = {"escape_ends_run": False, "clicks_are_keys": True}


class Silence(Source):
    """Sends nothing. `--pilot` wires a study's own inputs to it, in place of the devices."""

    nothing: Out[Raw] = computed()
    played: Out[Raw] = computed()
    """In place of a speaker's, so that the study's sounds are not said to go unplayed."""
    contacts: Out[Raw] = computed()
    """The same for a physics world, and the study's masses."""


def wire_study(graph: Graph, name: str) -> None:
    """Before the flags, the rewrites and a replay's players, which all need these wires."""
    if TABLE in graph.document:
        raise ValueError(f"a pipeline has one study, which makes the [{TABLE}] table by itself.")
    graph.document[TABLE] = {"node": name}
    table = graph.nodes[name]
    arrangement = Arrangement(home=graph.origins.file_folder)
    table["arrangement"] = arrangement.write()
    facts = survey(graph)
    if name not in facts or not isinstance(inputs := table.setdefault("in", {}), dict):
        return  # the check will say what is wrong
    presenters = _readers_of(f"{name}.scene", facts) | _readers_of(f"{name}.forces", facts)
    for port, sources in _usual_sources(presenters, facts):
        is_single = port in ("shown", "played", "stylus")
        if port in facts[name].unwired and is_single and len(sources) > 1:
            raise ValueError(
                f'choose which is the participant\'s, as in in.{port} = "{sources[0]}".'
            )
        if port in facts[name].unwired and sources:
            inputs[port] = sources[0] if len(sources) == 1 else sources
    keys = [s for w in survey(graph)[name].wires if w.place[-1] == "keys" for s in w.sources]
    for node, _, _ in (source.partition(".") for source in keys):
        if not graph.replays:  # in which Escape must still end the run
            _pass_keys_on(graph.nodes[node], facts[node])
    arrangement.has_other_keys = any(facts[s.partition(".")[0]].kind != "Renderer" for s in keys)
    arrangement.unheard = ["sounds"] * ("played" not in inputs)
    arrangement.unheard += ["forces"] * (not _readers_of(f"{name}.forces", facts))
    arrangement.simulated = [
        node for node in facts if _is_simulated(graph.nodes[node], facts[node])
    ]
    table["arrangement"] = arrangement.write()
    if graph.replays and _was_alone(Recording(graph.replays), f"{name}.journal"):
        _leave_alone(graph, name)


def set_pilot(graph: Graph, _: bool) -> None:
    """`--pilot`. The whole pipeline is checked, and then only the study runs."""
    if graph.replays:
        raise ValueError("a replay has its answers already. Leave this out.")
    whole = copy.deepcopy(graph)
    flags = {key: value for key, value in graph.options.plugin_flags.items() if key != "pilot"}
    whole.options = replace(graph.options, plugin_flags=flags)
    if name := graph.document.get(TABLE, {}).get("node"):
        graph.nodes[name]["scripted"] = whole.nodes[name]["scripted"] = True
    try:
        check(whole)
    except BadPipeline as faults:
        graph.problems[:] = faults.problems
        return
    if not name:
        raise ValueError("this is for a pipeline with a Study. `pipe new --study NAME` makes one.")
    if graph.options.snapshot:
        text = "this draws nothing, so there is no snapshot. To draw, use --virtual-time and"
        raise ValueError(f"{text} --set {name}.scripted=true.")
    _leave_alone(graph, name)


def _leave_alone(graph: Graph, name: str) -> None:
    table, wires = graph.nodes[name], survey(graph)[name].wires
    graph.nodes.clear()
    graph.nodes[name] = table
    for key in graph.document.keys() - {"nodes", "seed", "record", TABLE}:
        del graph.document[key]
    silence = graph.unused_name("silence")
    table["in"] = {wire.place[-1]: f"{silence}.nothing" for wire in wires}
    if wires:
        graph.nodes[silence] = {"type": "study.silence"}
    arrangement = Arrangement.read(table["arrangement"])
    arrangement.is_alone, arrangement.simulated = True, []
    table["arrangement"] = arrangement.write()


def _readers_of(output: str, facts: dict[str, NodeInfo]) -> dict[str, NodeInfo]:
    return {name: own for name, own in facts.items() if any(output in w.sources for w in own.wires)}


def _usual_sources(
    presenters: dict[str, NodeInfo], facts: dict[str, NodeInfo]
) -> Iterator[tuple[str, list[str]]]:
    def outputs(nodes: dict[str, NodeInfo], message: type) -> list[str]:
        every = {name: own for node in nodes.values() for name, own in node.outputs.items()}
        return [name for name, own in every.items() if own.message is message]

    renderers = {name: own for name, own in presenters.items() if own.kind == "Renderer"}
    headsets = {name: own for name, own in renderers.items() if outputs({name: own}, Pose)}
    seen = headsets or renderers
    fed_by = {s.partition(".")[0] for own in seen.values() for w in own.wires for s in w.sources}
    projectors = [facts[name] for name in sorted(fed_by) if facts[name].kind == "Projector"]
    eyes = [s for own in projectors for w in own.wires if w.message is Pose for s in w.sources]
    yield "keys", outputs(renderers, Key)
    yield "shown", outputs(seen, Shown)
    yield "played", outputs(presenters, Played)
    yield "stylus", outputs(presenters, Stylus)
    yield "controllers", outputs(headsets, Controller)
    yield "tracked", list(dict.fromkeys(outputs(headsets, Pose) or eyes))


def _pass_keys_on(table: dict[str, Any], facts: NodeInfo) -> None:
    """A renderer's fallback has these settings too, and takes them from its table."""
    for setting, value in _RENDERER_SETTINGS.items():
        if facts.kind == "Renderer" and setting in facts.settings:
            table.setdefault(setting, value)


def _is_simulated(table: dict[str, Any], facts: NodeInfo) -> bool:
    return table["type"].startswith("sim.") or any(map(simulation_of, facts.cls.__mro__))


def _was_alone(recording: Recording, channel: str) -> bool:
    entries = recording.messages(channel, JournalEntry) if channel in recording.channels else None
    if not (first := entries and next(entries, None)) or not first.opening:
        raise ValueError(f"{recording.path} holds no run of this study.")
    return opening_in(recording, first.opening).is_alone
