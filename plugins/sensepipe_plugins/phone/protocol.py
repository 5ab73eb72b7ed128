"""What the page and the link say to each other. It is JSON, but for pictures, which are JPEG."""

import base64
from typing import Annotated, Literal

import msgspec

from sensepipe import ColorFrame, DepthFrame, rgb
from sensepipe.assets import compress_picture, depth_colors
from sensepipe_plugins.phone.messages import Chart

Bounded = Annotated[float, msgspec.Meta(ge=-2, le=2)]
Finger = tuple[Annotated[int, msgspec.Meta(ge=0, lt=2**31)], Bounded, Bounded]
Shows = Literal["chart", "depth", "color"]
Buttons = frozenset[Literal["left", "right"]]

WIDEST_PICTURE = 400
LARGEST_MESSAGE, MOST_A_SECOND = 2048, 500
RELEASE_AFTER, DISCONNECT_AFTER = 1.0, 10.0
"""Seconds of silence: when a phone's controls are released, and when it is cut off."""
OPEN_IN_ANOTHER_TAB = 4000
"""A close code, after which the page does not reconnect."""


class _PageMessage(msgspec.Struct, tag=str.lower):
    pass


class Hello(_PageMessage):
    """The first message."""

    id: Annotated[str, msgspec.Meta(min_length=8, max_length=64)]
    """The phone's own secret, by which it is known again."""
    tab: str = ""
    """Differs between the phone's tabs."""
    buttons: Buttons = frozenset()
    """Those that are held already."""


class ControlState(_PageMessage, tag="state"):
    """Whenever it changes, and at least four times a second."""

    gravity: tuple[Bounded, Bounded, Bounded] | None = None
    orientation: tuple[Bounded, Bounded, Bounded, Bounded] | None = None
    touches: Annotated[tuple[Finger, ...], msgspec.Meta(max_length=10)] = ()
    buttons: Buttons = frozenset()
    shows: Shows = "chart"


class Got(_PageMessage):
    """It is ready for the next of these."""

    what: Literal["chart", "picture"]


_decode = msgspec.json.Decoder(Hello | ControlState | Got).decode


def decode(text: str | None) -> Hello | ControlState | Got | None:
    """None if it is malformed."""
    try:
        message: Hello | ControlState | Got = _decode(text or "")
    except (msgspec.MsgspecError, RecursionError):
        return None
    return message


def encode(kind: str, **fields: object) -> str:
    """A message for the page, as JSON."""
    return msgspec.json.encode({"type": kind, **fields}).decode()


def encode_chart(chart: Chart) -> str:
    """A chart for the page, as JSON."""
    marks = [
        {**msgspec.structs.asdict(mark), "color": [round(255 * c) for c in rgb(mark.color)]}
        for mark in chart.marks
    ]
    ground = (
        None
        if chart.ground is None
        else base64.b64encode(compress_picture(chart.ground, "PNG")).decode()
    )
    return encode("chart", title=chart.title, caption=chart.caption, ground=ground, marks=marks)


def pictures_in(frame: DepthFrame | ColorFrame) -> list[str]:
    if isinstance(frame, ColorFrame):
        return ["color"]
    return ["depth"] if frame.color is None else ["depth", "color"]


def encode_picture(frame: DepthFrame | ColorFrame, shows: Shows) -> bytes:
    """Mirrored, as people expect to see themselves."""
    if isinstance(frame, ColorFrame):
        stride = -(-frame.pixels.shape[1] // WIDEST_PICTURE)
        return compress_picture(frame.pixels[::stride, ::-stride], "JPEG")
    stride = -(-frame.depth.shape[1] // WIDEST_PICTURE)
    if shows == "color" and frame.color is not None:
        return compress_picture(frame.color[::stride, ::-stride], "JPEG")
    return compress_picture(depth_colors(frame.depth[::stride, ::-stride] * frame.scale), "JPEG")
