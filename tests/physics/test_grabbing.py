"""Hands that grab, carry and throw."""

import math

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from sensepipe import Controller, Hand, Hands, Joint, Model, Pointer, vec
from sensepipe.testing import Rig
from support.command import ROOT
from support.physics import FLOOR, G, ball, block, world
from support.vr import withdraw

GRIP = 2
FLOATING = {"gravity": [0, 0, 0]}
UP = vec(0, 1, 0)


def controller(position, closed=True, **more):
    return Controller(position=position, buttons=GRIP * closed, side="right", **more)


def palm(position, closed=True, id=1, **more):
    tips = dict.fromkeys(("thumb", "index"), position)
    more = {"side": "left", "pinching": closed, "fingertips": tips, **more}
    return Hand(id=id, position=position + vec(0, 0.03, 0.12), **more)


def pinch(position, closed=True, **more):
    return Hands(hands=(palm(position, closed, **more),))


def move(w, seconds, hand_at, rate=90):
    """Sends the hand from just after 0 until `seconds`, at which the clock is left."""
    for frame in range(1, round(seconds * rate) + 1):
        w.run(1 / rate)
        w.rig.send("hands", hand_at(frame / rate))


def take(w, position, hand=controller):
    w.run(0.01)
    w.rig.send("hands", hand(position))


def actions(w):
    return [grab.action for grab in w.rig.sent("grabs")]


def eased(time, seconds):
    """Minimum jerk, from 0 to 1."""
    share = min(time / seconds, 1)
    return 10 * share**3 - 15 * share**4 + 6 * share**5


def speed_of(model):
    return math.hypot(*model.velocity)


@pytest.mark.wine
def test_a_held_block_keeps_its_place_in_a_hand_that_moves_and_turns():
    def hand_at(time):
        turn = Rotation.from_rotvec(vec(1, 1, 0) * eased(time, 0.5))
        return vec(0.05, 0.02, 0) + vec(0.2, 0.3, 0) * eased(time, 0.5), turn

    with world({"floor": FLOOR, "block": block()}) as w:
        take(w, hand_at(0)[0])
        move(w, 0.55, lambda t: controller(hand_at(t)[0], orientation=hand_at(t)[1].as_quat()))
        (rumble,) = w.rig.sent("rumble")
    assert (rumble.side, rumble.seconds < 0.1) == ("right", True)
    assert len(w.scenes) > 50
    for scene in w.scenes[2:]:
        (place, turn), held = hand_at(scene.time - 0.01), scene.objects["block"]
        assert math.dist(held.position, place + turn.apply([-0.05, 0, 0])) < 0.003
        assert (Rotation.from_quat(held.orientation) * turn.inv()).magnitude() < 0.02


@pytest.mark.parametrize(
    "hand", [controller(vec(0.2, 0.02, 0)), controller(vec(0, 0.02, 0), tracked=False)]
)
def test_a_hand_that_is_out_of_reach_or_lost_grabs_nothing(hand):
    with world({"floor": FLOOR, "block": block()}) as w:
        take(w, None, lambda _: hand)
        w.run(0.05)
        assert actions(w) == []


def landing_error(w, place, velocity):
    """As a share of the distance, where it comes back down through the height that it left."""
    flight = 2 * velocity[1] / G
    w.scenes.clear()
    w.run(flight * 1.2)
    falling = np.array([m.position for m in w.states("ball") if m.velocity[1] < 0])[::-1]
    landed = [np.interp(place[1], falling[:, 1], axis) for axis in falling.T]
    aimed = place + flight * velocity * (1, 0, 1)
    return math.dist(landed, aimed) / math.dist(place, aimed)


@pytest.mark.parametrize(
    ("hand", "rate", "noise", "swing"),
    [
        (controller, 90, 0, "arc"),
        (pinch, 30, 0, "arc"),
        (controller, 90, 0.001, "faster"),
        (pinch, 30, 0.002, "steady"),
    ],
)
def test_a_thrown_ball_lands_where_the_parabola_says(hand, rate, noise, swing):
    start, way, rng = vec(0, 0.02, 0), vec(0.3, 0.6, -0.7), np.random.default_rng(rate)

    def path(time):
        if swing == "arc":
            angle = 6 * time**2
            return start + 0.5 * vec(0, 1 - math.cos(angle), -math.sin(angle))
        return start + way * (2.5 * time if swing == "steady" else 3 * time**2)

    with world({"floor": FLOOR, "ball": ball()}) as w:
        take(w, start, hand)
        move(w, 0.4, lambda t: hand(path(t) + rng.normal(0, noise, 3), t < 0.399), rate)
        assert landing_error(w, path(0.4), (path(0.4001) - path(0.3999)) / 0.0002) < 0.02
        assert actions(w) == ["grab", "release"]


