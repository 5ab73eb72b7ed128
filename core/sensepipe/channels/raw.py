"""Between typed messages and `Raw` ones."""

import json

import numpy as np

from sensepipe.channels._layout import Decoder, Encoder
from sensepipe.channels.schema import schema_of
from sensepipe.errors import BadMessage
from sensepipe.messages.raw import Raw
from sensepipe.records import M, Message


def pack(message: Message) -> Raw:
    """A message as its schema and bytes."""
    data = np.frombuffer(b"".join(Encoder().encode(message)), np.uint8)
    return Raw(time=message.time, schema=schema_of(type(message)), data=data)


def unpack(raw: Raw, message: type[M]) -> M:
    """The message in `raw`, checked against its type, and with `raw`'s time."""
    if raw.schema != schema_of(message):
        schema = json.loads(raw.schema)
        if message.__name__ not in (schema["record"], *schema["extends"]):
            raise BadMessage(f"not a {message.__name__}, but a {schema['record']}")
    return Decoder(message).decode(raw.data).replace(time=raw.time)
