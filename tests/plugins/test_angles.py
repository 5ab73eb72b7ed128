"""Joint angles, against poses that are built from known rotations."""

import csv
import socket

import numpy as np
import pytest
from pytest import approx
from pythonosc.osc_packet import OscPacket

from sensepipe import Bodies, Body, pack
from sensepipe.testing import Rig
from sensepipe_plugins.track import Angles, BodyAngles
from support.figures import LUNGE, bvh, posed, turn

ASKEW = {"hip": turn("yxz", 130, 25, -15)}


def degrees_of(turns, without=()):
    joints = {k: v for k, v in posed(ASKEW | turns, (1, 0, 2))[0].items() if k not in without}
    with Rig("track.angles") as rig:
        rig.send("bodies", Bodies(time=0, bodies=(Body(id=7, joints=joints),)))
        (body,) = rig.sent("angles")[0].bodies
    assert body.id == 7
    angles = {name: getattr(body, name) for name in body.__struct_fields__[1:]}
    return {name: np.degrees(angle) for name, angle in angles.items() if angle is not None}


@pytest.mark.wine
@pytest.mark.parametrize(
    ("turns", "expected"),
    [
        ({}, {}),
        ({"left_elbow": turn("x", -70)}, {"left_elbow": 70}),
        ({"right_knee": turn("x", 125)}, {"right_knee": 125}),
        (
            {"spine": turn("y", 40), "left_shoulder": turn("x", -150)},
            {"left_shoulder": (150, 0, 90)},
        ),
        ({"right_shoulder": turn("x", 40)}, {"right_shoulder": (-40, 0, -90)}),
        ({"right_shoulder": turn("z", -90)}, {"right_shoulder": (0, 90, 0)}),
        ({"left_shoulder": turn("z", 135)}, {"left_shoulder": (0, 135, 0)}),
        ({"left_shoulder": turn("yz", -30, 80)}, {"left_shoulder": (40, 69.282, 30)}),
        ({"left_hip": turn("xz", -110, 20)}, {"left_hip": (110, 20, 108.747)}),
        ({"right_hip": turn("xz", 15, 10)}, {"right_hip": (-15, -10, 17.964)}),
    ],
)
def test_each_movement_shows_in_its_own_angle_alone(turns, expected):
    wanted = dict.fromkeys(found := degrees_of(turns), 0)
    for joint, angles in expected.items():
        if joint.endswith("shoulder"):
            flexion, abduction, plane = angles
            wanted |= {f"{joint}_flexion": flexion, f"{joint}_abduction": abduction}
            wanted[f"{joint}_elevation"] = np.hypot(flexion, abduction)
            wanted[f"{joint}_plane"] = plane
        elif joint.endswith("hip"):
            names = [f"{joint}_{name}" for name in ("flexion", "abduction", "elevation")]
            wanted |= dict(zip(names, angles, strict=True))
        else:
            wanted[joint] = angles
    assert len(found) >= 16
    assert found == approx(wanted, abs=0.01)


def test_a_bend_to_the_side_is_no_abduction_of_the_hips():
    found = degrees_of({"spine": turn("z", 30)})
    assert [found["left_hip_abduction"], found["right_hip_abduction"]] == approx([0, 0], abs=0.01)


def test_an_angle_is_absent_when_a_joint_that_it_needs_is():
    whole = degrees_of(LUNGE)
    assert whole.keys() - degrees_of(LUNGE, ["left_wrist"]).keys() == {"left_elbow"}
    assert degrees_of(LUNGE, ["hip", "neck"]).keys() == whole.keys()
    at_a_desk = degrees_of(LUNGE, ["hip", "left_hip", "right_hip"])
    assert at_a_desk == approx({"left_elbow": 70, "right_elbow": 35})
    assert degrees_of(LUNGE, posed({})[0]) == {}


def test_the_panel_shows_each_side_on_its_own_side():
    with Rig("scene.angles") as rig:
        rig.send("angles", Angles(bodies=(BodyAngles(id=1, left_elbow=np.pi / 2, right_knee=1),)))
        rig.run(0.2)
        left, right = sorted(rig.sent("scene")[-1].objects.values(), key=lambda t: t.position[0])
    assert left.text.split() == ["LEFT", "Shoulder", "-", "Elbow", "90°", "Hip", "-", "Knee", "-"]
    assert right.text.split()[-2:] == ["Knee", "57°"]


def test_angles_go_over_osc_without_those_that_are_absent():
    with socket.socket(type=socket.SOCK_DGRAM) as listener:
        listener.bind(("127.0.0.1", 0))
        listener.settimeout(10)
        with Rig("osc.out", port=listener.getsockname()[1]) as rig:
            rig.send("stream", pack(Angles(time=0, bodies=(BodyAngles(id=3, left_elbow=0.5),))))
            messages = [each.message for each in OscPacket(listener.recv(2000)).messages]
    sent = {message.address: message.params for message in messages if "/0/" in message.address}
    assert sent == {"/sensepipe/bodies/0/id": [3], "/sensepipe/bodies/0/left_elbow": [0.5]}


def test_a_bvh_files_angles_are_recorded_and_exported_as_tidy_columns(pipe):
    frames = [({"left_knee": turn("x", 25 * n)}, (0, 0, 0)) for n in range(4)]
    (pipe.folder / "a.bvh").write_text(bvh(frames))
    (pipe.folder / "a.toml").write_text(
        '[nodes.people]\ntype = "files.bodies"\nfile = "a.bvh"\n'
        '[nodes.joints]\ntype = "track.angles"\nin.bodies = "people"\n'
    )
    pipe("run", "a.toml", "--virtual-time", "--record=a.mcap", "--channel=joints")
    pipe("export", "a.mcap", "--to=out")
    rows = list(csv.DictReader((pipe.folder / "out/joints.angles.csv").read_text().splitlines()))
    assert [float(row["left_knee"]) for row in rows] == approx(
        np.radians([0, 25, 50, 75]), abs=1e-4
    )
    assert [float(row["time"]) for row in rows] == approx([0, 0.025, 0.05, 0.075])
    assert {(row["id"], row["left_shoulder_plane"]) for row in rows} == {("1", "")}
