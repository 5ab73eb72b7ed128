"""The `[machines]` table."""

import re
from ipaddress import IPv4Address
from typing import Any

import msgspec

from sensepipe.tools import table_as

PORT, MOST_MACHINES = 7447, 32


class Machine(msgspec.Struct, forbid_unknown_fields=True):
    """One entry of the table."""

    address: str
    """Once read, always with its port."""
    compress: bool = False


def machines_in(table: Any) -> dict[str, Machine]:
    """Raises ValueError."""
    if not isinstance(table, dict) or not table:
        raise ValueError('give each machine its address, as in left = "192.168.1.11".')
    if len(table) > MOST_MACHINES:
        raise ValueError(f"there are {len(table)}; the limit is {MOST_MACHINES}.")
    machines: dict[str, Machine] = {}
    for name, entry in table.items():
        if not re.fullmatch(r"[\w-]{1,32}", name, re.ASCII):
            raise ValueError(f'"{name}" needs a name of up to 32 English letters, digits, _ and -.')
        try:
            machine = table_as(entry if isinstance(entry, dict) else {"address": entry}, Machine)
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from None
        machine.address = _in_full(name, machine.address)
        for other, earlier in machines.items():
            if earlier.address == machine.address:
                raise ValueError(
                    f'{other} and {name} are both at {earlier.address}. Add a ":port".'
                )
        machines[name] = machine
    return machines


def host_and_port(address: str) -> tuple[str, int]:
    host, colon, port = address.strip().partition(":")
    return host, int(port) if colon else PORT


def _in_full(name: str, address: str) -> str:
    """A host's name will not do: Debian resolves a computer's own name to loopback."""
    try:
        host, port = host_and_port(address)
        number = IPv4Address(host)
        if number.is_unspecified or number.is_multicast or not 0 < port < 65536:
            raise ValueError
    except ValueError:
        text = f'{name} needs its own IPv4 address, such as "192.168.1.11" or "192.168.1.11:{PORT}"'
        raise ValueError(f'{text}, not "{address}".') from None
    return f"{host}:{port}"
