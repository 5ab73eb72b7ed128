"""A stream's metadata, in the XML that LSL and XDF share."""

import hashlib
import socket
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple
from xml.etree import ElementTree


class Channel(NamedTuple):
    """One channel's metadata."""

    label: str
    unit: str = ""
    type: str = ""


class Description(NamedTuple):
    """What a reader learns of a stream."""

    name: str
    type: str
    channels: Sequence[Channel]
    is_text: bool
    nominal_rate: float
    source_id: str


def source_id_for(pipeline: str, name: str) -> str:
    """The same in every run, so that a recorder takes up the stream again."""
    words = "\n".join([socket.gethostname(), pipeline, name]).encode(errors="replace")
    return f"sensepipe-{hashlib.sha256(words).hexdigest()[:16]}"


def stream_info(pylsl: Any, about: Description) -> Any:
    """A `pylsl.StreamInfo`."""
    format = pylsl.cf_string if about.is_text else pylsl.cf_double64
    count = len(about.channels)
    info = pylsl.StreamInfo(
        about.name, about.type, count, about.nominal_rate, format, about.source_id
    )
    channels = info.desc().append_child("channels")
    for channel in about.channels:
        element = channels.append_child("channel")
        for key, value in channel._asdict().items():
            if value:
                element.append_child_value(key, value)
    info.desc().append_child("acquisition").append_child_value("manufacturer", "sensepipe")
    return info


def with_values(xml: bytes, **values: object) -> ElementTree.Element:
    """A stream's XML, with some of its top elements set. Raises ValueError."""
    try:
        root = ElementTree.fromstring(xml.decode(errors="replace"))
    except ElementTree.ParseError as error:
        raise ValueError(error) from None
    for key, value in values.items():
        if (element := root.find(key)) is None:
            raise ValueError(f"it has no {key}")
        element.text = str(value)
    return root


def as_xml(root: ElementTree.Element) -> bytes:
    """In UTF-8."""
    return b'<?xml version="1.0"?>\n' + ElementTree.tostring(root, "unicode").encode() + b"\n"


def channels_in(info: Any) -> list[Channel]:
    """One for each, with a name of its own, whatever the sender has left out or repeated."""
    channels: dict[str, Channel] = {}
    element = info.desc().child("channels").child("channel")
    for number in range(1, info.channel_count() + 1):
        label = _text_in(element, "label") or _text_in(element, "name") or f"channel_{number}"
        while label in channels:
            label += f"_{number}"
        channels[label] = Channel(label, _text_in(element, "unit"))
        element = element.next_sibling("channel")
    return list(channels.values())


def text_of(read: Callable[..., object], *arguments: object) -> str:
    """pylsl refuses text that is not UTF-8, as when a Windows program writes "µV"."""
    try:
        return str(read(*arguments))
    except UnicodeDecodeError as error:
        return error.object.decode(errors="replace")


def _text_in(element: Any, key: str) -> str:
    return text_of(element.child_value, key).strip()
