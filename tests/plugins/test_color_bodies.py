"""track.bodies from colour: against depth, labelled pixels, and pictures moved by known amounts."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from sensepipe import JOINTS, Bodies, Pose, vec
from sensepipe.testing import Rig
from sensepipe_plugins.track.landmarks import pose
from sensepipe_plugins.track.lifting import bone_ranges
from sensepipe_plugins.track.trunk import TrunkFilter
from support import color_people as people
from support.color_people import color_frame, color_of, depth_at, repeated, still, timed, video

pytestmark = pytest.mark.usefixtures("models")
HEAD_RADIUS = 0.1


def bodies_in(frames, **settings):
    return people.tracked("track.bodies", frames, **settings)


def body_in(frame, **settings):
    (body,) = bodies_in(repeated(frame, 4, rate=10), **settings)[-1]
    return body


@pytest.fixture
def hands_up(data):
    return color_of(still(data, "jaimez-hands-up"))


@pytest.mark.wine
def test_joints_lie_on_their_pixels_and_unseen_ones_are_left_out(hands_up):
    body = body_in(hands_up)
    for name, pixel in people.HANDS_UP.items():
        assert np.linalg.norm(hands_up.intrinsics.pixel(body.joints[name]) - pixel) < 12, name
    assert JOINTS.keys() - body.joints.keys() == {
        f"{side}_{joint}" for side in ("left", "right") for joint in ("knee", "ankle")
    }
    assert body.confidences.keys() == body.joints.keys()
    assert all(0.5 < confidence <= 1 for confidence in body.confidences.values())


@pytest.mark.parametrize(
    ("name", "nose"), [("jaimez-hands-up", (340, 135)), ("mazier-face", (172, 225))]
)
def test_the_heads_distance_is_within_a_tenth_of_the_depths(data, name, nose):
    frame = still(data, name)
    head = body_in(color_of(frame)).head
    assert head[2] == pytest.approx(depth_at(frame, nose) + HEAD_RADIUS, rel=0.1)


def test_a_mirror_swaps_the_sides(hands_up):
    joints = body_in(people.mirrored(hands_up)).joints
    for name in ("shoulder", "elbow", "hand"):
        u, v = people.HANDS_UP[f"right_{name}"]
        assert hands_up.intrinsics.pixel(joints[f"left_{name}"]) == pytest.approx(
            (639 - u, v), abs=12
        )


def test_known_moves_of_the_picture_and_the_camera_are_followed(hands_up):
    head, shift = body_in(hands_up).head, vec(0.3, -0.1, 0.7)
    assert body_in(people.moved(hands_up, head[2], shift)).head == pytest.approx(
        head + shift, abs=0.08
    )
    turn = Rotation.from_euler("y", 90, degrees=True)
    placed = hands_up.replace(pose=Pose(position=vec(1, 2, 3), orientation=turn.as_quat()))
    assert body_in(placed).head == pytest.approx(turn.apply(head.copy()) + vec(1, 2, 3))


def test_height_sets_the_scale(hands_up):
    assert body_in(hands_up, height=1.9).hip / body_in(hands_up).hip == pytest.approx(
        1.9 / 1.7, rel=0.03
    )


def test_nobody_is_in_the_empty_room_and_a_visitor_is_seen_from_behind(data):
    # The model's own flag takes the table's foot for a person in some of these frames.
    numbers = [*range(52, 59), *range(72, 84), *range(188, 194), *range(201, 212)]
    found = dict(zip(numbers, bodies_in(video(data, "visitors.mp4", numbers)), strict=True))
    assert not any(found[number] for number in numbers if number <= 58 or number >= 201)
    assert {body.id for number in range(76, 84) for body in found[number]} == {1}
    (body,) = found[83]
    assert body.joints["left_shoulder"][0] > body.joints["right_shoulder"][0]
    assert body.head[1] > body.joints["neck"][1] > body.hip[1] > body.joints["left_hip"][1]


def test_a_jump_keeps_its_height_and_distance_and_is_told_from_the_crouch_before_it(data):
    jumper, lifts = people.Jumper(data), people.jump_heights(0.25)[3:-8]
    frames = timed(map(jumper.frame, lifts))
    found = bodies_in(frames)
    ankles = ("left_ankle", "right_ankle")
    for name in ("head", "hip", *ankles):
        _, y, z = np.array([body.joints[name] for (body,) in found[4:]]).T
        truth = lifts[4:].clip(0) if name in ankles else lifts[4:]
        assert y - y[:3].mean() == pytest.approx(truth, abs=0.1 if name in ankles else 0.05), name
        assert name in ankles or z == pytest.approx(z[:3].mean(), rel=0.05)
    with Rig("track.jumps") as rig:
        for frame, bodies in zip(frames, found, strict=True):
            rig.send("bodies", Bodies(time=frame.time, bodies=bodies))
        (jump,) = rig.sent("jumps")
    assert lifts[round(jump.time * 30)] > 0
    assert jump.strength == pytest.approx(0.25, abs=0.1)


def test_several_people_keep_their_ids_through_a_covered_lens(data):
    first = [next(video(data, f"sign-{name}.mkv")).pixels[:, 130:500] for name in ("book", "eat")]
    pair = color_frame(np.hstack(first))
    frames = timed([pair, pair, color_frame(pair.pixels * 0), pair], rate=5)
    _, before, covered, after = bodies_in(frames, people=3)
    assert not covered
    assert len(before) == 2
    assert [(body.id, body.head[0] > 0) for body in after] == [
        (body.id, body.head[0] > 0) for body in before
    ]
    assert len(bodies_in([pair])[0]) == 1


def test_odd_pictures_and_times_are_no_fault(hands_up):
    dot = color_frame(np.zeros((1, 1, 3), np.uint8))
    frames = [hands_up.replace(time=5), hands_up.replace(time=5), dot.replace(time=5.1)]
    found = bodies_in([*frames, hands_up.replace(time=1)])
    assert [len(bodies) for bodies in found] == [1, 1, 0, 1]
    assert np.isfinite([body.head for bodies in found for body in bodies]).all()


def test_depth_needs_no_models_and_says_that_height_is_not_used(data, tmp_path):
    with Rig("track.bodies", models=tmp_path, height=1.8) as rig:
        for frame in repeated(still(data, "jaimez-hands-up"), 3):
            rig.send("frame", frame)
        assert rig.sent("bodies")[-1].bodies
    assert rig.said == ["height is not used, as depth gives the distance."]


def test_the_distance_holds_while_someone_of_odd_build_turns_round_and_bows():
    figure = np.zeros((pose.COUNT, 3))
    for pair, half, y in [
        (pose.EARS, 0.07, 0.2),
        (pose.SHOULDERS, 0.2, 0),
        (pose.HIPS, 0.1, -0.47),
    ]:
        figure[pair] = (-half, y, 0), (half, y, 0)
    angles = [(0, 0)] * 30 + [(yaw, 0) for yaw in range(0, 360, 6)]
    angles += [(0, -bow) for bow in range(0, 70, 3)]
    trunk, random, distances = TrunkFilter(1.7), np.random.default_rng(1), []
    for number, turn in enumerate(Rotation.from_euler("yx", angles, degrees=True)):
        points = turn.apply(figure) + vec(0.5, 0.2, 3) + random.normal(0, 0.004, figure.shape)
        rays = points / np.linalg.norm(points, axis=1, keepdims=True)
        guess = turn.apply(figure) * (1, 1, 0.8)  # too flat
        distances.append(trunk.update(rays, guess, np.ones(pose.COUNT), number / 30)[1])
    assert distances[30] == pytest.approx(3.05, rel=0.06)
    assert distances[30:] == pytest.approx([distances[30]] * len(distances[30:]), rel=0.04)


def test_a_bones_foreshortening_corrects_a_poor_guess_at_its_depth():
    start, ends = vec(0, 0, 3), np.array([(0.4, 0, 3), (0.1, 0, 2.61), (0.1, 0, 3.39)])
    truth = np.linalg.norm(ends, axis=1)
    guesses = np.array([(0.37, 0, -0.15), (0.3, 0, -0.26), (0.3, 0, 0.26)])
    found = bone_ranges(np.tile(start, (3, 1)), ends / truth[:, None], guesses, np.full(3, 0.4))
    assert (abs(found - truth) < 0.8 * abs(start + guesses - ends)[:, 2]).all()


@pytest.mark.parametrize("pipeline", ["people.toml", "bunnyhop.toml"])
def test_shipped_pipelines_take_a_webcam(pipe, pipeline):
    pipe("check", pipeline, "--set=camera.type=webcam.camera")
