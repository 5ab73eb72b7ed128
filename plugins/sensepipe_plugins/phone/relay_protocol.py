"""Bunnyhop's original protocol: `c|POSITION` or `p|ANGLE`, each answered by `ANGLE|POSITION`.

Messages have no terminator, so the end of what has arrived is taken for the end of a number.
"""

import re

from sensepipe_plugins.phone.messages import Relayed

READ_SIZE = 1 << 16
_MESSAGE = rb"([cp])\|([-+]?\d{1,10})"
_CHUNK = re.compile(rb"((?:\s*[cp]\|[-+]?\d{1,10})*)\s*([cp](?:\|[-+]?)?)?")
_ANSWER = re.compile(rb"\s*(-?\d{1,10})\|(-?\d{1,10})\s*")


def apply_messages(values: Relayed, data: bytes) -> tuple[Relayed, list[bytes], bytes] | None:
    """The new values, an answer to each message, and the start of the next. None for rubbish."""
    if not (chunk := _CHUNK.fullmatch(data)):
        return None
    answers, angle, position = [], values.angle, values.position
    for kind, digits in re.findall(_MESSAGE, chunk[1]):
        if not -(2**31) <= (number := int(digits)) < 2**31:
            return None
        angle, position = (number, position) if kind == b"p" else (angle, number)
        answers.append(b"%d|%d" % (angle, position))
    return Relayed(angle=angle, position=position), answers, chunk[2] or b""


def answer_in(data: bytes) -> Relayed | None:
    """The values in a relay's answer, or None if it is not one."""
    found = _ANSWER.fullmatch(data)
    return found and Relayed(angle=int(found[1]), position=int(found[2]))
