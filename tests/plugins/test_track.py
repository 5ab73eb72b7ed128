"""`track.bodies` and `track.face`."""

import numpy as np
import pytest

from sensepipe import DepthFrame, Intrinsics, Pointer, Pose, vec
from sensepipe.geometry import yaw_pitch_roll
from sensepipe.testing import Rig
from sensepipe_plugins.sim.person import idling
from sensepipe_plugins.sim.solids import Solids
from support.accuracy import SETS, play, track

LENS = Intrinsics(fx=575, fy=575, cx=319.5, cy=239.5)
TARGETS = {
    "utd": {"one body": 1, "head": 0.98, "hip": 0.98, "left_hand": 0.87, "right_hand": 0.87}
    | dict.fromkeys(["shoulders", "elbows", "knees", "ankles"], 0.92),
    "pasted": {"head": 0.95, "nobody else": 0.99},
    "room": {"head": 0.9, "nobody else": 0.99, "same id": 1},
    "stills": {"head": 1, "nobody else": 1},
    "desk": {"head": 1},
    "table": {"hand": 0.95},
}


@pytest.mark.parametrize("name", SETS)
def test_accuracy(data, name):
    shares = (score := SETS[name](data)).shares
    assert all(degrees < 12 for degrees in score.medians.values()), score.medians
    assert {
        figure: shares[figure] for figure, least in TARGETS[name].items() if shares[figure] < least
    } == {}


def photograph(heads, time=0.0, camera=None, size=(640, 480), focal=575):
    """A frame of figures before a wall, and each one's joints."""
    camera = camera or Pose(position=vec(0, 0, 0))
    lens = Intrinsics(fx=focal, fy=focal, cx=size[0] / 2, cy=size[1] / 2)
    figures = [idling(Pose(position=vec(*head)), time) for head in heads]
    metres = np.full(size[::-1], 6, np.float32)
    Solids.joined([figure.solids for figure in figures]).draw(metres, camera, lens)
    depth = (metres * 4000).astype(np.uint16)
    frame = DepthFrame(time=time, depth=depth, scale=0.00025, intrinsics=lens, pose=camera)
    return frame, [figure.joints for figure in figures]


@pytest.mark.parametrize(
    "size, focal", [((320, 240), 285), ((640, 480), 575), ((1280, 720), 640), ((512, 424), 365)]
)
@pytest.mark.parametrize(
    "distance, height, pitch_deg", [(2.6, 0, 0), (4.4, 0, 0), (2.5, 1.5, 30), (2.5, -0.7, -18)]
)
def test_all_parts_from_the_first_frame_at_any_size_and_tilt(
    size, focal, distance, height, pitch_deg
):
    camera = Pose(
        position=vec(0, height, 0), orientation=yaw_pitch_roll([0, np.radians(pitch_deg), 0])
    )
    frame, (joints,) = photograph([(0.3, 0.55, distance)], 0.5, camera, size, focal)
    (body,) = track([frame])[0].bodies
    for part, limit in {"head": 0.04, "hip": 0.1, "left_hand": 0.15, "right_hand": 0.15}.items():
        assert np.linalg.norm(getattr(body, part) - joints[part]) < limit, part
    for name, point in body.joints.items():
        assert np.linalg.norm(point - joints[name]) < 0.15, name


def test_what_is_out_of_the_picture_or_behind_a_table_is_none():
    (close,) = track([photograph([(0, 0.05, 0.65)], time=4.2)[0]])[0].bodies
    assert close.head == pytest.approx([0, 0.05, 0.65], abs=0.03)
    assert close.hip is close.left_hand is close.right_hand is None
    frame, _ = photograph([(0, 0.5, 2.5)])
    frame.depth[215:] = 1.8 / frame.scale
    (hidden,) = track([frame])[0].bodies
    assert hidden.hip is None


def test_six_people_at_most():
    heads = [(0.62 * index - 1.86, 0.5, 4 + 0.3 * (index % 2)) for index in range(7)]
    (seen,) = track([photograph(heads)[0]])
    found = {int(np.linalg.norm(heads - body.head, axis=1).argmin()) for body in seen.bodies}
    assert len(found) == len({body.id for body in seen.bodies}) == len(seen.bodies) == 6


