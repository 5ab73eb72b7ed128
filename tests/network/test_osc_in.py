"""What `osc.in` makes of each type of OSC, and of a bad message among good ones."""

import math
import struct

import pytest

from sensepipe import Bodies, Message, Pose
from sensepipe.testing import Rig
from sensepipe_plugins.exchange.osc_in import OscIn
from support.liblo import by_liblo


class Offline(OscIn):
    """Takes its packets from the test."""

    def is_live(self):
        return False


class Panel(Message):
    level: float = 0
    count: int = 0
    on: bool = False
    label: str = ""
    data: bytes = b""
    numbers: tuple[float, ...] = ()
    words: tuple[str, ...] = ()
    choice: int | None = 5

    def __post_init__(self):
        if self.count == 13:
            raise ValueError("is unlucky")


def padded(text):
    return text.encode() + bytes(4 - len(text.encode()) % 4)


def osc(address, tags, data=b""):
    return padded(address) + padded(f",{tags}") + data


def bundle(*elements):
    return b"#bundle\0" + bytes(8) + b"".join(len(e).to_bytes(4) + e for e in elements)


def taken(message, *packets):
    """What is sent, and what is said after the greeting."""
    name = f"{__name__}:Panel" if message is Panel else message.__name__
    with Rig(Offline, port=0, address="/a", message=name) as rig:
        for packet in packets:
            rig.node.take(packet)
        return rig.sent("out"), rig.said[1:]


POSITION = osc("/a/position", "fff", struct.pack(">3f", 1, 2, 3))
LOST = osc("/a/tracked", "F")
UNUSUAL = {
    "nil": ("N", b""),
    "impulse": ("I", b""),
    "colour": ("r", b"\xff\x80\0\xff"),
    "MIDI": ("m", b"\0\x90\x3c\x7f"),
    "time tag": ("t", bytes(7) + b"\1"),
    "character": ("c", b"\0\0\0x"),
    "symbol": ("S", padded("x")),
    "array": ("[i[f]]", bytes(8)),
    "NaN": ("ffff", struct.pack(">4f", 0, 0, math.nan, 1)),
    "infinity": ("dddd", struct.pack(">4d", 0, 0, math.inf, 1)),
    "Latin-1": ("s", b"t\xeat\0"),
    "nobody's tag": ("?", bytes(4)),
    "missing value": ("ffff", bytes(12)),
    "endless blob": ("b", b"\xff" * 4),
}


@pytest.mark.parametrize("kind", UNUSUAL)
def test_what_another_address_holds_does_not_matter(kind):
    (pose,), said = taken(Pose, bundle(POSITION, osc("/other", *UNUSUAL[kind]), LOST))
    assert pose.position.tolist() == [1, 2, 3] and not pose.tracked
    assert said == ["it passes over '/other', and its like."]


@pytest.mark.parametrize("kind", sorted(UNUSUAL.keys() - {"colour", "MIDI"}))
def test_a_value_that_does_not_fit_is_dropped_alone_and_named(kind):
    turned = osc("/a/orientation", "iiii", struct.pack(">4i", 0, 1, 0, 0))
    packet = bundle(POSITION, osc("/a/orientation", *UNUSUAL[kind]), LOST)
    (_, pose), (said,) = taken(Pose, bundle(POSITION, turned), packet)
    assert pose.position.tolist() == [1, 2, 3] and not pose.tracked
    assert pose.orientation.tolist() == [0, 1, 0, 0]
    assert said.startswith("dropped part of a packet (1 so far): orientation: ")


@pytest.mark.parametrize(
    "packet",
    [
        bundle(b"junk", POSITION),
        bundle(b"", POSITION),
        bundle(b"/ab", POSITION),
        bundle(POSITION, LOST)[:-4],
        bundle(POSITION, bundle(LOST)[:-4]),
        bundle(POSITION, b"#bundle\0"),
    ],
)
def test_the_whole_messages_of_a_damaged_bundle_are_used(packet):
    (pose,), (said,) = taken(Pose, packet)
    assert pose.position.tolist() == [1, 2, 3] and pose.tracked and "dropped part" in said


def test_bundles_nest_to_any_depth():
    deep = POSITION
    for _ in range(3000):
        deep = bundle(deep)
    (pose,), said = taken(Pose, bundle(bundle(), deep, LOST))
    assert pose.position.tolist() == [1, 2, 3] and not pose.tracked and said == []


@pytest.mark.parametrize(
    ("field", "words", "value"),
    [
        ("count", "h 5000000000", 5_000_000_000),
        ("level", "d 0.1", 0.1),
        ("level", "T", 1),
        ("on", "I", True),
        ("label", "S tête", "tête"),
        ("words", "csSc a bcde f g", ("a", "bcde", "f", "g")),
        ("numbers", "mi 00903c7f -1", (0, 144, 60, 127, -1)),
        ("choice", "N", None),
    ],
)
def test_liblos_types_fill_fields(field, words, value):
    (panel,), said = taken(Panel, by_liblo(f"/a/{field}", *words.split()))
    assert getattr(panel, field) == value and said == []


@pytest.mark.parametrize(
    ("field", "tags", "data", "value"),
    [
        ("numbers", "r", b"\xff\x80\0\x40", (255, 128, 0, 64)),
        ("numbers", "[i[f]]d", struct.pack(">ifd", 1, 2, 3), (1, 2, 3)),
        ("level", "t", struct.pack(">II", 7, 2**31), 7.5),
        ("data", "b", b"\0\0\0\5hello\0\0\0", b"hello"),
    ],
)
def test_the_types_that_oscsend_lacks_fill_fields(field, tags, data, value):
    (panel,), said = taken(Panel, osc(f"/a/{field}", tags, data))
    assert getattr(panel, field) == value and said == []


@pytest.mark.parametrize("words", ["count i 13", "count d 1e30", "level s nan", "on f nan"])
def test_what_the_type_itself_refuses_is_dropped_alone(words):
    packet = bundle(by_liblo(*f"/a/{words}".split()), by_liblo("/a/label", "s", "kept"))
    (panel,), (said,) = taken(Panel, packet)
    assert panel == Panel(label="kept", time=0) and f": {words.split()[0]}: " in said


def test_one_hand_that_is_nan_does_not_lose_the_body():
    hand = osc("/a/bodies/0/left_hand", "fff", struct.pack(">3f", *[math.nan] * 3))
    head = osc("/a/bodies/0/head", "iii", struct.pack(">3i", 0, 1, 2))
    (bodies,), _ = taken(Bodies, bundle(osc("/a/bodies/0/id", "i", bytes(4)), hand, head))
    assert bodies.bodies[0].head.tolist() == [0, 1, 2] and bodies.bodies[0].left_hand is None
