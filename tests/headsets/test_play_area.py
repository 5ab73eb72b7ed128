"""Teleports, snap turns, vibration, and the simulated headset's hands."""

import math

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from sensepipe import (
    BadPipeline,
    Controller,
    Hand,
    Hands,
    Instances,
    Key,
    Model,
    PlayArea,
    Pointer,
    Pose,
    Rumble,
    Scene,
    vec,
)
from sensepipe.testing import Rig
from support.pictures import dot, is_red, middle_of, pixel_in_eye
from support.vr import withdraw

FLOOR = Model(mesh="box", size=(40, 0.1, 40), position=vec(0, -0.05, 0))
HEAD, HAND = vec(0.5, 1.6, 0.3), vec(0.7, 1.2, 0)
LEVEL_SHOT = math.sqrt(2 * 6 * 1.2)  # how far a stone goes from that hand, if 6 m at 45 degrees


def box(size, position, **more):
    return Model(mesh="box", size=size, position=vec(*position), **more)


def push(rig, *sticks, **hand):
    """Works the stick of `project.headset`'s right controller, a frame for each position."""
    for stick in sticks:
        rig.send("pose", Pose(position=HEAD, velocity=vec(0, 0, -0.2)))
        rig.send("right_controller", Controller(**{"position": HAND, "stick": stick, **hand}))
        rig.frame()


def landing(things, **settings):
    with Rig("project.headset", **settings) as rig:
        rig.send("ground", Scene(objects=things))
        push(rig, (0, 1), (0, 0))
        aimed, after = rig.sent("arc")
        head = rig.sent("head")[-1].position
    assert not after.objects
    if "teleport mark" not in aimed.objects:
        assert head.tolist() == HEAD.tolist()
        return None
    assert aimed.objects["teleport mark"].position == pytest.approx(head - (0, 1.6, 0), abs=0.03)
    return head - (0, 1.6, 0)


def test_a_teleport_puts_the_head_over_where_a_stone_would_land():
    assert landing({"floor": FLOOR}) == pytest.approx([0.7, 0, -LEVEL_SHOT], abs=0.01)
    stage = {"floor": FLOOR, "stage": box((4, 0.4, 4), (0, 0.2, -4))}
    assert landing(stage) == pytest.approx([0.7, 0.4, -math.sqrt(2 * 6 * 0.8)], abs=0.01)
    assert landing(stage, teleport_onto=["floor"]) is None


def ramp(degrees):
    turn = Rotation.from_euler("x", degrees, degrees=True).as_quat()
    return {"ramp": box((3, 0.01, 3), (0.7, 0, -LEVEL_SHOT), orientation=turn)}


def test_copies_and_gentle_slopes_can_be_stood_on():
    places = np.float32([(9, 0, 9), (0, -1, -3)])
    tiles = Instances(
        mesh="box", positions=places, sizes=np.float32([0, 2]), position=vec(0, 0, -1)
    )
    assert landing({"tiles": tiles})[1] == pytest.approx(0, abs=1e-6)
    assert landing(ramp(25)) is not None


@pytest.mark.parametrize(
    "things",
    [
        {"ball": Model(mesh="sphere", position=vec(9, 0, 0), size=1.0)},
        {"water": FLOOR.replace(solid=False)},
        ramp(45),
        {"floor": FLOOR, "wall": box((9, 3, 0.02), (0, 1.5, -2))},
        {"floor": FLOOR, "wall reached through": box((9, 3, 0.02), (0, 1.5, 0.1))},
        {"floor": FLOOR, "wall too near": box((9, 3, 0.02), (0, 1.5, -LEVEL_SHOT - 0.1))},
        {"floor": FLOOR, "low roof": box((2, 0.02, 2), (0.7, 1.4, -LEVEL_SHOT))},
        {"post": box((0.08, 1, 0.08), (0.7, -0.5, -LEVEL_SHOT))},
    ],
    ids=lambda things: list(things)[-1],
)
def test_nobody_lands_where_one_cannot_stand(things):
    assert landing(things) is None


