"""Puts a recording in the place of a pipeline's devices."""

import copy
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from sensepipe import BadFile, Raw, SensepipeError, kinds_in, schema_of
from sensepipe.tools import (
    Graph,
    KeyPath,
    NodeInfo,
    Origins,
    RawValue,
    Wire,
    is_observer,
    node_class,
    rewire,
    survey,
    table_at,
)
from sensepipe_plugins.record import attachments
from sensepipe_plugins.record.recording import Recording
from sensepipe_plugins.record.rewrite import event_outputs, is_device
from sensepipe_plugins.record.stand_ins import simulated, simulation_for

_TYPE_KEYS = [("type",), ("fallback",)]


class ReplayRewriter:
    """Edits a graph for a replay. `until` is when the players end the run, if they are to."""

    def __init__(self, recording: Recording, start: float, until: float | None) -> None:
        self._recording, self._start, self._until = recording, start, until
        self.notices: list[str] = []
        """What the user should know of the last rewrite."""
        self._ports: dict[str, list[str]] = {}
        for channel in recording.channels:
            node, _, port = channel.partition(".")
            self._ports.setdefault(node, []).append(port)

    def own_pipeline(self) -> Graph:
        """As it was recorded. It may be a stranger's, so no class that it names is loaded."""
        about, here = self._recording.about, str(Path.cwd())
        document = {key: copy.deepcopy(about.pipeline.get(key, 0)) for key in ("seed", "nodes")}
        texts = [
            RawValue(place, text) for place, text in about.texts if place[-1:] not in _TYPE_KEYS
        ]
        graph = Graph(about.name, document, Origins(here, here, texts, trusted_from=len(texts)))
        graph.order = list(about.kinds)
        try:
            for carried in about.files:
                path = attachments.unpacked(self._recording, carried)
                table_at(document, carried.place)[carried.place[-1]] = path.as_posix()
            # These read files and open ports, so only the user's own options add them.
            for name in [k for k, table in graph.nodes.items() if _has_observer(table)]:
                del graph.nodes[name]
            own = [name for name, table in graph.nodes.items() if ":" in "".join(_types_in(table))]
            is_fed = {name: bool(graph.nodes[name].get("in")) for name in own}
        except (LookupError, TypeError, AttributeError):
            raise BadFile(self._recording.path, "is damaged: its pipeline is faulty.") from None
        for name in own:
            # What was computed from others must be computed again, which needs its code.
            is_source = about.kinds.get(name) in ("Source", "HapticLoop") or not is_fed[name]
            is_source = is_source or name in about.devices
            if name not in self._ports or not is_source or about.kinds.get(name) == "Renderer":
                text = f"has the node {name!r}, whose code is your own and is never run unasked."
                raise BadFile(
                    self._recording.path, f"{text} Add the pipeline's file to the command."
                )
            graph.nodes[name] = self._player(name, {})
        return graph

    def rewrite(self, graph: Graph, typed: Sequence[KeyPath] = ()) -> Graph:
        """`typed` are the places that the user has `--set` for this replay."""
        facts, self.notices = survey(graph), []
        graph.order = list(facts)
        self._check_fit(graph, facts)
        for own in facts.values():
            rewire(graph, own.wires)
        played, missing = self._choose_played(graph, facts)
        self._explain(graph, facts, played, typed)
        moved: dict[str, str | None] = dict.fromkeys(missing)
        for name, own in facts.items():
            if own.kind == "Renderer":
                moved |= self._play_beside_renderer(graph, name, facts)
            elif name in played:
                graph.nodes[name] = self._player(name, facts)
                # What it made without the world, such as a link's QR code, is gone with it.
                moved |= dict.fromkeys(own.outputs.keys() - self._recording.channels.keys())
        for name, own in facts.items():
            if name in graph.nodes and name not in played:
                wires = [wire for wire in own.wires if _is_there(graph, wire.place)]
                rewire(graph, wires, lambda source: moved.get(source, source))
        if self._start:
            clock = graph.document.setdefault("clock", {})  # so that animations are as far on
            clock["skips"] = clock.get("skips", 0) + self._start
        return graph

    def _check_fit(self, graph: Graph, facts: dict[str, NodeInfo]) -> None:
        if not self._ports.keys() & graph.nodes.keys():
            held = ", ".join(self._recording.channels)
            raise BadFile(
                self._recording.path, f"holds {held}, and {graph.name} has no such nodes."
            )
        for channel, schema in self._recording.channels.items():
            own = facts.get(channel.partition(".")[0])
            wanted = own and channel in own.outputs and own.outputs[channel].schema
            if schema and wanted and kinds_in(wanted)[0] not in kinds_in(schema):
                text = f"holds a {kinds_in(schema)[0]} as {channel}, where {graph.name} has"
                raise BadFile(self._recording.path, f"{text} a {kinds_in(wanted)[0]}.")

    def _choose_played(self, graph: Graph, facts: dict[str, NodeInfo]) -> tuple[set[str], set[str]]:
        """The nodes to play, and the outputs that nothing can give. Drops what needs those."""
        recorded = self._recording.channels
        devices = {name for name in facts if self._is_replaced(name, facts)}
        played = devices & self._ports.keys()
        causes = {
            output: output
            for name, own in facts.items()
            for output, about in own.outputs.items()
            if name in devices and output not in recorded and (about.external or name not in played)
        }
        dropped = devices - played
        for name in [*facts] * 2:  # twice, for loops
            own = facts[name]
            needs = [w for w in own.wires if w.kind != "Many" and not w.optional]
            cause = next((causes[s] for w in needs for s in w.sources if s in causes), None)
            if not cause or name in played | dropped:
                continue
            if name not in self._ports or own.kind == "Renderer":
                if own.kind in ("Renderer", "Sink") or not own.outputs:
                    text = f"does not hold {cause}, which {name} needs. It holds:"
                    raise BadFile(self._recording.path, f"{text} {', '.join(recorded)}.")
                dropped.add(name)
            else:
                played.add(name)
            causes |= dict.fromkeys(own.outputs.keys() - recorded.keys(), cause)
        for name in dropped:
            del graph.nodes[name]
        return played, set(causes)

    def _is_replaced(self, name: str, facts: dict[str, NodeInfo]) -> bool:
        """A node that only may be a device, and was not recorded, runs again if it is needed."""
        own = facts[name]
        if not is_device(own) or not _is_presumed(own) or name in self._ports:
            return is_device(own)
        return bool(_readers_of(name, facts)) and not self._is_needed(name, facts)

    def _is_needed(self, name: str, facts: dict[str, NodeInfo]) -> bool:
        """Whether any path from it misses the recorded nodes, which could stand in for it."""
        reached = [name]
        for node in reached:
            if not (readers := _readers_of(node, facts)):
                return True
            for reader, wire in readers:
                if wire.kind == "Many" or wire.optional or facts[reader].kind == "Renderer":
                    return True
                if reader not in self._ports and reader not in reached:
                    reached.append(reader)
        return False

    def _explain(
        self, graph: Graph, facts: dict[str, NodeInfo], played: set[str], typed: Sequence[KeyPath]
    ) -> None:
        set_nodes = {place[1] for place in typed if len(place) > 1 and place[0] == "nodes"}
        remedy = "If it reads no device, mark its outputs computed(), and it will run again."
        for name, own in facts.items():
            stands_in = f"The recording stands in for {name}"
            is_presumed = is_device(own) and _is_presumed(own)
            if name in played and name in set_nodes:
                if is_presumed:
                    raise SensepipeError(f"--set cannot change {name}. {stands_in}. {remedy}")
                self.notices.append(f"{stands_in}, so its --set has no effect.")
            elif is_presumed and name in played:
                self.notices.append(f"{stands_in}. {remedy}")
            elif is_presumed and name in graph.nodes:
                self.notices.append(f"The recording does not hold {name}, so it runs again.")

    def _play_beside_renderer(
        self, graph: Graph, name: str, facts: dict[str, NodeInfo]
    ) -> dict[str, str]:
        """It still draws, but its keys and mouse are the recording's. Returns their names."""
        outputs = facts[name].outputs
        ports = [
            p for p in self._ports.get(name, ()) if (o := outputs.get(f"{name}.{p}")) and o.external
        ]
        if not ports:
            return {}
        player = graph.unused_name(_player_name(name))
        graph.nodes[player] = self._player(name, facts, ports)
        graph.order.insert(graph.order.index(name), player)
        # A headset's own runtime would give the views of whoever wore it now.
        table, is_tracker = graph.nodes[name], not set(ports) <= {"pointer", "keys", "shown"}
        if is_tracker and (found := simulation_for(facts[name].cls, table["type"])):
            type_name, simulation = found
            if set(simulation.follows.values()) <= set(ports):
                graph.nodes[name] = simulated(table, type_name, simulation, player)
        return {f"{name}.{port}": f"{player}.{port}" for port in ports}

    def _player(
        self, node: str, facts: dict[str, NodeInfo], ports: list[str] | None = None
    ) -> dict[str, Any]:
        events = event_outputs(facts)
        plays = {port: f"{node}.{port}" for port in ports or self._ports[node]}
        states = [port for port, channel in plays.items() if channel not in events]
        for port in plays:  # in a recording of a replay, the keys came from a player
            if (channel := f"{_player_name(node)}.{port}") in self._recording.channels:
                plays[port] = channel
            recorded = self._recording.channels[plays[port]]
            for schema in _schemas_read_from(f"{node}.{port}", facts, recorded):
                self._recording.check_fields(plays[port], schema)
        return {
            "type": "record.player",
            "recording": str(self._recording.path.absolute()),
            "plays": plays,
            "skips": self._start,
            "states": states,
            **({} if self._until is None else {"ends_run_at": self._until}),
        }


