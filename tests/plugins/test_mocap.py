"""BVH and Motive files, against the forward kinematics that they were written from."""

import re

import numpy as np
import pytest
from pytest import approx

from sensepipe import JOINTS, BadPipeline
from sensepipe.testing import Rig
from support.figures import LUNGE, MIXAMO, MOTIVE, TREE, bvh, motive, naming, posed, turn

FRAMES = [({"hip": turn("y", 20)}, (0, 0, 0)), (LUNGE, (0.5, -0.2, 2))]
CLASSIC = naming("Hips Chest Chest2 Neck Head", "Collar Shoulder Elbow Wrist Hip Knee Ankle")


@pytest.fixture
def play(tmp_path):
    def play(text, name="a.bvh", **settings):
        (tmp_path / name).write_text(text, "utf-8")
        with Rig("files.bodies", file=tmp_path / name, **settings) as rig:
            rig.run()
            return rig.sent("bodies"), " ".join(rig.said)

    return play


def assert_posed(body, turns, place, palm=0.05):
    points, rotations = posed(turns, place)
    points["head"] = points["head"] + rotations["head"].apply((0, 0.09, 0))
    for side in ("left", "right"):
        wrist = f"{side}_wrist"
        points[f"{side}_hand"] = points[wrist] + rotations[wrist].apply((0, -palm, 0))
    for joint in JOINTS:
        assert body.joints[joint] == approx(points[joint], abs=1e-4), joint


@pytest.mark.wine
@pytest.mark.parametrize(
    ("written", "said"),
    [
        ({}, "centimetres"),
        ({"order": "XYZ", "unit": 1, "names": CLASSIC}, "in metres"),
        ({"order": "YXZ", "unit": 0.0254, "everywhere": True}, "inches"),
        ({"order": "ZYX", "unit": 0.0254 / 0.45}, "CMU"),
        ({"order": "YZX", "unit": 0.001, "world": turn("x", 90)}, "z is taken to be up"),
    ],
)
def test_bvh_plays_as_it_was_posed(play, written, said):
    messages, notes = play(bvh(FRAMES, **written))
    assert [message.time for message in messages] == approx([0, 0.025])
    for message, frame in zip(messages, FRAMES, strict=True):
        assert_posed(*message.bodies, *frame)
    assert said in notes


def test_bvh_keeps_other_bones_under_names_of_their_own(play):
    joints, points = play(bvh(FRAMES))[0][1].bodies[0].joints, posed(*FRAMES[1])[0]
    for name, joint in (("spine1", "chest"), ("left_shoulder_bone", "left_collar")):
        assert joints[name] == approx(points[joint], abs=1e-5)
    assert np.linalg.norm(joints["left_foot_end"] - joints["left_ankle"]) == approx(0.15)


def test_bvh_takes_a_scale_an_axis_and_bones_and_guesses_none_for_someone_lying_down(play):
    text = bvh(FRAMES, MIXAMO | {"left_elbow": "Bone 7"}, unit=0.37, world=turn("x", 90))
    messages, said = play(text, scale=0.37, up="z", bones={"left_elbow": "Bone 7"})
    assert_posed(*messages[1].bodies, *FRAMES[1])
    assert not said
    assert re.search("no bone is known for .*left_elbow.*Bone 7", play(text)[1])
    with pytest.raises(BadPipeline, match=r'no bone "Bone 8".*Hips, Spine'):
        play(text, bones={"left_elbow": "Bone 8"})
    lying = {"hip": turn("x", 90)}, (0, -0.85, 0)
    assert_posed(*play(bvh([lying], order="XZY"))[0][0].bodies, *lying)


def test_bvh_as_people_save_it(play):
    text = "\ufeff" + bvh(FRAMES).replace("\n{", " {").replace(".", ",").replace("\n", " \r\n\n\t")
    messages, said = play(text.replace("Frames: 2", "Frames:\t3"), "take.txt")
    assert_posed(*messages[1].bodies, *FRAMES[1])
    assert "promises 3 frames, and has 2" in said


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("HIERARCHY", "time,x", "line 1 .* begins with HIERARCHY"),
        ("Zrotation", "Wrotation", 'line 5: "Wrotation"'),
        ("CHANNELS 3", "CHANNELS 4", "line 9 needs a count"),
        ("OFFSET 0.0000000 ", "OFFSET ", "line 4 has 2 numbers, and needs 3"),
        ("}\nMOTION", "MOTION", 'line 116 has "MOTION", for .* of Hips'),
        ("Frames: 2", "Frames: 99999999999999", "line 118: it is past the limit"),
        ("Time: 0.025", "Time: 0", "line 119: 0 is no number of seconds"),
        ("\n50.0000000", "\nabc", "line 121: 'abc' is no number"),
        ("\n50.0000000", "\nnan", "line 121 has a number that is too large, or NaN"),
        ("\n50.0000000", "\n", "line 121 has 59 numbers, and needs 60"),
        ("JOINT", "JOINT a {\n" * 300 + "JOINT", "more joints than the limit"),
    ],
    ids=range(11),
)
def test_bad_bvh_is_refused_by_line(play, old, new, words):
    with pytest.raises(BadPipeline, match=words):
        play(bvh(FRAMES).replace(old, new, 1))