def test_a_hand_that_is_lost_while_it_aims_goes_nowhere():
    with Rig("project.headset") as rig:
        rig.send("ground", Scene(objects={"floor": FLOOR}))
        push(rig, (0, 1))
        push(rig, (0, 0), tracked=False)
        push(rig, (0, 0))
        assert rig.sent("play_area") == []


def test_a_snap_turn_is_about_the_head_once_for_each_push_and_adds_no_speed():
    palm = Hand(id=1, side="left", position=HAND, joints={"wrist": HEAD}, velocity=vec(1, 0, 0))
    with Rig("project.headset", snap_turn_deg=90) as rig:
        rig.send("tracked_hands", Hands(hands=(palm,)))
        push(rig, (0, 0), (1, 0), (0.5, 0), (1, 0))
        (before, *_, after), hands = rig.sent("right_hand"), rig.sent("hands")
        head, view = rig.sent("head")[-1], rig.sent("views")[1].views[0]
    assert head.position == pytest.approx(HEAD)
    assert (*head.velocity, *head.angular_velocity) == pytest.approx([0.2, 0, 0, 0, 0, 0])
    assert view.view[2, :3] == pytest.approx([-1, 0, 0])  # backward
    assert after.position == pytest.approx(HEAD + vec(0.3, -0.4, 0.2))
    assert before.toward(after, 0.5).position == pytest.approx(HAND)
    (palm,) = hands[1].hands
    assert (*palm.position, *palm.joints["wrist"]) == pytest.approx([*after.position, *HEAD])
    assert palm.velocity == pytest.approx([0, 0, 1])
    assert hands[1].play_area == after.play_area != before.play_area


def test_a_stick_moves_nobody_unless_that_is_asked_for():
    with Rig("project.headset") as rig:
        push(rig, (1, 0), (0, 0), (0, 1), (0, 0))
        assert rig.sent("play_area") == rig.sent("arc") == []


def test_the_arrows_turn_and_teleport_a_dk2():
    with Rig("project.headset", snap_turn_deg=90) as rig:
        rig.send("ground", Scene(objects={"floor": FLOOR}))
        rig.send("pose", Pose(position=vec(0, 1.6, 0)))
        for name in ("left", "up"):
            rig.send("keys", Key(name=name))
            rig.send("keys", Key(name=name, pressed=False))
            rig.frame()
            rig.frame()
        x, y, z = rig.sent("head")[-1].position
    assert (x < -3, y, abs(z) < 0.2) == (True, pytest.approx(1.6), True)


def script(folder, rows):
    (folder / "hand.csv").write_text("\n".join(rows))
    return str(folder / "hand.csv")


@pytest.mark.wine
def test_the_picture_and_every_pose_move_in_the_same_frame(tmp_path):
    sticks = [(0, 0, 1), (0.15, 0, 0), (0.25, -1, 0), (0.35, 0, 0)]
    rows = [f"{time},0.2,1.2,-0.3,{x},{y}" for time, x, y in sticks]
    path = script(tmp_path, ["time,x,y,z,stick_x,stick_y", *rows])
    point = vec(-6, 2, -12)
    with Rig("sim.headset", right_path=path, size=(240, 120), rate=10, snap_turn_deg=30) as rig:
        rig.send("ground", Scene(objects={"floor": FLOOR}))
        rig.send("scene", Scene(objects={"dot": dot(point).replace(size=1.0)}))
        rig.run()
        heads, hands, photos = (rig.sent(port) for port in ("head", "right_hand", "photos"))
    assert heads[2].position == pytest.approx([0.2, 1.6, -0.3 - LEVEL_SHOT], abs=0.01)
    assert Rotation.from_quat(heads[3].orientation).as_rotvec(True) == pytest.approx([0, 30, 0])
    for head, hand, photo in zip(heads, hands, photos, strict=True):
        assert head.from_room(hand.position) == pytest.approx([0.2, -0.4, -0.3])
        assert not (head.velocity.any() or hand.velocity.any())
        turn = Rotation.from_quat(head.orientation)
        eye = head.position + turn.apply([-0.0315, 0, 0])
        expected = pixel_in_eye(point, eye, turn, (-1, 1, -1, 1), (120, 120))
        assert middle_of(is_red(photo.pixels[:, :120])) == pytest.approx(expected, abs=1)
    is_cyan = [(photo.pixels == (0x35, 0xE0, 0xFF)).all(axis=2).any() for photo in photos]
    assert is_cyan == [True, True, False, False, False]


