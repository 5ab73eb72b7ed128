"""Tables as other programs write them, played as skeletons and as the paths of heads and hands."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation, Slerp

from sensepipe import BadPipeline
from sensepipe.testing import Rig
from support.touch import run_out

NODES = {"files.bodies": "file", "sim.head": "path", "sim.stylus": "path"}


@pytest.fixture
def rig(tmp_path):
    def rig(node, text, **settings):
        (tmp_path / "a.csv").write_text(text, "utf-8")
        return Rig(node, **{NODES[node]: tmp_path / "a.csv"}, **settings)

    return rig


@pytest.fixture
def bodies(rig):
    def bodies(text):
        with rig("files.bodies", text) as player:
            player.run()
            return player.sent("bodies")

    return bodies


def logged(header, step, rows=40, move=0.0001):
    return "\n".join([header, *(f"{n * step},{n * move},0,0" for n in range(rows))])


QUARTER_TURN = {
    "prefixes": "time,pos_x,pos_y,pos_z,yaw_deg\n0,0,0,0,0\n0.2,0.02,0,0,90",
    "camel case": "Timestamp,PositionX,PositionY,PositionZ,YawDeg\n0,0,0,0,0\n0.2,0.02,0,0,90",
    "a unit in brackets": "Time (ms),x,y,z,Yaw (deg)\n0,0,0,0,0\n200,0.02,0,0,90",
    "units": "millis,X [mm],y / mm,z_mm,Yaw (°)\n0,0,0,0,0\n200,20,0,0,90",
    "a row of units": "t,x,y,z,yaw\n[µs],(cm),cm,cm,degrees\n0,0,0,0,0\n200000,2,0,0,90",
    "a row of dashes": "time,x,y,z,yaw_deg\n-,-,-,-,-\n0,0,0,0,0\n0.2,0.02,0,0,90",
    "a title": "Date,2024-03-01\nTime,10:31\n\ntime,x,y,z,yaw\n0,0,0,0,0\n0.2,0.02,0,0,1.5707963",
    "numpy's header": "# time,x,y,z,yaw_deg\n0,0,0,0,0\n0.2,0.02,0,0,90",
    "a quaternion": "time,x,y,z,qx,qy,qz,qw\n0,0,0,0,0,0,0,1\n0.2,0.02,0,0,0,0.7071,0,0.7071",
    "w first": "t,tx,ty,tz,rot.w,rot.x,rot.y,rot.z\n0,0,0,0,1,0,0,0\n0.2,.02,0,0,-.7071,0,-.7071,0",
}


@pytest.mark.parametrize("how", QUARTER_TURN)
def test_a_path_in_any_usual_spelling_and_unit(rig, how):
    with rig("sim.head", QUARTER_TURN[how], rate=10) as head:
        head.run(1)
        pose = head.sent("pose")[1]
    with rig("sim.stylus", QUARTER_TURN[how], hand="rigid") as stylus:
        touch = run_out(stylus)
    expected = pytest.approx([0.01, 0, 0, 0, np.sin(np.pi / 8), 0, np.cos(np.pi / 8)], abs=1e-4)
    assert [*pose.position, *pose.orientation] == expected
    assert [*touch.position[100], *touch.orientation[100]] == expected
    assert not [words for words in head.said + stylus.said if "not used" in words]


def test_a_stylus_turns_by_the_shortest_arc_even_through_gimbal_lock(rig):
    angles = [[10, 60, 0], [10, 120, 0], [0, 90, 40], [-170, -90, 0], [170, 5, -175], [0, 0, 0]]
    times, turns = 0.15 * np.arange(6), Rotation.from_euler("YXZ", angles, degrees=True)
    rows = [
        ",".join(map(str, [t, 0, 0, 0, *q])) for t, q in zip(times, turns.as_quat(), strict=True)
    ]
    with rig("sim.stylus", "\n".join(["time,x,y,z,qx,qy,qz,qw", *rows]), hand="rigid") as stylus:
        touch = run_out(stylus)
    expected = Slerp(times, turns)(touch.time.clip(0, times[-1]))
    assert (
        np.degrees((Rotation.from_quat(touch.orientation) * expected.inv()).magnitude()).max() < 1
    )


@pytest.mark.parametrize(
    "names",
    [
        ("Head_{}", "HandLeft_{}", "HandRight_{}", "HipCenter_{}"),
        ("Head.Position.{}", "LeftHand.Position.{}", "RightHand.Position.{}", "Hips.Position.{}"),
        ("head{}", "lhand{}", "rhand{}", "SpineBase{}"),
        ("{}_head", "{}_hand_l", "{}_hand_r", "{}_pelvis"),
    ],
)
def test_a_skeleton_in_any_usual_spelling(bodies, names):
    header = ",".join(name.format(axis) for name in names for axis in "XYZ")
    (frame,) = bodies(f"time,{header}\n0,0,1.6,2,-0.5,1,2,0.5,1,2,0,0.9,2")
    (body,) = frame.bodies
    found = [part.tolist() for part in (body.head, body.left_hand, body.right_hand, body.hip)]
    assert found == [[0, 1.6, 2], [-0.5, 1, 2], [0.5, 1, 2], [0, 0.9, 2]]


def test_a_joint_that_is_marked_as_not_tracked_is_not_seen(bodies):
    header = "time,HeadX,HeadY,HeadZ,HipX,HipY,HipZ,HipTrackingState"
    frames = bodies(f"{header}\n0,0,1,2,0,0.4,2,Tracked\n0.1,0,1,2,0,0,0,NotTracked")
    assert [frame.bodies[0].hip is None for frame in frames] == [False, True]


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("0,7,1 0,9,2 0.1,9,2 0.2,7,1 0.2,9,2", [[7, 9], [9], [7, 9]]),
        ("0,7,1 0.2,7,1 0,9,2 0.1,9,2 0.2,9,2", [[7, 9], [9], [7, 9]]),
        ("0,P1,1 0.0003,P2,2 0.1,P2,2 0.2,P1,1 0.2002,P2,2", [[1, 2], [2], [1, 2]]),
        ("0,72057594037928001,1 0,72057594037928002,2", [[72057594037928001, 72057594037928002]]),
    ],
    ids=["by time", "by person", "named, and stamped as written", "a Kinect's"],
)
def test_people_are_told_apart_by_id(bodies, rows, expected):
    lines = [f"{row},1.6,2" for row in rows.split()]
    frames = bodies("\n".join(["time,TrackingId,head_x,head_y,head_z", *lines]))
    assert [[body.id for body in frame.bodies] for frame in frames] == expected
    assert [body.head[0] for body in frames[-1].bodies] == [1, 2]


def test_an_id_that_numbers_the_rows_is_no_person(bodies):
    frames = bodies("id,time,head_x,head_y,head_z\n1,0,0,1,2\n2,0.1,0,1,2\n3,0.2,0,1,2")
    assert [frame.bodies[0].id for frame in frames] == [1, 1, 1]


@pytest.mark.parametrize("node", NODES)
def test_columns_that_are_not_used_are_named(rig, node):
    place = "head_x,head_y,head_z" if node == "files.bodies" else "x,y,z"
    with rig(node, f"time,{place},Trial,,Heart rate\n0,0,0,0,1,5,70") as player:
        player.run(0.01)
    assert "a.csv are not used: Trial, column 6, Heart rate." in " ".join(player.said)


SKELETON = "time,head_x,head_y,head_z"


@pytest.mark.parametrize(
    ("node", "text", "words"),
    [
        ("sim.stylus", "time,x,y,z\n0,0,0,0\n500,0.01,0,0\n1000,0.02,0,0", "time_s or time_ms"),
        ("sim.stylus", "time,x,y,z\n0,0,0,0\n1000,0.02,0,0", "time_s or time_ms"),
        ("sim.stylus", logged("time,x,y,z", 1), "time_s or time_ms"),
        ("sim.head", logged("timestamps,x,y,z", 11, rows=12), "time_s or time_ms"),
        ("files.bodies", logged(SKELETON, 33, rows=2), "time_s or time_ms"),
        ("sim.stylus", "time,x,y,z\n0,-2,0,0\n1,2,0,0", "x_m or x_cm or x_mm"),
        ("sim.head", logged("time,x,y,z", 0.01, move=0.3), "x_m or x_cm or x_mm"),
        ("files.bodies", f"{SKELETON},hip_x,hip_y,hip_z\n0,0,60,90,0,0,90", "hip_x_cm"),
        ("sim.head", "time,yaw\n0,0\n1,10", "yaw_deg or yaw_rad"),
        ("sim.head", "time,yaw_deg,pitch\n0,0,0\n1,10,2", "pitch_rad or pitch_deg"),
        ("sim.head", "Units: cm\ntime,x,y,z\n0,1,2,3", "title speaks of cm"),
        ("sim.head", "time (frames),x,y,z\n0,1,2,3", '"frames", which is no known unit'),
        ("sim.head", "time,x,y,z\ns,px,px,px\n0,1,2,3", '"px", which is no known unit'),
        ("sim.head", "time_ms,yaw\ns,rad\n0,1", "says ms, and the row below says s"),
        ("sim.head", 'time_ms,yaw\n"1,000",0.5\n"2,000",0', "thousands or a fraction"),
        ("sim.head", "time,wand_x,wand_y,wand_z,yaw\n0,1,2,3,0", '"wand_x". If that is x'),
        ("sim.head", "time,x,y,z,EulerX,EulerY,EulerZ\n0,0,0,0,1,2,3", '"EulerX". If that is yaw'),
        ("sim.stylus", "time,x,y,z,q0,q1,q2,q3\n0,0,0,0,1,0,0,0", '"q0". If that is'),
        ("sim.stylus", "time,x,y,z,rotX,rotY,rotZ\n0,0,0,0,1,2,3", 'no column qw to go with "rotX'),
        (
            "files.bodies",
            f"{SKELETON},hand_x,hand_y,hand_z\n0,0,1,2,0,1,2",
            "If that is left_hand_x",
        ),
        ("files.bodies", f"{SKELETON},who\n0,0,1,2,a\n0,1,1,2,b", "line 3 has a second person"),
    ],
    ids=lambda value: value[:30],
)
def test_what_is_ambiguous_is_refused_by_name_with_the_fix(rig, node, text, words):
    with pytest.raises(BadPipeline, match=words):
        rig(node, text)


@pytest.mark.parametrize(
    ("text", "seconds"),
    [(logged("time_s,x,y,z", 500, rows=3), 1000), (logged("time,x,y,z", 1, move=0.01), 39)],
    ids=["stated", "waypoints that move too far for milliseconds"],
)
def test_slow_paths_still_play_in_seconds(rig, text, seconds):
    with rig("sim.head", text, rate=1) as head:
        head.run()
        assert head.sent("pose")[-1].time == seconds
