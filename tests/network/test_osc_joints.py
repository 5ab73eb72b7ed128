"""Whole skeletons through OSC."""

from pythonosc.osc_packet import OscPacket

from sensepipe import JOINTS, Bodies, Body, pack, vec
from sensepipe.testing import Rig
from sensepipe_plugins.exchange.osc_in import OscIn
from sensepipe_plugins.exchange.osc_out import OscOut
from support.liblo import by_liblo


class OfflineIn(OscIn):
    def is_live(self):
        return False


def packets_of(*messages):
    packets = []

    class OfflineOut(OscOut):
        def put(self, packet):
            packets.append(packet)

    with Rig(OfflineOut) as rig:
        for message in messages:
            rig.send("stream", pack(message))
    return packets


def received(packets):
    with Rig(OfflineIn, port=0, message="Bodies") as rig:
        for packet in packets:
            rig.node.take(packet)
        assert rig.said[1:] == []
        return [seen.bodies for seen in rig.sent("out")]


def person(id, names, z):
    return Body(id=id, joints={name: vec(id, n / 4, z) for n, name in enumerate(names)})


def test_each_joint_has_an_address():
    (packet,) = packets_of(Bodies(time=0, bodies=(person(3, ["head", "tail"], 2),)))
    sent = {own.message.address: own.message.params for own in OscPacket(packet).messages}
    assert {key.removeprefix("/sensepipe/bodies/0/"): sent[key] for key in sent if "0" in key} == {
        "id": [3],
        "head": [3, 0, 2],
        "joints": ["head", "tail"],
        "joints/head": [3, 0, 2],
        "joints/tail": [3, 0.25, 2],
    }


def test_frames_of_several_packets_arrive_whole_and_lost_joints_go():
    frames = [
        (person(1, JOINTS, 1), person(2, [*JOINTS, "tail"], 1)),
        (person(1, JOINTS, 2), person(2, JOINTS, 2)),
        (person(2, ["neck"], 3),),
        (Body(id=2),),
    ]
    packets = packets_of(*(Bodies(time=0, bodies=bodies) for bodies in frames))
    assert len(packets) > len(frames) and max(map(len, packets)) <= 1400
    assert received(packets) == frames


def test_the_head_may_be_sent_to_either_of_its_addresses():
    sends = ["id i 1", "joints/head fff 1 1 1", "head fff 2 2 2", "joints/head fff 3 3 3", "head N"]
    packets = [by_liblo(*f"/sensepipe/bodies/0/{words}".split()) for words in sends]
    heads = [None if body.head is None else body.head[0] for (body,) in received(packets)]
    assert heads == [None, 1, 2, 3, None]
