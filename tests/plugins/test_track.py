import numpy as np
import pytest

from sensepipe import Bodies, Body, DepthFrame, Intrinsics, Pointer, vec
from sensepipe.testing import Rig
from support.scoring import jitter_ratio, prediction_errors

LENS = Intrinsics(fx=575, fy=575, cx=319.5, cy=239.5)


def track(frames):
    with Rig("track.bodies") as rig:
        for frame in frames:
            rig.send("frame", frame)
        return rig.sent("bodies")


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
    assert frame.depth[v, u] * frame.scale == pytest.approx(1.41, abs=0.02)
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


def test_the_eye_rests_follows_and_is_held_when_the_head_is_lost():
    with Rig("track.viewer", rest=[0, 0.2, 1]) as rig:
        for tick in range(30):
            rig.send(
                "bodies", Bodies(time=tick / 30, bodies=(Body(id=1, head=vec(tick / 60, 0, 2)),))
            )
        rig.send("bodies", Bodies(time=1))
        rig.send("bodies", Bodies(time=1.1, bodies=(Body(id=1, head=vec(np.nan, 0, 0)),)))
        rest, *_, moving, lost, still_lost = rig.sent("pose")
    assert not rest.tracked and list(rest.position) == [0, 0.2, 1]
    assert moving.tracked and moving.time == 29 / 30
    assert moving.position == pytest.approx([29 / 60, 0, 2], abs=0.002)
    assert moving.velocity == pytest.approx([0.5, 0, 0], abs=0.02)
    for pose in (lost, still_lost):
        assert not pose.tracked and (pose.predicted(9).position == moving.position).all()


def test_prediction_at_least_halves_the_error_on_real_heads(data):
    rng = np.random.default_rng(1)
    clips = sorted((data / "skeletons/mocap").glob("*.csv"))
    assert len(clips) == 6
    for clip in clips:
        predicted, held = prediction_errors(clip, rng)
        assert predicted.mean() <= 0.5 * held.mean(), clip.name


def test_a_still_head_has_at_most_half_the_jitter():
    assert jitter_ratio(np.random.default_rng(1)) <= 0.5
