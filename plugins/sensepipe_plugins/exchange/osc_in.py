"""`osc.in`."""

import math
from collections.abc import Iterator, Mapping
from ipaddress import ip_address
from types import GenericAlias
from typing import Annotated, Any, NamedTuple

from sensepipe import LocalMessage, Marker, MessageType, Out, Port, Pose, Problem, external
from sensepipe_plugins.exchange.addresses import CONTINUED, Address, shared_addresses
from sensepipe_plugins.exchange.message_builder import MessageBuilder
from sensepipe_plugins.exchange.osc_packets import address_of, arguments_of, messages_in
from sensepipe_plugins.exchange.time_tags import time_of
from sensepipe_plugins.exchange.udp import UdpSource

FARTHEST_TAG = 60
"""Seconds. A time tag farther than this from its arrival is taken to be by another clock."""


class _Batch(NamedTuple):
    """The OSC messages that make one of ours."""

    entries: dict[str, list[Any]]
    tag: int


class OscIn(UdpSource):
    """Fills in a message's fields from OSC, and sends it on `out` after each packet.

    A field keeps its value until it is sent again, except in a `Marker`. Other addresses are
    passed over, and a value that does not fit its field is dropped alone.
    """

    port: Port = 9001
    message: MessageType = Pose
    """A shipped type, such as "Key", or "module:Class"."""
    address: Address = "/sensepipe"
    """What each field's address starts with."""
    fields: dict[str, Address] = {}
    """To take only these, each from a whole address of its own: { position = "/xyz" }."""
    time_tags: bool | None = None
    """Take a message's time from its bundle's tag. By default, only if `host` is loopback."""

    def extra_ports(self) -> Mapping[str, Any]:
        return {"out": Annotated[GenericAlias(Out, self.message), external()]}

    def check_settings(self) -> Iterator[Problem]:
        if issubclass(self.message, LocalMessage):
            text = f"{self.message.__name__} messages never cross the network."
            yield Problem("message", f"{text} Take a Pose, or numbers.")
        yield from shared_addresses(self.fields)
        for path in self.fields:
            if not MessageBuilder(self.message).has(path):
                yield Problem(f"fields.{path}", f"a {self.message.__name__} has no such field.")

    def start(self) -> None:
        super().start()
        self._builder = MessageBuilder(self.message)
        self._paths = {address: path for path, address in self.fields.items()}
        self._has_said: set[str] = set()
        shares_clock = ip_address(self._socket.getsockname()[0]).is_loopback
        self._heeds_tags = shares_clock if self.time_tags is None else self.time_tags

    def take(self, packet: bytes) -> None:
        batches, faults, is_continued = self._read(packet)
        has_taken = False
        for entries, tag in batches:
            errors = self._builder.fill(entries)
            faults += errors
            if len(errors) == len(entries):
                continue
            has_taken = True
            if self._builder.message is None:
                self._say_once("unfilled", f"it waits for {self._builder.missing}.")
            elif not (is_continued and entries is batches[-1].entries):
                vars(self)["out"].send(self._builder.message.replace(time=self._time_for(tag)))
                if issubclass(self.message, Marker):  # or the next would get this one's code
                    self._builder = MessageBuilder(self.message)
        if faults and not has_taken:
            raise ValueError(faults[0])
        if faults:
            self.count_bad("part of a packet", faults[0])

    def _time_for(self, tag: int) -> float:
        now = self.now
        if not self._heeds_tags or math.isnan(time := time_of(tag, now, self.run)):
            return now
        if abs(time - now) > FARTHEST_TAG:
            text = f"a time tag is {abs(time - now):.0f} s from this computer's clock."
            self._say_once("tag", f"{text} It stamps such messages as they arrive.")
            return now
        # A marker may tell of what is to come, but nothing else was measured after it arrived.
        return time if issubclass(self.message, Marker) else min(time, now)

    def _read(self, packet: bytes) -> tuple[list[_Batch], list[str], bool]:
        """Each message's arguments by path, what could not be read, and whether more will come."""
        batches: list[_Batch] = []
        messages, faults, is_continued = [], [], False
        try:
            for tagged in messages_in(packet):
                messages.append(tagged)
        except ValueError as error:
            faults.append(str(error))
        for message, tag in messages:
            path = None
            try:
                if (address := address_of(message)) == f"{self.address}/{CONTINUED}":
                    is_continued = True
                elif path := self._path_for(address):
                    arguments = arguments_of(message)
                    # A repeat, or another time, begins the next message.
                    if not batches or path in batches[-1].entries or tag != batches[-1].tag:
                        batches.append(_Batch({}, tag))
                    batches[-1].entries[path] = arguments
            except ValueError as error:
                faults.append(f"{path}: {error}" if path else str(error))
        return batches, faults, is_continued

    def _path_for(self, address: str) -> str | None:
        path = self._paths.get(address, "")
        if not self.fields and address.startswith(f"{self.address}/"):
            path = address.removeprefix(f"{self.address}/")
        if self._builder.has(path):
            return path
        self._say_once("other", f"it passes over {address[:80]!r}, and its like.")
        return None

    def _say_once(self, topic: str, text: str) -> None:
        if topic not in self._has_said:
            self._has_said.add(topic)
            self.say(text)
