"""OSC bundles carry their messages' own times."""

import socket
import struct
import subprocess
import time

import pytest

from sensepipe import Marker, Pose, pack, platform, vec
from sensepipe.testing import Rig
from sensepipe_plugins.exchange.osc_in import OscIn
from support.command import eventually
from support.liblo import by_liblo
from support.system import linux_only

SECONDS_TO_1970 = (70 * 365 + 17) * 86400


class Offline(OscIn):
    """Takes its packets from the test."""

    def is_live(self):
        return False


def unix_time(rig, run_time):
    return run_time + rig.node.run.epoch + platform.wall_clock_ns() / 1e9 - platform.monotonic()


def bundle(unix, *elements):
    tag = struct.pack(">II", int(unix + SECONDS_TO_1970) % 2**32, int(unix % 1 * 2**32))
    return b"#bundle\0" + tag + b"".join(len(each).to_bytes(4) + each for each in elements)


@pytest.fixture
def receiver():
    with socket.socket(type=socket.SOCK_DGRAM) as end:
        end.bind(("127.0.0.1", 0))
        end.settimeout(30)
        yield end


@linux_only("it reads oscdump's output as that comes")
def test_liblo_reads_a_markers_own_time_in_its_tag(receiver, tmp_path):
    port = receiver.getsockname()[1]
    receiver.close()
    with (tmp_path / "dump").open("w") as file:
        dump = subprocess.Popen(["oscdump", "-L", str(port)], stdout=file)
    try:
        with Rig("osc.out", port=port, fields={"text": "/mark"}) as rig:

            def lines():
                rig.send("stream", pack(Marker(text="go", time=-1.25)))
                return (tmp_path / "dump").read_text().splitlines()

            tag, *rest = eventually(lines)[0].split()
            truth = -1.25 + rig.node.run.epoch + time.time() - time.monotonic()
    finally:
        dump.kill()
        dump.wait()
    seconds, fraction = (int(part, 16) for part in tag.split("."))
    assert rest == ["/mark", "s", '"go"']
    assert seconds - SECONDS_TO_1970 + fraction / 2**32 == pytest.approx(truth, rel=0, abs=2e-4)


def test_tags_can_be_left_for_a_receiver_whose_clock_is_behind(receiver):
    with Rig("osc.out", port=receiver.getsockname()[1], time_tags=False) as rig:
        rig.send("stream", pack(Marker(text="go")))
    assert receiver.recv(2000)[8:16] == (1).to_bytes(8)


@pytest.mark.wine
def test_markers_cross_osc_with_their_times_and_none_inherits_a_code(receiver):
    sent = [Marker(text="go", code=7, time=-0.5), Marker(text="stop", time=0.25)]
    with (
        Rig("osc.out", port=receiver.getsockname()[1]) as out,
        Rig(Offline, port=0, message="Marker") as rig,
    ):
        for marker in sent:
            out.send("stream", pack(marker))
            rig.node.take(receiver.recv(2000))
        got, apart = rig.sent("out"), out.node.run.epoch - rig.node.run.epoch
    assert [(each.text, each.code) for each in got] == [("go", 7), ("stop", None)]
    assert [each.time - apart for each in got] == pytest.approx([-0.5, 0.25], abs=2e-4)


@pytest.mark.parametrize(
    ("tagged", "settings", "stamped", "says"),
    [
        (-0.25, {}, -0.25, False),
        (0.25, {}, 0, False),
        (-3600, {}, 0, True),
        (-0.25, {"time_tags": False}, 0, False),
    ],
)
def test_a_pose_takes_its_tag_only_if_that_can_be_when_it_was_measured(
    tagged, settings, stamped, says
):
    position = by_liblo("/sensepipe/position", "fff", "1", "2", "3")
    with Rig(Offline, port=0, **settings) as rig:
        rig.node.take(bundle(unix_time(rig, tagged), position))
        (pose,) = rig.sent("out")
    assert pose.replace(time=0) == Pose(position=vec(1, 2, 3), time=0)
    assert pose.time == pytest.approx(stamped, abs=1e-3)
    assert any("time tag is 3600 s" in line for line in rig.said) == says


def test_inner_bundles_with_different_times_are_different_markers():
    text, code = by_liblo("/sensepipe/text", "s", "a"), by_liblo("/sensepipe/code", "i", "3")
    with Rig(Offline, port=0, message="Marker") as rig:
        zero = unix_time(rig, 0)
        rig.node.take(bundle(zero, bundle(zero + 1, text), bundle(zero + 2, code)))
        got = [(each.text, each.code, round(each.time, 2)) for each in rig.sent("out")]
    assert got == [("a", None, 1), ("", 3, 2)]
