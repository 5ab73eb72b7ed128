"""Which channels a type of message has, and its values for them.

They are named as `flattened` names a message's values, and never change once they are chosen.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from sensepipe import MAIN_JOINTS, DeviceError, kinds_in, suggest
from sensepipe_plugins.lsl.description import Channel
from sensepipe_plugins.record import SchemaType, flattened, parse_schema

MOST_CHANNELS = 4096
_VECTOR_UNITS = {
    **dict.fromkeys(["position", "proxy", "joints"], "meters"),
    "velocity": "meters/second",
    "angular_velocity": "radians/second",
    "force": "newtons",
    "orientation": "normalized",
}


class Choice(NamedTuple):
    """The settings that choose channels."""

    fields: Sequence[str]
    units: Mapping[str, str]
    records: int
    joints: Sequence[str]


class _Leaf(NamedTuple):
    channel: Channel
    kind: str
    """A scalar's, or "open" for a collection whose size only a message can tell."""


class ChannelMap:
    """Raises DeviceError for a choice that fits no channel."""

    def __init__(self, schema: str, choice: Choice) -> None:
        self._choice = choice
        self._type = kinds_in(schema)[0]
        message = parse_schema(schema)
        is_marker = "Marker" in kinds_in(schema) and {"text", "code"} <= message.parts.keys()
        self._is_marker = is_marker and not choice.fields
        self._all = list(dict.fromkeys(self._leaves_of([message], "", "", {message})))
        self._slots: dict[str, list[Any]] = {}
        self._passed_over: set[str] = set()
        self.channels: list[Channel] = []
        self.is_text = self._is_marker
        self.left_out: list[str] = []
        """Names that no channel carries, although `fields` does not exclude them."""
        self.needs_message = not self._is_marker and any(
            leaf.kind == "open" and self._may_be_chosen(leaf.channel.label) for leaf in self._all
        )
        """Whether `choose_from` must first be given a message."""

    def choose_from(self, first: dict[str, Any]) -> None:
        """Choose the channels, by the schema and a first message."""
        if self._is_marker:
            self.channels = [Channel("text")]
            return
        values = self._values_in(first)
        known = {leaf.channel.label: leaf for leaf in self._all if leaf.kind != "open"}
        for name, value in values.items():
            if any(
                leaf.kind == "open" and _is_under(name, leaf.channel.label) for leaf in self._all
            ):
                known.setdefault(name, _Leaf(Channel(name), type(value).__name__))
        self._choose(known)

    def choose_among(self, channels: Sequence[Channel]) -> None:
        """Choose among those that a signal brings with it."""
        self._choose({channel.label: _Leaf(channel, "float") for channel in channels})

    def _choose(self, known: dict[str, _Leaf]) -> None:
        leaves = self._chosen(known)
        # A type that begins with text, as a key does with its name, tells of an event.
        deciding = leaves if self._choice.fields else leaves[:1]
        self.is_text = any(leaf.kind == "str" for leaf in deciding)
        kept = [leaf.channel for leaf in leaves if self.is_text or leaf.kind != "str"]
        if not 0 < len(kept) <= MOST_CHANNELS:
            text = (
                f"a {self._type} gives {len(kept)} channels, and a stream has 1 to {MOST_CHANNELS}."
            )
            raise DeviceError(f"{text} Choose some with `fields`.")
        self.channels = self._with_units(kept)
        self._passed_over = {channel.label for channel in kept}

    def row_for(self, fields: dict[str, Any]) -> list[Any]:
        """A value for each channel: NaN, or empty text, where the message has none."""
        if self._is_marker:
            text, code = fields["text"], fields["code"]
            carried = {"time", "text" if text else "code", *self._passed_over}
            self._pass_over(
                [k for k, value in fields.items() if k not in carried and _is_set(value)]
            )
            return [text or ("" if code is None else str(code))]
        values = self._values_in(fields)
        if new := values.keys() - self._passed_over:
            self._pass_over([name for name in values if name in new])
        if self.is_text:
            return [_as_text(values.get(channel.label, "")) for channel in self.channels]
        row = [values.get(channel.label, math.nan) for channel in self.channels]
        return [math.nan if isinstance(value, str) else value for value in row]

    def _pass_over(self, names: list[str]) -> None:
        if len(self._passed_over) < 4 * MOST_CHANNELS:
            self._passed_over.update(names)
            self.left_out += filter(self._may_be_chosen, names)

    def _values_in(self, fields: dict[str, Any]) -> dict[str, Any]:
        fields = {
            key: self._in_slots(key, value) if _has_ids(value) else value
            for key, value in fields.items()
            if key != "time"
        }
        return dict(flattened(fields, most=2**16))

    def _in_slots(self, key: str, records: list[dict[str, Any]]) -> list[dict[str, Any] | None]:
        """Each keeps its channels for as long as its id lasts, when those before it leave."""
        by_id = {record["id"]: record for record in records}
        if len(by_id) < len(records):
            return list(records)
        slots = [id if id in by_id else None for id in self._slots.get(key, [])]
        # One that waited beyond the last channels takes the first that are free.
        slots = slots[: self._choice.records]
        for id in by_id:
            if id not in slots:
                slots.append(None)
                slots[slots.index(None)] = id
        self._slots[key] = slots
        return [None if id is None else _without_main_joints(by_id[id]) for id in slots]

    def _leaves_of(
        self, choices: list[SchemaType], name: str, unit: str, within: set[SchemaType]
    ) -> Iterator[_Leaf]:
        for own in choices:
            if name and own in within:  # a tree has no end
                continue
            if own.kind == "vector":
                for axis in own.name:
                    kind = f"Position{axis.upper()}" if unit == "meters" else ""
                    yield _Leaf(Channel(f"{name}_{axis}", unit, kind), "float")
            elif own.kind in ("array", "many", "dict") and not _holds_records(own):
                yield _Leaf(Channel(name), "open")
            elif own.parts or own.kind == "record":
                for key, part, part_unit in self._parts_of(own, is_message=not name):
                    inner = f"{name}_{key}" if name else key
                    yield from self._leaves_of(part, inner, part_unit, within | {own})
            else:
                yield _Leaf(Channel(name), own.kind)

    def _parts_of(
        self, own: SchemaType, is_message: bool
    ) -> Iterator[tuple[str, list[SchemaType], str]]:
        if own.kind == "many":
            yield from ((str(index), own.parts[""], "") for index in range(self._choice.records))
            return
        is_body = _is_body(own.parts)
        for key, part in own.parts.items():
            unit = _VECTOR_UNITS.get(key, "")
            if is_body and key in ("joints", "confidences"):
                for joint in self._choice.joints:
                    yield f"{key}_{joint}", part[0].parts[""], unit
            elif not ((is_body and key in MAIN_JOINTS) or (is_message and key == "time")):
                yield key, part, unit

    def _may_be_chosen(self, name: str) -> bool:
        fields = self._choice.fields
        return not fields or any(_is_under(name, each) or _is_under(each, name) for each in fields)

    def _chosen(self, known: dict[str, _Leaf]) -> list[_Leaf]:
        names = [
            name for each in self._choice.fields for name in self._under(each, known, "fields")
        ]
        return [known[name] for name in dict.fromkeys(names or known)]

    def _with_units(self, channels: list[Channel]) -> list[Channel]:
        by_label = {channel.label: channel for channel in channels}
        for field, unit in self._choice.units.items():
            for label in self._under(field, by_label, "units"):
                by_label[label] = by_label[label]._replace(unit=unit)
        return list(by_label.values())

    def _under(self, field: str, names: Mapping[str, Any], setting: str) -> list[str]:
        if found := [field] if field in names else [n for n in names if _is_under(n, field)]:
            return found
        hint = suggest(field, list(names)[:200])
        raise DeviceError(
            f'`{setting}` has "{field}", which is no channel of a {self._type}. {hint}'
        )


def _is_under(name: str, field: str) -> bool:
    return name == field or name.startswith(f"{field}_")


def _is_body(fields: Mapping[str, Any]) -> bool:
    return "joints" in fields and all(name in fields for name in MAIN_JOINTS)


def _without_main_joints(record: dict[str, Any]) -> dict[str, Any]:
    """A body's head, hands and hip are among its joints too."""
    return record | dict.fromkeys(MAIN_JOINTS) if _is_body(record) else record


def _holds_records(own: SchemaType) -> bool:
    return own.kind == "many" and {item.kind for item in own.parts[""]} == {"record"}


def _has_ids(value: Any) -> bool:
    return isinstance(value, list) and all(
        isinstance(item, dict) and isinstance(item.get("id"), int | str) for item in value
    )


def _is_set(value: Any) -> bool:
    return value is not None and not (isinstance(value, str) and not value)


def _as_text(value: Any) -> str:
    return str(int(value) if isinstance(value, bool) else value)
