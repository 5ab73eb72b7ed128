"""The judging of `pipe doctor --try`, on devices that are right, and wrong in one way each."""

import math
from itertools import count

import msgspec
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from sensepipe.testing import Rig
from sensepipe_plugins.workbench.hardware_check.force import ForceProcedure
from sensepipe_plugins.workbench.hardware_check.guides import CameraGuide
from sensepipe_plugins.workbench.hardware_check.judging import judge
from sensepipe_plugins.workbench.hardware_check.procedure import Procedure
from sensepipe_plugins.workbench.hardware_check.profiles import HEADSET, STYLUS, TRACKER
from sensepipe_plugins.workbench.hardware_check.report import Results
from support.simulated_user import LENS, User, depth_picture

RATES = {TRACKER: 30, HEADSET: 50, STYLUS: 520}
NOISES = {TRACKER: 5e-4, HEADSET: 2e-4, STYLUS: 3e-5}
Z_UP = Rotation.from_euler("x", 90, degrees=True)


def check(profile, user=None, rate=None, buttons=None, **faults):
    """Each fault changes one column of some readings, and is also given their true times."""
    user = user or User(sway=NOISES[profile] * 8)
    rng, rate, now = np.random.default_rng(1), rate or RATES[profile], 0
    procedure = Procedure(profile, lambda text: user.hear(text, now))
    if profile is STYLUS and buttons is None:
        buttons = {"stylus": user.presses}
    while procedure.advance(now):
        times = np.arange(*(math.floor(edge * rate + 1e-6) for edge in (now, now + 0.1))) / rate
        now = round(now + 0.1, 1)
        procedure.seen.buttons |= {name: bits(now) for name, bits in (buttons or {}).items()}
        if not len(times):
            continue
        positions, turns = user.poses(times)
        readings = {
            "arrival": times + 0.004,
            "time": times,
            "position": positions + rng.normal(0, NOISES[profile], positions.shape),
            "orientation": turns + rng.normal(0, 1e-4, turns.shape),
            "tracked": np.ones(len(times), bool),
        }
        for name, fault in faults.items():
            given = readings["orientation"] if fault is on_a_neck else readings[name]
            readings[name] = np.broadcast_to(fault(given, times), readings[name].shape)
        for row in zip(*readings.values(), strict=True):
            procedure.seen.trace.add(*row)
    assert now < 150
    return list(judge(profile, procedure.seen, now))


def said(findings, verdict):
    return {f.topic: f.text for f in findings if f.verdict == verdict}


def assert_passed(findings):
    assert not said(findings, "FAULT") | said(findings, "unsure")
    assert said(findings, "ok").keys() >= {"rate", "timestamps", "jitter"}


def assert_faults(findings, expected):
    faults = said(findings, "FAULT")
    assert faults.keys() == expected.keys(), findings
    for topic, words in expected.items():
        assert words in faults[topic]


def times(*factors):
    return lambda values, _: values * factors


def in_order(*columns):
    return lambda values, _: values[:, columns]


def noisier(deviation):
    rng = np.random.default_rng(2)
    return lambda values, _: values + rng.normal(0, deviation, values.shape)


def held(when):
    """Repeats the last value at each time for which `when` is true."""
    last = []

    def fault(values, times):
        for value, time in zip(values, times, strict=True):
            last.append(last[-1] if last and when(time) else value)
        return np.array(last[-len(values) :])

    return fault


def on_a_neck(orientations, _):
    return Rotation.from_quat(orientations).apply([0, 0.075, -0.08]) + np.array([0, 1.6, 0])


@pytest.mark.parametrize("profile, seeds", [(TRACKER, 2), (HEADSET, 2), (STYLUS, 1)])
def test_a_sloppy_person_with_a_right_device_passes(profile, seeds):
    for seed in range(seeds):
        facing = 130 * seed * (profile is HEADSET)
        findings = check(profile, User(seed, True, 0.002, facing))
        assert_passed(findings)
        assert said(findings, "ok").keys() >= {"axes", "mirroring", "scale", "orientation"}


