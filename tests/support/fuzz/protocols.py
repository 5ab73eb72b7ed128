"""What comes over a network."""

import random
import struct
from contextlib import suppress

from sensepipe.testing import Rig
from support.fuzz.damage import damaged, saved


def link_packets():
    from support.links import Pair

    def attempt(rng):
        pair = Pair()
        pair.send()
        pair.sender.send_heartbeat()
        pair.taker.receive(saved("packet", damaged(rng.choice(pair.wire), rng)).read_bytes())
        pair.pass_time(1, sending=True)
        assert pair.values[-1] == pair.sent, "the link has not recovered"

    return attempt


def link_pieces():
    from sensepipe_plugins.network.fragments import FRAGMENT_BYTES, Reassembler, fragments_of

    packet = random.Random(0).randbytes(2 * FRAGMENT_BYTES + 99)

    def attempt(rng):
        joiner, pieces = Reassembler(), list(fragments_of(packet))
        for piece in rng.choices(pieces, k=4):  # damage to the start, where its header is
            joiner.add(saved("piece", damaged(piece[:32], rng) + piece[32:]).read_bytes())
        assert list(map(joiner.add, pieces)) == [None, None, packet], "it has not recovered"

    return attempt


def lsl():
    from sensepipe_plugins.lsl import config, description, discovery, wire

    settings = b"[ports]\nBasePort = 16572\n[lab]\nKnownPeers = {a, b}\nSessionID = x\n"
    xml = b'<?xml version="1.0"?><info><name>a</name><v4address/><desc/></info>'
    packets = {
        discovery.query_in: b"LSL:shortinfo\r\nname='a'\r\n16572 99\r\n",
        lambda data: wire.time_answer(data, 13): b"LSL:timedata\r\n7 12.5\r\n",
        lambda data: wire.refusal(data, "uid"): b"LSL:streamfeed/110 uid",
        lambda data: description.as_xml(description.with_values(data, v4address="")): xml,
    }

    def attempt(rng):
        for read, packet in packets.items():
            with suppress(ValueError):  # on which the packet is passed over
                read(saved("packet", damaged(packet, rng)).read_bytes())
        config.read_config(saved("lsl_api.cfg", damaged(settings, rng)))

    return attempt


def vrpn():
    from support.vrpn import ANALOG, BUTTON, STATES, Lab, message, opening, pose

    parts = [opening("Head", "Wand"), *(pose(n / 100, (n / 100, 1, 0)) for n in range(4))]
    parts.append(message(BUTTON, struct.pack(">2i", 1, 1), 0.04))
    parts.append(message(STATES, struct.pack(">4i", 3, 1, 0, 1), 0.04))
    parts += [message(ANALOG, struct.pack(">3d", 2, 0.5, -1), 0.04), pose(0.05)]

    def attempt(rng):
        at = rng.randrange(len(parts))
        part = damaged(parts[at], rng)
        if rng.random() < 0.7:  # or else all that follows is out of step
            part = part[: len(parts[at])] + parts[at][len(part) :]
        stream = b"".join([*parts[:at], part, *parts[at + 1 :]])
        with Lab() as lab:
            rig = lab.open(button_names=["space"])
            lab.send(saved("stream", stream).read_bytes())
            assert all(each.is_finite() and each.time <= rig.now for each in rig.sent("pose"))

    return attempt


def datagrams():
    from sensepipe_plugins.exchange.osc_packets import bundle_of, message_of

    def bundle(**fields):
        messages = [message_of(f"/sensepipe/{name}", values) for name, values in fields.items()]
        return bundle_of([bundle_of([each.dgram for each in messages], 1)], 1)

    body = {"bodies/0/id": [1], "bodies/0/joints/head": [0.0, 1.6, 2.0]}
    packets = [
        ("osc.in", {}, bundle(position=[1.0, 2, 3.0], orientation=[0, 0, 0, 1], tracked=[1])),
        ("osc.in", {"message": "Marker"}, bundle(text=["go"], code=[3])),
        ("osc.in", {"message": "Bodies"}, bundle(**body)),
        ("opentrack.in", {}, struct.pack("<6d", 1, 2, 3, 10, 20, 30)),
    ]

    def attempt(rng):
        node, settings, packet = rng.choice(packets)
        with Rig(node, port=0, **settings) as rig, suppress(ValueError):  # which is counted
            rig.node.take(saved("packet", damaged(packet, rng)).read_bytes())

    return attempt