def _is_presumed(facts: NodeInfo) -> bool:
    return any(output.presumed for output in facts.outputs.values())


def _readers_of(node: str, facts: dict[str, NodeInfo]) -> list[tuple[str, Wire]]:
    outputs = facts[node].outputs.keys()
    wires = [(name, wire) for name, own in facts.items() for wire in own.wires]
    return [(name, wire) for name, wire in wires if not outputs.isdisjoint(wire.sources)]


def _schemas_read_from(output: str, facts: dict[str, NodeInfo], recorded: str | None) -> list[str]:
    """The output's own, if that is known and anything reads it, or else those of its readers."""
    wires = [wire for own in facts.values() for wire in own.wires if output in wire.sources]
    if wires and (own := facts[output.partition(".")[0]].outputs.get(output)) and own.schema:
        return [own.schema]
    kinds = kinds_in(recorded) if recorded else []
    chosen = [choice for wire in wires for choice in wire.choices if choice.__name__ in kinds]
    return [schema_of(each) for each in chosen + [w.message for w in wires] if each is not Raw]


def _player_name(renderer: str) -> str:
    return f"{renderer[:50]}-recorded"


def _types_in(table: dict[str, Any]) -> set[str]:
    fallback = table.get("fallback", "")
    return {table["type"], fallback["type"] if isinstance(fallback, dict) else fallback}


def _has_observer(table: dict[str, Any]) -> bool:
    return any(map(is_observer, filter(None, map(node_class, _types_in(table)))))


def _is_there(graph: Graph, place: tuple[str | int, ...]) -> bool:
    try:
        return place[-1] in table_at(graph.document, place)
    except LookupError:
        return False
