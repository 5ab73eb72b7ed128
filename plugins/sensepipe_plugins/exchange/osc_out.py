"""`osc.out`."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
from pythonosc.osc_message import OscMessage

from sensepipe import MAIN_JOINTS, DeviceError, Problem, Queue, Raw, fields_in
from sensepipe_plugins.exchange.addresses import CONTINUED, Address, shared_addresses
from sensepipe_plugins.exchange.osc_packets import bundle_of, message_of
from sensepipe_plugins.exchange.time_tags import IMMEDIATELY, tag_for
from sensepipe_plugins.exchange.udp import Destination, UdpSink

MOST_NUMBERS, BUNDLE_BYTES = 64, 1400
"""A larger array is left out. A bundle fits in one Ethernet frame."""
MOST_NAMED = 16


class OscOut(UdpSink):
    """Sends each message as an OSC bundle, with an address for each field, as in /head/position."""

    stream: Queue[Raw]
    port: Destination = 9000
    address: Address = "/sensepipe"
    """What each field's address starts with."""
    fields: dict[str, Address] = {}
    """To send only these, each to a whole address of its own: { position = "/xyz" }."""
    time_tags: bool = True
    """Tag each bundle with its message's time. If false, tag it "immediately"."""

    def check_settings(self) -> Iterator[Problem]:
        return shared_addresses(self.fields)

    def start(self) -> None:
        super().start()
        self._left_out: set[str] = set()

    def step(self) -> None:
        for raw in self.stream:
            fields = fields_in(raw)
            if unknown := [path for path in self.fields if not _may_hold(fields, path)]:
                raise DeviceError(f"fields.{unknown[0]} is none of: {', '.join(fields)}.")
            leaves = dict(_leaves(fields, ""))
            chosen = {address: f"/{path}" for path, address in self.fields.items()}
            chosen = chosen or {self.address + path: path for path in leaves}
            messages = []
            for address, path in chosen.items():
                if (arguments := leaves.get(path)) is not None:
                    messages.append(message_of(address, arguments))
                elif path in leaves:
                    self._leave_out(path)
            self._send(messages, tag_for(raw.time, self.run) if self.time_tags else IMMEDIATELY)

    def _leave_out(self, path: str) -> None:
        if path not in self._left_out and len(self._left_out) < MOST_NAMED:
            self._left_out.add(path)
            limit = f"an array may have up to {MOST_NUMBERS} real numbers"
            self.say(f"it leaves out {path[1:]}, as {limit}. See `fields`.")

    def _send(self, messages: list[OscMessage], tag: int) -> None:
        continued = message_of(f"{self.address}/{CONTINUED}", [])
        room = BUNDLE_BYTES - 20 - (4 + continued.size)
        while messages:
            bundle, size = [], 0
            while messages and (not size or size + messages[0].size <= room):
                size += 4 + messages[0].size
                bundle.append(messages.pop(0).dgram)
            if messages and not self.fields:
                bundle.append(continued.dgram)
            self.put(bundle_of(bundle, tag))


def _may_hold(fields: dict[str, Any], path: str) -> bool:
    """Records come and go, but an array is only sent whole."""
    name, _, within = path.partition("/")
    return name in fields and not (within and isinstance(fields[name], np.ndarray | float | int))


def _leaves(value: Any, path: str) -> Iterator[tuple[str, list[Any] | None]]:
    """Each field's arguments, or None if it cannot be sent.

    A list of records also gives its length, and joints their names.
    """
    if isinstance(value, np.ndarray):
        fits = value.size <= MOST_NUMBERS and value.dtype.kind != "c"
        yield path, value.ravel().tolist() if fits else None
    elif isinstance(value, dict):
        if isinstance(value.get("joints"), dict) and all(name in value for name in MAIN_JOINTS):
            yield f"{path}/joints", [_address_part(name) for name in value["joints"]]
        for key, item in value.items():
            yield from _leaves(item, f"{path}/{_address_part(key)}")
    elif isinstance(value, list) and value and all(isinstance(v, int | float | str) for v in value):
        yield path, value
    elif isinstance(value, list):
        yield path, [len(value)]
        for index, item in enumerate(value):
            yield from _leaves(item, f"{path}/{index}")
    elif value is not None:
        yield path, [value]


def _address_part(key: str) -> str:
    return re.sub(r"[^\w.-]", "_", key)
