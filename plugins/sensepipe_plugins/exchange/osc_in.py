"""`osc.in`."""

from collections.abc import Iterator, Mapping
from types import GenericAlias
from typing import Annotated, Any

from sensepipe import LocalMessage, MessageType, Out, Port, Pose, Problem, external
from sensepipe_plugins.exchange.addresses import CONTINUED, Address
from sensepipe_plugins.exchange.message_builder import MessageBuilder
from sensepipe_plugins.exchange.osc_packets import address_of, arguments_of, messages_in
from sensepipe_plugins.exchange.udp import UdpSource


class OscIn(UdpSource):
    """Fills in a message's fields from OSC, and sends it on `out` after each packet.

    A field keeps its value until it is sent again. Other addresses are passed over, and a
    value that does not fit its field is dropped alone.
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
        if issubclass(self.message, LocalMessage):
            text = f"{self.message.__name__} messages never cross the network."
            yield Problem("message", f"{text} Take a Pose, or numbers.")
        for path in self.fields:
            if not MessageBuilder(self.message).has(path):
                yield Problem(f"fields.{path}", f"a {self.message.__name__} has no such field.")

    def start(self) -> None:
        super().start()
        self._builder = MessageBuilder(self.message)
        self._paths = {address: path for path, address in self.fields.items()}
        self._has_said: set[str] = set()

    def take(self, packet: bytes) -> None:
        batches, faults, is_continued = self._read(packet)
        has_taken = False
        for entries in filter(None, batches):
            errors = self._builder.fill(entries)
            faults += errors
            if len(errors) == len(entries):
                continue
            has_taken = True
            if self._builder.message is None:
                self._say_once("unfilled", f"it waits for {self._builder.missing}.")
            elif not (is_continued and entries is batches[-1]):
                vars(self)["out"].send(self._builder.message.replace(time=self.now))
        if faults and not has_taken:
            raise ValueError(faults[0])
        if faults:
            self.count_bad("part of a packet", faults[0])

    def _read(self, packet: bytes) -> tuple[list[dict[str, list[Any]]], list[str], bool]:
        """Each message's arguments by path, what could not be read, and whether more will come."""
        batches: list[dict[str, list[Any]]] = [{}]
        messages, faults, is_continued = [], [], False
        try:
            for message in messages_in(packet):
                messages.append(message)
        except ValueError as error:
            faults.append(str(error))
        for message in messages:
            path = None
            try:
                if (address := address_of(message)) == f"{self.address}/{CONTINUED}":
                    is_continued = True
                elif path := self._path_for(address):
                    arguments = arguments_of(message)
                    batches += [{}] * (path in batches[-1])  # a repeat begins the next message
                    batches[-1][path] = arguments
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
