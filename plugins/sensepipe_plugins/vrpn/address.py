"""A device's address, as VRPN's own clients take it: Head@host:port."""

import re
from typing import NamedTuple

USUAL_PORT = 3883
_ADDRESS = re.compile(
    r"(?P<device>[^@]+)@(?:(?:tcp|x-vrpn)://)?(?P<host>[\w.-]+)(?::(?P<port>\d{1,5}))?/?"
)


class Address(NamedTuple):
    device: str
    host: str
    port: int


def parse_address(text: str) -> Address:
    """Raises ValueError."""
    found = _ADDRESS.fullmatch(text.strip())
    if not found or not 0 < (port := int(found["port"] or USUAL_PORT)) < 1 << 16:
        raise ValueError('needs a name and a server, such as "Head@localhost" or "Head@lab:3883".')
    return Address(found["device"], found["host"], port)
