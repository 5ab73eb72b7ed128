"""`openvr.headset`, through the real loader over a stand-in runtime."""

import signal

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from sensepipe import Model, Rumble, Scene, vec
from sensepipe.testing import Rig
from support.command import eventually
from support.pictures import dot, is_red, middle_of, pixel_in_eye
from support.pose_age import check_pose_age
from support.steamvr import SIZE, TANGENTS, SteamVR, build_runtime
from support.vr import withdraw

NO_FOCUS, REQUEST_FAILED, NO_HEADSET, MISMATCHED_MANIFEST = 101, 1, 108, 15
PIPELINE = """
[nodes.headset]
type = "openvr.headset"
fallback = "sim.headset"
size = [480, 200]
background = "#408020"
"""


@pytest.fixture(scope="module")
def runtime(tmp_path_factory):
    return build_runtime(tmp_path_factory.mktemp("steamvr"))


@pytest.fixture
def vr(runtime, pipe, monkeypatch):
    vr = SteamVR(runtime, pipe.folder)
    pipe.environment |= vr.environment
    pipe.write(PIPELINE)
    for name, value in vr.environment.items():
        monkeypatch.setenv(name, value)
    yield vr
    assert not vr.misuses


def frame(rig, **objects):
    rig.send("scene", Scene(objects=objects))
    rig.wait(0.01)


@pytest.mark.parametrize(("seed", "samples"), [(0, 1), (1, 1), (2, 4), (3, 4)])
def test_a_point_lands_on_its_pixel_in_each_eye(vr, seed, samples):
    rng = np.random.default_rng(seed)
    turn, head, room = (
        Rotation.random(rng=rng),
        rng.uniform(-2, 2, 3),
        Rotation.from_euler("y", 0.5),
    )
    cants = [Rotation.from_euler("y", angle) for angle in (0.17, -0.17)]
    offsets = [(-0.03, 0.002, 0.015), (0.034, -0.002, 0.015)]
    vr.set(eyes=[np.c_[c.as_matrix(), o] for c, o in zip(cants, offsets, strict=True)])
    vr.place(0, head, turn)
    point = head + turn.apply(rng.uniform((-0.1, -0.1, -0.6), (0.1, 0.1, -0.4)))
    placing = {"position": [1, 0, 2], "rotation_deg": [np.degrees(0.5), 0, 0]}
    with Rig("openvr.headset", samples=samples, **placing) as rig:
        frame(rig, dot=dot(room.apply(point) + vec(1, 0, 2)))
        assert rig.sent("head")[-1].position == pytest.approx(room.apply(head) + vec(1, 0, 2), 1e-5)
    for picture, cant, offset, tangents in zip(vr.seen(), cants, offsets, TANGENTS, strict=True):
        expected = pixel_in_eye(point, head + turn.apply(offset), turn * cant, tangents, SIZE)
        assert middle_of(is_red(picture)) == pytest.approx(expected, abs=0.7)


@pytest.mark.wine
def test_pictures_are_rgba8_and_coded_as_srgb_once(vr):
    with Rig("openvr.headset", background="#408020") as rig:
        frame(rig)
    assert (vr.format, vr.color_space) == (0x8058, 1)
    assert (vr.seen() == (64, 128, 32)).all()
    assert not vr.running


@pytest.mark.parametrize(
    ("since_vsync", "drawing", "photons", "source"),
    [
        (0.0075, 0, 0.0195, "openvr"),  # still in the running start, 2.5 ms before a refresh
        (0.002, 0.005, 0.020, "openvr"),
        (0.001, 0.014, 0.030, "openvr"),  # too late for the refresh at 0.013
        (0, 0, 0.020, "predicted"),
    ],
)
def test_a_frame_is_timed_by_the_headsets_refreshes(vr, since_vsync, drawing, photons, source):
    vr.set(since_vsync=since_vsync)
    with Rig("openvr.headset") as rig:
        rig.node.run.virtual = False
        rig.node.step = lambda: rig._clock.advance(drawing)
        frame(rig)
        (shown,) = rig.sent("shown")
    assert (shown.time, shown.period) == pytest.approx((photons, 0.01), abs=1e-6)
    assert shown.source == source


def test_unlit_grey_is_128(vr):
    with Rig("openvr.headset") as rig:
        frame(rig, room=Model(mesh="box", size=20.0, color="#808080", lit=False))
    assert (vr.seen() == 128).all()


