"""`vrpn.tracker`, on a real server's capture and on messages laid out as VRPN's source has them."""

import itertools
import socket
import struct
import threading
from contextlib import suppress

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from sensepipe import BadPipeline, DeviceError, NoDevice
from sensepipe.testing import Rig
from support.command import ROOT
from support.vrpn import ANALOG, BUTTON, POSE, STATES, Lab, message, opening, pose


@pytest.fixture
def lab():
    with Lab() as lab:
        yield lab


def serve_in_odd_pieces(lab, data):
    sizes, start = itertools.cycle([1, 7, 23, 2, 301, 24, 1500, 89]), 0
    while start < len(data):
        lab.send(data[start : (start := start + next(sizes))], then=0.005)


@pytest.mark.wine
@pytest.mark.parametrize("sensor", [0, 1])
def test_a_real_servers_reports_all_come_with_the_right_turn(lab, data, sensor):
    rig = lab.open(sensor=sensor)
    serve_in_odd_pieces(lab, (data / "vrpn/spin.bin").read_bytes())
    poses = rig.sent("pose")
    assert len(poses) == 230 and all(each.tracked and not each.position.any() for each in poses)
    turns = Rotation.from_quat([each.orientation for each in poses])
    steps = (turns[1:] * turns[:-1].inv()).as_rotvec()
    assert (steps[:, 1] > 0).all() and steps.sum(axis=0) == pytest.approx([0, 6.2, 0], abs=0.1)
    for each in poses[3:]:
        assert each.angular_velocity == pytest.approx([0, np.pi / 2, 0], abs=0.01)
    times = [each.time for each in poses]
    assert times == sorted(times) and 0 <= times[0] < times[-1] <= rig.now
    assert lab.client.recv(100) == (data / "vrpn/spin.bin").read_bytes()[:24] and not rig.said


def test_a_real_servers_buttons_all_come(lab, data):
    rig = lab.open("Wand", button_names=["space"])
    serve_in_odd_pieces(lab, (data / "vrpn/spin.bin").read_bytes())
    # Both are down as it connects, and then come the 16 changes.
    expected = [(name, turn % 2 == 0) for turn in range(9) for name in ("space", "1")]
    assert [(key.name, key.pressed) for key in rig.sent("buttons")] == expected
    assert not rig.sent("pose") and not rig.said


def test_a_z_up_rig_in_millimetres_is_brought_into_the_room(lab):
    settings = {"position": [10, 0, 0], "rotation_deg": [90, 0, 0], "offset": [0, 0, -0.1]}
    rig = lab.open(up="z", units="mm", **settings)
    # A metre to the server's right, two forward and three up, and looking at the ceiling.
    lab.send(opening() + pose(0, (1000, 2000, 3000), Rotation.from_euler("x", np.pi / 2).as_quat()))
    lab.send(pose(0.01, turn=Rotation.from_euler("z", np.pi / 2).as_quat()))
    upward, leftward = rig.sent("pose")
    assert upward.position == pytest.approx([8, 3.1, -1])
    assert Rotation.from_quat(upward.orientation).apply([0, 0, -1]) == pytest.approx([0, 1, 0])
    assert Rotation.from_quat(leftward.orientation).apply([0, 0, -1]) == pytest.approx([0, 0, 1])


@pytest.mark.parametrize("is_stamped", [True, False])
def test_times_are_on_our_clock_and_velocities_follow_them(lab, is_stamped):
    rig = lab.open()
    lab.send(opening())
    taken = []
    for number in range(40):
        late = 0.006 * (is_stamped and number % 3 == 2)
        taken.append(rig.now)
        rig._clock.advance(late)
        lab.send(pose(taken[-1] * is_stamped, (taken[-1] ** 2, 0, 0)), then=0.01 - late)
    poses = rig.sent("pose")
    assert [each.time for each in poses] == pytest.approx(taken, abs=1e-4)
    assert poses[-1].velocity == pytest.approx([2 * taken[-1], 0, 0], abs=1e-3)


def test_buttons_and_analogs_keep_the_servers_moment(lab):
    rig = lab.open()
    lab.send(opening() + pose(5), then=0.05)
    lab.send(
        message(BUTTON, struct.pack(">2i", 3, 1), 5.02)
        + message(ANALOG, struct.pack(">3d", 2, 0.5, -1), 5.03)
    )
    ((key,), (analogs,)) = rig.sent("buttons"), rig.sent("analogs")
    assert (key.name, key.pressed, analogs.channels) == ("3", True, (0.5, -1))
    assert (key.time, analogs.time) == pytest.approx((0.02, 0.03), abs=1e-5)


@pytest.mark.parametrize(
    "meanwhile", [b"", pose(1, sensor=1), pose(1, [np.nan] * 3), pose(1, turn=[0] * 4)]
)
def test_a_silent_sensor_is_lost_once_and_found_again(lab, meanwhile):
    rig = lab.open()
    lab.send(opening() + pose(0, (1, 2, 3)))
    for _ in range(4):
        lab.send(meanwhile, then=0.1)
    lab.send(pose(2, (4, 5, 6)))
    states = [(each.tracked, each.position[0]) for each in rig.sent("pose")]
    assert states == [(True, 1), (False, 1), (True, 4)]


