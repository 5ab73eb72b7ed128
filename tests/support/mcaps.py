"""Reads recordings with the mcap and msgpack libraries alone, as the docs tell others to."""

import re

from support.command import ROOT

_MANUAL = (ROOT / "docs/recordings.md").read_text()
exec(re.search(r"```python\n(import io.*?)\n\n\nfor ", _MANUAL, re.S)[1], _documented := {})
messages_in = _documented["messages_in"]


def bytes_by_channel(path):
    from mcap.reader import make_reader

    channels = {}
    with path.open("rb") as file:
        for _, channel, message in make_reader(file, validate_crcs=True).iter_messages():
            channels.setdefault(channel.topic, []).append(message.data)
    return channels


def fields(path, topic):
    return [message["message"] for own, message in messages_in(path) if own == topic]
