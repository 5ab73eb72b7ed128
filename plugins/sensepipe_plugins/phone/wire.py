"""What the page and the link say to each other. It is JSON, but for pictures, which are JPEG."""

import base64
from typing import Annotated, Literal

import msgspec

from sensepipe import DepthFrame, rgb
from sensepipe_plugins.phone.messages import Chart
from sensepipe_plugins.scene import coded, depth_colors

Bounded = Annotated[float, msgspec.Meta(ge=-2, le=2)]
Finger = tuple[Annotated[int, msgspec.Meta(ge=0, lt=2**31)], Bounded, Bounded]
Shows = Literal["chart", "depth", "color"]

WIDEST_PICTURE = 400


class _Said(msgspec.Struct, tag=str.lower):
    pass


class Hello(_Said):
    """The first message. The id is the phone's own secret, by which it is known again."""

    id: Annotated[str, msgspec.Meta(min_length=8, max_length=64)]


class State(_Said):
    """Whenever it changes, and at least four times a second."""

    gravity: tuple[Bounded, Bounded, Bounded] | None = None
    orientation: tuple[Bounded, Bounded, Bounded, Bounded] | None = None
    touches: Annotated[tuple[Finger, ...], msgspec.Meta(max_length=10)] = ()
    buttons: frozenset[Literal["left", "right"]] = frozenset()
    shows: Shows = "chart"


class Got(_Said):
    """It is ready for the next of these."""

    what: Literal["chart", "picture"]


_decode = msgspec.json.Decoder(Hello | State | Got).decode


def heard_in(data: object) -> Hello | State | Got | None:
    try:
        said: Hello | State | Got | None = _decode(data) if isinstance(data, str) else None
    except (msgspec.MsgspecError, RecursionError):
        return None
    return said


def say(kind: str, **fields: object) -> str:
    return msgspec.json.encode({"type": kind, **fields}).decode()


def chart_text(chart: Chart) -> str:
    marks = [
        {**msgspec.structs.asdict(mark), "color": [round(255 * c) for c in rgb(mark.color)]}
        for mark in chart.marks
    ]
    ground = None if chart.ground is None else base64.b64encode(coded(chart.ground, "PNG")).decode()
    return say("chart", title=chart.title, caption=chart.caption, ground=ground, marks=marks)


def picture_of(frame: DepthFrame, shows: Shows) -> bytes:
    """Mirrored, as people expect to see themselves."""
    stride = -(-frame.depth.shape[1] // WIDEST_PICTURE)
    if shows == "color" and frame.color is not None:
        return coded(frame.color[::stride, ::-stride], "JPEG")
    return coded(depth_colors(frame.depth[::stride, ::-stride] * frame.scale), "JPEG")
