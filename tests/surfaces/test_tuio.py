"""`tuio.out`, as python-osc and liblo read it."""

import math
import socket

import pytest
from pythonosc.osc_packet import OscPacket

from sensepipe import Blob, Blobs, SurfaceTouch, SurfaceTouches, vec
from sensepipe.testing import Rig
from sensepipe_plugins.exchange.tuio import TuioOut
from support.liblo import by_liblo


class OfflineOut(TuioOut):
    def start(self):
        super().start()
        self.packets = []

    def put(self, packet):
        self.packets.append(packet)


def touching(time=math.nan, **places):
    touches = [
        SurfaceTouch(id=ord(name), position=vec(0, 0, 0), uv=uv) for name, uv in places.items()
    ]
    return SurfaceTouches(time=time, touches=tuple(touches))


def commands(packet, address="/tuio/2Dcur"):
    messages = [timed.message for timed in OscPacket(packet).messages]
    return [message.params for message in messages if message.address == address]


@pytest.mark.wine
def test_a_bundle_has_source_alive_sets_and_fseq():
    with Rig(OfflineOut) as rig:
        rig.send("touches", touching(0, a=(0.25, 0.5)))
        rig.send("touches", touching(0.5, a=(0.625, 1.2), b=(0, 0)))
        rig.send("touches", touching(1, b=(0, 0)))
        first, second, third = map(commands, rig.node.packets)
    assert first[0][0] == "source" and first[0][1].startswith("sensepipe@")
    assert second[1:] == [
        ["alive", 1, 2],
        ["set", 1, 0.625, 1, 0.75, 1, 2.5],
        ["set", 2, 0, 0, 0, 0, 0],
        ["fseq", 2],
    ]
    assert third[1] == ["alive", 2]


def test_the_bytes_are_those_that_liblo_makes():
    with Rig(OfflineOut, source="table") as rig:
        rig.send("touches", touching(a=(0.25, 1)))
        (packet,) = rig.node.packets
    messages = [
        by_liblo("/tuio/2Dcur", "ss", "source", f"table@{socket.gethostname()}"),
        by_liblo("/tuio/2Dcur", "si", "alive", "1"),
        by_liblo("/tuio/2Dcur", "sifffff", "set", "1", "0.25", "1", "0", "0", "0"),
        by_liblo("/tuio/2Dcur", "si", "fseq", "1"),
    ]
    elements = b"".join(len(message).to_bytes(4) + message for message in messages)
    assert packet == b"#bundle\0" + (1).to_bytes(8) + elements


def test_a_blob_turns_the_short_way_and_many_fit_ethernet_frames():
    blob = Blob(id=1, position=vec(0, 0, 0), uv=(0.5, 0.25), uv_size=(0.2, 0.1), uv_area=0.015)
    with Rig(OfflineOut) as rig:
        rig.send("blobs", Blobs(time=0, blobs=(blob.replace(uv_angle=0.95 * math.pi),)))
        crowd = [blob.replace(id=n, uv_angle=0.05 * math.pi) for n in range(1, 65)]
        rig.send("blobs", Blobs(time=0.5, blobs=tuple(crowd)))
        packets = rig.node.packets[1:]
    bundles = [commands(packet, "/tuio/2Dblb") for packet in packets]
    sets = [each[1:] for bundle in bundles for each in bundle[2:-1]]
    expected = [1, 0.5, 0.25, 1.05 * math.pi, 0.2, 0.1, 0.015, 0, 0, 0.1, 0, 0.2]
    assert sets[0] == pytest.approx(expected)
    assert all(bundle[1][1:] == [each[0] for each in sets] for bundle in bundles)
    assert len(sets) == 64 and max(map(len, packets)) <= 1472


def test_the_state_is_repeated_while_nothing_changes():
    with Rig(OfflineOut) as rig:
        rig.send("touches", touching())
        rig.run(1.1)
        assert [commands(packet)[1] for packet in rig.node.packets] == [["alive"]] * 5


def test_touches_are_released_when_the_tracker_dies_and_when_the_run_ends(pipe):
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as client:
        client.bind(("127.0.0.1", 0))
        client.settimeout(60)
        pipe.write(
            f"""
            [nodes.finger]
            type = "mine:Finger"
            restart = true
            [nodes.tuio]
            type = "tuio.out"
            port = {client.getsockname()[1]}
            in.touches = "finger"
            """,
            """
            class Finger(Source):
                touches: Out[SurfaceTouches]
                rate = 30
                def step(self):
                    if Path("end").exists():
                        self.end_run()
                    if Path("die").exists():
                        raise RuntimeError("it died")
                    touch = SurfaceTouch(id=1, position=vec(0, 0, 0))
                    self.touches.send(SurfaceTouches(touches=(touch,)))
            """,
        )

        def next_alive_but(before):
            while (alive := commands(client.recv(2000))[1][1:]) == before:
                pass
            return alive

        run = pipe.start("run", "p.toml")
        assert next_alive_but([]) == [1]
        (pipe.folder / "die").touch()
        assert next_alive_but([1]) == []
        (pipe.folder / "die").unlink()
        assert next_alive_but([]) == [2]
        (pipe.folder / "end").touch()
        assert next_alive_but([2]) == []
        run.communicate()
