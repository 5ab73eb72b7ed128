"""Joins each input to the outputs that it names."""

from collections import defaultdict
from collections.abc import Collection, Mapping

from sensepipe.channels._ring import MAX_READERS
from sensepipe.channels.schema import schema_of
from sensepipe.declarations import Port, declaration_of
from sensepipe.errors import Problem, SensepipeError, closest, suggest
from sensepipe.graph.drafts import Draft, Variant
from sensepipe.graph.plan import Edge, KeyPath, RawValue, dotted_key
from sensepipe.messages.raw import Raw
from sensepipe.plugins import Plugins, load
from sensepipe.ports import In, Many, Mark, Out
from sensepipe.records import Message


class _Unwirable(Exception):
    pass


def fits(given: type[Message], needed: Port) -> bool:
    return Raw in (given, *needed.messages) or issubclass(given, needed.messages)


class WiringResolver:
    """Fills in each variant's `links`. `names` includes the nodes too faulty to have a draft."""

    def __init__(
        self,
        drafts: Mapping[str, Draft],
        names: Collection[str],
        plugins: Plugins,
        problems: list[Problem],
    ) -> None:
        self._drafts = drafts
        self._names = names
        self._plugins = plugins
        self._problems = problems
        self._readers: dict[str, dict[tuple[str, str], int]] = defaultdict(dict)

    def wire_all(self) -> None:
        for draft in self._drafts.values():
            for variant in draft.variants:
                self._wire(draft.name, variant)
        for output, readers in self._readers.items():
            if len(readers) > MAX_READERS:
                text = f"has {len(readers)} readers, and the limit is {MAX_READERS}."
                self._fault(("nodes", output), f"{text} Pass it on through a filter.")

    def _wire(self, node: str, variant: Variant) -> None:
        inputs = variant.inputs
        meant = set()
        for name, wire in variant.wires.items():
            if name not in inputs:
                meant.add(closest(name, inputs))
                self._fault(
                    wire.place, f"{variant.type} has no such input. {suggest(name, inputs)}"
                )
        for name, port in inputs.items():
            variant.links[name] = ()
            if name in variant.wires:
                variant.links[name] = self._links((node, name), port, variant.wires[name])
            elif port.mark is not Mark.OPTIONAL and name not in meant:
                self._fault((*variant.place, "in", name), self._missing(node, name, port))

    def _links(self, reader: tuple[str, str], port: Port, wire: RawValue) -> tuple[Edge, ...]:
        sources = wire.value if isinstance(wire.value, list) else [wire.value]
        if not all(isinstance(source, str) for source in sources):
            self._fault(wire.place, 'name the source in quotes, as "node" or "node.port".')
            return ()
        if len(sources) != 1 and port.kind is not Many:
            self._fault(wire.place, f"takes one source, not {len(sources)}.")
            return ()
        links: list[Edge] = []
        for source in sources:
            try:
                link = self._link(reader, port, source)
            except _Unwirable as error:
                self._fault(wire.place, str(error))
                continue
            if link in links:
                self._fault(wire.place, f'lists "{source}" twice. Remove one.')
            elif link:
                links.append(link)
        return tuple(links)

    def _link(self, reader: tuple[str, str], port: Port, source: str) -> Edge | None:
        node, _, name = source.partition(".")
        if node not in self._names:
            raise _Unwirable(f'there is no node "{node}". {suggest(node, self._names)}')
        if node not in self._drafts:
            return None
        draft = self._drafts[node]
        name = self._choose_output(draft, name, port)
        message = draft.message_on(name)
        if draft.fallback:
            fallback_port = draft.fallback.outputs.get(name)
            if fallback_port is None or not fits(fallback_port.message, port):
                needed = draft.main.outputs[name] if Raw in port.messages else port
                text = f'{draft.fallback.type} has no output "{name}" of {needed.names()}'
                self._fault(draft.fallback.place, f"{text}, which {reader[0]} reads.")
        readers = self._readers[f"{node}.{name}"]
        number = readers.setdefault(reader, len(readers))
        schema = None if message is Raw else _schema_or_blank(message)
        sent = [each.outputs[name].message for each in draft.variants if name in each.outputs]
        is_undecided = message is Raw and Raw not in sent and len(port.messages) > 1
        variants = tuple(map(_schema_or_blank, sent)) if is_undecided else ()
        return Edge(node, name, number, schema, port.kind is not In, variants)

    def _choose_output(self, source: Draft, name: str, needed: Port) -> str:
        outputs = source.main.outputs
        if name and name not in outputs:
            raise _Unwirable(f'{source.name} has no output "{name}". {suggest(name, outputs)}')
        offered = {name: outputs[name]} if name else outputs
        fitting = [key for key, port in offered.items() if fits(port.message, needed)]
        if len(fitting) == 1:
            return fitting[0]
        if fitting:
            choices = " or ".join(f'"{source.name}.{key}"' for key in fitting)
            raise _Unwirable(f"{source.name} has several outputs that fit. Write {choices}.")
        gives = [f"{source.name}.{k} gives {port.message.__name__}" for k, port in offered.items()]
        text = " and ".join(gives) or f"{source.name} has no outputs"
        hint = self._suggest_adapter([port.message for port in offered.values()], needed)
        hint = hint or self._suggest_sources(needed)
        raise _Unwirable(f"needs a {needed.names()}, but {text}. {hint}")

    def _missing(self, node: str, name: str, port: Port) -> str:
        hint = self._suggest_sources(port, but=node)
        return f"is not wired, and needs a {port.names()}. {hint}"

    def _suggest_sources(self, needed: Port, but: str = "") -> str:
        names = [
            f'"{draft.name}"'
            for draft in self._drafts.values()
            if draft.name != but
            and any(fits(p.message, needed) for p in draft.main.outputs.values())
        ]
        return f"Try {' or '.join(names)}." if names else "Add a node that gives one."

    def _suggest_adapter(self, given: list[type[Message]], needed: Port) -> str | None:
        for name in self._plugins.nodes.names():
            try:
                ports = declaration_of(load(self._plugins.nodes.target(name))).ports.values()
            except SensepipeError:
                continue
            takes = any(port.kind is not Out and set(port.messages) & set(given) for port in ports)
            gives = any(port.kind is Out and port.message in needed.messages for port in ports)
            if takes and gives:
                return f"{name} turns one into the other."
        return None

    def _fault(self, place: KeyPath, text: str) -> None:
        self._problems.append(Problem(dotted_key(place), text))


def _schema_or_blank(message: type[Message]) -> str:
    try:
        return schema_of(message)
    except SensepipeError:
        return ""  # reported already, with the node that declares it
