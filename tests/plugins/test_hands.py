"""track.hands against depth and labelled frames, and `Hands` on a screen, over OSC and in files."""

import csv
import shutil
import socket
from itertools import groupby

import numpy as np
import pytest
from PIL import Image
from scipy.spatial.transform import Rotation

from sensepipe import FINGERS, HAND_JOINTS, Hand, Hands, Pointer, Pose, pack, vec
from sensepipe.testing import Rig
from sensepipe_plugins.track.hand_shape import palm_orientation, pinch_and_grip
from sensepipe_plugins.track.landmarks.detector import Detector
from sensepipe_plugins.track.schmitt import SchmittTrigger
from support import color_people as people
from support.color_people import color_of, depth_at, repeated, still, timed, video
from support.command import ROOT

pytestmark = pytest.mark.usefixtures("models")


def hands_in(frames, **settings):
    return people.tracked("track.hands", frames, **settings)


def by_side(frame, **settings):
    return {hand.side: hand for hand in hands_in(repeated(frame, 3, rate=10), **settings)[-1]}


def simulated(buttons=0, **settings):
    with Rig("sim.hands", **settings) as rig:
        rig.send("pointer", Pointer(x=1, y=-0.5, buttons=buttons, wheel=5))
        rig.run(0.5)
        return rig.sent("hands")[-1].hands[0]


@pytest.fixture
def hands_up(data):
    return still(data, "jaimez-hands-up")


@pytest.mark.wine
def test_raised_hands_are_placed_from_colour_alone(hands_up):
    hands = by_side(color_of(hands_up))
    assert hands.keys() == {"left", "right"}
    for side, hand in hands.items():
        pixel = people.HANDS_UP[f"{side}_hand"]
        assert hands_up.intrinsics.pixel(hand.position) == pytest.approx(pixel, abs=8)
        assert hand.position[2] == pytest.approx(depth_at(hands_up, pixel), rel=0.1)
        _, back, to_wrist = Rotation.from_quat(hand.orientation).as_matrix().T
        assert back[2] > 0.7  # the palms face the camera
        assert to_wrist[1] < -0.8
        assert abs(hand.fingertips["thumb"][0]) < abs(hand.fingertips["little"][0])
        assert (list(hand.joints), tuple(hand.fingertips)) == (list(HAND_JOINTS), FINGERS)
        assert max(hand.pinch, hand.grip) < 0.4


def test_a_mirror_swaps_the_hands(hands_up):
    hands = by_side(people.mirrored(color_of(hands_up)))
    u, v = people.HANDS_UP["right_hand"]
    assert hands_up.intrinsics.pixel(hands["left"].position) == pytest.approx((639 - u, v), abs=8)


def test_depth_fixes_the_distance_through_holes_and_it_holds_when_depth_fails(hands_up):
    noise = np.random.default_rng(1).random(hands_up.depth.shape)
    spoilt = np.select([noise < 0.3, noise < 0.6], np.uint16([0, 1550]), hands_up.depth)
    frames = [hands_up.replace(depth=depth) for depth in (spoilt, spoilt, spoilt * 0, spoilt * 0)]
    _, measured, _, remembered = hands_in(timed(frames, rate=5), length=0.15)
    assert len(measured) == len(remembered) == 2
    for hands, tolerance in ((measured, 0.03), (remembered, 0.06)):
        for hand in hands:
            truth = depth_at(hands_up, people.HANDS_UP[f"{hand.side}_hand"])
            assert hand.position[2] == pytest.approx(truth, rel=tolerance)


def test_a_moving_hand_keeps_its_id_and_gives_its_velocity_in_the_room(hands_up):
    turn = Rotation.from_euler("y", 90, degrees=True)
    frame = color_of(hands_up).replace(pose=Pose(position=vec(0, 1, 0), orientation=turn.as_quat()))
    velocity = vec(0.3, -0.4, 0)
    frames = timed(people.moved(frame, 1.3, velocity * number / 30) for number in range(12))
    hands = [hand for (hand,) in hands_in(frames, most=1)]
    assert {hand.id for hand in hands} == {1}
    travelled = hands[-1].position - hands[2].position
    assert travelled == pytest.approx(turn.apply(velocity) * 9 / 30, abs=0.035)
    mean = np.mean([hand.velocity for hand in hands[5:]], axis=0)
    assert mean == pytest.approx(turn.apply(velocity), abs=0.12)


def states_of_the_right_hand(data, clip, first, last):
    found = hands_in(video(data, f"sign-{clip}.mkv", range(first, last + 1)))
    hands = [hand for each in found for hand in each if hand.side == "right"]
    assert len(hands) > 0.7 * len(found)
    return [state for state, _ in groupby((hand.pinching, hand.gripping) for hand in hands)]


def test_a_fist_grips_once_and_is_no_pinch(data):
    assert states_of_the_right_hand(data, "yes", 18, 36) == [(False, False), (False, True)]


def test_a_flat_hand_does_neither(data):
    assert states_of_the_right_hand(data, "thanks", 18, 28) == [(False, False)]


def test_a_beak_that_closes_is_a_pinch(data):
    states = states_of_the_right_hand(data, "bird", 32, 40)
    assert [pinching for pinching, _ in states] == [False] * (len(states) - 1) + [True]