def test_a_throw_has_the_spin_of_the_wrist_and_the_speed_that_it_adds():
    spin = vec(0, 6, 2)

    def hand_at(time):
        turn = Rotation.from_rotvec(spin * time).as_quat()
        return controller(vec(time, 0, 0), time < 0.299, orientation=turn)

    with world({"ball": ball(0, 0, -0.09)}, **FLOATING) as w:
        take(w, vec(0, 0, 0))
        move(w, 0.3, hand_at, 30)
        thrown = w.run(0.05)["ball"]
    arm = Rotation.from_rotvec(spin * 0.3).apply([0, 0, -0.09])
    assert thrown.angular_velocity == pytest.approx(spin, abs=0.05)
    assert thrown.velocity == pytest.approx(vec(1, 0, 0) + np.cross(spin, arm), abs=0.02)


def test_a_pinch_throws_as_the_fingers_open_though_its_tracker_says_so_later():
    def hand_at(time):
        slowing = max(time - 0.3, 0)
        place = vec(2 * time - 10 * slowing**2, 0, 0)
        return pinch(place, time < 0.36, pinch=1 if time < 0.299 else 0.4)

    with world({"ball": ball(y=0)}, **FLOATING) as w:
        take(w, vec(0, 0, 0), pinch)
        move(w, 11 / 30, hand_at, 30)
        assert w.run(0.05)["ball"].velocity == pytest.approx([2, 0, 0], abs=0.02)


def test_a_held_block_stops_at_a_thin_wall_with_a_knock_and_is_dropped_far_from_it():
    wall = Model(mesh="box", size=(0.004, 2, 2), position=vec(0.2, 0, 0))
    with world({"wall": wall, "block": block()}, **FLOATING) as w:
        take(w, vec(0, 0.02, 0))
        move(w, 0.15, lambda time: controller(vec(5 * time, 0.02, 0)))
        w.run(0.05)
        assert actions(w) == ["grab", "drop"]
        assert w.rig.sent("rumble")[1].amplitude == 1
    assert 0.17 < max(state.position[0] for state in w.states("block")) < 0.185
    assert speed_of(w.states("block")[-1]) < 0.1


def test_pressing_a_block_down_on_a_stack_leaves_it_standing():
    stack = {f"b{level}": block(y=0.02 + 0.04 * level) for level in range(4)}
    with world({"floor": FLOOR, **stack}) as w:
        take(w, vec(0, 0.17, 0))
        move(w, 0.4, lambda time: controller(vec(0, 0.17 - 0.15 * eased(time, 0.2), 0)))
        w.rig.send("hands", controller(vec(0, 0.02, 0), False))
        things = w.run(0.2)
    assert w.top_speed(*stack) < 0.05
    assert things["b3"].position == pytest.approx([0, 0.14, 0], abs=0.002)


def test_half_a_tonne_is_neither_lifted_nor_thrown():
    with world({"floor": FLOOR, "safe": block(y=0.25, size=0.5, mass=500)}) as w:
        take(w, vec(0, 0.5, 0))
        move(w, 0.1, lambda time: controller(vec(0, 0.5 + 3 * time, 0), time < 0.099))
        w.run(0.1)
        assert actions(w) == ["grab", "release"]
    assert w.top_speed("safe") < 0.1


@pytest.mark.parametrize(("opens", "ends_at"), [(1, 0.1), (2, -0.1)])
def test_a_thing_passes_to_the_second_hand_and_stays_with_the_one_that_keeps_hold(opens, ends_at):
    def both(apart, closed):
        sides = {1: -1, 2: 1}
        hands = [palm(vec(sides[n] * apart, 0, 0), n in closed, id=n) for n in sides]
        return Hands(hands=tuple(hands))

    with world({"block": block(y=0)}, **FLOATING) as w:
        for closed in ({1}, {1, 2}, {3 - opens}):
            move(w, 1 / 30, lambda _, closed=closed: both(0.03, closed), 30)
        move(w, 0.4, lambda time: both(0.03 + 0.1 * eased(time, 0.3), {3 - opens}), 30)
        assert w.run(0.02)["block"].position == pytest.approx([ends_at, 0, 0], abs=0.002)
        assert actions(w)[:3] == ["grab", "pass", "grab"]


