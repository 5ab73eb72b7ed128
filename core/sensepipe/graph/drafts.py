"""Checks each node's table by itself, giving a draft of the node that is yet to be wired."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sensepipe.channels.schema import schema_of
from sensepipe.declarations import (
    FRAMEWORK_KEYS,
    REQUIRED,
    Declaration,
    Port,
    inputs_in,
    outputs_in,
)
from sensepipe.errors import Problem, SensepipeError, closest
from sensepipe.graph.instantiate import (
    UNTRUSTED_CODE,
    declaration_at,
    instantiate,
    is_input_driven,
    is_paced,
    source_file_in,
)
from sensepipe.graph.plan import Edge, KeyPath, NodeSpec, RawValue, dotted_key
from sensepipe.graph.read import Graph
from sensepipe.graph.values import FAULTY, Converter
from sensepipe.messages.raw import Raw
from sensepipe.node import Filter, Node, Sink, Source
from sensepipe.plugins import Plugins, describe_error
from sensepipe.records import Message


@dataclass
class Variant:
    """A node as its own type, or as its fallback."""

    place: KeyPath
    type: str
    target: str
    declaration: Declaration
    settings: dict[str, RawValue]
    wires: dict[str, RawValue]
    ports: dict[str, Port]
    live: bool = False
    paced: bool = False
    node: Node | None = None
    links: dict[str, tuple[Edge, ...]] = field(default_factory=dict)

    @property
    def inputs(self) -> dict[str, Port]:
        return inputs_in(self.ports)

    @property
    def outputs(self) -> dict[str, Port]:
        return outputs_in(self.ports)

    @property
    def input_driven(self) -> bool:
        has_rate = "rate" in self.settings or self.declaration.cls.rate is not None
        return is_input_driven(self.declaration, has_rate, self.paced)

    def spec(self, draft: "Draft") -> NodeSpec:
        outputs = {name: schema_of(draft.message_on(name)) for name in self.outputs}
        kind = self.declaration.kind.__name__
        return NodeSpec(
            self.type, self.target, self.settings, self.links, outputs, self.input_driven, kind
        )


@dataclass
class Draft:
    """A node that has been checked by itself, with its fallback."""

    name: str
    main: Variant
    fallback: Variant | None
    group: str | None
    restart: bool

    @property
    def variants(self) -> list[Variant]:
        return [self.main, self.fallback] if self.fallback else [self.main]

    def message_on(self, output: str) -> type[Message]:
        """What its ring carries: `Raw`, if the node and its fallback send different types."""
        sent = {own.outputs[output].message for own in self.variants if output in own.outputs}
        return sent.pop() if len(sent) == 1 else Raw

    @property
    def links(self) -> list[Edge]:
        return [link for own in self.variants for links in own.links.values() for link in links]

    @property
    def sources(self) -> set[str]:
        return {link.node for link in self.links}


class Drafter:
    """Makes the draft of each node, and adds their faults to the graph's."""

    def __init__(self, graph: Graph, plugins: Plugins) -> None:
        self._origins = graph.origins
        self._problems = graph.problems
        self._plugins = plugins
        self._node_keys = plugins.rewrites.node_keys()
        self._keys_in_use = graph.rewrite_keys()
        self._converter = Converter(graph.origins, graph.problems, self._claim, text=graph.text)
        self.paths, self.reloaded = self._converter.found, self._converter.reloaded
        self._writers: dict[Path, KeyPath] = {}

    def draft(self, name: str, table: Any) -> Draft | None:
        """None if the node is too faulty for its wiring to be checked."""
        place = ("nodes", name)
        if not re.fullmatch(r"[\w-]{1,64}", name):
            self._fault(place, "a node's name is up to 64 letters, digits, _ and -.")
        if not isinstance(table, dict):
            self._fault(place, f"a node is a table: write [nodes.{name}], and its type below.")
            return None
        group = self._key(table, "group", str, place)
        restart = self._key(table, "restart", bool, place)
        main = self._variant(place, table, None)
        fallback = table.get("fallback")
        if fallback is not None:
            fallback = self._fallback((*place, "fallback"), fallback, main)
        return Draft(name, main, fallback, group, bool(restart)) if main else None

    def class_of(self, name: str, table: Any) -> type[Node] | None:
        """None if its type cannot be loaded."""
        found = self._type(("nodes", name), table) if isinstance(table, dict) else None
        return found[1].cls if found else None

    def _fallback(self, place: KeyPath, table: Any, main: Variant | None) -> Variant | None:
        table = table if isinstance(table, dict) else {"type": table}
        for key in sorted(table.keys() & {"fallback", "group", "restart"}):
            self._fault((*place, key), "this belongs to the node, not to its fallback.")
        fallback = self._variant(place, table, main)
        if main and fallback:
            fallback_only = fallback.declaration.settings.keys() - main.declaration.settings.keys()
            for key in fallback_only & main.settings.keys():
                text = f"{main.type} has no such setting. Did you mean fallback.{key}?"
                where = dotted_key((*main.place, key))
                self._problems[:] = [
                    p._replace(text=text) if p.place == where else p for p in self._problems
                ]
            ours, theirs = main.declaration.kind, fallback.declaration.kind
            if ours is not theirs and not {ours, theirs} <= {Source, Filter, Sink}:
                self._fault(place, f"a {theirs.__name__} cannot stand in for a {ours.__name__}.")
        return fallback

    def _variant(
        self, place: KeyPath, table: dict[str, Any], main: Variant | None
    ) -> Variant | None:
        found = self._type(place, table)
        wires = self._key(table, "in", dict, place) or {}
        if found is None:
            return None
        target, declaration = found
        table = self._without_rewrite_keys(place, table, declaration)
        variant = Variant(
            place,
            table["type"],
            target,
            declaration,
            settings={
                k: RawValue((*place, k), v) for k, v in table.items() if k not in FRAMEWORK_KEYS
            },
            wires={k: RawValue((*place, "in", k), v) for k, v in wires.items()},
            ports=declaration.ports,
        )
        if main:
            shared = {k: v for k, v in main.settings.items() if k in declaration.settings}
            variant.settings = shared | variant.settings
        self._check_settings(variant)
        if main:
            variant.wires = {
                k: v for k, v in main.wires.items() if k in variant.inputs
            } | variant.wires
        return variant

    def _without_rewrite_keys(
        self, place: KeyPath, table: dict[str, Any], declaration: Declaration
    ) -> dict[str, Any]:
        """Such a key is the node's own setting only in a pipeline that lacks the rewrite."""
        dropped = set()
        for key in sorted(table.keys() & self._node_keys.keys()):
            owner, is_setting = self._keys_in_use.get(key), key in declaration.settings
            if is_setting and not owner:
                continue
            dropped.add(key)
            if is_setting:
                text = f"[{owner}] and {table['type']} both use this key. Rename the setting."
                self._fault((*place, key), text)
            elif place[-1] == "fallback" and len(place) > 2:
                self._fault((*place, key), "this belongs to the node, not to its fallback.")
            elif not owner:
                tables = " or ".join(f"[{name}]" for name in self._node_keys[key])
                self._fault((*place, key), f"needs a {tables} table.")
        return {key: value for key, value in table.items() if key not in dropped}

    def _type(self, place: KeyPath, table: dict[str, Any]) -> tuple[str, Declaration] | None:
        if "type" not in table:
            typo = closest("type", table)
            text = (
                f'a node needs a type; is "{typo}" meant to be it?'
                if typo
                else "a node needs a type."
            )
            self._fault((*place, "type"), f"{text} `pipe nodes` lists them.")
        name = self._key(table, "type", str, place)
        if name is None:
            return None
        if ":" in name and self._origins.confines((*place, "type")):
            self._fault((*place, "type"), UNTRUSTED_CODE)
            return None
        if written := source_file_in(name):
            file = self._converter.existing_path(written, (*place, "type"))
            if self.paths.pop((*place, "type"), FAULTY) is FAULTY:  # code is no setting's file
                return None
            name = f"{file}{name.removeprefix(written)}"
        try:
            target = name if ":" in name else self._plugins.nodes.target(name)
            return target, declaration_at(target, self._origins.file_folder)
        except SensepipeError as error:
            self._fault((*place, "type"), str(error))
            return None

    def _check_settings(self, variant: Variant) -> None:
        """Convert the settings, and let the node itself find fault with them."""
        declared = variant.declaration.settings
        given = {k: v for k, v in variant.settings.items() if not self._is_misplaced(v, variant)}
        values = self._converter.fields(variant.type, variant.place, given, declared)
        faulty = {name for name, value in values.items() if value is FAULTY}
        if any(declared[name].default is REQUIRED for name in faulty):
            return
        try:
            node = instantiate(
                variant.declaration, {k: v for k, v in values.items() if k not in faulty}
            )
            variant.node = node
            variant.ports = variant.declaration.ports_of(node)
            variant.live, variant.paced = node.is_live(), is_paced(node)
            for port in variant.ports.values():
                for message in port.messages:
                    schema_of(message)
            for key, text in node.check_settings():
                self._fault((*variant.place, key) if key else variant.place, text)
        except Exception as error:
            text = str(error) if isinstance(error, SensepipeError) else describe_error(error)
            self._fault(variant.place, f"{variant.type} cannot be set up. {text}")

    def _is_misplaced(self, entry: RawValue, variant: Variant) -> bool:
        """Whether a key was meant for the framework, and not as a setting. It reports one."""
        key = str(entry.place[-1])
        if key in variant.declaration.settings:
            return False
        meant = closest(key, [*FRAMEWORK_KEYS, *self._node_keys, *variant.declaration.settings])
        if key in vars(variant.declaration.cls) and not key.startswith("_"):
            self._fault(
                entry.place, f"to make this a setting, annotate it, as in {key}: float = 1."
            )
            return True
        if key in variant.inputs:
            meant = f"in.{key}"
            variant.wires.setdefault(key, entry)
        elif meant not in (*FRAMEWORK_KEYS, *self._node_keys):
            return False
        self._fault(entry.place, f"{variant.type} has no such setting. Did you mean {meant}?")
        return True

    def _claim(self, path: Path, place: KeyPath) -> Path:
        first = self._writers.setdefault(path.resolve(), place)
        if first != place and (first[1] != place[1] or place[2] != "fallback"):
            self._fault(
                place, f"{dotted_key(first)} writes {path.name} too. Give each its own name."
            )
        return path

    def _key(self, table: dict[str, Any], key: str, annotation: Any, place: KeyPath) -> Any:
        if key not in table:
            return None
        value = self._converter.convert(table[key], annotation, (*place, key))
        return None if value is FAULTY else value

    def _fault(self, place: KeyPath, text: str) -> None:
        self._problems.append(Problem(dotted_key(place), text))
