"""`osc.in`."""

import re
from collections.abc import Iterator, Mapping
from types import GenericAlias
from typing import Annotated, Any

from pythonosc.osc_message import OscMessage, ParseError

from sensepipe import MessageType, Out, Port, Pose, Problem, external
from sensepipe_plugins.exchange.addresses import Address
from sensepipe_plugins.exchange.forms import Form, Unfilled
from sensepipe_plugins.exchange.udp import Listener

BUNDLE, DEEPEST = b"#bundle\0", 8
_HEAD = re.compile(rb"/[^\0]*\0{1,4},[ifdhsbTF]*\0")


class OscIn(Listener):
    """Fills in a message's fields from OSC, and sends it on `out` after each packet.

    A field keeps its value until it is sent again. Other addresses are passed over.
    """

    port: Port = 9001
    message: MessageType = Pose
    """A shipped type, such as "Key", or "module:Class"."""
    address: Address = "/sensepipe"
    """What each field's address starts with."""
    fields: dict[str, Address] = {}
    """To take only these, each from a whole address of its own: { position = "/xyz" }."""

    def extra_ports(self) -> Mapping[str, Any]:
        return {"out": Annotated[GenericAlias(Out, self.message), external()]}

    def check_settings(self) -> Iterator[Problem]:
        if any(base.__name__ == "Forces" for base in self.message.__mro__):
            yield Problem("message", "forces never cross the network. Take a Pose, or numbers.")
        for path in self.fields:
            if not Form(self.message).has(path):
                yield Problem(f"fields.{path}", f"a {self.message.__name__} has no such field.")

    def start(self) -> None:
        super().start()
        self._form = Form(self.message)
        self._paths = {address: path for path, address in self.fields.items()}
        self._has_said: set[str] = set()

    def take(self, packet: bytes) -> None:
        batches: list[dict[str, list[Any]]] = [{}]
        for message in _messages_in(packet):
            path = self._paths.get(message.address, "")
            if not self.fields and message.address.startswith(f"{self.address}/"):
                path = message.address.removeprefix(f"{self.address}/")
            if self._form.has(path):
                batches += [{}] * (path in batches[-1])  # a repeat begins the next message
                batches[-1][path] = message.params
            else:
                self._say_once("other", f"it passes over {message.address[:80]!r}, and its like.")
        for entries in filter(None, batches):
            try:
                vars(self)["out"].send(self._form.filled(entries).replace(time=self.now))
            except Unfilled as error:
                self._say_once("unfilled", f"it waits for {error}.")

    def _say_once(self, topic: str, text: str) -> None:
        if topic not in self._has_said:
            self._has_said.add(topic)
            self.say(text)


def _messages_in(packet: bytes, depth: int = 0) -> Iterator[OscMessage]:
    """python-osc's own walk over bundles never ends, given a negative size."""
    if len(packet) % 4 or depth > DEEPEST:
        raise ValueError("it is not OSC.")
    if not packet.startswith(BUNDLE):
        yield _whole(packet)
        return
    start = len(BUNDLE) + 8
    while start != len(packet):
        end = start + 4 + int.from_bytes(packet[start : start + 4])
        if end > len(packet):
            raise ValueError("it is cut short.")
        yield from _messages_in(packet[start + 4 : end], depth + 1)
        start = end


def _whole(packet: bytes) -> OscMessage:
    """python-osc pads a float that is cut short with zeros, so see if other padding changes it."""
    if not _HEAD.match(packet):
        raise ValueError("it is not OSC, or has types other than numbers, booleans and text.")
    try:
        if (message := OscMessage(packet)).params == OscMessage(packet + b"\xff" * 4).params:
            return message
    except (ParseError, UnicodeError):
        pass
    raise ValueError("it is cut short, or holds what is not a number.")
