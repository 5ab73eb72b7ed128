"""Bodies with any joints, through the nodes that carry them."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from sensepipe import (
    BONES,
    JOINTS,
    BadPipeline,
    Bodies,
    Body,
    DeviceError,
    fields_in,
    pack,
    unpack,
    vec,
)
from sensepipe.testing import Rig

A, B, C = vec(0, 1.75, 2), vec(0.125, 1.5, 2), vec(0.25, 1, 2)
HEAD = "time,head_x,head_y,head_z"


def plain(body):
    return {name: point.tolist() for name, point in body.joints.items()}


def test_the_two_views_of_a_body_agree_however_it_is_made():
    given = {"head": A, "tail": C, "neck": None}
    body = Body(id=1, joints=given, hip=B)
    assert body == Body(id=1, head=A, joints={"tail": C, "hip": B})
    assert (body.head is A, body.left_hand) == (True, None)
    assert (set(body.joints), set(given)) == ({"head", "tail", "hip"}, {"head", "tail", "neck"})
    assert Body(id=1, head=B, joints={"head": A}).joints["head"] is B
    assert Body(id=2).joints == {}
    assert unpack(pack(Bodies(time=0, bodies=(body,))), Bodies).bodies == (body,)


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"id": 2}, {"head": A, "neck": B}),
        ({"head": C}, {"head": C, "neck": B}),
        ({"head": None}, {"neck": B}),
        ({"joints": {"hip": C}}, {"hip": C}),
        ({"joints": {"head": C}}, {"head": C}),
        ({"joints": {"head": C, "hip": C}, "head": None, "hip": B}, {"hip": B}),
    ],
)
def test_replace_changes_both_views(changes, expected):
    before = Body(id=1, joints={"head": A, "neck": B})
    after = before.replace(**changes)
    assert plain(after) == {name: point.tolist() for name, point in expected.items()}
    assert after.head is expected.get("head") and after.hip is expected.get("hip")
    assert plain(before) == {"head": A.tolist(), "neck": B.tolist()}


def played(file):
    with Rig("files.bodies", file=file) as rig:
        rig.run()
        return [seen.bodies[0] for seen in rig.sent("bodies")], " ".join(rig.said)


def test_a_real_skeleton_plays_whole_and_its_bones_keep_their_lengths(data):
    file = data / "depth/utd/circle-1/joints.csv"
    table = np.genfromtxt(file, delimiter=",", names=True)
    assert [name[:-2] for name in table.dtype.names[1::3]] == list(JOINTS)
    bodies, said = played(file)
    for name in JOINTS:
        expected = np.column_stack([table[f"{name}_{axis}"] for axis in "xyz"])
        np.testing.assert_array_equal([body.joints[name] for body in bodies], expected)
    assert said == ""
    for one, other in BONES:
        lengths = [np.linalg.norm(body.joints[one] - body.joints[other]) for body in bodies]
        assert np.median(lengths) < 0.5 and np.std(lengths) < 0.04


@pytest.mark.parametrize(
    ("heading", "name"),
    [
        ("KneeLeft.{}", "left_knee"),
        ("RShoulder{}", "right_shoulder"),
        ("left_foot_{}", "left_foot"),
        ("left_hand_tip_{}", "left_hand_tip"),
        ("SpineMid_{}", "spine_mid"),
        ("Neck1 Position {} (m)", "neck1"),
        ("head_velocity_{}", None),
        ("HipRot{}", None),
    ],
)
def test_a_table_may_hold_another_trackers_joints(tmp_path, heading, name):
    more = ",".join(heading.format(axis) for axis in "XYZ")
    (tmp_path / "a.csv").write_text(f"{HEAD},{more}\n0,0,1,2,0,0.5,2\n0.1,0,1,2,,,")
    (first, second), said = played(tmp_path / "a.csv")
    assert plain(first) == {"head": [0, 1, 2]} | ({name: [0, 0.5, 2]} if name else {})
    assert list(second.joints) == ["head"]
    assert ("not used" in said) == (name is None)


def test_a_point_far_from_the_body_is_no_joint(tmp_path):
    (tmp_path / "a.csv").write_text(f"{HEAD},cue_x,cue_y,cue_z\n0,0,1,2,640,480,0")
    (body,), said = played(tmp_path / "a.csv")
    assert list(body.joints) == ["head"] and "not used: cue_x, cue_y, cue_z" in said


def test_a_table_needs_no_head(tmp_path):
    (tmp_path / "a.csv").write_text("time,thumb_x_mm,thumb_y_mm,thumb_z_mm\n0,500,1000,2000")
    (body,), said = played(tmp_path / "a.csv")
    assert (plain(body), body.head) == ({"thumb": [0.5, 1, 2]}, None)
    assert "thumb" in said


@pytest.mark.parametrize(
    ("names", "words"),
    [
        (["head", "left_elbw"], "If that is left_elbow_x"),
        (["my_head", "hip"], "If that is head_x"),
        (["position"], "no column head_x"),
        ([f"marker{n}" for n in range(300)], "limit of 256"),
    ],
)
def test_a_doubtful_joint_is_refused_by_name(tmp_path, names, words):
    header = ",".join(f"{name}_{axis}" for name in names for axis in "xyz")
    (tmp_path / "a.csv").write_text(f"time,{header}\n0{',0,1,2' * len(names)}")
    with pytest.raises(BadPipeline, match=words):
        played(tmp_path / "a.csv")


def drawn(joints, **settings):
    with Rig("scene.people", **settings) as rig:
        rig.send("bodies", Bodies(bodies=(Body(id=1, joints=joints),)))
        things, said = list(rig.sent("scene")[-1].objects.values()), " ".join(rig.said)
    names = {tuple(point): name for name, point in joints.items()}
    spheres, lines = [], [ends for thing in things for ends in getattr(thing, "ends", ())]
    for thing in things:
        if getattr(thing, "mesh", "") == "sphere":
            spheres += list(getattr(thing, "positions", [thing.position]))
        elif getattr(thing, "mesh", "") == "cylinder":
            halves = Rotation.from_quat(thing.orientations).apply(thing.sizes * (0, 0.5, 0))
            lines += zip(thing.positions - halves, thing.positions + halves, strict=True)

    def name_of(point):
        (name,) = [name for at, name in names.items() if np.allclose(at, point, atol=1e-5)]
        return name

    return set(map(name_of, spheres)), {"-".join(sorted(map(name_of, e))) for e in lines}, said


def test_every_joint_is_drawn_with_the_bones_between_those_seen():
    seen = ["head", "neck", "left_shoulder", "left_wrist", "left_hand", "bones"]
    joints = {name: vec(n, n % 3, n * n / 9) for n, name in enumerate(seen)} | {
        "hip": vec(np.nan, 0, 0)
    }
    bones = {"head-neck", "left_shoulder-neck", "left_hand-left_wrist"}
    assert drawn(joints) == (set(seen), bones, "")
    assert drawn(joints, parts=["neck", "bones"]) == ({"neck", "bones"}, set(), "")
    assert drawn({"head": A, "hip": B, "left_hand": C})[1] == {"head-hip", "head-left_hand"}
    assert "Did you mean head" in drawn(joints, parts=["haed"])[2]
    with pytest.raises(BadPipeline, match="Did you mean left_hand"):
        drawn(joints, parts=["left_hnd"])


def errors_from(noise):
    body = Body(id=1, joints=dict.fromkeys(["head", "neck", "tail"], A))
    with Rig("filter.impair", noise=noise) as rig:
        rig.send("stream", pack(Bodies(time=0)))
        for _ in range(500):
            rig.send("stream", pack(Bodies(time=0, bodies=(body,))))
        bodies = [fields_in(raw)["bodies"][0] for raw in rig.sent("impaired")[1:]]
    assert all((own["head"] == own["joints"]["head"]).all() and own["id"] == 1 for own in bodies)
    return [np.std([own["joints"][name] - A for own in bodies]) for name in body.joints]


@pytest.mark.parametrize(
    ("noise", "expected"),
    [
        (0.01, [0.01, 0.01, 0.01]),
        ({"head": 0.01}, [0.01, 0, 0]),
        ({"joints": 0.01, "neck": 0.03}, [0.01, 0.03, 0.01]),
        ({"tail": 0.01}, [0, 0, 0.01]),
    ],
)
def test_noise_moves_each_joint_once(noise, expected):
    assert errors_from(noise) == pytest.approx(expected, rel=0.1)


def test_noise_on_an_unknown_joint_is_refused():
    with pytest.raises(DeviceError, match="nekc"):
        errors_from({"nekc": 0.01})
