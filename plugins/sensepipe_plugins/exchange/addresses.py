"""What `osc.in` and `osc.out` share."""

import re
from typing import Annotated

from sensepipe import Check

CONTINUED = "_continued"
"""Under a node's address, it ends a bundle whose message goes on in the next."""


def _check_address(address: str) -> None:
    if not re.fullmatch(r"(/[^\s#*,/?\[\]{}\x00]+)+", address):
        raise ValueError('needs an OSC address, such as "/head", with no spaces or wildcards.')


Address = Annotated[str, Check(_check_address, "an OSC address")]