def test_the_detector_rests_while_a_hand_is_followed(data, monkeypatch):
    runs, detect = [], Detector.detect
    monkeypatch.setattr(Detector, "detect", lambda *given: runs.append(1) or detect(*given))
    one_hand = repeated(color_of(still(data, "mazier-face")), 12)
    assert all(len(hands) == 1 for hands in hands_in(one_hand))
    assert len(runs) == 2
    hands_in(one_hand[:10], most=1)
    assert len(runs) == 3


@pytest.mark.parametrize("count", [1, 40])
def test_depth_with_no_colour_is_one_line_and_needs_no_models(hands_up, tmp_path, count):
    with Rig("track.hands", models=tmp_path) as rig:
        for frame in repeated(hands_up.replace(color=None), count):
            rig.send("frame", frame)
        assert [message.hands for message in rig.sent("hands")] == [()] * count
    (line,) = rig.said
    assert "no colour" in line


def test_a_level_that_hovers_or_spikes_does_not_flicker():
    trigger = SchmittTrigger(on=0.8, off=0.6, delay=0.06)
    levels = [0, 1, 0, 0.79, 0.81, 0.79, 1, 1, 1, 0.7, 0.61, 0, 0.7, 0.7, 0.5, 0.5, 0.5, 0.7]
    states = [trigger.update(level, number / 30) for number, level in enumerate(levels)]
    assert np.flatnonzero(states).tolist() == list(range(8, 16))


@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize(("buttons", "pinch", "grip"), [(0, 0, 0), (1, 1, 0), (2, 0, 1)])
def test_the_mouses_hand_has_the_shape_that_it_claims(side, buttons, pinch, grip):
    hand = simulated(buttons, side=side)
    assert hand.position == pytest.approx((0.3, -0.1, 0.45), abs=1e-3)
    assert (hand.pinching, hand.gripping) == (pinch, grip)
    joints = np.array([*hand.joints.values()])
    assert pinch_and_grip(joints, 0.185, vec(0, 0, 1)) == pytest.approx((pinch, grip), abs=0.35)
    assert abs(palm_orientation(joints, side == "right") @ hand.orientation) > 0.999


def test_each_drawn_bone_joins_two_joints_and_a_bare_palm_is_drawn_too():
    hand, bare = simulated(1), Hand(id=2, side="left", position=vec(0, 0, 1))
    with Rig("scene.hands") as rig:
        rig.send("hands", Hands(hands=(hand, bare)))
        things = rig.sent("scene")[-1].objects
    bones = things["1 bones"]
    half = Rotation.from_quat(bones.orientations).apply(bones.sizes * (0, 0.5, 0))
    ends = np.vstack([bones.positions + half, bones.positions - half])
    apart = np.linalg.norm(ends[:, None] - [*hand.joints.values()], axis=2)
    assert max(apart.min(axis=0).max(), apart.min(axis=1).max()) < 1e-5
    assert bones.color == "gold"
    assert things["2 joints"].positions.tolist() == [[0, 0, 1]]


def test_hands_cross_osc_whole():
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    sent = simulated(1), simulated(2, side="left").replace(id=2)
    with Rig("osc.in", port=port, message="Hands") as listen, Rig("osc.out", port=port) as tell:
        for hands in (sent, sent[1:], ()):
            tell.send("stream", pack(Hands(hands=hands)))
            while not (heard := listen.sent("out")):
                listen.wait(5)
            for one, other in zip(heard[-1].hands, hands, strict=True):
                assert (one.side, one.pinching) == (other.side, other.pinching)
                assert one.pinch_point == pytest.approx(other.pinch_point, abs=1e-6)
                assert one.joints.keys() == HAND_JOINTS.keys()


STROKE = """
class Stroke(Source):
    pointer: Out[Pointer]
    rate = 30

    def step(self):
        self.pointer.send(Pointer(x=self.now - 0.5, y=0, buttons=int(self.now < 0.7)))
"""


def test_a_pinch_draws_beads_in_the_example_and_is_recorded_and_exported(pipe):
    shutil.copytree(ROOT / "examples/hands", pipe.folder, dirs_exist_ok=True)
    mouse = (pipe.folder / "mouse.toml").read_text(encoding="utf-8")
    pipe.write(mouse + '[nodes.stroke]\ntype = "mine:Stroke"\n', STROKE)
    changes = ["hands.in.pointer=stroke", "window.size=[160, 120]", "window.rate=2"]
    flags = ["--virtual-time", "--for=1", "--snapshot=.", "--record=take.mcap"]
    pipe.run(*flags, *(f"--set={change}" for change in changes))
    red, green, blue = np.asarray(Image.open(pipe.folder / "window.png"), int)[..., :3].T
    assert np.ptp(np.nonzero((red > green + 40) & (blue > green))[0]) > 20
    pipe("export", "take.mcap", "--to=tables")
    table = (pipe.folder / "tables/hands.hands.csv").read_text(encoding="utf-8-sig")
    rows = list(csv.DictReader(table.splitlines()))
    assert [key for key, _ in groupby(row["pinching"] for row in rows)] == [
        "False",
        "True",
        "False",
    ]
    assert len(pipe.lines("tables/hands.hands.joints.csv")) == 1 + 21 * len(rows)