def test_a_person_who_takes_left_for_right_once_is_asked_again():
    user = User(errs="your right")
    assert_passed(check(TRACKER, user))
    assert sum("Once more" in text for text in user.heard) == 1


def test_a_tracker_may_be_mounted_any_way_up_and_flip_its_quaternions_sign():
    mount, signs = Rotation.from_euler("xyz", [100, 40, -70], degrees=True), count()
    mounted = lambda q, _: (Rotation.from_quat(q) * mount).as_quat() * (-1) ** next(signs)  # noqa: E731
    assert_passed(check(TRACKER, orientation=mounted))


MIRRORED = {"mirroring": "left-handed"}
WRONG = {
    "x reversed": ({"position": times(-1, 1, 1)}, {"axes": "x is reversed", **MIRRORED}),
    "z reversed": ({"position": times(1, 1, -1)}, {"axes": "z is reversed", **MIRRORED}),
    "back to front": ({"position": times(-1, 1, -1)}, {"axes": "x and z are reversed"}),
    "swapped": ({"position": in_order(0, 2, 1)}, {"axes": "y and z are swapped.", **MIRRORED}),
    "z up": ({"position": lambda p, _: Z_UP.apply(p)}, {"axes": "y and z are swapped"}),
    "no x": ({"position": times(0, 1, 1)}, {"axes": "x never changes"}),
    "mm": ({"position": times(1000)}, {"scale": "millimetres"}),
    "cm": ({"position": times(100)}, {"scale": "centimetres"}),
    "km": ({"position": times(0.001)}, {"scale": "divided by 1000"}),
    "z in dm": ({"position": times(1, 1, 10)}, {"scale": "unit of z"}),
    "conjugated": ({"orientation": times(-1, -1, -1, 1)}, {"orientation": "conjugated"}),
    "w first": ({"orientation": in_order(3, 0, 1, 2)}, {"orientation": "order w, x, y, z"}),
    "w moved": ({"orientation": in_order(1, 2, 3, 0)}, {"orientation": "order y, z, w, x"}),
    "left-handed turns": (
        {"orientation": times(-1, -1, 1, 1)},
        {"orientation": "x and y are reversed"},
    ),
    "too long": ({"orientation": times(2)}, {"readings": "length of 2"}),
    "NaN": (
        {"position": lambda p, t: np.where(t[:, None] == 9, np.nan, p)},
        {"readings": "NaN"},
    ),
    "slow": ({"rate": 8}, {"rate": "8 readings came"}),
    "repeating": (
        {name: held(lambda t: round(t * 30) % 6) for name in ("position", "orientation")},
        {"rate": "5 were new"},
    ),
    "dropout": (
        dict.fromkeys(["arrival", "time"], lambda t, _: np.where((t > 2) & (t < 4), 2, t)),
        {"rate": "nothing came for 2"},
    ),
    "shaky": ({"position": noisier(0.012)}, {"jitter": "shakes"}),
    "lost": ({"tracked": lambda _, t: t % 1 < 0.6}, {"tracking": "was lost for"}),
    "in ms": ({"time": times(1000)}, {"timestamps": "milliseconds"}),
    "in ns": ({"time": lambda t, _: 1e9 * t + 1.7e18}, {"timestamps": "nanoseconds"}),
    "epoch": ({"time": lambda t, _: t + 1.7e9}, {"timestamps": "another clock"}),
    "wrapping": ({"time": lambda t, _: t % 16}, {"timestamps": "backward"}),
    "constant": ({"time": times(0)}, {"timestamps": "never change"}),
    "stale": ({"time": lambda t, _: t - 0.4}, {"timestamps": "stale"}),
    "future": ({"time": lambda t, _: t + 0.03}, {"timestamps": "future"}),
    "drifting": ({"time": times(1.005)}, {"timestamps": "drift"}),
}


