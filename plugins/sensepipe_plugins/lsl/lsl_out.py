"""`lsl.out`."""

import time
from typing import Annotated, Any

from sensepipe import (
    JOINTS,
    DeviceError,
    Queue,
    Raw,
    Samples,
    Sink,
    between,
    fields_in,
    kinds_in,
    platform,
    schema_of,
    unpack,
    wired_schema,
)
from sensepipe_plugins.lsl.channels import ChannelMap, Choice
from sensepipe_plugins.lsl.description import Channel, Description, source_id_for
from sensepipe_plugins.lsl.library import Reach, StreamName, library
from sensepipe_plugins.lsl.local_outlet import LocalOutlet
from sensepipe_plugins.lsl.network_outlet import NetworkOutlet

LINGER = 0.3
"""Seconds for which the stream outlasts its last sample, as liblsl drops what is in flight."""
_MOTION_TYPES = {"Pose", "Stylus", "Bodies"}
_SAMPLES = schema_of(Samples)


class LslOut(Sink):
    """Sends each message as a sample of an LSL stream, stamped with the message's own time.

    A `Marker` is one channel of text. Other messages have a channel for each number, named as in
    `position_x`. It sends nothing in virtual time.
    """

    stream: Queue[Raw]
    name: StreamName
    """What other programs list it as."""
    reach: Reach = "computer"
    """With "network", anybody on the network can find and read it: LSL has no keys."""
    fields: tuple[str, ...] = ()
    """To send only these channels, or those that start so: ["position", "force_y"]."""
    units: dict[str, str] = {}
    """For fields of your own: { grip = "newtons" }."""
    records: Annotated[int, between(1, 64)] = 2
    """How many records of a list have channels, such as the people in `Bodies`."""
    joints: tuple[str, ...] = tuple(JOINTS)
    """Those of a body that have channels."""
    content_type: StreamName | None = None
    """LSL's `type`. By default it is "Markers", "MoCap", or the message's name."""
    nominal_rate: Annotated[float, between(0, 1e6, "samples a second")] = 0
    """0 is irregular. Given a rate, programs that load XDF space the samples evenly."""
    wait_for_reader: Annotated[float, between(0, 3600, "seconds")] = 0
    """Hold the run's start for up to this long until a program reads it, and fail if none does."""
    in_replays: bool = False
    """Whether it also sends in a replay."""

    def start(self) -> None:
        self._outlet: LocalOutlet | NetworkOutlet | None = None
        self._schema: str | None = None
        self._counts = {"sent": 0, "unread": 0}
        self._pushed_at, self._has_readers, self._omissions = 0.0, False, 0
        self._is_on = self.run.has_devices and (self.in_replays or not self.run.replayed)
        if self.run.has_devices and not self._is_on:
            self.say("it sends nothing in a replay, unless `in_replays` is set.")
        if self._is_on:
            self._lsl = library()
        if schema := wired_schema(self.stream):
            self._prepare(schema, None)
        if self._is_on and self.wait_for_reader and not self.now:
            self._wait_for_reader()

    def step(self) -> None:
        stamps: list[float] = []
        rows: list[list[Any]] = []
        for raw in self.stream:
            if self._schema is None:
                self._prepare(raw.schema, raw)
            if not self._is_on:
                continue
            if raw.schema != self._schema:
                raise DeviceError(f"it was sent a {kinds_in(raw.schema)[0]} after another type.")
            # This puts the times within the message on LSL's clock too.
            raw = raw.replace(time=(stamp := self._lsl.stamp_of(raw.time, self.run)))
            if self._schema == _SAMPLES:
                chunk = unpack(raw, Samples)
                stamps += (stamp + (chunk.times - stamp) / self.run.speed).tolist()
                rows += self._rows_in(chunk)
            else:
                stamps.append(stamp)
                rows.append(self._map.row_for(fields_in(raw)))
        if self._outlet and rows:
            self._push(self._outlet, stamps, rows)

    def stop(self) -> None:
        if not self._outlet:
            return
        if self._outlet.has_readers():
            time.sleep(max(0, self._pushed_at + LINGER - platform.monotonic()))
        self._outlet.close(timeout=0.5)
        self._outlet = None
        if unread := self._counts["unread"]:
            self.say(f"{unread} of its {self._counts['sent']} samples went while nothing read it.")

    def _prepare(self, schema: str, first: Raw | None) -> None:
        """Open the outlet, unless its channels depend on a message that has yet to come."""
        kinds, rate = kinds_in(schema), self.nominal_rate
        choice = Choice(self.fields, self.units, self.records, self.joints)
        self._map = ChannelMap(schema, choice)
        if first is None and (schema == _SAMPLES or self._map.needs_message):
            return
        if first and schema == _SAMPLES:
            chunk = unpack(first, Samples)
            units = chunk.units or [""] * len(chunk.channels)
            self._map.choose_among(list(map(Channel, chunk.channels, units)))
            rate = rate or chunk.nominal_rate
        else:
            self._map.choose_from(fields_in(first) if first else {})
        self._schema = schema
        if not self._is_on:
            return
        content = "MoCap" if _MOTION_TYPES.intersection(kinds) else kinds[0]
        content = self.content_type or ("Markers" if self._map.is_text else content)
        source_id = source_id_for(self.run.name, self.name)
        self._open(
            Description(self.name, content, self._map.channels, self._map.is_text, rate, source_id)
        )

    def _open(self, about: Description) -> None:
        is_local = self.reach == "computer"
        try:
            self._outlet = (
                LocalOutlet(self._lsl, about, self.say)
                if is_local
                else NetworkOutlet(self._lsl, about)
            )
        except OSError as error:
            raise DeviceError(f"it cannot listen for LSL's readers: {error.strerror}.") from None
        count, who = len(about.channels), "this computer" if is_local else "the whole network"
        self.say(f'"{self.name}", of {count} channel{"s" * (count != 1)}, is open to {who}.')

    def _wait_for_reader(self) -> None:
        if not self._outlet:
            text = "`wait_for_reader` cannot work, as the channels depend on the first message."
            raise DeviceError(f"{text} Leave it out, or choose `fields` of a fixed size.")
        self.say(f'the run waits until a program reads "{self.name}".')
        until = platform.monotonic() + self.wait_for_reader
        while not (self._outlet.has_readers() or self.run.is_ending):
            if platform.monotonic() > until:
                self.stop()
                raise DeviceError(f'nothing read "{self.name}" in {self.wait_for_reader:g} s.')
            time.sleep(0.02)

    def _rows_in(self, chunk: Samples) -> list[list[Any]]:
        places = {name: index for index, name in enumerate(chunk.channels)}
        try:
            columns = [places[channel.label] for channel in self._map.channels]
        except KeyError as error:
            raise DeviceError(f"its samples have lost the channel {error}.") from None
        return list(chunk.values[:, columns].tolist())

    def _push(
        self, outlet: LocalOutlet | NetworkOutlet, stamps: list[float], rows: list[list[Any]]
    ) -> None:
        outlet.push(stamps, rows)
        self._pushed_at = platform.monotonic()
        had_readers, self._has_readers = self._has_readers, outlet.has_readers()
        if had_readers and not self._has_readers:
            self.say(f'nothing reads "{self.name}" any more.')
        elif self._map.is_text and not (self._has_readers or self._counts["sent"]):
            self.say(f'nothing reads "{self.name}" yet, so its markers are being lost.')
        self._counts["sent"] += len(rows)
        self._counts["unread"] += len(rows) * (not self._has_readers)
        self.set_details({"samples": self._counts})
        if names := self._map.left_out:
            self._map.left_out = []
            self._omissions += 1
            if self._omissions.bit_count() == 1:  # ever more rarely
                listed = ", ".join(names[:3]) + f" and {len(names) - 3} more" * (len(names) > 3)
                self.say(f"no channel carries {listed}. See `fields`, `records` and `joints`.")