def test_what_the_runtime_binds_does_not_upset_the_next_frame(vr):
    things = {
        "ball": Model(mesh="sphere", size=0.3, position=vec(0, 1.5, -1)),
        "floor": Model(mesh="plane", size=2, position=vec(0, 1.2, -1), shadow=False),
    }
    with Rig("openvr.headset") as rig:
        frame(rig, **things)
        first = vr.seen()
        rig.wait(0.01)
    assert vr.frames == 2
    assert (vr.seen() == first).all()


def test_the_head_predicts_to_the_pose_that_the_runtime_gave(vr):
    turn = Rotation.from_euler("x", 0.3)
    vr.place(0, (1, 1.5, 2), turn, velocity=(0.5, 0, 0), spin=(0, 2, 0))
    with Rig("openvr.headset", seated=True) as rig:
        frame(rig)
        head = rig.sent("head")[0]
    assert (head.time, vr.space) == (0, 0)
    assert head.predicted(0.02).position == pytest.approx([1, 1.5, 2])
    assert head.predicted(0.02).orientation == pytest.approx(turn.as_quat(), abs=1e-6)


def test_controllers(vr):
    vr.set(hands=(4, 2))
    vr.place(4, (-0.2, 1, 0))
    vr.place(2, (0.3, 1.1, 0), Rotation.from_euler("y", np.pi))
    with Rig("openvr.headset") as rig:
        vr.hold("left", "knuckles", ["trigger", "b"], 1, thumbstick=(0.5, -0.25))
        vr.hold("right", "knuckles", ["grip", "thumbstick", "a"], 0.25)
        frame(rig)
        vr.place(4, (0, 0, 0), valid=False)
        frame(rig)
        (left, lost), (right, _) = rig.sent("left_hand"), rig.sent("right_hand")
    assert (left.buttons, left.trigger, left.stick) == (1 + 4, 1, (0.5, -0.25))
    assert (right.buttons, right.trigger) == (2 + 8 + 16, 0.25)
    assert right.position == pytest.approx([0.3, 1.1, 0])
    assert abs(right.orientation) == pytest.approx([0, 1, 0, 0], abs=1e-6)
    assert (lost.tracked, lost.buttons, lost.trigger) == (False, 0, 0)
    assert lost.position == pytest.approx([-0.2, 1, 0])


TOUCH = {"trigger": 1, "grip": 2, "joystick": 8}
WAND = {"trigger": 1, "grip": 2, "application_menu": 4, "trackpad": 8}


@pytest.mark.parametrize(
    ("controller", "side", "bits"),
    [
        ("knuckles", "left", {"trigger": 1, "grip": 2, "b": 4, "thumbstick": 8, "a": 16}),
        ("knuckles", "right", {"trigger": 1, "grip": 2, "b": 4, "trackpad": 8, "a": 16}),
        ("vive_controller", "left", WAND),
        ("generic", "right", WAND),
        ("holographic_controller", "right", WAND | TOUCH),
        ("oculus_touch", "left", TOUCH | {"y": 4, "x": 16}),
        ("vive_cosmos_controller", "left", TOUCH | {"y": 4, "x": 16}),
        ("hpmotioncontroller", "right", TOUCH | {"b": 4, "a": 16}),
    ],
)
def test_each_button_has_a_bit_of_its_own_and_the_motor_is_bound(vr, controller, side, bits):
    vr.set(hands=(1, 1))
    vr.place(1, (0, 1, 0))
    with Rig("openvr.headset", detail=0.05) as rig:
        rig.send("rumble", Rumble(side=side, amplitude=0.25, seconds=0.02, frequency=100))
        for button in bits:
            vr.hold(side, controller, [button])
            frame(rig)
        assert [hand.buttons for hand in rig.sent(f"{side}_hand")] == list(bits.values())
    assert vr.felt(side, controller) == [pytest.approx([0.02, 100, 0.25])]
    assert vr.felt("left" if side == "right" else "right", controller) == []


@pytest.mark.parametrize(("fails", "seconds"), [(False, 0.3), (True, 0.1)])
def test_a_long_vibration_goes_in_pieces_so_that_it_can_stop(vr, fails, seconds):
    vr.set(hands=(1, 2))
    with Rig("openvr.headset", detail=0.05, size=(16, 8)) as rig:
        rig.send("rumble", Rumble(seconds=0.3))
        rig.wait(0.009)
        if fails:
            withdraw(rig, "rumble")
        for _ in range(40):
            rig.wait(0.009)
    for side in ("left", "right"):
        assert (
            seconds - 1e-6 <= sum(pulse[0] for pulse in vr.felt(side, "knuckles")) < 1.1 * seconds
        )


