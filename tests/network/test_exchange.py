"""OSC against liblo's own tools, and opentrack's packets."""

import re
import signal
import socket
import struct
import subprocess

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from sensepipe import BadPipeline, DeviceError, Message, pack
from sensepipe.testing import Rig
from sensepipe_plugins.exchange.opentrack import OpentrackIn
from sensepipe_plugins.exchange.osc_in import OscIn
from support.command import ROOT, eventually
from support.liblo import by_liblo
from support.system import linux_only

ECHO = """
nodes.listen = {{ type = "osc.in", port = {listen}, message = "{message}", address = "/a" }}
nodes.tell = {{ type = "osc.out", in.stream = "listen", port = {tell}, address = "/b" }}
"""
KNOB = """
class Knob(Message):
    level: float
    on: bool = False
    label: str = ""
    range: tuple[int, int] = (0, 1)
"""


def bound(port=0):
    own = socket.socket(type=socket.SOCK_DGRAM)
    own.bind(("127.0.0.1", port))
    own.settimeout(60)
    return own


def free_port():
    with bound() as probe:
        return probe.getsockname()[1]


def started(pipe, *flags):
    with (pipe.folder / "said").open("w") as said:
        run = pipe.start("run", "p.toml", "--report=report.json", *flags, stderr=said)
    eventually(lambda: "listening" in "".join(pipe.lines("said")))
    return run


@pytest.mark.parametrize(
    ("message", "sends", "dumped"),
    [
        (
            "Pose",
            ["position fff 1 2 3"],
            ["position fff 1.000000 2.000000 3.000000", "tracked i 1"],
        ),
        (
            "mine:Knob",
            ["on f 1", "label s tête", "range ff 2 3", "level i 7"],
            ["level f 7.000000", "on i 1", 'label s "tête"', "range ii 2 3"],
        ),
        (
            "Bodies",
            ["bodies/0/id i 4", "bodies/0/head iii 0 1 2", "bodies i 0"],
            ["bodies i 1", "bodies/0/head fff 0.000000 1.000000 2.000000", "bodies i 0"],
        ),
    ],
)
@linux_only("oscdump is a Linux program, whose output cannot be followed from Wine")
def test_oscsend_to_oscdump_through_a_pipeline(pipe, message, sends, dumped):
    listen, tell = free_port(), free_port()
    pipe.write(ECHO.format(listen=listen, tell=tell, message=message), KNOB)
    with (pipe.folder / "dump").open("w") as dump:
        command = ["oscdump", "-L", str(tell)]
        subprocess.Popen(command, stdout=dump, env=pipe.environment)
    started(pipe)
    for words in sends:
        subprocess.run(["oscsend", "127.0.0.1", str(listen), *f"/a/{words}".split()], check=True)
    eventually(lambda: set(dumped) <= {line.partition(" /b/")[2] for line in pipe.lines("dump")})


@pytest.mark.wine
def test_osc_outlasts_a_burst_the_largest_packet_and_a_listener_that_is_not_there():
    position = by_liblo("/sensepipe/position", "fff", 1, 2, 3)
    with bound() as other, listening(OscIn) as rig:
        port = int(re.search(r"port (\d+)", rig.said[0])[1])
        with pytest.raises(DeviceError, match="it is in use"), Rig("osc.in", port=port):
            pass
        for packet in [bytes(65507), b"", *[position] * 200]:
            other.sendto(packet, ("127.0.0.1", port))
        poses = []
        eventually(lambda: rig.node.step() or poses.extend(rig.sent("out")) or len(poses) == 200)
    with Rig("osc.out", port=port) as rig:
        for pose in poses[:3]:
            rig.send("stream", pack(pose))
        with bound(port) as late:
            rig.send("stream", pack(poses[0]))
            assert position in late.recv(999) and rig.said == []


def listening(node, **settings):
    class Offline(node):
        """Takes its packets from the test."""

        def is_live(self):
            return False

    return Rig(Offline, port=0, **settings)


POSITION = b"/xyz\0\0\0\0,fff\0\0\0\0" + struct.pack(">3f", 1, 2, 3)
BUNDLE = b"#bundle\0" + bytes(8)


def test_a_faulty_osc_packet_changes_nothing():
    faulty = [POSITION[:length] for length in range(len(POSITION))]
    faulty += [BUNDLE + struct.pack(">i", size) + POSITION for size in (-4, 999)]
    faulty += [POSITION[:-4] + struct.pack(">f", np.nan), POSITION.replace(b",fff", b",ff\0")]
    with listening(OscIn, fields={"position": "/xyz"}) as rig:
        for packet in faulty:
            with pytest.raises(ValueError):
                rig.node.take(packet)
        rig.node.take(BUNDLE + struct.pack(">i", len(POSITION)) + POSITION)
        assert [pose.position.tolist() for pose in rig.sent("out")] == [[1, 2, 3]]

        @given(st.integers(0, len(POSITION)), st.binary(max_size=12))
        def nothing_else_is_raised(place, junk):
            try:
                rig.node.take(POSITION[:place] + junk + POSITION[place + len(junk) :])
            except ValueError:
                assert rig.sent("out") == []
            assert all(pose.is_finite() for pose in rig.sent("out"))

        nothing_else_is_raised()


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"message": "pose"}, "Did you mean Pose"),
        ({"message": "sensepipe_plugins.haptics:Forces"}, "Forces messages never cross"),
        ({"fields": {"place": "/a"}}, "no such field"),
        ({"fields": {"position": "/a", "velocity": "/a"}}, "position is at /a too"),
        ({"address": "head"}, "needs an OSC address"),
    ],
)
def test_osc_settings_are_checked(settings, words):
    with pytest.raises(BadPipeline, match=words):
        Rig("osc.in", **settings)