def test_a_hand_opens_a_door_and_a_drawer_without_following_their_paths():
    hinge = Joint(kind="hinge", axis=UP, pivot=vec(-0.4, 0, 0), limits=(0, 1.6))
    door = Model(mesh="box", size=(0.8, 2, 0.04), mass=15, joint=hinge)
    slider = Joint(kind="slider", axis=vec(0, 0, 1), limits=(0, 0.2), friction=5)
    drawer = Model(mesh="box", size=0.3, position=vec(2, 0, 0), mass=0.5, joint=slider)

    def hands_at(time):
        share = eased(time, 0.8)
        at_door = vec(0.35, 0, 0.02) + vec(-0.4, 0.1, -0.45) * share
        at_drawer = vec(2, 0, 0.15) + vec(0.1, 0, 0.3) * share
        return Hands(hands=(palm(at_door), palm(at_drawer, id=2)))

    with world({"door": door, "drawer": drawer}, timestep=0.002) as w:
        take(w, 0, hands_at)
        move(w, 1, hands_at, 30)
        things = w.run(0.01)
    swing = math.atan2(0.43, 0.35) + math.atan2(0.02, 0.75)
    assert things["door"].joint.position == pytest.approx(swing, abs=0.01)
    assert things["drawer"].joint.position == pytest.approx(0.2, abs=0.002)
    assert max(speed_of(things["door"]), speed_of(things["drawer"])) < 0.01