def test_it_lets_go_when_the_server_goes_and_comes_back_with_it(lab):
    rig = lab.open()
    lab.send(opening() + pose(0) + message(STATES, struct.pack(">3i", 2, 0, 1)))
    lab.client.close()
    rig.wait(1)
    assert [each.tracked for each in rig.sent("pose")] == [True, False]
    assert [(key.name, key.pressed) for key in rig.sent("buttons")] == [("1", True), ("1", False)]
    rig.wait(0.01)
    lab.accept()
    lab.send(opening("Wand"))  # it has yet to load the rest
    lab.idle(3)
    lab.idle(1)
    lab.accept()
    lab.send(opening() + pose(0, (7, 0, 0)))
    assert [each.position[0] for each in rig.sent("pose")] == [7]


def test_a_name_that_the_server_lacks_lists_those_that_it_has(lab):
    lab.open("head")
    lab.send(opening("Wand", "VRPN Control", "Head\x1b"))
    with pytest.raises(DeviceError, match=r'no device "head"\. It has: Head, Wand\.$'):
        lab.idle(3)


@pytest.mark.parametrize(
    "reports, advice",
    [
        (pose(0) + pose(0, sensor=1), "sensor 2 is awaited. Those that report are: 0, 1."),
        (b"", "Head has sent nothing yet."),
        (pose(0, (0, 1700, 0), sensor=2) * 3, 'Is units = "mm"?'),
    ],
    ids=["others", "none", "far"],
)
def test_a_sensor_that_gives_nothing_usable_is_mentioned_once(lab, reports, advice):
    rig = lab.open(sensor=2)
    lab.send(opening() + reports)
    lab.idle(3)
    lab.idle(3)
    assert len(rig.said) == 1 and advice in rig.said[0] and not rig.sent("pose")


@pytest.mark.parametrize(
    "data, complaint",
    [
        (b"SSH-2.0", "no VRPN server"),
        (b"", "sent no VRPN greeting"),
        (b"vrpn: ver. 06.04  0".ljust(24, b"\0"), "speaks VRPN 06.04"),
        (opening() + struct.pack(">6i", 2**31 - 1, 0, 0, 0, 0, 0), "2147483647 bytes"),
        (opening() + bytes(24), "of 0 bytes"),
        (opening() + message(-1, bytes(8), sender=-5), "number -5"),
        (opening() + message(POSE, bytes(16)), "too short"),
        (opening() + message(ANALOG, b""), "too short"),
        (opening() + message(ANALOG, struct.pack(">2d", np.nan, 0)), "miscounts"),
        (opening() + message(STATES, struct.pack(">2i", 2**30, 0)), "miscounts"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_not_vrpn_is_one_line(lab, data, complaint):
    lab.open()
    with pytest.raises(DeviceError, match=complaint) as caught:
        lab.send(data)
        lab.idle(3)
    assert "\n" not in str(caught.value)


def test_damage_anywhere_in_a_stream_is_never_a_crash():
    whole = (
        opening() + pose(0) + pose(0.01) + message(STATES, struct.pack(">2i", 1, 1)) + pose(0.02)
    )
    chance, outcomes = np.random.default_rng(0), set()
    for _ in range(150):
        damaged = np.frombuffer(whole, np.uint8).copy()
        damaged[chance.integers(24, len(whole), 3)] = chance.integers(256, size=3)
        with suppress(DeviceError), Lab() as lab:
            rig = lab.open()
            lab.send(damaged.tobytes())
            outcomes |= {each.is_finite() for each in rig.sent("pose")}
    assert outcomes == {True}


@pytest.mark.parametrize("address", ["Head", "@lab", "Head@lab:0", "Head@lab:70000", "Head@a b"])
def test_a_faulty_address_is_named(address):
    with pytest.raises(BadPipeline, match="Head@localhost"):
        Rig("vrpn.tracker", address=address)


def test_no_server_is_no_device():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        rig = Rig("vrpn.tracker", address=f"Head@tcp://127.0.0.1:{unused.getsockname()[1]}")
        with pytest.raises(NoDevice, match="no VRPN server answers"), rig:
            pass


def test_the_example_draws_for_a_tracked_head(pipe):
    def serve():
        with listener.accept()[0] as client:
            client.sendall(opening() + pose(0, (0, 0, 1.6)))
            while client.recv(100):
                pass

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        port = listener.getsockname()[1]
        settings = [f"head.address=Head@127.0.0.1:{port}", "window.size=[64,48]"]
        flags = ["--headless", "--for=1", *(f"--set={each}" for each in settings)]
        result = pipe.run(*flags, file=ROOT / "examples/vrpn/lab.toml")
    assert result.stderr == "" and result.nodes["head"]["steps"] and result.nodes["window"]["steps"]