@pytest.mark.parametrize("name", WRONG)
def test_a_trackers_fault_is_named_and_nothing_else_is_blamed(name):
    faults, expected = WRONG[name]
    assert_faults(check(TRACKER, **faults), expected)


@pytest.mark.parametrize("name", ["z reversed", "conjugated", "w first"])
def test_so_is_a_headsets_whichever_way_its_wearer_faces(name):
    faults, expected = WRONG[name]
    facing = 0 if name == "z reversed" else 70  # or else the mirror is at a slant
    assert_faults(check(HEADSET, User(3, sloppy=True, facing_deg=facing), **faults), expected)


@pytest.mark.parametrize("name", ["mm", "conjugated"])
def test_and_a_styluss(name):
    faults, expected = WRONG[name]
    assert_faults(check(STYLUS, **faults), expected)


def test_a_stylus_whose_tip_is_its_tail_is_named():
    about = Rotation.from_euler("y", 180, degrees=True)
    findings = check(STYLUS, orientation=lambda q, _: (Rotation(q) * about).as_quat())
    assert said(findings, "FAULT").keys() == {"orientation"}


@pytest.mark.parametrize("position", [times(0), on_a_neck])
def test_a_3_dof_tracker_passes_and_is_called_so(position):
    findings = check(TRACKER, position=position)
    assert_passed(findings)
    assert "3-DOF" in said(findings, "note")["position"]


def test_a_tracker_of_position_alone_passes_too():
    findings = check(TRACKER, orientation=lambda q, _: (0, 0, 0, 1))
    assert_passed(findings)
    assert "position alone" in said(findings, "note")["orientation"]


def test_a_position_that_dies_is_no_3_dof_tracker():
    assert_faults(check(TRACKER, position=held(lambda t: t > 8)), {"readings": "position froze"})


def test_a_frozen_device_is_told_from_a_person_who_does_not_move():
    frozen = check(TRACKER, position=held(bool), orientation=held(bool))
    assert_faults(frozen, {"readings": "frozen"})
    idle = check(TRACKER, User(sloppy=True, ignores="."))
    assert not said(idle, "FAULT")
    assert "If you did not move" in said(idle, "unsure")["movement"]


def test_one_step_that_is_left_out_is_no_fault_and_no_pass():
    findings = check(TRACKER, User(ignores="cm down"))
    assert not said(findings, "FAULT")
    assert "20 cm down" in said(findings, "unsure")["movement"]


@pytest.mark.parametrize(
    "left, right, verdict, words",
    [
        ("left", "right", "ok", "down and up"),
        ("right", "left", "FAULT", "came from the left"),
        ("left", "never", "unsure", "no press on the right"),
    ],
)
def test_each_controllers_press_must_come_from_it(left, right, verdict, words):
    user = User()
    buttons = {"left": lambda t: user.presses(t, left), "right": lambda t: user.presses(t, right)}
    assert words in said(check(HEADSET, user, buttons=buttons), verdict)["buttons"]


def test_an_inverted_button_is_a_fault():
    user = User()
    findings = check(TRACKER, user, buttons={"wand": lambda t: 1 - user.presses(t)})
    assert_faults(findings, {"buttons": "inverts"})


# Cameras, through their node.


def check_camera(tmp_path, spoil=lambda frame: frame, user=None, **room):
    user, rng, file = user or User(), np.random.default_rng(0), tmp_path / "results"
    with Rig(CameraGuide, file=str(file), rate=12.5) as rig:
        while not rig.finished:
            frame = depth_picture(user.state(rig.now), rng, **room)
            if rig.now < 1:  # they are still at the keyboard, too near to be measured
                frame = frame.replace(depth=0 * frame.depth)
            rig.send("readings", spoil(frame).replace(time=rig.now))
            rig.run(0.08)
            while rig.said:
                user.hear(rig.said.pop(0), rig.now)
    return msgspec.msgpack.decode(file.read_bytes(), type=Results).findings


def picture(change):
    return lambda frame: frame.replace(depth=np.ascontiguousarray(change(frame.depth)))