@pytest.mark.parametrize(
    "written",
    [
        {},
        {"rotation": "XYZ", "units": "Millimeters", "names": MOTIVE | {"hip": "Ann"}},
        {"space": "Local"},
        {"space": "Local", "rotation": "YZX", "names": MIXAMO},
    ],
)
def test_motive_plays_each_skeleton_as_it_was_posed(play, written):
    people = {"Ann": FRAMES} | ({} if "names" in written else {"Bo_2": FRAMES[::-1]})
    messages, said = play(motive(people, **written), "a.csv")
    assert [message.time for message in messages] == approx([0, 0.025])
    for number, frames in enumerate(people.values()):
        assert messages[0].bodies[number].id == number + 1
        for message, frame in zip(messages, frames, strict=True):
            assert_posed(message.bodies[number], *frame, palm=0.06)
    assert not said


def test_motives_parent_row_places_bones_of_any_name(play):
    names = {joint: f"B{number}" for number, joint in enumerate(TREE)}
    lines = motive({"A": FRAMES}, space="Local", names=names).split("\n")
    with pytest.raises(BadPipeline, match="parent of A:B1"):
        play("\n".join(lines), "a.csv")
    parents = [names.get(parent, "Root") for parent, _ in TREE.values() for _ in range(7)]
    lines.insert(5, ",".join(["", "Parent", *parents]))
    (body,) = play("\n".join(lines), "a.csv", bones={"right_ankle": "B18"})[0][1].bodies
    assert body.joints["right_ankle"] == approx(posed(*FRAMES[1])[0]["right_ankle"], abs=1e-4)


def test_motives_gaps_markers_and_props(play):
    extra = [
        ("Marker", "Ann:LHip", (1, 2, 3)),
        ("Bone Marker", "Ann:LHip", (4, 5, 6)),
        ("Rigid Body", "Racket", (7, 8, 9)),
        ("Marker", "Unlabeled 1", (0, 0, 1)),
    ]
    *lines, last, _ = motive({"Ann": FRAMES}, extra=extra).split("\n")
    cells, start = last.split(","), 2 + 7 * list(TREE).index("left_knee")
    cells[start : start + 7] = [""] * 7
    text = "\n".join([*lines, ",".join(cells), "2,0.05" + "," * (len(cells) - 2)])
    (whole, gap, empty), said = play(text.replace(",", ";").replace(".", ","), "a.csv")
    assert_posed(*whole.bodies, *FRAMES[0], palm=0.06)
    assert whole.bodies[0].joints["l_hip_marker"] == approx([1, 2, 3])
    assert whole.bodies[0].joints.keys() - gap.bodies[0].joints.keys() == {"left_knee"}
    assert empty.bodies == ()
    assert "not used: Bone Marker columns, Racket, unlabelled markers" in said


RIGID = """Format Version,1.21,Rotation Type,Quaternion,Length Units,Centimeters

,,Rigid Body,Rigid Body,Rigid Body,Rigid Body,Rigid Body,Rigid Body,Rigid Body
,,Head,Head,Head,Head,Left Hand,Left Hand,Left Hand
,,1,1,1,1,2,2,2
,,Position,Position,Position,Error Per Marker,Position,Position,Position
Frame,Time,X,Y,Z,,X,Y,Z
7,0.5,10,160,30,0.02,40,100,50
8,0.6,11,160,30,0.02,,,
"""


def test_motives_rigid_bodies_are_one_person_when_there_is_no_skeleton(play):
    noted = "Trial 3\n" + RIGID.replace("\n\n", "\nHe slipped,twice\n")
    (first,), (second,) = (message.bodies for message in play(noted, "a.csv")[0])
    assert [*first.head, *first.left_hand] == approx([0.1, 1.6, 0.3, 0.4, 1, 0.5])
    assert list(second.joints) == ["head"]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("Centimeters", "Cubits", 'line 1 gives "Cubits"'),
        ("Frame,Time", "Time", 'begins with "Frame"'),
        ("8,0.6", "8,0.4", "line 9 is no later"),
        (",11,", ",x,", "line 9: 'x' is no number"),
        (",0.02,,,\n", "", "line 9 has 5 cells, and the header has 9"),
        ("X,Y,Z,,", "X,Y,Y,,", "Head has no column for Position Z"),
    ],
)
def test_a_bad_motive_file_is_refused_by_line(play, old, new, words):
    with pytest.raises(BadPipeline, match=words):
        play(RIGID.replace(old, new), "a.csv")


def test_a_table_refuses_the_settings_that_it_would_ignore(play):
    with pytest.raises(BadPipeline, match="only for BVH"):
        play("time,head_x,head_y,head_z\n0,0,1,2", "a.csv", up="z")
