"""What `osc.in` and `osc.out` share."""

import re
from collections.abc import Iterator, Mapping
from typing import Annotated

from sensepipe import Check, Problem

CONTINUED = "_continued"
"""Under a node's address, it ends a bundle whose message goes on in the next."""


def _check_address(address: str) -> None:
    if not re.fullmatch(r"(/[^\s#*,/?\[\]{}\x00]+)+", address):
        raise ValueError('needs an OSC address, such as "/head", with no spaces or wildcards.')


Address = Annotated[str, Check(_check_address, "an OSC address")]


def shared_addresses(fields: Mapping[str, str]) -> Iterator[Problem]:
    """A problem for each field whose address an earlier one has."""
    paths: dict[str, str] = {}
    for path, address in fields.items():
        if (first := paths.setdefault(address, path)) != path:
            yield Problem(f"fields.{path}", f"{first} is at {address} too. Give each its own.")