def test_a_node_moves_the_play_area_with_a_hand_that_is_lost(tmp_path):
    path = script(tmp_path, ["time,x,y,z", "0,0,1,-1", "0.05,,,", "1,,,"])
    with Rig("sim.headset", left_path=path, size=(16, 8), rate=10) as rig:
        rig.run(0.2)
        rig.send("move_to", PlayArea(position=vec(5, 2, 0), yaw=math.pi))
        rig.run(0.1)
        head, hand = rig.sent("head")[-1], rig.sent("left_hand")[-1]
    assert (*head.position, *hand.position) == pytest.approx([5, 3.6, 0, 5, 3, 1])
    assert (hand.tracked, hand.side) == (False, "left")


def test_the_mouse_and_keys_work_each_hand_apart_from_the_head():
    def work(*events):
        for event in events:
            port, event = (rig.node.keys, Key(name=event)) if type(event) is str else event
            port.send(event.replace(time=rig.now))
            rig.run(0.1)
        rig.run(1)
        return [rig.sent(port)[-1] for port in ("head", "left_hand", "right_hand")]

    with Rig("sim.headset", size=(16, 8), rate=10) as rig:
        mouse, keys = rig.node.pointer, rig.node.keys
        drag = (mouse, Pointer(x=0.5, y=0.25, wheel=5, buttons=1))
        head, left, right = work("left_shift", drag, "space", "m", "up")
        assert right.position - head.position == pytest.approx([0.48, -0.1, -0.6])
        assert (right.buttons, right.stick, left.buttons) == (1 + 2 + 4, (0, 1), 0)
        twist = (mouse, Pointer(x=0, y=0.25, wheel=5, buttons=4))
        lifted = [(keys, Key(name=name, pressed=False)) for name in ("left_shift", "m", "g")]
        head, left, right = work("left_control", "g", "n", "b", "left", twist, *lifted)
    assert (left.buttons, left.stick, right.buttons) == (2 + 8 + 16, (-1, 0), 2)
    assert Rotation.from_quat(left.orientation).as_rotvec(True) == pytest.approx([0, 60, 0])
    assert head.orientation == pytest.approx([0, 0, 0, 1])


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        (["time,yaw", "0,0"], "has no column x"),
        (["time,x,y,z,grip", "0,0,0,0,2"], "line 2 has a grip that is not from 0 to 1"),
        (["time,x,y,z,buttons", "0,0,0,0,0.5"], "not a whole number"),
        (["time,x,y,z,Stick X", "0,0,0,0,100"], "stick that is not from -1 to 1"),
    ],
)
def test_a_faulty_script_is_refused(tmp_path, rows, words):
    with pytest.raises(BadPipeline, match=words):
        Rig("sim.headset", left_path=script(tmp_path, rows))


def test_a_vibration_is_shown_and_recorded_and_ends_with_its_sender():
    with Rig("sim.headset", size=(64, 32), rate=5) as rig:
        rig.send("rumble", Rumble(side="left", seconds=0.3))
        rig.run(0.5)
        rig.send("rumble", Rumble(seconds=2, amplitude=1))
        rig.run(0.2)
        withdraw(rig, "rumble")
        rig.run(0.2)
        felt = [(each.time, each.side, each.amplitude) for each in rig.sent("rumbled")]
        shown = [photo.pixels.any() for photo in rig.sent("photos")]
    both = [(0.6, "left", 1), (0.6, "right", 1), (0.8, "left", 0), (0.8, "right", 0)]
    assert [(round(time, 6), *rest) for time, *rest in felt] == [(0, "left", 0.5), *both]
    assert shown == [True, True, False, True, False]


@pytest.mark.parametrize("fault", [{"seconds": 60}, {"seconds": math.nan}, {"amplitude": 2}])
def test_a_vibration_without_end_is_refused(fault):
    with pytest.raises(ValueError, match=next(iter(fault))):
        Rumble(**fault)
