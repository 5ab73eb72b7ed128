"""`sim.camera` over a table or sand, measured from its pictures alone."""

import numpy as np
import pytest

from sensepipe import BadPipeline, Key, Pointer
from sensepipe.geometry import rotation_matrix
from sensepipe.testing import Rig

OVERHEAD = {"position": [0, 1.1, 0], "rotation_deg": [180, 90, 0], "resolution": [320, 240]}
SLANTED = {"position": [0.5, 0.9, -0.6], "rotation_deg": [-40, 50, 10], "resolution": [320, 240]}
TOP = {"lower_left": [-0.5, 0, 0.4], "lower_right": [0.5, 0, 0.4], "upper_left": [-0.5, 0, -0.4]}
WALL = {"lower_left": [0.5, 1, 1], "lower_right": [-0.5, 1, 1], "upper_left": [0.5, 1.8, 1]}


def frame_after(rig, seconds):
    for _ in range(round(seconds / 0.25)):
        rig.run(0.25)
        frame = rig.sent("frame")[-1]
    return frame


def cloud(frame):
    rows, columns = np.nonzero(frame.depth)
    points = frame.intrinsics.point(columns, rows, frame.depth[rows, columns] * frame.scale)
    return points @ rotation_matrix(frame.pose.orientation).T + frame.pose.position


def heights_near(frame, x, z, radius):
    points = cloud(frame)
    return points[np.hypot(points[:, 0] - x, points[:, 2] - z) < radius, 1]


def holding(action, uv=(0.7, 0.25), hand=0):
    return {"time": 0, "uv": list(uv), "action": action, "hand": hand}


@pytest.mark.parametrize("place", [OVERHEAD, SLANTED])
@pytest.mark.parametrize(("action", "top"), [("touch", 0.016), ("hover", 0.056), ("away", 0)])
def test_the_fingertip_is_where_the_script_says(place, action, top):
    with Rig("sim.camera", surface="table", script=[holding(action)], **place, **TOP) as rig:
        frame = frame_after(rig, 0.5)
    near = heights_near(frame, 0.2, -0.2, 0.005)  # some of which is the table, under the finger
    assert near[near > near.max() - 0.012].mean() == pytest.approx(top, abs=0.003)
    bare = heights_near(frame, -0.1, 0, 0.1)
    assert abs(bare.mean()) < 0.0002 and 0.001 < bare.std() < 0.003


def test_two_hands_touch_a_wall():
    script = [holding("touch", (0.3, 0.5)), holding("touch", (0.7, 0.25), hand=1)]
    place = {"position": [0, 1.4, 0], "resolution": [320, 240]}
    with Rig("sim.camera", surface="table", script=script, **place, **WALL) as rig:
        points = cloud(frame_after(rig, 0.5))
    for tip in [(0.2, 1.4, 0.984), (-0.2, 1.6, 0.984)]:
        assert np.linalg.norm(points - tip, axis=1).min() < 0.004


def test_a_raised_hand_casts_a_shadow_and_its_arm_leaves_the_picture():
    with Rig(
        "sim.camera", surface="table", script=[holding("rain", (0.5, 0.5))], **OVERHEAD
    ) as rig:
        frame = frame_after(rig, 0.75)
    assert heights_near(frame, 0, 0, 0.01).mean() == pytest.approx(0.27, abs=0.015)
    edge = frame.depth[-1, :280]
    arm = np.flatnonzero((edge > 0) & (edge < 1000))
    # Where the lines from the emitter, past the arm, come down on the table.
    ends = arm + 0.075 * frame.intrinsics.fx * (1000 / edge[arm] - 1 / 1.1)
    assert np.flatnonzero(edge == 0).max() == pytest.approx(ends.max(), abs=1.5)


@pytest.mark.wine
@pytest.mark.parametrize(("button", "sign"), [(1, -1), (2, 1)])
def test_the_mouse_digs_and_heaps_sand_and_none_is_lost(button, sign):
    with Rig("sim.camera", surface="sand", script=[], rate=12, **OVERHEAD) as rig:
        before = frame_after(rig, 0.25)
        rig.send("pointer", Pointer(x=0, y=0.2, buttons=button))
        frame_after(rig, 1)
        rig.send("pointer", Pointer(x=0, y=0.2))
        after = frame_after(rig, 2.75)

    def change(radius):  # a pixel's area grows with the square of its distance
        was, now = (heights_near(frame, 0, -0.075, radius) for frame in (before, after))
        return np.average(now, weights=(1.1 - now) ** 2) - np.average(was, weights=(1.1 - was) ** 2)

    assert sign * change(0.02) > 0.025
    assert abs(change(0.27)) < 0.0005


def test_the_mouse_takes_over_from_the_demonstration_and_space_raises_its_hand():
    with Rig("sim.camera", surface="table", rate=12, **OVERHEAD) as rig:
        assert heights_near(frame_after(rig, 2), 0, 0, 0.005).max() > 0.01
        rig.send("pointer", Pointer(x=-0.6, y=0))
        rig.send("keys", Key(name="space"))
        frame = frame_after(rig, 0.5)
    assert heights_near(frame, -0.3, 0, 0.01).max() > 0.25
    assert heights_near(frame, 0.15, 0, 0.2).max() < 0.01


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"surface": "sand"}, "does not look down"),
        ({"script": []}, "needs a surface"),
        ({"surface": "table", "lower_left": [0, 0, 0], **OVERHEAD}, "with the other corners"),
        ({"surface": "table", **TOP, "position": [0, -1, 0]}, "faces away"),
        ({"surface": "table", **TOP, **OVERHEAD, "upper_left": [0, 0, -0.4]}, "no rectangle"),
        ({"surface": "table", "script": [holding("dig")], **OVERHEAD}, "can be dug"),
        ({"surface": "sand", "script": [holding("dig")] * 2, **OVERHEAD}, "must rise"),
    ],
)
def test_faults_are_named(settings, words):
    with pytest.raises(BadPipeline, match=words), Rig("sim.camera", **settings):
        pass