def test_people_keep_their_ids_as_they_cross_and_as_they_stand_still():
    def heads(time):
        x = min(time - 1.2, 1)
        return [(x, 0.5, 2.6), (-x, 0.45, 3.4)]

    times = np.arange(0, 8, 1 / 15)
    everything = track([photograph(heads(t), t, size=(320, 240), focal=285)[0] for t in times])
    pairs = {(body.head[2] > 3, body.id) for seen in everything for body in seen.bodies}
    assert len(pairs) == len({key for _, key in pairs}) == len(everything[-1].bodies) == 2


@pytest.mark.parametrize(
    "settings, head",
    [
        ({}, (0.175, 0.18, 1.05)),
        ({"head": [0.3, 0.5, 3], "travel": [0, 0, 0], "resolution": [320, 240]}, (0.3, 0.5, 3)),
        (
            {
                "position": [1, 2, 0],
                "rotation_deg": [90, 15, 0],
                "head": [3, 1.6, 0],
                "travel": [0.4, 0, 0],
            },
            (3, 1.6, -0.2),
        ),
    ],
    ids=["at the table", "far off", "turned and tilted"],
)
def test_the_simulated_head_follows_the_mouse_and_is_found_from_one_frame(settings, head):
    with Rig("sim.camera", **settings) as camera:
        camera.send("pointer", Pointer(x=0.5, y=-0.5))
        camera.run(1)
        frame = camera.sent("frame")[-1]
    (seen,) = track([frame])
    assert seen.time == frame.time
    assert np.linalg.norm(seen.bodies[0].head - head) < 0.04


def test_the_simulated_picture_is_not_mirrored():
    with Rig("sim.camera", head=[0.3, 0.2, 1.5], travel=[0, 0, 0]) as camera:
        camera.run(0.01)
        (frame,) = camera.sent("frame")
    u, v = round(319.5 - 575 * 0.3 / 1.5), round(239.5 - 575 * 0.2 / 1.5)
    assert frame.depth[v, u] * frame.scale == pytest.approx(1.4, abs=0.02)
    assert frame.depth[v, 639 - u] * frame.scale > 2.5


def test_frames_with_nobody_in_them_give_no_bodies():
    noise = np.random.default_rng(0).integers(0, 6000, (480, 640))
    pictures = [
        np.zeros((480, 640)),
        np.full((480, 640), 2000),
        noise,
        np.ones((1, 1)),
        np.ones((0, 0)),
    ]
    frames = [DepthFrame(depth=p.astype(np.uint16), scale=0.001, intrinsics=LENS) for p in pictures]
    assert [seen.bodies for seen in track(frames)] == [()] * len(frames)


def face_in(frames):
    with Rig("track.face") as rig:
        for frame in frames:
            rig.send("frame", frame)
        return rig.sent("pose")[-1], rig.said


# Between the pupils in each colour picture, model-labelled.
@pytest.mark.parametrize(
    "still, pixel", [("mazier-face", (172, 213)), ("jaimez-hands-up", (339, 131))]
)
@pytest.mark.parametrize("light, limit", [("lit", 0.015), ("dark", 0.035), ("no colour", 0.035)])
def test_the_point_between_the_eyes(data, models, still, pixel, light, limit):
    frames = play(data / "depth/stills" / still, 0.2, loop=True, position=[1, 0, 0])
    first = frames[0]
    color = {"lit": first.color, "dark": np.zeros_like(first.color), "no colour": None}[light]
    pose, said = face_in([frame.replace(color=color) for frame in frames])
    eyes = first.pose.to_room(
        first.intrinsics.point(*pixel, first.depth[pixel[::-1]] * first.scale)
    )
    assert pose.tracked and not said and np.linalg.norm(pose.position - eyes) < limit


def test_colour_moves_the_eye_to_where_it_shows_the_face(data, models):
    (frame,) = play(data / "depth/stills/mazier-face")
    raised = frame.replace(color=np.roll(frame.color, -25, axis=0))
    rise = face_in([raised])[0].position[1] - face_in([frame])[0].position[1]
    assert rise == pytest.approx(25 * 0.39 / frame.intrinsics.fy, abs=0.006)


def test_the_face_stays_put_behind_a_raised_hand(data):
    with Rig("track.face") as rig:
        for frame in play(data / "depth/desk"):
            rig.send("frame", frame)
        poses = rig.sent("pose")[1:]
    assert all(pose.tracked for pose in poses)
    # The sitter slowly leans back. The hand is 0.2 m nearer than the face.
    depths = np.array([pose.position[2] for pose in poses])
    assert (np.maximum.accumulate(depths) - depths).max() < 0.05