def test_two_fields_cannot_be_sent_to_one_address():
    with pytest.raises(BadPipeline, match="position is at /a too"):
        Rig("osc.out", fields={"position": "/a", "velocity": "/a"})


@pytest.mark.parametrize(
    ("fields", "named"), [({}, ["many"]), ({"many": "/m"}, ["many"]), ({"few": "/f"}, [])]
)
def test_an_array_that_is_left_out_is_named_once(fields, named):
    class Arrays(Message):
        few: NDArray[np.float64]
        many: NDArray[np.float64]

    with bound() as far, Rig("osc.out", port=far.getsockname()[1], fields=fields) as rig:
        for _ in range(2):
            rig.send("stream", pack(Arrays(time=0, few=np.ones(64), many=np.ones(65))))
    assert re.findall(r"it leaves out (\w+)", "".join(rig.said)) == named


def test_opentracks_packets_byte_for_byte(pipe):
    with bound() as game:
        pipe.write(f"""
            nodes.head = {{ type = "sim.head", position = [0.25, 1.5, -0.5], rate = 10 }}
            [nodes.game]
            type = "opentrack.out"
            in.pose = "head"
            port = {game.getsockname()[1]}
            position = [0, 1, 0]
        """)
        pipe.run("--for=0.3")
        packet = game.recv(99)
    assert packet.hex(" ", 8).split()[:3] == [
        "00000000000039c0",
        "0000000000004940",
        "00000000000049c0",
    ]
    assert struct.unpack("<6d", packet) == (-25, 50, -50, 0, 0, 0)


@pytest.mark.parametrize(
    ("numbers", "position", "gaze", "crown"),
    [
        ((10, 20, 30, 0, 0, 0), (-0.1, 0.2, 0.3), (0, 0, -1), (0, 1, 0)),
        ((0, 0, 0, 90, 0, 0), (0, 0, 0), (1, 0, 0), (0, 1, 0)),
        ((0, 0, 0, 0, 90, 0), (0, 0, 0), (0, 1, 0), (0, 0, 1)),
        ((0, 0, 0, 0, 0, 90), (0, 0, 0), (0, 0, -1), (-1, 0, 0)),
    ],
    ids=["left, up and back", "turned right", "looking up", "tipped left"],
)
def test_opentracks_signs_are_those_of_its_rift_tracker(numbers, position, gaze, crown):
    with listening(OpentrackIn) as rig:
        rig.node.take(struct.pack("<6d", *numbers))
        (head,) = rig.sent("pose")
    turned = Rotation.from_quat(head.orientation.copy()).apply([(0, 0, -1), (0, 1, 0)])
    np.testing.assert_allclose([head.position, *turned], [position, gaze, crown], atol=1e-9)
    with bound() as game, Rig("opentrack.out", port=game.getsockname()[1]) as rig:
        rig.send("pose", head)
        assert struct.unpack("<6d", game.recv(99)) == pytest.approx(numbers, abs=1e-6)


def test_opentrack_in_and_out_again(pipe):
    note = """
        class Noted(Sink):
            pose: Queue[Pose]

            def step(self):
                for pose in self.pose:
                    log("notes", *pose.position, *pose.orientation, int(pose.tracked))
    """
    port, numbers = free_port(), (10, 20, 30, 40, -25, 15)
    with bound() as game:
        out = f'type = "opentrack.out", in.pose = "head", port = {game.getsockname()[1]}'
        pipeline = f"""
            nodes.head = {{ type = "opentrack.in", port = {port} }}
            nodes.game = {{ {out}, invert = ["yaw"] }}
            nodes.noted = {{ type = "mine:Noted", in.pose = "head" }}
        """
        pipe.write(pipeline, note)
        run = started(pipe)
        whole = struct.pack("<6d", *numbers)
        for packet in (whole[:47], whole + b"\0", b"\xff" * 48, whole):
            game.sendto(packet, ("127.0.0.1", port))
        assert struct.unpack("<6d", game.recv(99)) == pytest.approx((10, 20, 30, -40, -25, 15))
    eventually(lambda: len(pipe.lines()) == 2)
    seen, lost = np.loadtxt(pipe.folder / "notes")
    turn = Rotation.from_euler("YXZ", (-40, -25, 15), degrees=True).as_quat()
    assert seen == pytest.approx([-0.1, 0.2, 0.3, *turn, 1])
    assert lost == pytest.approx([*seen[:-1], 0])
    run.send_signal(signal.SIGINT)
    run.wait()
    assert pipe.report()["nodes"]["head"]["details"] == {"packets": {"received": 1, "bad": 3}}


@pytest.mark.parametrize("example", ["osc", "to-opentrack", "from-opentrack"])
def test_the_examples_run(pipe, example):
    own_ports = {"osc": ["listen", "tell"], "to-opentrack": ["game"], "from-opentrack": ["head"]}
    flags = [f"--set={node}.port={free_port()}" for node in own_ports[example]]
    file = ROOT / f"examples/exchange/{example}.toml"
    nodes = pipe.run("--headless", "--for=0.3", *flags, file=file).nodes
    assert max(node["steps"] for node in nodes.values()) > 0