@pytest.mark.wine
def test_a_runtime_that_refuses_the_bindings_still_gives_buttons(vr):
    vr.set(hands=(1, 2), manifest_error=MISMATCHED_MANIFEST)
    vr.place(1, (0, 1, 0))
    with Rig("openvr.headset") as rig:
        vr.hold("left", "vive_controller", ["grip", "trackpad"], 0.5, trackpad=(1, 0))
        rig.send("rumble", Rumble(side="left", amplitude=0.5, seconds=0.025))
        frame(rig)
        (hand,) = rig.sent("left_hand")
        for _ in range(4):
            frame(rig)
    assert [pulse[0] for pulse in vr.felt("left", None)] == pytest.approx([0.002] * 3)
    assert (hand.buttons, hand.trigger, hand.stick) == (2 + 8, 0.5, (1, 0))
    assert "refuses the controllers' bindings (mismatched action manifest)" in rig.said[0]


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        ({"position": (0, 0, 0), "valid": False}, []),
        ({"position": (np.nan, 0, 0)}, []),
        ({"position": (0, 0, 0), "valid": False, "there": False}, ["the headset is unplugged."]),
    ],
)
def test_lost_tracking_holds_the_view(vr, fault, said):
    vr.place(0, (1, 1.5, 2), Rotation.from_euler("y", 0.2), velocity=(1, 0, 0))
    with Rig("openvr.headset") as rig:
        frame(rig, dot=dot((1, 1.5, 1)))
        before = vr.seen()
        vr.place(0, **fault)
        rig.wait(0.01)
        rig.wait(0.01)
        head = rig.sent("head")[-1]
    assert is_red(before).any()
    assert (vr.seen() == before).all()
    assert (head.tracked, head.position.tolist(), rig.said) == (False, [1, 1.5, 2], said)


def test_losing_the_focus_is_no_fault(vr):
    with Rig("openvr.headset") as rig:
        vr.set(wait_error=NO_FOCUS)
        frame(rig)
        vr.set(wait_error=0)
        frame(rig)
    assert rig.said == []
    assert vr.frames == 1


def test_the_mirror_shows_both_eyes_and_quitting_ends_the_run(pipe, desktop, vr):
    run = pipe.start("run", "openvr.toml", "--set=headset.size=[480, 200]")
    eventually(lambda: vr.frames > 3)
    window = desktop.xdotool("search", "--name", "openvr")
    shape = dict(
        line.split("=") for line in desktop.xdotool("getwindowgeometry", "--shell", window).split()
    )
    left, top = int(shape["X"]), int(shape["Y"])
    mirror = desktop.screenshot()[top : top + 200, left : left + 480]
    assert abs(mirror - np.hstack(vr.seen())).max() <= 1
    assert mirror.std() > 30
    vr.set(quit=1)
    assert "asked it to quit" in run.communicate()[1]
    assert (run.returncode, vr.acknowledged, vr.running) == (0, 1, False)


def test_the_poses_age_is_the_time_from_reading_it_to_handing_over(pipe, vr):
    check_pose_age(pipe, "sensepipe_plugins.openvr.headset:OpenVRHeadset")


def test_a_runtime_that_dies_is_waited_for(pipe, vr):
    run = pipe.start("run", "p.toml", "--headless")
    eventually(lambda: vr.frames)
    vr.set(init_error=NO_HEADSET, wait_error=REQUEST_FAILED)
    eventually(lambda: not vr.running)
    vr.set(frames=0, wait_error=0, init_error=0)
    eventually(lambda: vr.frames)
    run.send_signal(signal.SIGINT)
    said = [line.partition("] ")[2] for line in run.communicate()[1].splitlines() if "] " in line]
    assert said == [
        "headset: disconnected: SteamVR has stopped answering. Waiting for it to come back.",
        "headset: connected again.",
    ]
    assert run.returncode == 130


def test_with_no_headset_the_simulator_stands_in(pipe, vr):
    vr.set(init_error=NO_HEADSET)
    fallback = pipe.run("--for=0.1").nodes["headset"]["fallback"]
    assert fallback == "sim.headset stands in for openvr.headset: SteamVR finds no headset."


def test_any_other_fault_is_put_in_words(pipe, vr):
    vr.set(init_error=117)
    assert "cannot be started: another app launching." in pipe.run(status=1).stderr
