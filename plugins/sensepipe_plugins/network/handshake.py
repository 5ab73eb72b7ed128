"""What two machines must agree on before anything passes between them."""

import hashlib
import json
from typing import Literal

from sensepipe import MessageType, Record, schema_of

Mode = Literal["newest", "every", "both"]
"""Only the newest message; every one, in order; or that, with the newest never left lost."""
Handshake = dict[str, str]
"""A digest of each part, by the name that a person would know it by."""


class Route(Record):
    """One output's way to another machine."""

    port: str
    """Its name on the link."""
    message: MessageType
    mode: Mode


class Partner(Record):
    """Another machine, as this one deals with it."""

    address: str
    compress: bool = False
    sends: tuple[Route, ...] = ()
    takes: tuple[Route, ...] = ()


def digest(value: object) -> str:
    text = json.dumps(value, sort_keys=True, default=str)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def handshake_between(pipeline: Handshake, own_name: str, name: str, partner: Partner) -> Handshake:
    handshake = dict(pipeline)
    for receiver, routes in [(name, partner.sends), (own_name, partner.takes)]:
        handshake[f"what {receiver} reads"] = digest([(route.port, route.mode) for route in routes])
        for route in routes:
            handshake[f"the layout of {route.message.__name__}"] = digest(schema_of(route.message))
    return handshake


def disagreement(ours: Handshake, theirs: Handshake) -> str:
    parts = sorted(key for key in ours | theirs if ours.get(key) != theirs.get(key))
    named = ", ".join(part[:80] for part in parts[:6] if part.isprintable())
    return f"the two differ in {named}. Give both the same pipeline, nodes and version"