FAULTS = {
    "untracked": lambda w: w.rig.send("hands", controller(vec(0.6, 0, 0), False, tracked=False)),
    "not a number": lambda w: w.rig.send("hands", controller(vec(math.nan, 0, 0))),
    "jump": lambda w: w.rig.send("hands", controller(vec(1.5, 0.3, 0))),
    "jump and open": lambda w: w.rig.send("hands", controller(vec(0.9, 0, 0), False)),
    "flip": lambda w: w.rig.send("hands", controller(vec(0.6, 0, 0), orientation=vec(0, 1, 0, 0))),
    "death": lambda w: w.run(0.55),
    "new scene": lambda w: w.put(block=block(0.6, 0.01, size=0.05)),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_whatever_goes_wrong_in_a_swing_drops_the_thing_from_rest(fault):
    with world({"block": block(y=0)}, timestep=0.004, **FLOATING) as w:
        take(w, vec(0, 0, 0))
        move(w, 0.2, lambda time: controller(vec(3 * time, 0, 0)))
        w.run(1 / 90)
        FAULTS[fault](w)
        dropped = w.run(0.05)["block"]
        assert actions(w) == ["grab", "drop"]
    assert speed_of(dropped) + math.hypot(*dropped.angular_velocity) < 0.01
    assert dropped.position == pytest.approx([0.65, 0, 0], abs=0.06)


def test_one_slow_frame_drops_nothing_but_opening_during_it_is_no_throw():
    with world({"block": block(y=0)}, timestep=0.004, **FLOATING) as w:
        take(w, vec(0, 0, 0))
        w.run(0.3)
        move(w, 0.1, lambda time: controller(vec(2 * time, 0, 0)))
        w.run(0.3)
        assert actions(w) == ["grab"]
        w.rig.send("hands", controller(vec(0.8, 0, 0), False))
        assert speed_of(w.run(0.05)["block"]) < 0.01


@pytest.mark.parametrize("jumps_at", [0.16, 0.199])
def test_a_glitch_as_a_still_hand_opens_is_no_throw(jumps_at):
    with world({"block": block(y=0)}, **FLOATING) as w:
        take(w, vec(0, 0, 0), pinch)
        move(w, 0.2, lambda time: pinch(vec(0.15 * (time > jumps_at), 0, 0), time < 0.199), 30)
        assert speed_of(w.run(0.05)["block"]) < 0.01


@pytest.mark.parametrize(("height", "arrives"), [(None, 0), (0.1, 0.1), (2.0, None)])
def test_a_held_thing_comes_along_on_a_teleport_if_there_is_room(height, arrives):
    there = {"play_area": (5, 0, 0, math.pi / 2), "orientation": vec(0, 1, 0, 1) / math.sqrt(2)}
    rock = height and Model(mesh="box", size=(1, height, 1), position=vec(5, 0, 0))
    with world({"block": block(y=0), "rock": rock}, **FLOATING) as w:
        take(w, vec(0, 0, 0))
        move(w, 0.1, lambda time: controller(vec(time, 0, 0)))
        move(w, 2 / 90, lambda time: controller(vec(5, 0, -0.1 - time), time < 0.02, **there))
        left = w.run(0.02)["block"]
    assert w.top_speed("block") < 2.3
    if arrives is None:
        assert (*left.position, speed_of(left)) == pytest.approx([0.11, 0, 0, 0], abs=0.01)
    else:
        assert left.position == pytest.approx([5, arrives, -0.14], abs=0.015)
        assert left.velocity == pytest.approx([0, 0, -1], abs=0.02)


def camera_views():
    with Rig("project.camera", position=[0, 0, 2], fov_deg=90) as camera:
        camera.frame(size=(100, 100))
        return camera.sent("views")[0]


def test_a_window_that_dies_with_its_button_down_lets_go():
    with world({"block": block(y=0)}, timestep=0.005, **FLOATING) as w:
        w.rig.send("views", camera_views())
        take(w, 0, lambda _: Pointer(x=0, y=0, buttons=1))
        w.run(0.05)
        withdraw(w.rig, "hands")
        w.run(0.55)
        assert actions(w) == ["grab", "drop"]


def test_the_mouse_carries_what_is_under_it_and_throws_it():
    with world({"block": block(0.5, 0, -0.02)}, timestep=0.002, **FLOATING) as w:
        w.run(0.01)
        w.rig.send("hands", Pointer(x=0.25, y=0, buttons=1))
        w.run(0.01)
        assert "in.views" in w.rig.said[0]
        w.rig.send("views", camera_views())
        w.rig.send("hands", Pointer(x=0.25, y=0, buttons=1))
        w.run(0.01)
        w.rig.send("hands", Pointer(x=0, y=0.25, buttons=1, wheel=1))
        assert w.run(0.7)["block"].position == pytest.approx([0, 0.525, -0.12], abs=0.002)
        assert w.top_speed("block") < 2.1
        move(w, 0.2, lambda time: Pointer(x=time, y=0.25, buttons=1, wheel=1), 125)
        w.run(0.004)
        w.rig.send("hands", Pointer(x=0.2, y=0.25, wheel=1))
        assert w.run(0.05)["block"].velocity == pytest.approx([2.1, 0, 0], abs=0.02)


WATCH = """
class Watch(Sink):
    events: Many[Grab | Rumble | Played]

    def step(self):
        for source in self.events:
            for event in source:
                log(type(event).__name__, getattr(event, "action", getattr(event, "side", "")))
"""


def test_in_vr_blocks_a_scripted_hand_knocks_a_block_on_the_bench(pipe):
    rows = [
        "time,x,y,z,grip",
        "0,0,1.1,-0.7,1",
        "0.2,0,1.25,-0.7,1",
        "0.4,0,1,-0.7,0",
        "0.5,0,1,0,0",
    ]
    (pipe.folder / "hand.csv").write_text("\n".join(rows))
    pipe.write("", WATCH)
    settings = ["headset.fallback.left_path=hand.csv", "headset.size=[32, 16]"]
    settings += ["headset.fallback.rate=20", "watch.type=mine:Watch"]
    settings += ['watch.in.events=["world.grabs", "headset.rumbled", "sound.played"]']
    (pipe.folder / "p.toml").write_bytes((ROOT / "pipelines/vr-blocks.toml").read_bytes())
    pipe.run("--virtual-time", *(f"--set={setting}" for setting in settings))
    assert [line.strip() for line in pipe.lines("Grab")] == ["grab", "release"]
    assert [line.strip() for line in pipe.lines("Rumble")] == ["left", "left"]
    assert pipe.lines("Played")
