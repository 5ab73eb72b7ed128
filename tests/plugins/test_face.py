"""`track.face` from colour alone. bench/face.py scores far more of the same data."""

from itertools import islice

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from sensepipe import BadPipeline, ColorFrame, Intrinsics, Pose, vec
from sensepipe.geometry import yaw_pitch_roll
from sensepipe.testing import Rig
from support import faces
from support.accuracy import play
from support.faces import at_30_hz, poses_in

pytestmark = pytest.mark.usefixtures("models")


@pytest.fixture(scope="module")
def near(data):
    """A face 0.4 m away."""
    return faces.padded(faces.still(data, "mazier-face")[0])


@pytest.fixture(scope="module")
def signer(data):
    """Someone 1.2 m away, with a skull on his shirt."""
    return next(faces.video(data / "video/sign-yes.mkv"))


def with_face(frame, source, left, top, zoom=1):
    """With a copy of the signer's head, whose top left corner is at a pixel."""
    head = source.pixels[50:170, 270:380].repeat(zoom, axis=0).repeat(zoom, axis=1)
    pixels = frame.pixels.copy()
    pixels[top : top + len(head), left : left + head.shape[1]] = head
    return frame.replace(pixels=pixels)


def blank(frame):
    return frame.replace(pixels=np.full_like(frame.pixels, 180))


def pixel_of(pose, frame):
    return frame.intrinsics.pixel(pose.position)


@pytest.mark.parametrize("clip", ["bird", "student"], ids=["a hand and a bystander", "a skull"])
def test_it_stays_on_a_signers_face(data, clip):
    score = faces.score_signer(list(faces.video(data / f"video/sign-{clip}.mkv")))
    assert score.on_signer >= 0.97 * score.frames and score.elsewhere == 0 and score.leap < 0.04


@pytest.mark.wine
@pytest.mark.parametrize("name", faces.STILLS)
def test_colour_alone_agrees_with_depth(data, name, capfd):
    frame, truth = faces.still(data, name)
    (pose,) = poses_in([frame])
    assert pose.tracked and np.linalg.norm(pose.position - truth) < 0.1 * np.linalg.norm(truth)
    assert capfd.readouterr().err == ""


def test_eye_distance_makes_the_scale_exact(data):
    frame, _ = faces.still(data, "mazier-face")
    (with_depth,) = play(data / "depth/stills/mazier-face")
    pixels = [(132, 211), (210, 214)]  # the pupils, model-labelled
    pupils = [frame.intrinsics.point(u, v, with_depth.depth[v, u] / 1000) for u, v in pixels]
    apart, truth = np.linalg.norm(np.subtract(*pupils)), np.mean(pupils, axis=0)
    for scale in (1, 0.8):
        (pose,) = poses_in([frame], eye_distance=scale * apart)
        assert pose.position == pytest.approx(scale * truth, abs=0.006)


@pytest.mark.parametrize("typed, hint", [(63, "0.063?"), (6.4, "0.064?"), (0, "not 0.")])
def test_eye_distance_is_in_metres(typed, hint):
    with pytest.raises(BadPipeline, match="eye_distance") as error:
        Rig("track.face", eye_distance=typed)
    assert hint in str(error.value)


@pytest.mark.parametrize("move", ["far left", "forward", "pan"])
def test_a_known_move_of_the_camera(near, move):
    assert faces.error_of_move(near, *(faces.SLIDES | faces.TURNS)[move]) < 0.05


@pytest.mark.parametrize("turn_deg", [(0, 12, 0), (-10, 0, 0), (0, 0, 30)], ids=str)
def test_the_head_turns_against_the_camera(signer, turn_deg):
    poses = [poses_in([f])[0] for f in (signer, faces.seen_after(signer, (0, 0, 0), turn_deg))]
    before, after = (Rotation.from_quat(pose.orientation.copy()) for pose in poses)
    assert (before * after.inv()).as_rotvec(degrees=True) == pytest.approx(turn_deg, abs=3)


def test_which_way_a_head_faces(data):
    frames = list(faces.video(data / "video/two-heads.gif"))
    pixels = frames[0].pixels.copy()
    pixels[:, 240:] = 180  # which leaves the woman, who looks to the picture's left
    (woman,) = poses_in([frames[0].replace(pixels=pixels)])
    assert (woman.to_room(vec(0, 0, -1)) - woman.position)[0] > 0.1
    (man,) = poses_in([next(faces.video(data / "video/turning-head.gif"))])
    assert Rotation.from_quat(man.orientation.copy()).magnitude() < np.radians(12)