@pytest.mark.parametrize("seed, wall", [(0, 3), (1, 9)])
def test_a_right_camera_passes_whether_or_not_it_sees_the_wall(tmp_path, seed, wall):
    findings = check_camera(tmp_path, user=User(seed, sloppy=True), wall=wall)
    assert_passed(findings)
    assert said(findings, "ok").keys() >= {"axes", "mirroring", "scale", "lens", "depth"}


@pytest.mark.parametrize(
    "spoil, expected",
    [
        (picture(np.fliplr), {"axes": "picture is mirrored", **MIRRORED}),
        (picture(np.flip), {"axes": "upside down"}),
        (lambda frame: frame.replace(scale=1), {"scale": "millimetres"}),
        (lambda f: f.replace(intrinsics=LENS.replace(cx=79.5, cy=59.5)), {"lens": "intrinsics"}),
        (picture(np.zeros_like), {"depth": "Uncover"}),
    ],
)
def test_a_cameras_fault_is_named(tmp_path, spoil, expected):
    assert_faults(check_camera(tmp_path, spoil), expected)


def test_a_noisy_camera_and_a_frozen_one_are_named(tmp_path):
    assert "jitter" in said(check_camera(tmp_path, noise=0.03), "FAULT")["depth"]
    first = depth_picture(np.zeros(3), np.random.default_rng(0))
    assert_faults(check_camera(tmp_path, lambda _: first), {"readings": "frozen"})


# Force, on a mass in a springy hand.


def push(motors=(1, 1, 1), grip=300, lets_go=math.inf, goes_silent=math.inf, user=None):
    """Returns the findings, and rows of the time, the force asked for and the hand's deflection."""
    user, now, rows = user or User(sway=3e-4), 0, []
    procedure = ForceProcedure(lambda text: user.hear(text, now))
    bent, speed = np.zeros(3), np.zeros(3)
    while procedure.advance(now):
        rows.append([now, np.linalg.norm(procedure.force), np.linalg.norm(bent)])
        force = procedure.force @ (np.diag(motors) if np.ndim(motors) == 1 else motors)
        for _ in range(4):
            pull = (force - grip * bent - 4 * speed) / 0.2 if now < lets_go else force / 0.05
            speed += pull * 0.005
            bent += speed * 0.005
        now += 0.02
        if now < goes_silent:
            procedure.seen.trace.add(now, now, user.state(now)[:3] + bent, (0, 0, 0, 1), True)
    assert not procedure.force.any()
    return procedure.findings, np.array(rows)


@pytest.mark.parametrize("grip", [40, 800])
def test_right_motors_pass_in_a_loose_hand_and_a_firm_one(grip):
    findings, rows = push(grip=grip)
    assert [finding.verdict for finding in findings] == ["ok"] * 3
    assert 0 < rows[:, 1].max() <= 0.8


@pytest.mark.parametrize(
    "motors, words",
    [((-1, -1, -1), "reversed"), ((1, 1, -1), "reversed"), (np.eye(3)[[0, 2, 1]], "wrong axis")],
)
def test_wrong_motors_are_found_within_a_centimetre(motors, words):
    findings, rows = push(motors, grip=60)
    assert findings[-1].verdict == "FAULT"
    assert words in findings[-1].text
    assert rows[:, 2].max() < 0.01


def test_dead_motors_do_not_pass():
    assert [finding.verdict for finding in push((0, 0, 0))[0]] == ["unsure"]


@pytest.mark.parametrize("mishap", ["lets_go", "goes_silent"])
def test_a_mishap_ends_the_force(mishap):
    findings, rows = push((-1, -1, -1), **{mishap: 13})
    assert "it was ended" in findings[-1].text
    assert rows[rows[:, 0] < 13, 1].any()
    assert rows[-1, 0] < 14


def test_a_stylus_that_nobody_holds_gets_no_force():
    findings, rows = push(user=User(ignores="."))
    assert "did not seem to be held" in findings[0].text
    assert not rows[:, 1].any()