def test_motion_is_predicted_in_the_room(near):
    camera = Pose(position=vec(1, 2, 3), orientation=yaw_pitch_roll([np.pi / 2, 0, 0]))
    times = np.arange(20) / 30
    frames = [faces.seen_after(near, (0.3 * t, 0, 0), (0, 0, 40 * t)) for t in times]
    poses = poses_in(at_30_hz(frame.replace(pose=camera) for frame in frames))
    assert poses[0].position == pytest.approx([1.4, 2.09, 3], abs=0.03)
    # The camera's axis is the room's x.
    assert np.degrees(poses[-1].angular_velocity[0]) == pytest.approx(-40, abs=10)
    missed, moved = (
        p.position - poses[-1].position for p in (poses[-3].predicted(19 / 30), poses[-3])
    )
    assert np.linalg.norm(missed) < 0.35 * np.linalg.norm(moved)


def test_a_still_face_is_steady_under_a_sensors_noise(signer):
    rng = np.random.default_rng(0)
    grain = rng.integers(-12, 13, (480, 700, 3), np.int16)
    noisy = ((signer.pixels + grain[:, n : n + 640]).clip(0, 255) for n in range(45))
    poses = poses_in(at_30_hz(signer.replace(pixels=p.astype(np.uint8)) for p in noisy))
    spread = np.std([pose.predicted(pose.time + 0.05).position for pose in poses[20:]], axis=0)
    assert (spread < (0.001, 0.0015, 0.004)).all()


def test_a_hand_that_hides_the_face_holds_the_eye_still(data, signer):
    poses = poses_in(faces.hand_passing(signer, faces.real_hand(data), (1, 0), 0.6))
    assert not all(pose.tracked for pose in poses) and poses[-1].tracked
    assert np.ptp([pose.position for pose in poses], axis=0).max() < 0.03


def test_a_face_on_a_shirt_is_passed_over(signer):
    printed = with_face(signer, signer, 270, 230)
    assert pixel_of(poses_in([printed])[0], signer)[1] < 170
    pixels = printed.pixels.copy()
    pixels[:200] = 180
    assert pixel_of(poses_in([printed.replace(pixels=pixels)])[0], signer)[1] > 230


def test_it_keeps_to_its_viewer_and_then_eases_to_the_next(signer):
    first = with_face(blank(signer), signer, 60, 100)
    both, second = (with_face(frame, signer, 250, 120, 2) for frame in (first, blank(signer)))
    frames = [first] * 2 + [both] * 12 + [second] * 18
    poses = poses_in(frame.replace(time=index / 10) for index, frame in enumerate(frames))
    assert all(pose.tracked and pixel_of(pose, signer)[0] < 170 for pose in poses[:14])
    assert not any(pose.tracked for pose in poses[14:22])
    assert poses[-1].tracked and pixel_of(poses[-1], signer)[0] > 250
    assert faces.largest_leap(poses) < 0.3 * np.linalg.norm(poses[-1].position - poses[0].position)


def test_a_far_face_gives_way_to_someone_who_sits_down(signer):
    wide = blank(signer).replace(intrinsics=signer.intrinsics.replace(fx=1000, fy=1000))
    poster = with_face(wide, signer, 20, 20)
    frames = [poster] * 2 + [with_face(poster, signer, 200, 100, 3)] * 10
    poses = poses_in(frame.replace(time=index / 5) for index, frame in enumerate(frames))
    assert poses[0].position[2] > 1.7 and poses[-1].position[2] < 0.8


def test_nobody_is_in_an_empty_room_or_in_noise(data):
    room = list(islice(faces.video(data / "video/visitors.mp4"), 0, 12, 4))
    noise = np.random.default_rng(0).integers(0, 256, (120, 160, 3), np.uint8)
    lens = Intrinsics(fx=150, fy=150, cx=80, cy=60)
    odd = [
        ColorFrame(pixels=p, intrinsics=lens) for p in (noise, 0 * noise, noise[:1, :1], noise[:0])
    ]
    poses = poses_in(at_30_hz(room + odd), rest=[0, 0, 0.7])
    assert [(pose.tracked, *pose.position) for pose in poses] == [(False, 0, 0, 0.7)] * 7


def test_with_depth_colour_gives_the_orientation(data):
    (frame,) = play(data / "depth/stills/mazier-face")
    with_depth = poses_in(at_30_hz([frame] * 3))[-1]
    (alone,) = poses_in([faces.still(data, "mazier-face")[0]])
    turns = Rotation.from_quat([with_depth.orientation, alone.orientation])
    assert (turns[0] * turns[1].inv()).magnitude() < np.radians(2) < turns[0].magnitude()
